"""A full disk, a closed pipe and Ctrl-C each leave earlier outputs, indexes and states whole."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from helpers import KB, ROOT, files_limited_to, write_jsonl
from streams import documents

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.cli import app
from spacy_clusterlink.io.documents.readers import read_documents

pytest.importorskip("resource", reason="needs POSIX limits and signals")

DOCUMENTS = documents(60)
COMMAND = [sys.executable, "-m", "spacy_clusterlink"]


def run(*arguments):
    app(list(map(str, arguments)), standalone_mode=False)


def contents():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@contextmanager
def disk_full_at(size):
    with pytest.raises((OSError, ClusterlinkError), match="File too large"), files_limited_to(size):
        yield


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)
    write_jsonl(Path("first.jsonl"), DOCUMENTS[:2])
    write_jsonl(Path("rest.jsonl"), DOCUMENTS[2:])


@pytest.mark.parametrize("suffix", ["jsonl", "jsonl.gz", "csv", "pubtator", "xml", "bioc.json", "spacy"])
def test_a_full_disk_leaves_an_output_whole(suffix):
    run("convert", "first.jsonl", "-o", f"out.{suffix}")
    before = contents()
    with disk_full_at(300):
        run("convert", "rest.jsonl", "-o", f"out.{suffix}")
    assert contents() == before


def test_a_full_disk_leaves_an_index_whole():
    Path("one.csv").write_text("id,name\n1,oak\n")
    run("index", "one.csv", "--output", "index")
    before = contents()
    with disk_full_at(300):
        run("index", KB, "--output", "index")
    assert contents() == before


@pytest.mark.parametrize("size", [500, 8_000])
def test_a_run_with_a_state_goes_on_once_the_disk_has_room(size):
    both = ["cluster", "first.jsonl", "rest.jsonl", "--checkpoint", 0]
    run(*both, "-o", "expected.jsonl")
    run("cluster", "first.jsonl", "-o", "out.jsonl", "--state", "state")
    before = contents()
    with disk_full_at(size):
        run(*both, "-o", "out.jsonl", "--state", "state")
    assert before.items() <= contents().items()
    run(*both, "-o", "out.jsonl", "--state", "state")
    assert Path("out.jsonl").read_bytes() == Path("expected.jsonl").read_bytes()


@pytest.mark.parametrize("output", ["out.jsonl", "out.jsonl.gz"])
def test_a_full_disk_leaves_no_half_line_in_a_pipes_output(monkeypatch, output):
    def piped(name):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(Path(name).read_bytes())))
        run("cluster", "-", "-o", output, "--state", "state", "--checkpoint", 1000)

    piped("first.jsonl")
    state = Path("state/stream.state").read_bytes()
    with disk_full_at(Path(output).stat().st_size + 20):
        piped("rest.jsonl")
    assert Path("state/stream.state").read_bytes() == state
    piped("rest.jsonl")
    assert [each.record["text"] for each in read_documents([output])] == [each["text"] for each in DOCUMENTS]


@pytest.mark.parametrize("cause", ["full device", "closed pipe"])
@pytest.mark.slow
def test_standard_output_that_fails_leaves_the_state_whole(cause):
    if cause == "full device" and not Path("/dev/full").exists():
        pytest.skip("needs /dev/full")
    run("cluster", "first.jsonl", "-o", "out.jsonl", "--state", "state")
    before = contents()
    reader, writer = os.pipe()
    os.close(reader)
    with (
        os.fdopen(writer, "wb") as pipe,
        Path("/dev/full" if cause == "full device" else os.devnull).open("wb") as full,
    ):
        command = [*COMMAND, "cluster", "rest.jsonl", "--state", "state"]
        result = subprocess.run(command, stdout=full if cause == "full device" else pipe, stderr=subprocess.PIPE)
    assert (result.returncode, len(result.stderr.splitlines())) == ((2, 1) if cause == "full device" else (1, 0))
    assert contents() == before


@pytest.mark.slow
def test_ctrl_c_leaves_an_output_whole():
    run("convert", "first.jsonl", "-o", "out.xml")
    before = contents()
    options = {"stdin": subprocess.PIPE, "stderr": subprocess.PIPE}
    options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it
    with subprocess.Popen([*COMMAND, "convert", "-", "-o", "out.xml"], **options) as process:
        process.stdin.write((json.dumps({"text": "x" * 1000}) + "\n").encode() * 500)  # more than a pipe holds
        process.stdin.flush()
        assert len(contents()) > len(before)  # the draft
        process.send_signal(signal.SIGINT)
        assert (process.wait(120), process.stderr.read().strip()) == (130, b"")
    assert contents() == before


def test_ctrl_c_at_any_step_of_replacing_an_index_leaves_a_whole_one(monkeypatch):
    Path("one.csv").write_text("id,name\n1,oak\n")
    run("index", KB, "--output", "index")
    new = contents()
    run("index", "one.csv", "--output", "index")
    before, rename = contents(), os.rename
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        for step, expected in ((1, before), (2, new)):
            calls = []

            def interrupted(*arguments, step=step, calls=calls):
                calls.append(rename(*arguments))
                if len(calls) == step:
                    signal.raise_signal(signal.SIGINT)

            monkeypatch.setattr(os, "rename", interrupted)
            run("index", KB, "--output", "index")
            assert len(calls) >= step
            assert contents() == expected
    finally:
        signal.signal(signal.SIGINT, previous)
