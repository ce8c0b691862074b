import pytest
import spacy
from helpers import links, marked, pipeline
from spacy.tokens import DocBin
from spacy.training import Example

from spacy_clusterlink import ClusterlinkError

TEXT = (
    "{Pseudohypertrophic muscular dystrophy} ({PMD}) is rare. The {dystrophy} and {zorbitis} got worse. {Renal cyst}."
)


@pytest.fixture
def kb(make_kb):
    return make_kb(D="Duchenne disease|pseudohypertrophic muscular dystrophy", C="corneal dystrophy", R="renal colic")


def test_why_gives_the_path_and_the_name_that_matched(kb):
    nlp = pipeline(("cluster_linker", {"kb": kb}))
    doc = nlp(marked(nlp, TEXT))
    clear, short, vague, unknown, near = doc.ents
    last = {"kb_id": "D", "name": "pseudohypertrophic muscular dystrophy", "score": clear._.kb_ents[0][1]}
    assert clear._.why["path"] == [last]
    assert short._.why["read_as"] == clear.text
    step, end = vague._.why["path"]
    assert (doc.text[step["start"] : step["end"]], end["kb_id"]) == (step["text"], "D")
    assert step["text"] in (clear.text, short.text)
    assert min(step["score"], end["score"]) == vague._.kb_ents[0][1]
    assert [(each["kb_id"], each["name"]) for each in vague._.why["runners_up"]][:1] == [("C", "corneal dystrophy")]
    assert unknown._.why["path"] == near._.why["path"] == []
    assert near._.why["runners_up"][0]["name"] == "renal colic"

    (again,) = DocBin().from_bytes(DocBin(store_user_data=True, docs=[doc]).to_bytes()).get_docs(nlp.vocab)
    assert [ent._.why for ent in again.ents] == [ent._.why for ent in doc.ents]


def test_a_second_linker_keeps_the_first_one_s_reasons(kb, make_kb):
    nlp = pipeline(("cluster_linker", {"kb": kb}), ("cluster_linker", {"kb": make_kb(Z="zorbitis")}))
    clear, _, vague, unknown, _ = nlp(marked(nlp, TEXT)).ents
    assert [ent._.why["path"][-1]["kb_id"] for ent in (clear, vague, unknown)] == ["D", "D", "Z"]
    assert len(vague._.why["path"]) == 2


@pytest.mark.parametrize("namesakes", [2, 3, 5])
def test_entities_that_fit_equally_divide_the_score(make_kb, namesakes):
    kb = make_kb(**{f"E{number}": "Springfield" for number in range(namesakes)})
    nlp = pipeline(("cluster_linker", {"kb": kb, "nil": False}))
    assert 0.8 / namesakes < nlp(marked(nlp, "{Springfield}")).ents[0]._.kb_ents[0][1] <= round(1 / namesakes, 4)


def examples(nlp, gold, spans_key=None):
    for name, id_ in gold.items():
        reference = nlp.make_doc(name)
        span = reference.char_span(0, len(name), "ENTITY", id_)
        if spans_key:
            reference.spans[spans_key] = [span]
        else:
            reference.ents = [span]
        yield Example(nlp.make_doc(name), reference)


@pytest.mark.parametrize("spans_key", [None, "mentions"])
def test_a_tuned_threshold_applies_and_is_saved(kb, tmp_path, spans_key):
    nlp = pipeline(
        ("tfidf_candidates", {"kb": kb, "spans_key": spans_key}), ("cluster_linker", {"spans_key": spans_key})
    )
    linker, text = nlp.get_pipe("cluster_linker"), "{renal cyst}"

    def link(nlp):
        doc = nlp(marked(nlp, text, spans_key))
        return (doc.spans[spans_key] if spans_key else doc.ents)[0].kb_id_

    assert link(nlp) == "NIL"
    low = linker.tune(examples(nlp, {"renal colic": "R", "renal cyst": "R"}, spans_key))
    nlp.to_disk(tmp_path)
    assert link(nlp) == link(spacy.load(tmp_path)) == "R"
    assert linker.tune(examples(nlp, {"renal colic": "R", "renal cyst": "NIL"}, spans_key), precision=1) > low
    assert link(nlp) == "NIL"


def test_failed_tuning_changes_nothing(kb):
    nlp = pipeline(("cluster_linker", {"kb": kb}))
    with pytest.raises(ClusterlinkError, match="nothing to tune on"):
        nlp.get_pipe("cluster_linker").tune(examples(nlp, {"renal colic": "other"}))
    assert links(nlp, "{renal cyst}") == ["NIL"]
