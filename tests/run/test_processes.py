import json
import os
import signal
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import stream_models
from helpers import KB, ROOT, records, write_jsonl
from notes import notes

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.cli import app
from spacy_clusterlink.run import pool

pytestmark = pytest.mark.slow

NOTES = notes(200)
# It numbers words as it meets them, so a copy in each worker would give other vectors.
STATEFUL_ENCODER = """
import spacy

@spacy.registry.misc("numbered_words")
def make():
    numbers = {}
    return lambda spans: [{numbers.setdefault(token.lower_, len(numbers)): 1 for token in span} for span in spans]
"""


def output(*arguments):
    app([*map(str, arguments), "-o", "out.jsonl"], standalone_mode=False)
    return Path("out.jsonl").read_bytes()


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "in.jsonl", NOTES)
    (tmp_path / "code.py").write_text(STATEFUL_ENCODER)


@pytest.mark.parametrize(
    "command",
    [
        ["link", "--kb", KB, "--top-k", 2, "--explain"],
        ["link", "--kb", KB, "--format", "jsonl", "--discover", "--final"],
        ["link", "--kb", KB, "--discover", "--tune", "in.jsonl", "--ignore-labels"],
        ["link", "--kb", KB, "--discover", "--code", "code.py", "--encoder", "numbered_words"],
        ["cluster", "--limit", 20],
        ["cluster", "--encoder", "features", "--train", "in.jsonl"],
        ["cluster", "--code", "code.py", "--encoder", "numbered_words"],
    ],
)
def test_workers_write_what_one_process_does(command):
    assert output(*command, "in.jsonl", "--n-process", 3) == output(*command, "in.jsonl")


def test_workers_leave_the_state_that_one_process_does():
    write_jsonl(Path("first.jsonl"), NOTES[:5])
    write_jsonl(Path("rest.jsonl"), NOTES[5:])
    found = []
    for number in (1, 2):
        Path("out.jsonl").unlink(missing_ok=True)
        flags = ["--kb", KB, "--discover", "--state", f"state{number}", "--n-process", number]
        outputs = [output("link", *parts, *flags) for parts in (["first.jsonl"], ["first.jsonl", "rest.jsonl"])]
        found.append((outputs, {file.name: file.read_bytes() for file in Path(f"state{number}").iterdir()}))
    assert found[0] == found[1]
    spans = [span for record in records(b"".join(found[1][0]).decode()) for span in record["spans"]]
    assert len({span["cluster"] for span in spans if span["text"] in ("ZBF", "Zorblat fever")}) == 1


def test_spawned_workers_get_the_pipeline_with_its_settings(monkeypatch):
    monkeypatch.setattr(pool, "_start_method", lambda: "spawn")
    command = ["link", "in.jsonl", "--kb", KB, "--nil-threshold", 0.999, "--top-k", 1, "--discover"]
    assert output(*command, "--n-process", 2) == output(*command)


@pytest.mark.parametrize("kind", ["trained-names", "hybrid"])
def test_a_neural_encoder_gives_the_same_stream_with_workers(kind, tiny_encoder):
    stream_models.initialized(kind, tiny_encoder).to_disk("model")
    write_jsonl(Path("in.jsonl"), NOTES[:24])
    found = []
    for number in (1, 2):
        Path("out.jsonl").unlink(missing_ok=True)
        lines = output("cluster", "in.jsonl", "--model", "model", "--state", f"state{number}", "--n-process", number)
        found.append((lines, {file.name: file.read_bytes() for file in Path(f"state{number}").iterdir()}))
    assert found[0] == found[1]


def test_a_bad_document_is_named_and_the_earlier_output_stays():
    before = output("link", "in.jsonl", "--kb", KB)
    write_jsonl(Path("in.jsonl"), [*NOTES[:70], {"text": 3}, *NOTES])
    with pytest.raises(ClusterlinkError, match=r"in\.jsonl, line 71: the document has no 'text'"):
        output("link", "in.jsonl", "--kb", KB, "--n-process", 2)
    assert Path("out.jsonl").read_bytes() == before


@pytest.mark.skipif(os.name == "nt", reason="needs process groups")
@pytest.mark.parametrize("ending", ["ctrl-c", "closed pipe", "kill"])
def test_a_pipe_is_answered_at_once_and_no_worker_outlives_the_command(ending):
    command = [sys.executable, "-m", "spacy_clusterlink", "link", "-", "--kb", KB, "--n-process", "2"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # a background job is born ignoring Ctrl-C
    with subprocess.Popen(command, bufsize=0, cwd=ROOT, start_new_session=True, preexec_fn=heed, **pipes) as process:
        for record in NOTES[:3]:
            process.stdin.write(json.dumps(record).encode() + b"\n")
            assert json.loads(process.stdout.readline())["id"] == record["id"]
        if ending == "ctrl-c":
            os.killpg(process.pid, signal.SIGINT)
        elif ending == "kill":
            process.kill()
        else:
            process.stdout.close()
            process.stdin.write(b'{"text": "mumps"}\n')
        assert process.wait(60) == {"ctrl-c": 130, "closed pipe": 1, "kill": -9}[ending]
        assert not process.stderr.read().strip()  # the read ends only when every worker has
