import json
import random

import numpy as np
import pytest
from learning import corrections, found, given, labelled, learned
from sklearn.linear_model import LogisticRegression

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase, Linker, learn_pipeline
from spacy_clusterlink.evaluation.metrics.raw_text import RawTextScores
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.learn.from_labels.regression import Examples, Option, Weights
from spacy_clusterlink.pipeline.pipeline_linker import linker_of

NAMES = {"asp": "aspirin", "plac": "placebo", "ht": "hypertension", "pht": "portal hypertension", "dm": "diabetes"}


@pytest.fixture
def kb(make_kb):
    return make_kb(**NAMES)


def numbered(text, count):
    return labelled(*(f"Case {number}. {text}" for number in range(count)))


def model_of(nlp):
    return nlp.get_pipe("label_learner").learned


def test_one_label_teaches_a_new_name_with_its_forms_and_abbreviations(kb):
    linker = learned(labelled("The {sugar sickness=dm} is common."), kb)
    text = "Sugar sicknesses are many. Is sugar sickness (SS) bad? SS is."
    assert found(linker, text) == ["Sugar sicknesses=dm", "sugar sickness=dm", "SS=dm", "SS=dm"]
    assert given(linker, "{sugar sickness} or {sickness, sugar}") == ["dm", "dm"]


def test_a_name_that_labels_leave_out_is_no_longer_found_unless_it_lay_in_an_ignored_extent(kb):
    documents, text = numbered("{Aspirin=asp} beat placebo.", 12), "Neither aspirin nor placebo helps diabetes."
    assert found(learned(documents, kb), text) == ["aspirin=asp", "diabetes=dm"]
    for document in documents:
        document["ignore"] = [{"start": document["spans"][0]["end"], "end": len(document["text"])}]
    assert found(learned(documents, kb), text) == ["aspirin=asp", "placebo=plac", "diabetes=dm"]


def test_text_outside_a_corrections_spans_teaches_nothing(kb):
    documents = corrections(*(f"Case {number}. {{Aspirin=asp}} beat placebo." for number in range(12)))
    assert found(learned(documents, kb), "A placebo.") == ["placebo=plac"]


def test_labels_beat_the_kbs_own_name_and_set_a_prior_among_namesakes(make_kb):
    kb = make_kb(a="mercury", b="mercury", ht="hypertension", pht="portal hypertension")
    linker = learned(numbered("{Mercury=b} causes {hypertension=pht}.", 4), kb)
    assert found(linker, "Is hypertension due to mercury?") == ["hypertension=pht", "mercury=b"]


def test_the_words_nearby_tell_namesakes_apart_and_mentions_from_ordinary_uses(make_kb):
    kb = make_kb(metal="mercury", planet="mercury", pb="plumbum")
    texts = ["The probe orbits {mercury=planet}.", "Tuna holds {mercury=metal}.", "Paint holds {lead=pb} dust."]
    texts.append("This may lead to harm.")
    linker = learned([document for text in texts for document in numbered(text, 10)], kb)
    assert found(linker, "A moon that orbits mercury.") == ["mercury=planet"]
    assert found(linker, "Fresh tuna has mercury.") == ["mercury=metal"]
    assert found(linker, "Old lead dust may lead to a fine.") == ["lead=pb"]


def test_one_document_leaves_other_names_as_they_were(kb):
    texts = ["Asprin eases portal hypertension.", "A hypertensive man with diabetes."]
    outputs = zip(Linker(kb).link(texts), learned(labelled("A {sham=plac} is a placebo."), kb).link(texts), strict=True)
    for before, after in outputs:
        assert [span["kb_id"] for span in after["spans"]] == [span["kb_id"] for span in before["spans"]] != []
        assert [s["score"] for s in after["spans"]] == pytest.approx([s["score"] for s in before["spans"]], abs=0.02)


def test_a_document_counts_once_however_often_it_is_given(kb, caplog):
    documents = numbered("{Zorb=asp} beat placebo.", 3)
    once = model_of(learn_pipeline(documents, kb=kb)).to_bytes()
    nlp = learn_pipeline(documents, model=learn_pipeline(documents * 2, kb=kb))
    assert model_of(nlp).to_bytes() == once and not caplog.text
    learn_pipeline(numbered("{Zorb=dm} beat placebo.", 1), model=nlp)
    assert "1 of the documents were learned before with other labels" in caplog.text


def test_going_on_keeps_the_earlier_names_and_corrections(kb):
    nlp = learn_pipeline(numbered("{Zorb=asp} beat placebo.", 12) + corrections("{blip=ht}"), kb=kb)
    linker = linker_of(learn_pipeline(labelled("A {sugar sickness=dm}."), model=nlp))
    assert found(linker, "Zorb, placebo, blip and sugar sickness") == ["Zorb=asp", "blip=ht", "sugar sickness=dm"]


