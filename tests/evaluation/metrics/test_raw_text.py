import json
import subprocess
import sys
import time

import pytest
from helpers import clusterlink, write_jsonl
from hypothesis import given, settings
from hypothesis import strategies as st

from spacy_clusterlink import Entity, KnowledgeBase
from spacy_clusterlink.evaluation.metrics.raw_text import RawTextScores
from spacy_clusterlink.io.documents.readers import read_documents

MEANS = {"a": "a", "b": "b", "c": "c", "old": "a"}  # and the KB lacks "z"


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    entities = [Entity("a", "aspirin", alt_ids=["old"]), Entity("b", "ulcer"), Entity("c", "fever", alt_ids=["b"])]
    return KnowledgeBase.build(entities, tmp_path_factory.mktemp("kb"))


def span(start, end, **fields):
    return {"start": start, "end": end, **fields}


def counts(summary):
    return {measure: (each["right"], each["predicted"], each["gold"]) for measure, each in summary.items()}


def brute_force(gold, guesses, ignore, means):
    entities = {}
    for each in gold:
        entities.setdefault((each["start"], each["end"]), set()).update(
            filter(None, map(means, each.get("kb_ids", ())))
        )
    excuses = ignore + [s for s in gold if s.get("kb_ids") != [] and not entities[s["start"], s["end"]]]
    links = sorted({(s["start"], s["end"], s["kb_id"]) for s in guesses if s["kb_id"]})
    served = {(start, end): (start, end, id_) for start, end, id_ in links if id_ in entities.get((start, end), ())}
    exact = len(served)
    for link in links:
        for place, ids in entities.items():
            is_open = place not in served and link not in served.values()
            if is_open and link[2] in ids and set(range(*place)) & set(range(*link[:2])):
                served[place] = link
    excused = [link for link in links if any(s["start"] <= link[0] and link[1] <= s["end"] for s in excuses)]
    counted = set(links) - set(excused) | set(served.values())
    ids, gold_ids = {link[2] for link in counted}, set().union(*entities.values())
    places = sum(map(bool, entities.values()))
    return {
        "mentions": (len(served), len(counted), places),
        "exact": (exact, len(counted), places),
        "documents": (len(ids & gold_ids), len(ids), len(gold_ids)),
    }


def spans(fields, most):
    one = st.builds(lambda at, n, more: span(at, at + n, **more), st.integers(0, 12), st.integers(1, 5), fields)
    return st.lists(one, max_size=most)


GOLD_IDS = st.fixed_dictionaries({"kb_ids": st.lists(st.sampled_from([*MEANS, "z"]), max_size=2)})
GUESSES = st.fixed_dictionaries({"kb_id": st.sampled_from(["a", "a", "b", "c", None])})


@settings(max_examples=500)
@given(spans(GOLD_IDS | st.just({}), 20), spans(GUESSES, 20), spans(st.just({}), 2), st.booleans())
def test_it_agrees_with_brute_force(kb, gold, guesses, ignore, has_kb):
    scores = RawTextScores(kb.index if has_kb else None)
    scores.add({"spans": gold, "ignore": ignore}, {"spans": guesses})
    assert counts(scores.summary()) == brute_force(gold, guesses, ignore, MEANS.get if has_kb else str)


@pytest.mark.slow
def test_spans_that_all_overlap_take_no_quadratic_time():
    n, scores, began = 30_000, RawTextScores(), time.process_time()
    gold = [span(i, 3 * n + i, kb_ids=["a"]) for i in range(n)]
    guesses = [span(n + i, 2 * n + i, kb_id=id_) for i in range(n) for id_ in "ab"]
    scores.add({"spans": gold, "ignore": [span(i, i + 2) for i in range(n)]}, {"spans": guesses})
    assert counts(scores.summary())["mentions"] == (n, 2 * n, n)
    assert time.process_time() - began < 15


TEXT = "aspirin, bad ulcer, fever, rash, aspirin, cough"
GOLD = {
    "text": TEXT,
    "spans": [span(0, 7, kb_ids=["old"]), span(9, 18, kb_ids=["b"]), span(27, 31, kb_ids=["z"])],
    "ignore": [span(20, 25)],
}
LINKS = [(0, 7, "a"), (13, 18, "b"), (20, 25, "c"), (27, 31, "c"), (33, 40, "a"), (42, 47, None)]
PREDICTED = {"text": TEXT, "spans": [span(start, end, kb_id=id_) for start, end, id_ in LINKS]}


