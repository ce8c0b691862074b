"""`negated` and users' own attributes in the records of a pipeline, and the record of a Doc."""

import numpy as np
import pandas as pd
import pytest
import spacy
from helpers import ROOT, pipeline, records
from predictions import run
from spacy.language import Language
from spacy.tokens import DocBin, Span

from spacy_clusterlink import ClusterlinkError, Linker, learn_pipeline, to_record

KB = str(ROOT / "assets" / "findings.csv")
FINDER, LINKER = ("mention_finder", {"kb": KB}), ("cluster_linker", {"kb": KB})
RULER = "entity_ruler"
TEXTS = ["Atrial fibrillation (AF). Denies chest pain. Fast AF, pnuemonia.", "Fever: no\nCough: yes", "Well.", ""]
LABELLED = {"text": "Zorbitis.", "spans": [{"start": 0, "end": 8, "kb_ids": ["F9"]}]}


@Language.component("test_noter")
def note(doc):
    for ent in doc.ents:
        ent._.note = {"id": ent.kb_id_, "size": np.int64(len(ent)), "pair": (1, 2)}
    return doc


@Language.component("test_affirmer")
def affirm(doc):
    for ent in doc.ents:
        ent._.negated = ent._.negated and ent.text != "fever"
    return doc


@pytest.fixture(autouse=True)
def _note():
    Span.set_extension("note", default=None)
    yield
    Span.remove_extension("note")


def saved(folder, *components):
    nlp = pipeline(*components)
    if RULER in components:
        nlp.get_pipe(RULER).add_patterns([{"label": "X", "pattern": word} for word in ("AF", "Fever", "Well")])
    nlp.to_disk(folder)
    return folder


def values(linker, document, field):
    [record] = linker.link([document])
    return [span[field] for span in record["spans"]]


def test_the_component_sets_an_attribute_that_survives_serialising():
    nlp = pipeline(FINDER, "negation_detector")
    data = DocBin(docs=nlp.pipe(TEXTS[1:3]), store_user_data=True).to_bytes()
    first, _ = DocBin().from_bytes(data).get_docs(nlp.vocab)
    assert [(ent.text, ent._.negated) for ent in first.ents] == [("Fever", True), ("Cough", False)]
    assert nlp("Well.").to_json(["negated"])["text"] == "Well."
    assert any("[negation]" in requirement for requirement in nlp.meta["requirements"])
    with pytest.raises(ClusterlinkError, match="no terms for 'de'"):
        pipeline("negation_detector", lang="de")


def test_a_learned_pipeline_remembers_negation_also_once_it_nests(tmp_path):
    nlp = learn_pipeline(LABELLED, kb=KB, negation=True)
    learn_pipeline(LABELLED, model=nlp, nested=True).to_disk(tmp_path)
    text = "Zorbitis, no chest pain."
    doc = spacy.load(tmp_path)(text)
    assert [span._.negated for span in doc.spans["mentions"]] == [False, True, True]
    assert isinstance(linker := Linker.load(tmp_path), Linker)
    assert values(linker, text, "negated") == [False, True, True]
    assert "negated" not in next(Linker.load(tmp_path, negation=False).link([text]))["spans"][0]


def test_negation_can_be_asked_of_a_pipeline_with_an_ner(tmp_path):
    linker = Linker.load(saved(tmp_path, RULER, LINKER), negation=True)
    assert values(linker, "Fever, no AF.", "negated") == [False, True]
    assert values(linker, {"text": "No cough", "spans": [{"start": 3, "end": 7}]}, "negated") == [True]


def test_a_later_component_overrules_the_detector(tmp_path):
    linker = Linker.load(saved(tmp_path, FINDER, LINKER, "negation_detector", "test_affirmer"))
    assert values(linker, "No fever or cough.", "negated") == [False, True]


@pytest.mark.parametrize(
    ("components", "id_"), [((RULER, LINKER, "test_noter"), "F15"), ((RULER, "test_noter", LINKER), "")]
)
def test_a_users_attribute_is_written_for_found_and_for_given_spans(tmp_path, components, id_):
    linker = Linker.load(saved(tmp_path, *components), attributes=["note"])
    assert values(linker, "Fever", "note") == [{"id": id_, "size": 1, "pair": [1, 2]}]
    given = {"text": "AF and pyrexia", "spans": [{"start": 7, "end": 14}]}
    assert values(linker, given, "note") == [{"id": id_, "size": 1, "pair": [1, 2]}]


@pytest.mark.parametrize("value", [{1}, float("nan"), b"x", "\ud800", [object()]], ids=lambda each: type(each).__name__)
def test_a_value_that_json_cannot_hold_is_refused(value):
    nlp = pipeline(FINDER, LINKER)
    doc = nlp("Fever")
    doc.ents[0]._.note = value
    with pytest.raises(ClusterlinkError, match="JSON cannot hold the attribute 'note' of 'Fever'"):
        to_record(nlp, doc, attributes=["note"])


@pytest.mark.parametrize(("name", "message"), [("nope", "no attribute 'nope'"), ("score", "'score' of its own")])
def test_an_unknown_or_taken_name_is_refused(name, message):
    nlp = pipeline(FINDER, LINKER)
    with pytest.raises(ClusterlinkError, match=message):
        to_record(nlp, nlp("Fever"), attributes=[name])


@pytest.mark.parametrize(
    ("components", "flags", "keywords"),
    [
        ((FINDER, LINKER), "", {}),
        ((FINDER, LINKER), "--top-k 3 --ancestors --negation", {"top_k": 3, "ancestors": True, "negation": True}),
        ((FINDER, LINKER, "negation_detector"), "--explain", {"explain": True}),
        ((RULER, LINKER, "test_noter", "streaming_coref"), "--attributes note", {"attributes": ["note"]}),
    ],
)
def test_a_docs_record_is_the_commands(tmp_path, components, flags, keywords):
    nlp = spacy.load(saved(tmp_path / "model", *components))
    pd.DataFrame({"text": TEXTS}).to_json(tmp_path / "in.jsonl", orient="records", lines=True)
    run("link", tmp_path / "in.jsonl", "--model", tmp_path / "model", "-o", tmp_path / "out.jsonl", *flags.split())
    written = records((tmp_path / "out.jsonl").read_text())
    assert [to_record(nlp, doc, **keywords) for doc in nlp.pipe(TEXTS)] == written
    assert written[0]["spans"]


def test_a_data_frame_is_not_taken_for_its_headings():
    with pytest.raises(ClusterlinkError, match="no data frame"):
        Linker(KB).link(pd.DataFrame({"fever": ["Cough"]}))
