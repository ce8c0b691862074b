import csv
import re
from random import Random

import pytest
from helpers import KB, clusterlink, marked, partition, pipeline, records, write_jsonl

TEXTS = [
    "{Aspirin} did not help her {Zorblat fever} ({ZBF}). The {ZBF} lasted.",
    "He took {quexomab} and {aspirin}.",
    "{Zorblat fever} responds to {Quexomab}.",
]


def documents(path, texts, gold=None):
    docs = [marked(pipeline(), text) for text in texts]
    spans = [
        [{"start": e.start_char, "end": e.end_char} | ({"kb_ids": gold[e.text]} if gold else {}) for e in doc.ents]
        for doc in docs
    ]
    return write_jsonl(path, [{"text": doc.text, "spans": each} for doc, each in zip(docs, spans, strict=True)])


def run(*arguments):
    result = clusterlink(*arguments)
    assert result.returncode == 0, result.stderr
    return records(result.stdout)


def values(output, key):
    return [span[key] for record in output for span in record["spans"]]


def test_discover_export_add_and_link_again(tmp_path):
    notes, index, linked = documents(tmp_path / "notes.jsonl", TEXTS), tmp_path / "index", tmp_path / "linked.jsonl"
    run("index", KB, "--output", index)
    run("link", notes, "--kb", index, "--discover", "--explain", "--output", linked)
    aspirin, fever, *others = values(records(linked.read_text()), "cluster")
    drug = others[2]
    assert (aspirin, fever[:4], drug[:4]) == ("X:09", "NIL:", "NIL:")
    assert others == [fever, fever, drug, aspirin, fever, drug] and fever != drug

    run("export", linked, "--kb", index, "--output", tmp_path / "new.csv")
    with (tmp_path / "new.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [(row["name"].lower(), row["documents"]) for row in rows] == [("zorblat fever", "2"), ("quexomab", "2")]
    run("index", tmp_path / "new.csv", "--add", "--output", index)
    fever, drug = (row["id"] for row in rows)
    again = run("link", notes, "--kb", index, "--discover")
    assert values(again, "kb_id") == [aspirin, fever, fever, fever, drug, aspirin, fever, drug]


def test_restarts_workers_and_python_give_the_same_ids(tmp_path):
    notes = documents(tmp_path / "all.jsonl", TEXTS)
    whole = run("link", notes, "--kb", KB, "--discover")
    assert run("link", notes, "--kb", KB, "--discover", "--n-process", 2, "--final") == whole
    in_parts = []
    for number, texts in enumerate((TEXTS[:2], TEXTS[2:])):
        part, output = documents(tmp_path / f"{number}.jsonl", texts), tmp_path / f"out{number}.jsonl"
        run("link", part, "--kb", KB, "--discover", "--state", tmp_path / "state", "--output", output)
        in_parts += records(output.read_text())
    assert in_parts == whole
    nlp = pipeline(("cluster_linker", {"kb": KB}), "streaming_coref")
    docs = [nlp(marked(nlp, text)) for text in TEXTS]
    assert partition(ent._.cluster for doc in docs for ent in doc.ents) == partition(values(whole, "cluster"))


def test_explain_is_written_only_on_request(tmp_path):
    notes = documents(tmp_path / "notes.jsonl", TEXTS[1:2])
    explained = run("link", notes, "--kb", KB, "--explain")
    new, known = values(explained, "why")
    assert (new["path"], [step["name"] for step in known["path"]]) == ([], ["aspirin"])
    explained[0]["spans"][0]["why"] = "my own note"
    (again,) = run("link", write_jsonl(tmp_path / "again.jsonl", explained), "--kb", KB)
    assert [span.get("why") for span in again["spans"]] == ["my own note", None]


def test_the_threshold_can_be_tuned_or_set_by_a_precision(tmp_path, make_kb):
    kb, texts = make_kb(R="renal colic"), ["{renal colic}", "{renal cyst}"]
    lenient = documents(tmp_path / "lenient.jsonl", texts, {"renal colic": ["R"], "renal cyst": ["R"]})
    strict = documents(tmp_path / "strict.jsonl", texts, {"renal colic": ["R"], "renal cyst": []})
    result = clusterlink("link", strict, "--kb", kb, "--tune-nil", lenient)
    assert values(records(result.stdout), "kb_id") == ["R", "R"]
    threshold = re.search(r"--nil-threshold (\S+) gives a dev precision of 100.0", result.stderr)[1]
    assert run("link", strict, "--kb", kb, "--nil-threshold", threshold) == records(result.stdout)
    assert values(run("link", strict, "--kb", kb, "--tune-nil", strict, "--precision", 0.9), "kb_id") == ["R", None]
    assert values(run("link", strict, "--kb", kb, "--tune-nil", strict, "--precision", 0.5), "kb_id") == ["R", "R"]
    assert values(run("link", strict, "--kb", kb, "--precision", 1), "kb_id") == [None, None]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--final"], "need --discover"),
        (["--discover", "--no-nil"], "--no-nil and --discover contradict"),
        (["--precision", "0.9", "--nil-threshold", "0.5"], "--nil-threshold and --precision contradict"),
        (["--precision", "95"], "such as 0.95"),
        (["--tune-nil", "NOTES"], "notes.jsonl: No labelled mention"),
    ],
)
def test_options_that_cannot_work_are_refused(tmp_path, arguments, message):
    notes = documents(tmp_path / "notes.jsonl", TEXTS)
    result = clusterlink("link", notes, "--kb", KB, *(notes if each == "NOTES" else each for each in arguments))
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_a_second_look_unlinks_a_name_that_is_only_a_part_of_known_ones(tmp_path, make_kb):
    random = Random(0)
    filler = {f"F{n}": " ".join("".join(random.choices("bdfgklmnprtvzaeiou", k=7)) for _ in "ab") for n in range(1000)}
    kb = make_kb(
        A="zorblatide acid", D="zorblatide binding protein", B="aspirin", C="hepatic quellitis syndrome", **filler
    )
    texts = ["{zorblatide} , " * 6 + "{aspirin} and {hepatic quellitis}."] * 2
    notes = records(documents(tmp_path / "notes.jsonl", texts).read_text())
    notes[0]["spans"][0]["why"] = "my own note"
    link = "link", write_jsonl(tmp_path / "notes.jsonl", notes), "--kb", kb
    alone, looked = run(*link, "--discover", "--nil-threshold", 0.4), run(*link, "--discover", "--xrefs")
    assert values(alone, "kb_id") == values(run(*link), "kb_id") == [*"AAAAAABC"] * 2
    assert values(looked, "kb_id") == [*[None] * 6, "B", "C"] * 2
    assert partition(values(looked, "cluster")) == [*[0] * 6, 1, 2] * 2
    assert [span.get("why") for record in looked for span in record["spans"]] == ["my own note"] + [None] * 15
    assert run(*link, "--discover", "--xrefs", "--n-process", 2) == looked
    why = run(*link, "--discover", "--explain")[1]["spans"][0]["why"]
    assert why["path"] == [] and why["runners_up"][0]["kb_id"] == "A"
