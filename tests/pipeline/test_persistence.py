import json
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
import spacy
from helpers import KB, SAMPLES, pipeline, results
from spacy.tokens import Doc, DocBin

from spacy_clusterlink import ClusterlinkError, KnowledgeBase

TEXTS = [
    "Corneal dystrophy. The dystrophy spread. Acute renal failure (ARF). ARF eased with zzyzx.",
    "Mercury is a toxic metal.",
    "",
] * 2
IN_NEW_PROCESS = """
import json, multiprocessing, sys, spacy
multiprocessing.set_start_method("spawn")
nlp = spacy.load(sys.argv[1])
nlp(sys.argv[2])
docs = nlp.pipe(sys.argv[2:], n_process=2, batch_size=2)
print(json.dumps([[(e.text, e.kb_id_, e._.cluster, e._.kb_ents, e._.candidates) for e in d.ents] for d in docs]))
"""


def full_pipeline(kb, vectors="name", lang="en"):
    generator = ("tfidf_candidates", {"kb": str(kb), "vectors": vectors})
    finder = ("mention_finder", {"kb": str(kb)})
    nlp = pipeline("entity_ruler", "abbreviation_finder", finder, generator, "cluster_linker", lang=lang)
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "DRUG", "pattern": [{"ORTH": "zzyzx"}]}])
    return nlp


def run(nlp, **options):
    return [results(doc.ents) for doc in nlp.pipe(TEXTS, **options)]


def test_docbin_and_json_keep_every_attribute():
    doc = full_pipeline(KB)(TEXTS[0])
    vocab = spacy.blank("en").vocab
    [restored] = DocBin().from_bytes(DocBin(docs=[doc], store_user_data=True).to_bytes()).get_docs(vocab)
    from_json = Doc(vocab).from_json(json.loads(json.dumps(doc.to_json(["cluster", "kb_ents", "candidates"]))))
    assert [ent.kb_id_ for ent in doc.ents] == ["X:17", "X:17", "X:08", "X:08", "X:08", "NIL"]
    assert results(restored.ents) == results(doc.ents)
    # spaCy's JSON has no place for an entity's kb_id.
    assert [row[2:] for row in results(from_json.ents)] == [row[2:] for row in results(doc.ents)]
    assert [(s.text, s._.long_form.text) for s in restored._.abbreviations] == [("ARF", "Acute renal failure")] * 2


def test_two_processes_give_the_same():
    assert run(full_pipeline(KB), n_process=2, batch_size=1) == run(full_pipeline(KB))


@pytest.mark.slow
@pytest.mark.parametrize("vectors", ["name", "entity"])
def test_a_saved_pipeline_needs_nothing_else(tmp_path, vectors):
    kb = shutil.copy(KB, tmp_path)
    full_pipeline(kb, vectors).to_disk(tmp_path / "saved")
    expected = run(full_pipeline(kb, vectors))
    (tmp_path / "kb.jsonl").unlink()
    (tmp_path / "saved").rename(tmp_path / "moved")
    environment = os.environ | {"CLUSTERLINK_CACHE": str(tmp_path / "cache"), "PYTHONHASHSEED": "1"}
    output = subprocess.check_output(
        [sys.executable, "-c", IN_NEW_PROCESS, tmp_path / "moved", *TEXTS], env=environment
    )
    assert json.loads(output) == json.loads(json.dumps(expected))
    assert not (tmp_path / "cache").exists()


def test_a_pipeline_saves_over_itself(tmp_path):
    full_pipeline(KB).to_disk(tmp_path)
    spacy.load(tmp_path).to_disk(tmp_path)
    assert run(spacy.load(tmp_path)) == run(full_pipeline(KB))


def test_bytes_hold_the_index():
    assert run(full_pipeline("gone.csv").from_bytes(full_pipeline(KB).to_bytes())) == run(full_pipeline(KB))


def test_a_newer_component_is_refused(tmp_path):
    full_pipeline(KB).to_disk(tmp_path)
    (tmp_path / "cluster_linker" / "component.json").write_text('{"version": 99}')
    with pytest.raises(ClusterlinkError, match="format version 99"):
        spacy.load(tmp_path)


@pytest.fixture
def stored(tmp_path):
    """A pipeline saved with component format 1 and index format 1. Never make this file again."""
    with zipfile.ZipFile(SAMPLES / "pipeline-v1.zip") as archive:
        archive.extractall(tmp_path / "stored")
    return tmp_path / "stored"


def test_format_1_opens_whole(stored):
    assert dict(KnowledgeBase.open(stored / "tfidf_candidates" / "index")) == dict(KnowledgeBase.open(KB))
    doc = spacy.load(stored)(TEXTS[0])
    assert [ent.kb_id_ for ent in doc.ents] == ["X:17", "X:17", "X:08", "X:08", "X:08", "NIL"]


def test_format_1_searches_like_a_new_index(stored):
    """Fails if names come to be normalised differently without a new format version."""
    old, new = (KnowledgeBase.open(kb).index for kb in (stored / "mention_finder" / "index", KB))
    assert list(old.words) == list(new.words)
    assert (old.name_spellings == new.name_spellings).all()
    assert (old.trigrams == new.trigrams).all()
