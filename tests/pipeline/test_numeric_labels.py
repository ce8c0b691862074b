"""Dates, money and numbers from an NER are left alone, by every way in."""

import json

import pytest
import spacy
from helpers import clusterlink, marked, pipeline, records, write_jsonl
from spacy.tokens import DocBin
from spacy.training import Example
from training_data import SCREENED, scorer_pipeline

from spacy_clusterlink import Entity, Linker
from spacy_clusterlink.pipeline.corpus import example_of, reference_doc

TEXT = "In March, Ely paid Orin Vale 40 pounds."
MARKED = "In {March|DATE}, {Ely|GPE} paid {Orin Vale|PERSON} {40 pounds|MONEY}."
LABELS = {"March": "DATE", "Ely": "GPE", "Orin Vale": "PERSON", "40 pounds": "MONEY"}
SPANS = [{"start": TEXT.index(n), "end": TEXT.index(n) + len(n), "label": label} for n, label in LABELS.items()]
RECORD = {"text": TEXT, "spans": SPANS}


@pytest.fixture
def kb(make_kb):
    return make_kb(Entity("march", "March", types=["Town"]), Entity("ely", "Ely", types=["Town"]))


@pytest.fixture
def ner(tmp_path):
    nlp = pipeline("entity_ruler")
    nlp.get_pipe("entity_ruler").add_patterns([{"label": label, "pattern": name} for name, label in LABELS.items()])
    nlp.to_disk(tmp_path / "ner")
    return tmp_path / "ner"


def clustered(record):
    return [span["text"] for span in record["spans"] if span["cluster"]]


def run(*arguments, stdin=None):
    result = clusterlink(*arguments, stdin=stdin)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.mark.parametrize("with_generator", [False, True])
def test_a_pipeline_neither_links_nor_remembers_them(kb, with_generator):
    generator = [("tfidf_candidates", {"kb": kb})] * with_generator
    nlp = pipeline(*generator, ("cluster_linker", {} if generator else {"kb": kb}), "streaming_coref")
    march, ely, vale, pounds = nlp(marked(nlp, MARKED)).ents
    assert (ely.kb_id_, vale.kb_id_) == ("ely", "NIL")
    for span in (march, pounds):
        assert (span.kb_id_, span._.cluster, span._.kb_ents, span._.candidates) == ("", None, [], [])
    assert nlp.get_pipe("streaming_coref").held == 1


@pytest.mark.parametrize("factory", ["tfidf_candidates", "cluster_linker", "streaming_coref"])
def test_a_doc_with_nothing_else_can_be_serialised(kb, factory):
    nlp = pipeline((factory, {} if factory == "streaming_coref" else {"kb": kb}))
    doc = nlp(marked(nlp, "In {March|DATE}."))
    assert doc.to_json(underscore=["candidates" if factory == "tfidf_candidates" else "cluster"])["ents"]


@pytest.mark.parametrize(
    ("label", "linked"),
    [
        *((label, False) for label in ("TIME", "PERCENT", "QUANTITY", "ORDINAL", "CARDINAL", "DT", "TME")),
        ("time", True),
    ],
)
def test_the_labels(kb, label, linked):
    (record,) = Linker(kb, nil=False).link([{"text": TEXT, "spans": [SPANS[0] | {"label": label}]}])
    assert record["spans"][0]["kb_id"] == ("march" if linked else None)


def test_a_record_keeps_the_span_and_loses_an_earlier_prediction(kb):
    stale = {"text": TEXT, "spans": [SPANS[0] | {"kb_id": "march", "score": 1.0, "cluster": "march"}]}
    (record,) = Linker(kb, top_k=2, explain=True).link([stale])
    nothing = dict.fromkeys(["kb_id", "name", "score", "cluster", "why"])
    assert record["spans"] == [SPANS[0] | {"text": "March", "candidates": []} | nothing]
    assert next(Linker(kb, overwrite=False).link([stale]))["spans"][0]["kb_id"] == "march"


def test_a_span_with_another_label_too_is_linked(kb):
    (record,) = Linker(kb).link([{"text": TEXT, "spans": [SPANS[0], SPANS[0] | {"label": "GPE"}]}])
    assert [span["kb_id"] for span in record["spans"]] == ["march", "march"]


@pytest.mark.parametrize(("types", "expected"), [("Town", "march"), ("*", "march"), ([], "")])
def test_naming_the_label_links_it(kb, types, expected):
    nlp = pipeline(("tfidf_candidates", {"kb": kb, "types": {"DATE": types}}), "cluster_linker")
    assert [ent.kb_id_ for ent in nlp(marked(nlp, MARKED)).ents] == [expected, "ely", "NIL", ""]


