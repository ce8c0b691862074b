import json
import os
import subprocess
import sys

import pytest
from helpers import KB, SAMPLES, clusterlink, pipeline, records, write_jsonl

CASES = SAMPLES / "cases.jsonl"


def linked(*arguments, stdin=None, **environment):
    result = clusterlink("link", *arguments, stdin=stdin, **environment)
    assert (result.returncode, result.stderr) == (0, "")
    return records(result.stdout)


def ids(documents):
    return [[span["kb_id"] for span in document["spans"]] for document in documents]


def test_output_keeps_the_input_and_adds_the_links():
    given = {"id": 7, "year": 2020, "text": "Aspirin qwop", "spans": [{"start": 8, "end": 12}, {"start": 0, "end": 7}]}
    stdin = "".join(json.dumps(each) + "\n" for each in (given, {"text": ""}, {"text": "aspirin", "spans": []}))
    full, empty, no_spans = linked("-", "--kb", KB, "--top-k", 1, stdin=stdin)
    absent, aspirin = full.pop("spans")
    assert full == {"id": 7, "year": 2020, "text": "Aspirin qwop"}
    assert aspirin.pop("score") > 0.9
    assert aspirin == {
        **{"start": 0, "end": 7, "text": "Aspirin", "kb_id": "X:09", "name": "aspirin", "cluster": "X:09"},
        "candidates": [["X:09", 1.0]],
    }
    assert (absent["kb_id"], absent["name"], absent["score"], absent["cluster"][:4]) == (None, None, None, "NIL:")
    assert empty["spans"] == no_spans["spans"] == []


def test_index_link_and_evaluate(tmp_path):
    extra = tmp_path / "extra.csv"
    extra.write_text("id,name\nW,warfarin\n")
    assert "25 entities" in clusterlink("index", KB, extra, "--output", tmp_path / "index").stderr
    assert ids(linked("-", "--kb", tmp_path / "index", stdin="Warfarin, not aspirin.")) == [["W", "X:09"]]
    assert linked(CASES, "--kb", tmp_path / "index", "--output", tmp_path / "new" / "out.jsonl") == []
    arguments = ["evaluate", CASES, tmp_path / "new" / "out.jsonl", "--kb", KB, "--train", CASES]
    summary = json.loads(clusterlink(*arguments, "--json").stdout)
    assert (summary["accuracy"], summary["seen"]["mentions"], summary["nil"]["recall"]) == (100, 26, 100)
    assert "Recall@1" in clusterlink(*arguments).stdout


def test_every_run_and_every_number_of_processes_gives_the_same():
    inputs = [CASES] * 5
    one = linked(*inputs, "--kb", KB, "--top-k", 3, PYTHONHASHSEED="1")
    assert linked(*inputs, "--kb", KB, "--top-k", 3, "--n-process", 2, PYTHONHASHSEED="2") == one


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    nlp = pipeline("entity_ruler")
    nlp.get_pipe("entity_ruler").add_patterns([{"label": "STAR", "pattern": word} for word in ("Mercury", "qwop")])
    nlp.to_disk(folder / "ner")
    nlp.add_pipe("tfidf_candidates", config={"kb": KB})
    nlp.add_pipe("cluster_linker")
    nlp.to_disk(folder / "linker")
    return folder


def test_a_model_finds_the_mentions(models, make_kb):
    text = "Mercury is a toxic metal, unlike qwop or aspirin."
    assert ids(linked("-", "--model", models / "ner", "--kb", KB, stdin=text)) == [["X:24", None]]
    assert ids(linked("-", "--model", models / "linker", "--kb", make_kb(Q="qwop"), stdin=text)) == [[None, "Q"]]
    flags = ["--types", "STAR=Planet", "--no-nil"]
    assert ids(linked("-", "--model", models / "linker", *flags, stdin=text)) == [["X:23", "X:23"]]


def test_a_saved_linker_takes_given_spans(models):
    assert linked(CASES, "--model", models / "linker") == linked(CASES, "--kb", KB)


