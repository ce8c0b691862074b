import numpy as np
import pytest
from helpers import partition
from hypothesis import given
from hypothesis import strategies as st
from streams import KINDS, entry, points, run

from spacy_clusterlink.streaming.clustering.policies import POLICIES
from spacy_clusterlink.streaming.memory.vector_index import VectorIndex
from spacy_clusterlink.streaming.settings import Settings
from spacy_clusterlink.streaming.stream import Stream


def brute_force(rows, threshold, limit, policy, merge):
    """The paper's text, on a matrix of all pairs. Returns the clusters, and what is held after each mention."""
    unit = np.array(rows, float) / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)
    similarity = (unit @ unit.T).round(8)
    labels, held, history = [], [], []
    for new in range(len(rows)):
        near = sorted((old for old in held if similarity[new, old] > threshold), key=lambda old: -similarity[new, old])
        joined = {labels[old] for old in (near if merge else near[:1])}
        labels = [new if label in joined else label for label in labels] + [new]  # a label is its last update
        if limit is not None and len(held) == limit:
            stalest = min(held, key=lambda old: labels[old])
            likest = max(held, key=lambda old: similarity[new, old])
            choices = {"window": held[0], "cache": stalest, "diversity": likest}
            held.remove(choices.get(policy, likest if near else stalest))
        held.append(new)
        history.append(list(held))
    return labels, history


@pytest.mark.parametrize("policy", POLICIES)
@pytest.mark.parametrize("algorithm", ["greedy", "nearest"])
@given(points, st.sampled_from([0.0, 0.5, 0.7, 0.9]), st.none() | st.integers(1, 8), st.sampled_from(KINDS))
def test_equals_brute_force(algorithm, policy, rows, threshold, limit, kind):
    stream = Stream(Settings("names", algorithm, policy, limit, threshold, regain_ids=False))
    history = []
    ids = run(stream, [entry(row, kind) for row in rows], lambda: history.append(list(stream.clusters.held)))
    labels, expected_history = brute_force(rows, threshold, limit, policy, algorithm == "greedy")
    assert history == expected_history
    assert partition(ids) == partition(labels)


@given(points, st.sampled_from(KINDS), st.randoms(use_true_random=False))
def test_the_index_gives_exact_dot_products_as_vectors_come_and_go(rows, kind, random):
    index, held = VectorIndex(), []
    for row in rows:
        unit = np.array(row) / (np.linalg.norm(row) or 1)
        dots = index.dots(entry(row, kind).vector)
        expected = np.zeros(len(dots))
        for place, other in held:
            expected[place] = unit @ other
        assert dots == pytest.approx(expected, abs=1e-9)
        held.append((index.add(entry(row, kind).vector), unit))
        if random.random() < 0.4:
            index.remove(held.pop(random.randrange(len(held)))[0])


@given(points)
def test_a_policy_sees_every_held_mention_in_order_of_similarity(rows):
    unit = np.array(rows, float) / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-9)

    def policy(memory):
        similarity = (unit @ unit[stream.clusters.seen - 1]).round(8)
        held = [each.number for each in memory.oldest()]
        assert [each.number for each in memory.most_similar()] == sorted(held, key=lambda n: -similarity[n])
        assert sorted(each.number for each in memory.stalest()) == held
        return list(memory.most_similar())[-1]

    stream = Stream(Settings(policy=policy, limit=5))
    run(stream, [entry(row) for row in rows])
    assert len(stream.clusters.held) == min(5, len(rows))


def test_a_threshold_of_one_joins_equal_vectors_only():
    ids = run(Stream(Settings(threshold=1)), [entry(row) for row in ([1, 2, 3], [1, 2, 4], [1, 2, 3])])
    assert partition(ids) == [0, 1, 0]
