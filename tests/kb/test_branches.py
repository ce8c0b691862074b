import csv
import pickle
import random
import shutil

import pytest
import spacy
from helpers import KB, clusterlink, pipeline, records, write_jsonl
from indexes import random_entities

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase, Linker
from spacy_clusterlink.io.documents.readers import read_documents
from spacy_clusterlink.io.documents.writers import write_documents

ENTITIES = [
    Entity("body", "celestial body", parents=["thing"]),
    Entity("planet", "terrestrial planet", parents=["body"], alt_ids=["world"]),
    Entity("p1", "Mercury", parents=["planet"], xrefs=["WD:Q308", "NAIF:199"]),
    Entity("metal", "heavy metal", parents=["thing"]),
    Entity("m1", "Mercury", parents=["metal"]),
    Entity("m2", "cadmium", parents=["metal"]),
]
TEXT = "Mercury has no cadmium."


@pytest.fixture
def kb(tmp_path):
    return KnowledgeBase.build(ENTITIES, tmp_path / "index")


def spans(linker, document=TEXT):
    return next(linker.link([document]))["spans"]


def ids(linker):
    return [span["kb_id"] for span in spans(linker)]


@pytest.mark.parametrize("seed", range(4))
def test_a_branch_is_its_roots_and_their_descendants(tmp_path, seed):
    rng = random.Random(seed)
    kb = KnowledgeBase.build(random_entities(rng, 30, 0.6), tmp_path)
    roots = rng.sample(list(kb), 2)
    expected = {id_: kb[id_] for id_ in kb if {id_, *kb.ancestors(id_)} & set(roots)}
    assert dict(kb.under(roots)) == expected
    assert list(KnowledgeBase.read(tmp_path, under=roots)) == list(expected.values())


def test_only_the_branch_is_found_and_linked_and_its_ancestors_stay_whole(kb):
    linker = Linker(kb.path, under="world", ancestors=True, xrefs=True, nil=False, top_k=9)
    for same in (linker, pickle.loads(pickle.dumps(linker))):
        [span] = spans(same)
        assert (span["kb_id"], span["ancestors"], span["xrefs"]) == ("p1", ["planet", "body"], ["WD:Q308", "NAIF:199"])
    [span] = spans(linker, {"text": "cadmium", "spans": [{"start": 0, "end": 7}]})
    assert {span["kb_id"], *dict(span["candidates"])} <= {"planet", "p1"}
    assert ids(Linker(kb, under=["metal"])) == ["m1", "m2"]
    assert len(kb.under("thing")) == len(kb)  # a parent that the KB lacks


def test_another_sources_candidates_outside_the_branch_are_not_linked(kb):
    class Metals:
        def candidates(self, queries):
            return [[("m1", 1.0), ("p1", 0.5)] for _ in queries]

    assert ids(Linker(kb, source=Metals(), under="planet")) == ["p1"]


def test_a_branch_follows_the_changes_to_its_kb(kb):
    linker = Linker(kb, under="planet")
    linker.kb.add([Entity("p2", "cadmium", parents=["planet"])])
    assert ids(linker) == ["p1", "p2"]
    kb.remove("p1")
    assert ids(linker) == ["p2"]


def test_a_bad_root_is_explained(kb):
    for source, under, message in ((kb, ["planet", "typo"], "no id 'typo'"), (KB, "X:08", "no hierarchy")):
        with pytest.raises(ClusterlinkError, match=message):
            Linker(source, under=under)
    with pytest.raises(ClusterlinkError, match="no hierarchy"):
        list(KnowledgeBase.read(KB, under="X:08"))


@pytest.mark.parametrize("vectors", [None, "name", "entity"])
def test_a_saved_pipeline_keeps_its_branch_and_the_whole_kb(kb, tmp_path, vectors):
    config = {"kb": str(kb.path), "under": ["planet"]}
    if vectors:
        nlp = pipeline("mention_finder", ("tfidf_candidates", config | {"vectors": vectors}), "cluster_linker")
    else:
        nlp = pipeline(("mention_finder", config), ("cluster_linker", config))
    nlp.to_disk(saved := tmp_path / "saved")
    shutil.rmtree(kb.path)
    for same in (nlp, spacy.load(saved)):
        assert [ent.kb_id_ for ent in same(TEXT).ents] == ["p1"]
    assert [span["ancestors"] for span in spans(Linker.load(saved, ancestors=True))] == [["planet", "body"]]
    assert ids(Linker.load(saved, under="metal")) == ["m1", "m2"]


def test_a_pipeline_that_needs_a_doc_gives_ancestors_too(kb, tmp_path):
    config = {"kb": str(kb.path), "under": "planet"}
    pipeline("sentencizer", ("mention_finder", config), ("cluster_linker", config)).to_disk(tmp_path / "saved")
    assert spans(Linker.load(tmp_path / "saved", ancestors=True))[0]["ancestors"] == ["planet", "body"]


def test_nil_has_empty_lists_and_a_changed_link_loses_its_old_ones(kb):
    linker = Linker(kb, under="planet", ancestors=True)
    assert spans(linker, {"text": "zzz", "spans": [{"start": 0, "end": 3}]})[0]["ancestors"] == []
    [record] = linker.link([TEXT])
    assert "ancestors" not in spans(Linker(kb, under="metal"), record)[0]
    own = {"text": TEXT, "spans": [{"start": 0, "end": 7, "kb_id": "mine", "xrefs": "my own"}]}
    assert spans(linker, own)[0]["xrefs"] == "my own"


@pytest.mark.parametrize("suffix", ["jsonl", "xml", "bioc.json", "spacy", "parquet", "csv"])
def test_the_formats_hold_ancestors_and_xrefs(kb, tmp_path, suffix):
    output = tmp_path / f"out.{suffix}"
    write_documents(Linker(kb, under="planet", ancestors=True, xrefs=True).link([TEXT]), str(output))
    if suffix == "csv":
        [row] = csv.DictReader(output.read_text(encoding="utf-8-sig").splitlines())
        assert (row["ancestors"], row["xrefs"]) == ("planet|body", "WD:Q308|NAIF:199")
    else:
        [span] = next(read_documents([str(output)])).record["spans"]
        assert (span["ancestors"], span["xrefs"]) == (["planet", "body"], ["WD:Q308", "NAIF:199"])


@pytest.mark.slow
def test_the_commands_take_under(kb, tmp_path):
    notes = write_jsonl(tmp_path / "notes.jsonl", [{"text": TEXT}])
    flags = ["link", notes, "--kb", kb.path, "--ancestors", "--xrefs", "--under", "planet"]
    given = write_jsonl(tmp_path / "given.jsonl", [{"text": TEXT, "spans": [{"start": 0, "end": 7}]}])
    for more in ([], ["--n-process", 2], ["--discover"], ["--model", "blank:en"]):
        [record] = records(clusterlink(*flags[:1], given, *flags[2:], *more).stdout)
        assert [(span["ancestors"], span["xrefs"][0]) for span in record["spans"]] == [(["planet", "body"], "WD:Q308")]

    stored = ["--discover", "--state", tmp_path / "state", "--output", tmp_path / "out.jsonl"]
    assert clusterlink(*flags, *stored).returncode == 0
    write_jsonl(notes, [{"text": TEXT}] * 2)
    assert "--under and --lang changed" in clusterlink(*flags, "--under", "m2", "--lang", "de", *stored).stderr

    assert clusterlink("index", kb.path, "--under", "metal", "--under", "p1", "-o", kb.path).returncode == 0
    assert list(KnowledgeBase.open(kb.path)) == ["m1", "m2", "metal", "p1"]
