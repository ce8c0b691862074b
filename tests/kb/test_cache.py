import errno
import gc
import logging
import os
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from servers import mirror

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.cli.index import index
from spacy_clusterlink.kb.build import write_index
from spacy_clusterlink.kb.cache import cached_index, open_index

DOUBTFUL = "id,name,Marke\n1,Sjögren,Tylenol\n1,other,\n".encode("cp1252")
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs fork and signals")


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("CLUSTERLINK_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def edited(path, name):
    path.write_text(f"id,name\n1,{name}\n")
    return path


def warnings_of(path, caplog):
    caplog.clear()
    KnowledgeBase.open(path)
    return caplog.messages


def test_a_cached_kb_warns_as_it_did_when_it_was_read(tmp_path, caplog):
    for name in ("a.csv", "copy.csv"):
        (tmp_path / name).write_bytes(DOUBTFUL)
    first = warnings_of(tmp_path / "a.csv", caplog)
    assert [sum(words in warning for warning in first) for words in ("cp1252", "'Marke'", "one record")] == [1, 1, 1]
    assert warnings_of(tmp_path / "a.csv", caplog) == first
    assert warnings_of(tmp_path / "copy.csv", caplog) == [warning.replace("a.csv", "copy.csv") for warning in first]


def test_an_index_and_its_copies_warn_as_its_build_did(tmp_path, caplog):
    (source := tmp_path / "my files" / "a.csv").parent.mkdir()
    source.write_bytes(DOUBTFUL)
    index([str(source)], tmp_path / "index")
    expected = [warning.replace(str(source), "a.csv") for warning in caplog.messages]
    assert len(expected) == 3 and warnings_of(tmp_path / "index", caplog) == expected
    assert "my files" not in (tmp_path / "index" / "index.json").read_text()
    open_index(tmp_path / "index").copy_to(tmp_path / "copy")
    index([str(tmp_path / "copy")], tmp_path / "rebuilt")
    assert warnings_of(tmp_path / "copy", caplog) == warnings_of(tmp_path / "rebuilt", caplog) == expected
    assert open_index(tmp_path / "index").fingerprint == open_index(source).fingerprint


def test_a_first_use_with_warnings_off_does_not_silence_later_ones(tmp_path, caplog):
    (tmp_path / "a.csv").write_bytes(DOUBTFUL)
    with caplog.at_level(logging.ERROR, "spacy_clusterlink"):
        assert warnings_of(tmp_path / "a.csv", caplog) == []
    caplog.handler.setLevel(logging.NOTSET)
    assert len(warnings_of(tmp_path / "a.csv", caplog)) == 3


@pytest.mark.parametrize("entity_vectors", [False, True])
def test_an_edited_kb_keeps_one_index(tmp_path, cache, entity_vectors):
    other = KnowledgeBase.open(edited(tmp_path / "other.csv", "other")).path
    for name in "abc":
        newest = open_index(edited(tmp_path / "kb.csv", name), entity_vectors=entity_vectors).path
    assert set(cache.iterdir()) == {other, newest}


def test_a_growing_index_keeps_its_base_and_its_newest_entity_vectors(tmp_path, cache):
    kb = KnowledgeBase.build([Entity("1", "a")], tmp_path / "index")
    for name in "bcd":
        kb.add([Entity(name, name)])
        assert len(open_index(kb.path, entity_vectors=True)) == len(kb)
    assert len(list(cache.iterdir())) == 2


def test_an_index_stays_while_it_is_open(tmp_path):
    running = KnowledgeBase.open(edited(tmp_path / "kb.csv", "a"))
    KnowledgeBase.open(edited(tmp_path / "kb.csv", "b"))
    worker, path = pickle.loads(pickle.dumps(running)), running.path  # as a worker process opens it
    del running
    KnowledgeBase.open(edited(tmp_path / "kb.csv", "c"))
    assert path.exists() and worker["1"].canonical_name == "a"
    del worker
    KnowledgeBase.open(edited(tmp_path / "kb.csv", "d"))
    assert not path.exists()


def test_what_is_unused_for_a_month_goes_but_nothing_else_does(tmp_path, cache):
    unused, used = (KnowledgeBase.open(edited(tmp_path / name, name)).path for name in "ab")
    kept = [cache / "public", cache / ".other.lock"]
    for path in kept:
        path.mkdir()
    for path in (unused, used, *kept):
        os.utime(path, (0, time.time() - 31 * 24 * 3600))
    KnowledgeBase.open(tmp_path / "b")
    newest = KnowledgeBase.open(edited(tmp_path / "c", "c")).path
    assert set(cache.iterdir()) == {used, newest, *kept}


def test_those_who_ask_at_once_share_one_build(cache):
    builds = []

    def build(target):
        builds.append(target)
        write_index([Entity("1", "a")], target)

    with ThreadPoolExecutor(4) as pool:
        paths = {index.path for index in pool.map(lambda _: cached_index("0" * 32, build), range(4))}
    assert len(builds) == 1 and set(cache.iterdir()) == paths


@posix
def test_where_there_are_no_locks_indexes_are_built_and_none_is_removed(tmp_path, cache, monkeypatch):
    def flock(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", flock)
    assert {KnowledgeBase.open(edited(tmp_path / "kb.csv", name)).path for name in "ab"} == set(cache.iterdir())


KILLED = """
import os, signal, sys
from spacy_clusterlink import KnowledgeBase

def watch(event, arguments):
    if event == "os.rename":
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(watch)
for work in (
    lambda: KnowledgeBase.open("public:hpo", refresh=True),
    lambda: KnowledgeBase.open(sys.argv[1]),
    lambda: KnowledgeBase.build(sys.argv[1], sys.argv[2]),
):
    if os.fork() == 0:
        work()
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@posix
@pytest.mark.slow
def test_what_a_kill_leaves_is_removed_by_later_work(tmp_path, cache, monkeypatch):
    def hidden():
        folders = (cache / "public", cache, tmp_path)
        return [[path for path in folder.glob(".*") if path.name != ".hp.obo.lock"] for folder in folders]

    with mirror(monkeypatch, {"hp.obo": b"[Term]\nid: HP:1\nname: fever\n"}):
        KnowledgeBase.open("public:hpo")
        command = [sys.executable, "-c", KILLED, edited(tmp_path / "kb.csv", "a"), tmp_path / "index"]
        assert list(map(int, subprocess.check_output(command).split())) == [-signal.SIGKILL] * 3
    assert all(hidden())
    minutes_later = time.time() + 120  # a draft that holds nothing yet is given time
    monkeypatch.setattr(time, "time", lambda: minutes_later)
    KnowledgeBase.open("public:hpo")
    KnowledgeBase.open(edited(tmp_path / "kb.csv", "b"))
    KnowledgeBase.build(tmp_path / "kb.csv", tmp_path / "index")
    assert hidden() == [[], [], []]


@pytest.mark.skipif(sys.platform != "linux", reason="reads the process's mappings")
@pytest.mark.parametrize("is_grown", [False, True])
def test_a_rebuild_in_place_renames_no_folder_that_is_mapped(tmp_path, monkeypatch, request, is_grown):
    """Windows refuses to."""
    rename = Path.rename

    def rename_unless_mapped(path, target):
        if f"{path}/" in Path("/proc/self/maps").read_text():
            raise PermissionError(13, "Access is denied")
        return rename(path, target)

    gc.disable()
    request.addfinalizer(gc.enable)
    monkeypatch.setattr(Path, "rename", rename_unless_mapped)
    folder = tmp_path / "index"
    KnowledgeBase.build([Entity("1", "a")], folder).add([Entity("2", "b")] * is_grown)
    index([str(folder)], folder)
    kb = KnowledgeBase.build(folder, folder)
    with pytest.raises(ClusterlinkError, match=r"cannot be replaced.*Close every program"):
        KnowledgeBase.build(kb.values(), folder)
    assert len(KnowledgeBase.open(folder)) == 1 + is_grown
