"""What spaCy's own machinery expects of components and their attributes."""

import json
import warnings

import pytest
import spacy
import srsly
from helpers import KB, SAMPLES, clusterlink, marked, pipeline, records, write_jsonl
from spacy.tokens import Doc, DocBin, Span
from spacy.training import Example
from training_data import record

from spacy_clusterlink import Entity

FIRST = "Nothing is here at first."
TEXT = "Acute renal failure (ARF) came. Corneal dystrophy too. The dystrophy and the ARF eased."


@pytest.fixture(scope="module")
def nlp():
    config = {"kb": KB}
    return pipeline("sentencizer", "abbreviation_finder", ("mention_finder", config), ("cluster_linker", config))


def abbreviations(doc):
    return [(short.start_char, short.text, short._.long_form.text) for short in doc._.abbreviations]


def carriers(doc):
    """For each carried mention, the text at the offsets that its `why` gives."""
    steps = [(ent, step) for ent in doc.ents if ent._.why for step in ent._.why["path"][:-1]]
    return [(ent.text, doc.text[step["start"] : step["end"]]) for ent, step in steps if ent.text != "ARF"]


def test_a_doc_cut_from_another_has_right_values_or_none(nlp):
    doc = nlp(f"{FIRST} {TEXT}")
    sentences = list(doc.sents)
    rest = doc[sentences[1].start :].as_doc(copy_user_data=True)
    assert abbreviations(rest) == abbreviations(nlp(TEXT)) != []
    assert carriers(rest) == [("dystrophy", "Corneal dystrophy")]
    last = sentences[-1].as_doc(copy_user_data=True)
    assert [(ent.kb_id_, ent._.long_form) for ent in last.ents] == [("X:17", None), ("X:08", None)]
    assert last.ents[0]._.why is None and last._.abbreviations == []


def test_joined_docs_keep_their_values(nlp):
    with warnings.catch_warnings(action="ignore"):  # that the first Doc's empty attributes are dropped
        joined = Doc.from_docs(list(nlp.pipe([FIRST, TEXT, TEXT])))
    assert [text for _, *text in abbreviations(joined)] == [["ARF", "Acute renal failure"]] * 4
    assert carriers(joined) == [("dystrophy", "Corneal dystrophy")] * 2
    assert len({ent._.why["path"][0]["start"] for ent in joined.ents if ent.text == "dystrophy"}) == 2


def test_a_cut_doc_is_linked_again_by_its_own_abbreviations(nlp):
    cut = nlp("Acute renal failure (ARF). Maybe aspirin (AS). AS helps.")[7:].as_doc(copy_user_data=True)
    again = pipeline(("cluster_linker", {"kb": KB, "overwrite": True}))(cut)
    assert [ent._.why["read_as"] for ent in again.ents] == ["aspirin"] * 3


@pytest.mark.parametrize("text", [TEXT, FIRST])
def test_json_holds_every_attribute(nlp, text):
    doc = nlp(text)
    plain = doc.to_json(underscore=["cluster", "kb_ents", "candidates", "why", "long_form", "abbreviations"])
    assert json.loads(srsly.json_dumps(plain)) == json.loads(json.dumps(plain))
    restored = Doc(nlp.vocab).from_json(json.loads(json.dumps(plain)))
    assert [ent._.why for ent in restored.ents] == [ent._.why for ent in doc.ents]
    assert abbreviations(restored) == abbreviations(doc)


def test_json_has_the_attributes_of_a_stream_alone_and_of_ids_that_were_given():
    assert "underscore_span" not in pipeline("streaming_coref")(FIRST).to_json(underscore=["cluster"])
    nlp = pipeline("entity_ruler", ("cluster_linker", {"kb": KB}))
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "Zorbex", "id": "X:09"}])
    assert list(nlp("Zorbex").to_json(underscore=["candidates", "cluster"])["underscore_span"]) == ["cluster"]


def test_abbreviations_behave_as_a_list_of_spans(nlp):
    doc = nlp(TEXT)
    uses = doc._.abbreviations
    assert uses == [doc[4:5], doc[-3:-2]] == [*uses[:1], uses[-1]] and len(uses) == 2 and isinstance(uses[0], Span)


def test_docs_that_release_0_4_stored_keep_their_attributes(nlp):
    """Never make this file again."""
    [stored] = DocBin().from_disk(SAMPLES / "docs-0.4.spacy").get_docs(nlp.vocab)
    assert abbreviations(stored) == abbreviations(nlp(TEXT))
    assert carriers(stored) == [("dystrophy", "Corneal dystrophy")]
    assert [ent._.kb_ents[0][0] for ent in stored.ents] == [ent.kb_id_ for ent in nlp(TEXT).ents]