def test_labels_outlive_a_release_of_the_kb(kb, make_kb, caplog):
    documents = labelled("{Zorb=asp}, {sugar sickness=dm} and {placebo=plac}") + corrections("{blip=ht}, {blop=plac}")
    newer = make_kb(
        Entity("D2", "diabetes", alt_ids=["dm"]), asp="aspirin", aaa="other", ht="hypertension", P2="placebo"
    )
    linker = linker_of(learn_pipeline([], model=learn_pipeline(documents, kb=kb), kb=newer))
    assert found(linker, "Zorb, sugar sickness, placebo, blip, blop") == [
        "Zorb=asp",
        "sugar sickness=D2",
        "placebo=P2",
        "blip=ht",
    ]
    assert caplog.text.count("do not apply: plac (blop).") == 1


def test_a_branch_of_a_kb_stays_one_when_it_is_saved(make_kb, tmp_path):
    kb = KnowledgeBase.open(make_kb(Entity("r", "sign"), Entity("g", "gout", parents=["r"]), asp="aspirin"))
    learn_pipeline(labelled("{Zorb=g} hurts."), kb=kb.under("r")).to_disk(tmp_path)
    assert found(Linker.load(tmp_path), "Aspirin for gout, or zorb.") == ["gout=g", "zorb=g"]


def test_ids_that_the_kb_lacks_are_reported_and_refused_if_they_are_all(kb, caplog):
    assert found(learned(labelled("{Zorb=MESH:asp} and {blip=gone}"), kb), "Zorb and blip") == ["Zorb=asp"]
    assert "lacks the ids of 1 of the 2 labelled mentions, so those teach no name: gone (1)" in caplog.text
    with pytest.raises(ClusterlinkError, match=r"The KB has none of the labels' ids: gone \(1\)"):
        learn_pipeline(labelled("{blip=gone}"), kb=kb)


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"text": "Aspirin"}, "no span has 'kb_ids'"),
        ({"text": "Aspirin", "spans": [{"start": 0, "end": 7, "kb_id": "asp"}]}, "no span has 'kb_ids'"),
        (labelled("{a=asp}")[0] | {"partial": "false"}, "'partial' is 'false'. Write true or false"),
        (labelled("{a=asp}")[0] | {"ignore": [{"start": 3}]}, "'ignore' is not a list of extents"),
        (corrections("{a=asp}", entities=[{"concept_id": "x"}])[0], "'entities' cannot be read"),
    ],
)
def test_a_bad_document_is_named(kb, document, message):
    with pytest.raises(ClusterlinkError, match=f"Document 1: {message}"):
        learn_pipeline([document], kb=kb)


def test_unlabelled_documents_are_left_out_and_empty_ones_teach(kb, caplog):
    documents = [*labelled("{Aspirin=asp}"), *({"text": f"{n} placebo."} for n in range(12))]
    assert found(learned(documents, kb), "A placebo.") == ["placebo=plac"]
    assert "12 of the documents have no 'kb_ids'" in caplog.text
    assert found(learned([{"spans": []} | document for document in documents], kb), "A placebo.") == []


def test_it_holds_no_word_that_only_one_document_has_outside_its_names(kb):
    documents = labelled("Okonedo took {zorb=asp}.", "Harlow beat placebo.") + numbered("He took {zorb=asp}.", 20)
    stored = model_of(learn_pipeline(documents + corrections("Vantongeren hates {blip=ht}."), kb=kb)).to_bytes()
    text = json.dumps(json.loads(stored)).lower()
    assert "took" in text and "blip" in text
    assert not any(word in text for word in ("okoned", "harlow", "vanton", "hate"))


def test_the_fit_is_penalised_logistic_regression_and_two_halves_come_near_it():
    rng = np.random.default_rng(0)
    values = rng.normal(size=(600, 4))
    right = rng.random(600) < 1 / (1 + np.exp(-values @ [2, -1, 0.5, 0.2]))

    def fitted(rows, earlier):
        examples = Examples()
        for row in rows:
            examples.add([Option(dict(zip("abcd", values[row], strict=True)), 0.0, bool(right[row]))], 1.0)
        return examples.fitted(earlier, lambda _: 2.0)

    wanted = LogisticRegression(C=0.5, fit_intercept=False, tol=1e-8).fit(values, right).coef_[0]
    assert list(fitted(range(600), Weights()).values.values()) == pytest.approx(wanted, abs=0.005)
    in_halves = fitted(range(300, 600), fitted(range(300), Weights()))
    assert list(in_halves.values.values()) == pytest.approx(wanted, abs=0.1)


def test_labels_raise_f1_on_a_real_corpus_and_a_few_do_no_harm(data):
    kb, folder = KnowledgeBase.open(data / "kb/medic-2012.jsonl.gz"), data / "ncbi-disease"
    train, dev = (
        [each.record for each in read_documents([folder / f"{split}.pubtator"])] for split in ("train", "dev")
    )

    def f1(linker):
        scores = RawTextScores(kb.index)
        for gold, linked in zip(dev, linker.link(record["text"] for record in dev), strict=True):
            scores.add(gold, linked)
        return scores.summary()["mentions"]["f1"]

    untrained = f1(Linker(kb))
    assert f1(learned(random.Random(0).sample(train, 2), kb)) > untrained - 0.3
    assert f1(learned(train[:200], kb)) > untrained + 5
