import re
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spacy_clusterlink.evaluation.metrics.clustering import ClusterScores
from spacy_clusterlink.evaluation.metrics.coreference import Overlap, max_active_entities

# (recall, precision) for MUC, B³ and CEAF-e, from the reference scorer's TestCases.README.
REFERENCE = {
    "A-1": ((1, 1), (1, 1), (1, 1)),
    "A-2": ((1 / 3, 1), (7 / 18, 1), (0.6, 0.9)),
    "A-3": ((1, 3 / 5), (1, 55 / 108), (93 / 35 / 3, 93 / 35 / 4)),
    "A-4": ((1 / 3, 1 / 3), (5 / 9, 17 / 42), (2.2 / 3, 0.55)),
    "A-5": ((1 / 3, 1 / 4), (5 / 9, 5 / 16), (31 / 15 / 3, 31 / 15 / 4)),
    "A-6": ((1 / 3, 1 / 4), (5 / 9, 17 / 48), (2.2 / 3, 0.55)),
    "A-7": ((1 / 3, 1 / 3), (5 / 9, 17 / 42), (2.2 / 3, 0.55)),
    "A-8": ((1 / 3, 1 / 3), (5 / 9, 17 / 42), (2.2 / 3, 0.55)),
    "A-9": ((1 / 3, 1 / 3), (5 / 9, 17 / 42), (2.2 / 3, 0.55)),
    "A-10": ((0, 0), (1 / 2, 1), None),
    "A-11": ((1, 3 / 5), (1, 7 / 18), None),
    "A-12": ((0, 0), (13 / 36, 4 / 7), None),
    "A-13": ((1 / 3, 1 / 6), (17 / 36, 6 / 49), None),
    "D-1": ((1, 9 / 10), (1, 16 / 21), None),
    "E-1": ((1, 9 / 10), (1, 7 / 12), None),
    "F-1": ((2 / 3, 1), None, None),
    "G-1": ((1, 2 / 3), None, None),
    "H-1": ((1, 1), None, None),
    "I-1": ((2 / 3, 1), None, None),
    "J-1": ((1 / 2, 1), None, None),
    "K-1": ((1 / 2, 1 / 2), None, None),
    "L-1": ((2 / 5, 1 / 2), None, None),
    "M-1": ((1, 1), (1, 1), (1, 1)),
    "M-2": ((0, 0), None, None),
    "M-5": ((0, 0), None, None),
    "N-1": ((0, 0), (1, 1), (1, 1)),
}


def conll_mentions(path):
    """Each mention's token range and entity. A repeated mention counts once, for the first entity that opens it."""
    mentions, opened = [], []
    lines = [line for line in path.read_text().splitlines() if line.strip() and not line.startswith("#")]
    for token, line in enumerate(lines):
        for opens, entity, closes in re.findall(r"(\(?)(\d+)(\)?)", line.split()[-1]):
            if opens:
                mentions.append([token, None, entity])
                opened.append(mentions[-1])
            if closes:
                next(each for each in reversed(opened) if each[1:] == [None, entity])[1] = token
    return {(start, end): entity for start, end, entity in reversed(mentions)}


@pytest.mark.parametrize("case", REFERENCE)
def test_the_reference_scorers_cases(data, case):
    key = conll_mentions(data / "coref-scorer" / f"TC-{case[0]}.key")
    response = conll_mentions(data / "coref-scorer" / f"TC-{case}.response")
    mentions = list(key | response)
    overlap = Overlap(list(map(key.get, mentions)), list(map(response.get, mentions)))
    for score, expected in zip((overlap.muc(), overlap.b3(), overlap.ceafe()), REFERENCE[case], strict=True):
        if expected:
            assert (score.recall, score.precision) == pytest.approx(expected)


def sets(labels):
    return [{i for i, each in enumerate(labels) if each == label} for label in set(labels) - {None}]


def recalls(keys, responses):
    found = set().union(*responses)
    pieces = [sum(bool(key & each) for each in responses) + len(key - found) for key in keys]
    links = sum(len(key) - 1 for key in keys)
    muc = (sum(map(len, keys)) - sum(pieces)) / links if links else 0
    b3 = sum(len(key & each) ** 2 / len(key) for key in keys for each in responses) / (sum(map(len, keys)) or 1)
    best = max(
        sum(2 * len(key & each) / (len(key) + len(each)) for key, each in zip(keys, order, strict=False))
        for order in permutations(responses + [set()] * (len(keys) - len(responses)))
    )
    return muc, b3, best / (len(keys) or 1)


labels = st.none() | st.integers(0, 3)


@given(st.lists(st.tuples(labels, labels), min_size=1, max_size=12))
def test_equals_brute_force(pairs):
    gold, predicted = zip(*pairs, strict=True)
    overlap = Overlap(gold, predicted)
    scores = (overlap.muc(), overlap.b3(), overlap.ceafe())
    assert [score.recall for score in scores] == pytest.approx(recalls(sets(gold), sets(predicted)))
    assert [score.precision for score in scores] == pytest.approx(recalls(sets(predicted), sets(gold)))
    active = [sum(min(each) <= at <= max(each) for each in sets(gold)) for at in range(len(gold))]
    assert max_active_entities(gold) == max(active)


def test_the_summary_of_a_small_stream():
    def record(*labelled):
        spans = [
            {"start": 2 * i, "end": 2 * i + 1, "kb_ids": [e], "cluster": c} for i, (_, e, c) in enumerate(labelled)
        ]
        return {"text": " ".join(name for name, _, _ in labelled), "spans": spans}

    scores = ClusterScores()
    scores.add_training([record(("x", "A", None))])
    for each in (record(("a", "A", "1"), ("b", "B", "1"), ("α", "A", "1")), record(("a", "A", "2"), ("b", "B", "1"))):
        scores.add(each, each)
    summary = scores.summary()
    assert [summary[key] for key in ("mentions", "entities", "clusters", "max_active_entities")] == [5, 2, 2, 2]
    assert (summary["conflated"], summary["divided"], summary["muc"]) == (1, 1, 66.67)
    assert (summary["seen"]["mentions"], summary["seen"]["muc"], summary["unseen"]["conll"]) == (3, 66.67, 100)
    assert (summary["exact_match"]["muc"], summary["oracle_within_document"]["muc"]) == (80, 50)


def test_missed_and_spurious_spans_cost_and_unlabelled_ones_do_not():
    spans = [{"start": i, "end": i + 1, "kb_ids": ["A"], "cluster": "1"} for i in range(5)]
    scores = ClusterScores()
    scores.add({"text": "abcde", "spans": [*spans[:3], spans[3] | {"kb_ids": None}]}, {"spans": spans[1:]})
    assert (scores.summary()["precision"]["muc"], scores.summary()["recall"]["muc"]) == (50, 50)