@pytest.mark.parametrize("ruler", ["entity_ruler", "span_ruler"])
@pytest.mark.parametrize("overwrite", [False, True])
def test_a_patterns_id_is_the_link_if_the_kb_has_it(ruler, overwrite):
    spans_key = "ruler" if ruler == "span_ruler" else None
    nlp = pipeline(ruler, ("cluster_linker", {"kb": KB, "overwrite": overwrite, "spans_key": spans_key}))
    patterns = {"Zorbex": "X:09", "ibuprofen": "mine"}
    nlp.get_pipe(ruler).add_patterns([{"label": "X", "pattern": name, "id": id_} for name, id_ in patterns.items()])
    doc = nlp("Zorbex or ibuprofen")
    first, second = doc.spans[spans_key] if spans_key else doc.ents
    assert (first.kb_id_, first._.cluster, first._.kb_ents, second.kb_id_) == ("X:09", "X:09", [("X:09", 1.0)], "X:10")


@pytest.mark.slow
def test_the_command_takes_a_patterns_id(tmp_path):
    nlp = pipeline("entity_ruler")
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": "Zorbex", "id": "X:09"}])
    nlp.to_disk(tmp_path)
    [linked] = records(clusterlink("link", "-", "--model", tmp_path, "--kb", KB, stdin="Zorbex").stdout)
    assert [(span["kb_id"], span["name"].lower()) for span in linked["spans"]] == [("X:09", "aspirin")]


@pytest.mark.slow
def test_another_kb_links_what_a_model_finds_in_a_span_group(tmp_path, make_kb):
    config = {"kb": KB, "spans_key": "found"}
    pipeline(("mention_finder", config), ("cluster_linker", config)).to_disk(tmp_path)
    result = clusterlink("link", "-", "--model", tmp_path, "--kb", make_kb(NEW="aspirin"), stdin="aspirin")
    assert [span["kb_id"] for span in records(result.stdout)[0]["spans"]] == ["NEW"]


def test_evaluate_scores_an_untrained_linker_as_spacy_scores_its_own(make_kb):
    kb = make_kb(Entity("A", "asthma", alt_ids=["old"]), G="gout", M="mumps")
    nlp = pipeline(("cluster_linker", {"kb": kb}))
    text = "{asthma}, {gout}, {mumps}, {qwop}, {zzyzx}"

    def example(*gold):
        reference = marked(nlp, text)
        reference.ents = [
            Span(reference, e.start, e.end, "ENTITY", kb_id=id_) for e, id_ in zip(reference.ents, gold, strict=True)
        ]
        return Example(marked(nlp, text), reference)

    scores = nlp.evaluate([example("A", "M", "NIL", "G", "NIL")])
    linked = Example(nlp(marked(nlp, text)), example("A", "M", "NIL", "G", "NIL").reference)
    theirs = spacy.scorer.Scorer.score_links([linked], negative_labels=["NIL"])
    assert [scores[f"nel_micro_{part}"] for part in "prf"] == [theirs[f"nel_micro_{part}"] for part in "prf"]
    assert scores["nel_micro_p"] == pytest.approx(1 / 3)
    assert nlp.evaluate([example("old", "G", "M", "NIL", "NIL")])["nel_micro_f"] == 1


def test_an_ner_is_not_handed_the_gold_spans_and_the_linker_is(tmp_path):
    corpus = write_jsonl(tmp_path / "dev.jsonl", [record("He took {asprin=X:09} for {asthma=X:10}.")] * 2)
    nlp = pipeline("entity_ruler", ("cluster_linker", {"kb": KB}))
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "ENTITY", "pattern": "asprin"}])
    examples = list(spacy.registry.readers.get("spacy_clusterlink.Corpus.v1")(corpus)(nlp))
    assert not any(example.predicted.has_annotation("ENT_IOB") for example in examples)
    scores = nlp.evaluate(examples)
    assert (scores["ents_r"], scores["nel_micro_r"]) == (0.5, 0.5)


def test_a_linker_with_nothing_to_find_its_mentions_is_a_problem_for_analyze_pipes():
    assert pipeline(("cluster_linker", {"kb": KB})).analyze_pipes()["problems"] == {"cluster_linker": ["doc.ents"]}
