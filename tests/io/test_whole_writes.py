import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from spacy_clusterlink.io.whole_writes import whole_file, whole_folder

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def write_file(path, content=b"whole", meanwhile=lambda: None):
    with whole_file(path) as file:
        file.write(content)
        meanwhile()


def write_folder(path, content=b"whole", meanwhile=lambda: None):
    with whole_folder(path) as draft:
        (draft / "part").write_bytes(content)
        meanwhile()


def content_of(path):
    return (path / "part" if path.is_dir() else path).read_bytes()


def die():
    os._exit(9)  # as under a kill, no clean-up runs


def in_a_process_that_dies(work):
    if not hasattr(os, "fork"):
        pytest.skip("needs fork")
    if not (child := os.fork()):
        try:
            work()
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == 9


@pytest.mark.parametrize("later", [write_file, write_folder])
@pytest.mark.parametrize("killed", [write_file, write_folder])
def test_a_later_writer_removes_the_draft_of_a_killed_one(tmp_path, killed, later):
    killed(tmp_path / "a", b"old")
    in_a_process_that_dies(lambda: killed(tmp_path / "a", b"half", die))
    assert len(names(tmp_path)) == 2
    later(tmp_path / "b")
    assert (names(tmp_path), content_of(tmp_path / "a")) == (["a", "b"], b"old")


@pytest.mark.parametrize(("renames", "expected"), [(1, b"old"), (2, b"new")])
def test_a_kill_while_a_folder_is_replaced_loses_neither_it_nor_its_place(tmp_path, renames, expected):
    def work():
        rename, calls = os.rename, []
        os.rename = lambda *paths: calls.append(rename(*paths)) or (len(calls) == renames and die())
        write_folder(tmp_path / "a", b"new")

    write_folder(tmp_path / "a", b"old")
    in_a_process_that_dies(work)
    write_file(tmp_path / "b")
    assert (names(tmp_path), content_of(tmp_path / "a")) == (["a", "b"], expected)


@pytest.mark.parametrize("write", [write_file, write_folder])
def test_the_draft_of_a_living_writer_is_left_alone(tmp_path, write):
    write(tmp_path / "a", b"last", lambda: write(tmp_path / "a", b"first"))
    assert (names(tmp_path), content_of(tmp_path / "a")) == (["a"], b"last")


def test_many_writers_share_a_folder(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda number: write_file(tmp_path / f"{number:03}"), range(200)))
    assert names(tmp_path) == [f"{number:03}" for number in range(200)]


def test_a_draft_that_has_no_lock_yet_is_removed_only_once_it_is_old(tmp_path):
    (bare := tmp_path / ".a.0.clusterlink-draft").mkdir()
    write_file(tmp_path / "b")
    assert bare.exists()
    os.utime(bare, (0, 0))
    write_file(tmp_path / "b")
    assert names(tmp_path) == ["b"]


@pytest.mark.parametrize("write", [write_file, write_folder])
def test_a_failure_leaves_the_earlier_content_and_no_draft(tmp_path, write):
    write(tmp_path / "a", b"old")
    with pytest.raises(ZeroDivisionError):
        write(tmp_path / "a", b"half", lambda: 1 / 0)
    assert (names(tmp_path), content_of(tmp_path / "a")) == (["a"], b"old")
