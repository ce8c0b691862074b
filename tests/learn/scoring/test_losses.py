from itertools import combinations
from math import log

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from scipy.special import expit, logit

from spacy_clusterlink.learn.scoring.affinities import _fitted
from spacy_clusterlink.learn.scoring.exhaustive import mined_triplets
from spacy_clusterlink.learn.scoring.losses import Decisions, triplet_loss
from spacy_clusterlink.learn.scoring.targets import Target

SEEDS = st.integers(0, 1 << 30).map(np.random.default_rng)


def test_the_triplet_loss_by_hand():
    loss, gradient = triplet_loss(logit([0.9, 0.6, 0.5, 0.1]), 2, margin=0.7)
    assert loss == pytest.approx((0.5 - 0.9 + 0.7) + 0 + (0.5 - 0.6 + 0.7) + (0.1 - 0.6 + 0.7))
    assert gradient == pytest.approx([-0.9 * 0.1, -2 * 0.6 * 0.4, 2 * 0.5 * 0.5, 0.1 * 0.9])


def test_the_likelihood_by_hand():
    decisions = Decisions.of([np.array([True, False, True]), np.array([False])], [2.0, 1.0])
    assert decisions.loss(np.log([1.0, 4.0, 2.0, 3.0]))[0] == pytest.approx(-2 * log(3 / 8) - log(1 / 4))


@given(SEEDS)
def test_the_likelihoods_gradient_is_its_slope(random):
    decisions = Decisions.of([random.random(size) < 0.3 for size in random.integers(1, 5, 4)], random.random(4))
    logits = random.normal(0, 3, len(decisions.right))
    assert decisions.loss(logits)[1] == pytest.approx(approx_fprime(logits, lambda x: decisions.loss(x)[0]), abs=1e-4)


def is_tree(edges, nodes):
    reached = {nodes[0]}
    for _ in nodes:
        reached |= {end for edge in edges if reached & set(edge) for end in edge}
    return reached == set(nodes)


@given(SEEDS, st.integers(2, 6), st.integers(1, 3))
def test_mining_equals_brute_force(random, count, negatives):
    entities, pairs = random.integers(0, 3, count), list(combinations(range(count), 2))
    logits = random.normal(0, 2, len(pairs))
    phi = dict(zip(pairs, logits, strict=True))
    expected = []
    for anchor in range(count):
        cluster = [node for node in range(count) if entities[node] == entities[anchor]]
        trees = [each for each in combinations(combinations(cluster, 2), len(cluster) - 1) if is_tree(each, cluster)]
        tree = max(trees, key=lambda edges: sum(map(phi.get, edges)))
        rivals = sorted(
            set(range(count)) - set(cluster), key=lambda other: -phi[min(anchor, other), max(anchor, other)]
        )
        if tree and rivals:
            expected.append((anchor, sorted(sum(e) - anchor for e in tree if anchor in e), rivals[:negatives]))
    same = np.array([entities[first] == entities[second] for first, second in pairs])
    assert list(mined_triplets(pairs, same, logits, negatives)) == expected


def test_calibration_recovers_a_known_scale():
    random = np.random.default_rng(0)
    logits = random.normal(0, 4, (5_000, 1))
    rows = [(each, Target(0, random.random(1) < expit(0.5 * each - 1), 1.0)) for each in logits]
    assert _fitted(rows) == pytest.approx((0.5, -1.0), abs=0.1)