def test_a_kb_whose_type_is_such_a_label_links_what_the_finder_finds(make_kb):
    kb = make_kb(Entity("mi", "nautical mile", types=["QUANTITY"]))
    (record,) = Linker(kb).link(["What is a nautical mile?"])
    assert [(span["label"], span["kb_id"]) for span in record["spans"]] == [("QUANTITY", "mi")]


@pytest.mark.parametrize(("config", "held"), [({}, 2), ({"ignore_labels": True}, 2), ({"numeric": True}, 4)])
def test_the_stream_takes_them_on_request(config, held):
    nlp = pipeline(("streaming_coref", config))
    assert sum(bool(ent._.cluster) for ent in nlp(marked(nlp, MARKED)).ents) == held
    assert nlp.get_pipe("streaming_coref").held == held


def test_they_are_not_spurious_in_a_streams_score():
    nlp = pipeline("streaming_coref")
    gold = {"text": TEXT, "spans": [SPANS[1] | {"kb_ids": ["ely"]}, SPANS[2] | {"kb_ids": ["vale"]}]}
    examples = [Example(marked(nlp, MARKED), reference_doc(nlp, gold)) for _ in range(2)]
    assert nlp.evaluate(examples)["stream_conll_f"] == 1


@pytest.mark.filterwarnings("ignore:.*not calibrated")
def test_the_trained_stages_leave_them_alone_and_training_says_so(kb, tiny_encoder):
    nlp = scorer_pipeline(kb, tiny_encoder, SCREENED, dense=True, nil=False)
    gold = {"text": TEXT, "spans": [SPANS[0] | {"kb_ids": ["march"]}, SPANS[1] | {"kb_ids": ["ely"]}]}
    with pytest.warns(UserWarning, match="Spans labelled DATE have gold ids"):
        nlp.initialize(lambda: [example_of(reference_doc(nlp, gold))])
    march, ely, *_ = nlp(marked(nlp, MARKED)).ents
    assert (march.kb_id_, march._.candidates, ely.kb_id_) == ("", [], "ely")
    assert nlp(marked(nlp, "In {March|DATE}.")).ents[0].kb_id_ == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "also"),
    [
        ("link", []),
        ("link --discover", []),
        ("link --discover --n-process 2", []),
        ("link --discover --types MONEY=*", ["40 pounds"]),
        ("link --discover --numeric", ["March", "40 pounds"]),
        ("cluster --final", []),
        ("cluster --numeric --n-process 2", ["March", "40 pounds"]),
    ],
)
def test_the_commands(kb, ner, command, also):
    flags = ["--kb", kb] if command.startswith("link") else []
    (record,) = records(run(*command.split(), "-", "--model", ner, *flags, stdin=TEXT))
    assert [span["text"] for span in record["spans"]] == list(LABELS)
    assert set(clustered(record)) == {"Ely", "Orin Vale", *also}
    assert record["spans"][0]["kb_id"] is None


@pytest.mark.slow
def test_a_stored_stream_goes_on_with_them_or_without(tmp_path):
    source = write_jsonl(tmp_path / "in.jsonl", [RECORD])
    command = ["cluster", source, "--state", tmp_path / "state", "--final", "--output"]
    run(*command, tmp_path / "a.jsonl")
    write_jsonl(source, [RECORD, RECORD])
    assert "--numeric" in clusterlink(*command, tmp_path / "a.jsonl", "--numeric").stderr
    run(*command, tmp_path / "a.jsonl")
    run("cluster", write_jsonl(tmp_path / "more.jsonl", [RECORD]), *command[2:], tmp_path / "b.jsonl", "--numeric")
    outputs = records((tmp_path / "a.jsonl").read_text() + (tmp_path / "b.jsonl").read_text())
    assert [len(clustered(record)) for record in outputs] == [2, 2, 4]


@pytest.mark.slow
def test_they_are_not_exported_scored_or_written_as_nil(kb, tmp_path):
    source, linked = write_jsonl(tmp_path / "in.jsonl", [RECORD] * 2), tmp_path / "linked.spacy"
    run("link", source, "--kb", kb, "--discover", "--output", linked)
    doc = next(DocBin().from_disk(linked).get_docs(spacy.blank("en").vocab))
    assert [ent.kb_id_ for ent in doc.ents] == ["", "ely", "NIL", ""]
    run("export", linked, "--min-mentions", 1, "--output", tmp_path / "new.jsonl")
    assert [row["canonical_name"] for row in records((tmp_path / "new.jsonl").read_text())] == ["Orin Vale"]
    gold = {
        "text": TEXT,
        "spans": [span | {"kb_ids": [id_]} for span, id_ in zip(SPANS[1:3], ["ely", "v"], strict=True)],
    }
    scores = json.loads(run("evaluate", write_jsonl(tmp_path / "gold.jsonl", [gold] * 2), linked, "--json"))
    assert scores["coreference"]["conll"] == 100
