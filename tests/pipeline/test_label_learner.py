import json
import pickle
import zipfile
import zlib

import pytest
import spacy
from helpers import SAMPLES, pipeline
from learning import corrections, found, labelled
from spacy.tokens import Span
from spacy.training import Example
from training_data import examples

from spacy_clusterlink import ClusterlinkError, Linker, learn_pipeline
from spacy_clusterlink.pipeline.pipeline_linker import PipelineLinker, linker_of

DOCUMENTS = labelled("{Zorb=asp} beat {sugar sickness=dm}.") + corrections("{Blip=ht} is no {placebo=}.")
TEXT = "Zorb and placebo for sugar sickness, blip or aspirin."
LINKS = ["Zorb=asp", "sugar sickness=dm", "blip=ht", "aspirin=asp"]


@pytest.fixture
def kb(make_kb):
    return make_kb(asp="aspirin", plac="placebo", ht="hypertension", dm="diabetes")


def ents(doc):
    return [f"{ent.text}={ent.kb_id_}" for ent in doc.ents]


def test_the_components_and_the_linker_without_docs_agree(kb):
    nlp = learn_pipeline(DOCUMENTS, kb=kb)
    assert ents(nlp(TEXT)) == LINKS
    linker = linker_of(nlp, explain=True)
    assert isinstance(linker, Linker)
    inputs = [TEXT, "", *DOCUMENTS]
    assert list(linker.link(inputs)) == list(PipelineLinker(nlp, explain=True).link(inputs))
    assert found(pickle.loads(pickle.dumps(linker)), TEXT) == LINKS  # as it goes to a worker


def test_it_is_saved_in_a_folder_or_in_bytes(kb, tmp_path):
    nlp = learn_pipeline(DOCUMENTS, kb=kb)
    nlp.to_disk(tmp_path)
    assert ents(spacy.load(tmp_path)(TEXT)) == found(Linker.load(tmp_path), TEXT) == LINKS
    assert ents(spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())(TEXT)) == LINKS


def test_a_disabled_learner_has_no_effect(kb, tmp_path):
    nlp, untrained = learn_pipeline(DOCUMENTS, kb=kb), ["placebo=plac", "aspirin=asp"]
    assert ents(nlp(TEXT, disable=["label_learner"])) == untrained
    with nlp.select_pipes(disable="label_learner"):
        assert ents(nlp(TEXT)) == untrained
        nlp.to_disk(tmp_path)
    assert ents(nlp(TEXT)) == LINKS and found(Linker.load(tmp_path), TEXT) == untrained


def test_initialize_learns_afresh_from_any_examples_with_ids(kb):
    nlp = pipeline("label_learner", ("mention_finder", {"kb": kb}), ("cluster_linker", {"kb": kb}))
    assert ents(nlp("Zorb or aspirin")) == ["aspirin=asp"]
    nlp.initialize(lambda: examples(nlp, "{Zorb=dm} is bad."))
    nlp.initialize()
    assert ents(nlp("Zorb or blip")) == ["Zorb=dm"]
    reference = nlp.make_doc("A blip.")
    reference.ents = [Span(reference, 1, 2, "X", kb_id="ht")]
    nlp.initialize(lambda: [Example(nlp.make_doc(reference.text), reference)])
    assert ents(nlp("Zorb or blip")) == ["blip=ht"]


def test_initialize_reads_corrections_through_the_corpus_reader(kb, tmp_path):
    (tmp_path / "train.jsonl").write_text("\n".join(map(json.dumps, DOCUMENTS)))
    nlp = pipeline("label_learner", "mention_finder", ("tfidf_candidates", {"kb": kb}), "cluster_linker")
    corpus = spacy.registry.readers.get("spacy_clusterlink.Corpus.v1")(tmp_path / "train.jsonl")
    nlp.initialize(lambda: corpus(nlp))
    assert ents(nlp(TEXT)) == LINKS


def test_a_learner_with_nothing_after_it_says_so():
    nlp = pipeline("label_learner")
    with pytest.raises(ClusterlinkError, match="Put a cluster_linker"):
        nlp.initialize(lambda: examples(nlp, "{Zorb=dm}"))


def test_it_goes_on_from_a_pipeline_with_an_ner(kb):
    nlp = pipeline("entity_ruler")
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "X", "pattern": word} for word in ("Zorb", "blip")])
    assert ents(learn_pipeline(DOCUMENTS, model=nlp, kb=kb)(TEXT)) == ["Zorb=asp", "blip=ht"]


def test_entities_that_are_added_to_a_loaded_pipelines_kb_leave_the_labels_in_place(kb, tmp_path):
    learn_pipeline(DOCUMENTS, kb=kb).to_disk(tmp_path)
    nlp = spacy.load(tmp_path)
    assert ents(nlp(TEXT)) == LINKS
    nlp.get_pipe("cluster_linker").kb.add([{"concept_id": "aaa", "canonical_name": "xenon"}])
    assert ents(nlp(f"{TEXT} And xenon.")) == [*LINKS, "xenon=aaa"]


@pytest.mark.parametrize(("lang", "text"), [("de", "Er hat {Zuckerleiden=dm}."), ("ja", "彼は{糖尿病=dm}です。")])
def test_it_keeps_its_language(kb, tmp_path, lang, text):
    learn_pipeline(documents := labelled(text), kb=kb, lang=lang).to_disk(tmp_path)
    linker = Linker.load(tmp_path)
    assert linker.lang == lang and [link[-3:] for link in found(linker, documents[0]["text"])] == ["=dm"]
    with pytest.raises(ClusterlinkError, match=f"language is {lang}"):
        learn_pipeline(documents, model=tmp_path, lang="fr")


@pytest.fixture
def stored(tmp_path):
    with zipfile.ZipFile(SAMPLES / "learned-v1.zip") as archive:
        archive.extractall(tmp_path)
    return tmp_path


def test_format_1_keeps_its_labels_corrections_and_entities_and_can_go_on(stored):
    text = "Zorb and placebo for sugar sickness, blip or Kestrel fever. Snow brought cold. A cough came with a cold."
    links = ["Zorb=asp", "sugar sickness=dm", "blip=ht", "Kestrel fever=N1", "cold=chill", "cold=flu"]
    assert ents(spacy.load(stored)(text))[:4] == links[:4]
    linker = linker_of(learn_pipeline(labelled("Some {blop=dm}."), model=stored))
    assert [link for part in [*text.split(". "), "blop"] for link in found(linker, part)] == [*links, "blop=dm"]


def test_a_damaged_or_newer_model_is_refused(stored):
    file, manifest = stored / "label_learner/learned.json", stored / "label_learner/trained.json"
    file.write_bytes(content := file.read_bytes().replace(b'"version": 1', b'"version": 2'))
    with pytest.raises(ClusterlinkError, match=r"learned\.json is missing or damaged"):
        spacy.load(stored)
    manifest.write_text(json.dumps({"version": 1, "files": {"learned.json": zlib.crc32(content)}}))
    with pytest.raises(ClusterlinkError, match="format version 2, and this release reads up to 1"):
        spacy.load(stored)