def evaluate(*arguments):
    result = clusterlink("evaluate", *arguments)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["raw_text"] if "--json" in arguments else result.stdout


@pytest.mark.slow
@pytest.mark.parametrize("suffix", ["jsonl", "spacy", "parquet"])
def test_figures_worked_by_hand(kb, tmp_path, suffix):
    if suffix == "parquet":
        pytest.importorskip("pyarrow")
    gold, predicted = tmp_path / f"gold.{suffix}", write_jsonl(tmp_path / "predicted.jsonl", [PREDICTED])
    clusterlink("convert", write_jsonl(tmp_path / "given.jsonl", [GOLD]), "--output", gold)
    figures = evaluate(gold, predicted, "--kb", kb.path, "--json")
    assert figures["mentions"] == {"precision": 66.67, "recall": 100, "f1": 80, "gold": 2, "predicted": 3, "right": 2}
    assert (figures["exact"]["f1"], figures["documents"]["f1"]) == (40, 100)
    without_kb = evaluate(gold, predicted, "--json")
    assert counts(without_kb) == {"mentions": (1, 4, 3), "exact": (0, 4, 3), "documents": (1, 3, 3)}


@pytest.mark.slow
def test_the_table_is_shown_unless_the_spans_were_given(kb, tmp_path):
    gold, predicted = write_jsonl(tmp_path / "gold.jsonl", [GOLD]), write_jsonl(tmp_path / "raw.jsonl", [PREDICTED])
    row = next(line for line in evaluate(gold, predicted, "--kb", kb.path).splitlines() if "By mention" in line)
    assert row.index("66.67") < row.index("100.00") < row.index("80.00")
    clusterlink("link", gold, "--kb", kb.path, "--output", tmp_path / "given.jsonl")
    assert "Raw text" not in evaluate(gold, tmp_path / "given.jsonl", "--kb", kb.path)
    assert evaluate(gold, tmp_path / "given.jsonl", "--kb", kb.path, "--json")["mentions"]["gold"] == 2


@pytest.mark.slow
@pytest.mark.parametrize("ignore", [True, [[20, 25]], [{"start": "20", "end": "25"}], [span(25, 20)]])
def test_a_bad_ignore_is_refused(tmp_path, ignore):
    gold = write_jsonl(tmp_path / "gold.jsonl", [GOLD | {"ignore": ignore}])
    result = clusterlink("evaluate", gold, write_jsonl(tmp_path / "predicted.jsonl", [PREDICTED]))
    assert result.returncode and "'ignore' is not a list of extents" in " ".join(result.stderr.split())


def test_ignore_extents_are_converted_with_the_spans(tmp_path):
    in_utf16 = {"text": "😀 aspirin fever", "spans": [span(3, 10, text="aspirin")], "ignore": [span(11, 16, why="x")]}
    (document,) = read_documents([write_jsonl(tmp_path / "gold.jsonl", [in_utf16])])
    assert document.record["ignore"] == [span(10, 15, why="x")]


@pytest.mark.parametrize(
    ("gold", "kb_file"),
    [
        ("ncbi-disease/dev.pubtator", "kb/medic-2012.jsonl.gz"),
        ("suite/craft-cl/dev.jsonl.gz", "suite/craft-cl/kb.jsonl.gz"),
        ("suite/dysmorphology/dev.jsonl.gz", "suite/dysmorphology/kb.jsonl.gz"),
    ],
)
def test_it_agrees_with_the_independent_scorer(data, tmp_path, gold, kb_file):
    if not (script := data.parent / "tools" / "score.py").is_file():
        pytest.skip("needs tools/score.py beside the corpora's folder")
    gold, kb_file, linked = data / gold, data / kb_file, tmp_path / "linked.jsonl"
    raw = write_jsonl(tmp_path / "raw.jsonl", [{"text": each.record["text"]} for each in read_documents([gold])])
    assert clusterlink("link", raw, "--kb", kb_file, "--output", linked).returncode == 0
    theirs = json.loads(subprocess.check_output([sys.executable, script, "find", gold, linked, "--kb", kb_file]))
    ours = evaluate(gold, linked, "--kb", kb_file, "--json")
    assert theirs["f1"] > 20
    assert theirs == {
        "mentions": ours["mentions"]["gold"],
        **{name: ours["mentions"][name] for name in ("precision", "recall", "f1")},
        "exact_f1": ours["exact"]["f1"],
        "document_f1": ours["documents"]["f1"],
    }
