import json
import shutil

import numpy as np
import pytest
from helpers import KB
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase

names = st.text(min_size=1, max_size=12).filter(str.strip)
entities = st.builds(
    Entity,
    names.filter(lambda id_: not id_.strip().startswith("NIL")),
    names,
    st.lists(names, max_size=3),
    st.lists(names, max_size=2),
    st.none() | names,
    st.lists(names, max_size=2),
)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir()}


@pytest.mark.slow
@settings(max_examples=40)
@given(st.lists(entities, min_size=1, max_size=5, unique_by=lambda entity: entity.concept_id))
def test_entities_come_back_whole_and_their_order_leaves_no_trace(tmp_path_factory, given_entities):
    kb = KnowledgeBase.build(given_entities, tmp_path_factory.mktemp("kb"))
    assert dict(kb) == {entity.concept_id: entity for entity in given_entities}
    assert contents(KnowledgeBase.build(given_entities[::-1], tmp_path_factory.mktemp("kb")).path) == contents(kb.path)


def test_records_of_one_id_merge_with_a_warning(tmp_path, caplog):
    kb = KnowledgeBase.build([{"concept_id": 1, "canonical_name": "aspirin"}, Entity("1", "ASA")], tmp_path)
    assert list(kb.values()) == [Entity("1", "aspirin", ["ASA"])]
    assert "more than one record" in caplog.text


@pytest.mark.parametrize(
    ("items", "message"),
    [([], "KB is empty"), ([Entity("1", "a"), {"concept_id": "2"}], "Entity 2: 'canonical_name'"), (["a"], "Entity 1")],
)
def test_a_failed_build_leaves_the_old_index(tmp_path, items, message):
    before = contents(KnowledgeBase.build([Entity("1", "old")], tmp_path / "index").path)
    with pytest.raises(ClusterlinkError, match=message):
        KnowledgeBase.build(items, tmp_path / "index")
    assert contents(tmp_path / "index") == before
    assert [path.name for path in tmp_path.iterdir()] == ["index"]


def test_a_build_replaces_an_index_and_nothing_else(tmp_path):
    KnowledgeBase.build([Entity("1", "old")], tmp_path)
    assert list(KnowledgeBase.build([Entity("2", "new")], tmp_path)) == ["2"]
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(ClusterlinkError, match="holds more than an index"):
        KnowledgeBase.build([Entity("3", "newer")], tmp_path)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_an_index_is_arrays_without_pickles():
    for file in KnowledgeBase.open(KB).path.iterdir():
        if file.suffix != ".json":
            assert np.load(file, allow_pickle=False).dtype.kind in "biuf"


def test_a_file_is_cached_by_its_content(tmp_path):
    for name in ("a.csv", "b.csv"):
        (tmp_path / name).write_text("id,name\n1,cached\n")
    first = KnowledgeBase.open(tmp_path / "a.csv").path
    built_at = (first / "index.json").stat().st_mtime_ns
    assert KnowledgeBase.open(tmp_path / "b.csv").path == first
    assert (first / "index.json").stat().st_mtime_ns == built_at
    (tmp_path / "a.csv").write_text("id,name\n1,edited\n")
    assert KnowledgeBase.open(tmp_path / "a.csv")["1"].canonical_name == "edited"


def test_a_damaged_cache_is_rebuilt(tmp_path):
    (tmp_path / "kb.csv").write_text("id,name\n1,damaged\n")
    (KnowledgeBase.open(tmp_path / "kb.csv").path / "names.utf8.npy").unlink()
    assert KnowledgeBase.open(tmp_path / "kb.csv")["1"].canonical_name == "damaged"


def newer(folder):
    manifest = json.loads((folder / "index.json").read_text())
    (folder / "index.json").write_text(json.dumps(manifest | {"version": 99}))


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (newer, "format version 99.*Upgrade"),
        (lambda folder: (folder / "names.utf8.npy").write_bytes(b"short"), r"damaged \(names.utf8.npy\)"),
        (lambda folder: (folder / "index.json").write_text("{"), "damaged"),
        (lambda folder: (folder / "index.json").unlink(), "not an index"),
        (shutil.rmtree, "no such KB file"),
    ],
)
def test_an_unusable_index_is_explained(tmp_path, harm, message):
    harm(shutil.copytree(KnowledgeBase.open(KB).path, tmp_path / "index"))
    with pytest.raises(ClusterlinkError, match=message):
        KnowledgeBase.open(tmp_path / "index")
