"""`--negation`, `--attributes` and `--answer-bad`"""

import csv
import json
import subprocess
import sys

import pytest
import spacy
from helpers import ROOT, clusterlink, pipeline, records, write_jsonl
from predictions import run
from spacy.tokens import DocBin

from spacy_clusterlink.cli.link import print_links
from spacy_clusterlink.io.documents.readers import read_documents

KB = str(ROOT / "assets" / "findings.csv")
NOTE = {"id": "n1", "text": "Fever: no\nCough: yes"}
CODE = """
from spacy.tokens import Span

Span.set_extension("formula", getter=lambda span: "=" + span.text)
"""


@pytest.fixture
def notes(tmp_path):
    return write_jsonl(tmp_path / "notes.jsonl", [NOTE])


def negated(record):
    return [span["negated"] for span in record["spans"]]


@pytest.mark.parametrize("name", ["out.jsonl", "out.xml", "out.bioc.json", "out.spacy", "out.parquet"])
def test_negated_is_read_back_from_each_whole_format(tmp_path, notes, name):
    run("link", notes, "--kb", KB, "--negation", "-o", tmp_path / name)
    [document] = read_documents([tmp_path / name])
    assert json.dumps(negated(document.record)) == "[true, false]"
    if name == "out.xml":
        assert '<infon key="negated">true</infon>' in (tmp_path / name).read_text()
    if name == "out.spacy":
        nlp = spacy.blank("en")
        nlp.add_pipe("negation_detector")
        [doc] = DocBin().from_disk(tmp_path / name).get_docs(nlp.vocab)
        assert [ent._.negated for ent in doc.ents] == [True, False]


def test_pubtator_says_that_it_leaves_negated_out(notes):
    assert "spans' 'negated'" in clusterlink("link", notes, "--kb", KB, "--negation", "--format", "pubtator").stderr


def test_workers_and_a_stream_write_both_to_a_table_in_which_text_stays_text(tmp_path, notes):
    pipeline(("mention_finder", {"kb": KB}), ("cluster_linker", {"kb": KB})).to_disk(tmp_path / "model")
    (tmp_path / "code.py").write_text(CODE)
    flags = ["--code", tmp_path / "code.py", "--attributes", "formula", "--negation", "--discover", "--n-process", 2]
    table = clusterlink("link", notes, "--model", tmp_path / "model", *flags, "--format", "csv").stdout
    rows = csv.DictReader(table.splitlines())
    assert [(row["negated"], row["formula"]) for row in rows] == [("true", "'=Fever"), ("false", "'=Cough")]


def test_attributes_need_a_pipeline(notes):
    result = clusterlink("link", notes, "--kb", KB, "--attributes", "formula")
    assert result.returncode == 2 and "--model" in result.stderr


def test_the_terminal_parts_negated_mentions_from_others(capsys):
    span = {"text": "fever", "kb_id": "F15", "name": "fever", "score": 0.9, "ward": "[b]A"}
    spans = [span | {"negated": is_negated} for is_negated in (True, False, True)]
    print_links({"spans": spans}, 1, attributes=["ward"])
    rows = [" ".join(line.split()) for line in capsys.readouterr().out.splitlines()]
    assert rows[1].endswith("Negated Ward")
    assert rows[3:5] == ["fever 2 F15 fever 0.90 yes [b]A", "fever 1 F15 fever 0.90 no [b]A"]


def test_learn_remembers_negation(tmp_path, notes):
    labelled = write_jsonl(tmp_path / "gold.jsonl", [NOTE | {"spans": [{"start": 0, "end": 5, "kb_ids": ["F15"]}]}])
    run("learn", labelled, "--kb", KB, "--negation", "-o", tmp_path / "model")
    run("learn", labelled, "--model", tmp_path / "model", "-o", tmp_path / "model")
    [record] = records(clusterlink("link", notes, "--model", tmp_path / "model").stdout)
    assert negated(record)[0] is True


def test_a_resumed_run_counts_negation_among_its_flags(tmp_path, notes):
    command = ["link", notes, "--kb", KB, "--discover", "--state", tmp_path / "state", "-o", tmp_path / "out.jsonl"]
    assert clusterlink(*command).returncode == 0
    result = clusterlink(*command, "--negation")
    assert result.returncode == 2 and "--negation" in result.stderr


def test_skip_bad_names_the_id_of_what_got_no_answer():
    result = clusterlink("link", "-", "--kb", KB, "--skip-bad", stdin=f'{json.dumps(NOTE)}\n{{"id": "n2"}}\n')
    assert [record["id"] for record in records(result.stdout)] == ["n1"]
    assert "line 2" in result.stderr and 'Its id is "n2".' in result.stderr


@pytest.mark.parametrize("flags", [["--n-process", "2"], ["--discover", "--state", "state"]])
def test_answer_bad_answers_each_line_before_the_next_is_sent(tmp_path, flags):
    messages = [
        (b"not JSON", None),
        (json.dumps(NOTE).encode(), "n1"),
        (b'{"id": 7, "text": "x", "spans": [{"start": 0, "end": 9}]}', 7),
        (b"", None),
        (b'{"id": "\\ud800", "text": ""}', None),
        (b'{"text": "\0"}', None),
        (json.dumps(NOTE).encode(), "n1"),
    ]
    flags = [str(tmp_path / flag) if flag == "state" else flag for flag in flags]
    command = [sys.executable, "-m", "spacy_clusterlink", "link", "-", "--kb", KB, "--answer-bad", *flags]
    with subprocess.Popen(command, bufsize=0, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        for number, (line, id_) in enumerate(messages, 1):
            process.stdin.write(line + b"\n")
            answer = json.loads(process.stdout.readline())
            assert answer["id"] == id_ and len(answer["spans"]) == (2 if id_ == "n1" else 0)
            assert "error" not in answer if id_ == "n1" else f"line {number}:" in answer["error"]
        process.stdin.close()
        assert not process.stdout.read() and process.wait(60) == 0