def test_flags_reach_the_linker():
    line = json.dumps({"text": "ibuprofen (Nurofex)", "spans": [{"start": 0, "end": 9}, {"start": 11, "end": 18}]})
    assert ids(linked("-", "--kb", KB, stdin=line)) == [["X:10", "X:10"]]
    assert ids(linked("-", "--kb", KB, "--independent", stdin=line)) == [["X:10", None]]
    assert ids(linked("-", "--kb", KB, "--nil-threshold", 1, stdin=line)) == [[None, None]]


def test_convert(tmp_path):
    result = clusterlink("convert", "-", "--output", "-", stdin="1|t|A\n1|a|b\n1\t2\t3\tb\tX\tD1\n")
    assert records(result.stdout) == [
        {"id": "1", "text": "A b", "spans": [{"start": 2, "end": 3, "label": "X", "kb_ids": ["D1"]}]}
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("link good.jsonl --kb missing.csv", "missing.csv: there is no such KB"),
        ("link good.jsonl --kb empty.csv", "empty.csv: the KB is empty"),
        ("link missing.jsonl --kb KB", "missing.jsonl: there is no such file"),
        ("link broken.jsonl --kb KB --output out.jsonl", "broken.jsonl, line 100: invalid JSON"),
        ("link broken.jsonl --kb KB --output out.jsonl --n-process 2", "broken.jsonl, line 100: invalid JSON"),
        ("link outside.jsonl --kb KB --output out.jsonl", "outside.jsonl, line 1: the span 0-9 is outside"),
        ("link good.jsonl", "Give --kb, --model or both"),
        ("link good.jsonl --model missing", "missing: the pipeline does not load"),
        ("link good.jsonl --model blank:en", "has no cluster_linker"),
        ("link good.jsonl --kb KB --types DRUG", "LABEL=TYPE"),
        ("link good.jsonl --kb KB --nil-threshold 2", "from 0 to 1"),
        ("link good.jsonl --kb KB --output good.jsonl", "would replace an input"),
        ("link good.jsonl --kb KB --output good.jsonl/out.jsonl", "Check the path"),
        ("convert broken.jsonl --output out.jsonl", "line 100"),
        ("convert good.jsonl --output out.xlsx", "cannot be written as .xlsx"),
        ("index KB --output .", "holds more than an index"),
        ("evaluate good.jsonl out.jsonl", "out.jsonl, line 1: the text differs"),
        ("evaluate good.jsonl good.jsonl", "no span has a gold label"),
    ],
)
def test_bad_input_gives_one_message_and_changes_nothing(tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    write_jsonl(tmp_path / "good.jsonl", [{"text": "aspirin"}])
    write_jsonl(tmp_path / "out.jsonl", [{"text": "earlier"}])
    write_jsonl(tmp_path / "outside.jsonl", [{"text": "aspirin", "spans": [{"start": 0, "end": 9}]}])
    (tmp_path / "broken.jsonl").write_text('{"text": "aspirin"}\n' * 99 + "{\n")
    (tmp_path / "empty.csv").touch()
    before = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    result = clusterlink(*(KB if argument == "KB" else argument for argument in arguments.split()))
    [line] = result.stderr.splitlines()
    assert (result.returncode, result.stdout) == (2, "")
    assert message in line
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_a_terminal_gets_a_table_in_which_text_stays_text(tmp_path):
    text = "[red]qwop\x1b[2J aspirin"
    spans = [{"start": 0, "end": 13}, {"start": 14, "end": 21}]
    write_jsonl(tmp_path / "in.jsonl", [{"id": "[/]", "text": text, "spans": spans}])
    screen, terminal = os.openpty()
    command = [sys.executable, "-m", "spacy_clusterlink", "link", tmp_path / "in.jsonl", "--kb", KB]
    subprocess.run(command, stdout=terminal, check=True, timeout=120)
    shown = os.read(screen, 65536).decode()
    assert all(part in shown for part in ("[/]", "Mention", "[red]qwop", "NIL", "X:09"))
    assert "\x1b[2J" not in shown
