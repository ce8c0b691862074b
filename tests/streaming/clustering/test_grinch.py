import numpy as np
import pytest
from helpers import partition
from hypothesis import given
from hypothesis import strategies as st
from streams import KINDS, entry, points, run

from spacy_clusterlink.streaming.clustering.tree import Tree
from spacy_clusterlink.streaming.settings import Settings
from spacy_clusterlink.streaming.stream import Stream


def grinch(**settings):
    return Stream(Settings(algorithm="grinch", **{"regain_ids": False} | settings))


def root(stream):
    node = stream.algorithm.tree.leaves[0]
    while node.parent:
        node = node.parent
    return node


def shape(node):
    return frozenset(map(shape, node.children)) if node.children else node.held.number


def depth(node):
    return 1 + max(map(depth, node.children), default=0)


def check_tree(stream):
    """Every stored figure equals one computed from the leaves' vectors."""
    tree, leaves, pairs = stream.algorithm.tree, [], set()

    def total(node):
        if not node.children:
            leaves.append(node)
            vector = np.zeros(8)
            for position, block in enumerate(stream._index[node.held.row]):
                weights = block.weight_array()
                features = np.arange(len(weights)) if block.features is None else block.feature_array().astype(int)
                vector[4 * position + features] = weights
        else:
            before = len(leaves)
            left, right = map(total, node.children)
            vector = left + right
            assert [child.parent for child in node.children] == [node, node]
            assert node.count == len(leaves) - before
            lengths = np.linalg.norm(left) * np.linalg.norm(right)
            assert node.score == pytest.approx(left @ right / lengths if lengths else 0, abs=1e-6)
            if node.count == 2:
                pairs.add(node)
        assert node.square == pytest.approx(vector @ vector, abs=1e-6)
        return vector

    total(root(stream))
    assert (tree.leaves, tree.pairs) == (leaves, {pair: pair.score for pair in pairs})
    assert list(tree._rows) == [leaf.held.row for leaf in leaves]
    assert sorted(leaf.held.number for leaf in leaves) == list(stream.clusters.held)
    assert sum(stream._index.users) == len(leaves) <= (stream.settings.limit or len(leaves))


@pytest.mark.parametrize("policy", ["window", "diversity"])
@given(points, st.none() | st.integers(1, 10), st.sampled_from(KINDS), st.booleans())
def test_the_tree_stays_valid_and_within_the_limit(policy, rows, limit, kind, regain_ids):
    stream = grinch(policy=policy, limit=limit, regain_ids=regain_ids)
    run(stream, [entry(row, kind) for row in rows], lambda: check_tree(stream))
    assert len(stream.clusters.held) == min(len(rows), limit or len(rows))


class BruteForce:
    """GRINCH on nested sets, with every sum computed afresh."""

    def __init__(self, rows):
        self.vectors = list(rows / np.linalg.norm(rows, axis=1, keepdims=True))
        self.root, self.grafts = 0, 0

    def leaves(self, node):
        return [node] if isinstance(node, int) else [leaf for child in node for leaf in self.leaves(child)]

    def cosine(self, *nodes):
        left, right = (sum(self.vectors[leaf] for leaf in self.leaves(node)) for node in nodes)
        return left @ right / np.linalg.norm(left) / np.linalg.norm(right)

    def parent(self, node):
        parent, at = None, self.root
        while at != node:
            parent, at = at, next(child for child in at if self.leaves(node)[0] in self.leaves(child))
        return parent

    def replace(self, old, new):
        while (parent := self.parent(old)) is not None:
            old, new = parent, parent - {old} | {new}
        self.root = new

    def nearest(self, node):
        return max(set(self.leaves(self.root)) - set(self.leaves(node)), key=lambda leaf: self.cosine(node, leaf))

    def add(self, new):
        sibling = self.nearest(new)
        while (parent := self.parent(sibling)) and self.cosine(new, sibling) < self.cosine(*parent):
            sibling = parent
        self.replace(sibling, node := frozenset([sibling, new]))
        while self.parent(node) and self.graft(node):
            node = self.parent(node)

    def graft(self, node):
        other, home = self.nearest(node), self.parent(node)
        while (parent := self.parent(other)) != home:
            mine, theirs = (self.cosine(node, other) > self.cosine(*each) for each in (home, parent))
            if mine and theirs:
                self.replace(home, next(iter(home - {node})))
                self.replace(other, frozenset([other, node]))
                self.grafts += 1
            if theirs or not mine:
                return theirs
            if set(self.leaves(node)) <= set(self.leaves(parent)):
                break
            other = parent
        return True

    def remove(self, pair, alike):
        older, newer = sorted(pair)
        self.vectors[newer] = self.vectors[newer] + alike * self.vectors[older]
        self.replace(pair, newer)

    def pairs(self):
        return {parent for leaf in self.leaves(self.root) if len(self.leaves(parent := self.parent(leaf))) == 2}


@pytest.mark.parametrize("limit", [None, 12])
@pytest.mark.parametrize("kind", KINDS)
def test_builds_the_same_tree_as_brute_force(kind, limit):
    grafts = 0
    for seed in range(8):
        rows = np.random.default_rng(seed).random((35, 4)) ** 3
        stream, expected = grinch(limit=limit, threshold=0.97), BruteForce(rows)
        stream.add_entries([entry(rows[0], kind)])
        for number in range(1, len(rows)):
            held = dict(stream.clusters.held)
            stream.add_entries([entry(rows[number], kind)])
            expected.add(number)
            if limit and number >= limit:
                pair = max(expected.pairs(), key=lambda pair: expected.cosine(*pair))
                first, second = ((held | stream.clusters.held)[leaf] for leaf in pair)
                expected.remove(pair, first.home is second.home)
            assert shape(root(stream)) == expected.root
        grafts += expected.grafts
    assert grafts > 5


def at(degrees):
    return entry([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def test_a_rotation_keeps_a_close_pair_together():
    stream = grinch()
    run(stream, [at(0), at(5), at(60)])
    assert shape(root(stream)) == frozenset([frozenset([0, 1]), 2])


def test_a_graft_merges_clusters_that_a_bridge_shows_to_be_one(monkeypatch):
    entries = [at(degrees) for degrees in (0, 40, 75, 22, 17)]
    threshold = np.cos(np.radians(30))
    assert partition(run(grinch(threshold=threshold), entries)) == [0, 0, 1, 0, 0]
    monkeypatch.setattr(Tree, "move", lambda *_: None)
    assert partition(run(grinch(threshold=threshold), entries)) != [0, 0, 1, 0, 0]


@pytest.mark.parametrize("policy", ["window", "diversity"])
def test_collapsing_unlike_leaves_never_mixes_their_ids(policy):
    names = np.random.default_rng(0).integers(0, 12, 300)
    ids = run(grinch(policy=policy, limit=4, threshold=0.6), [entry(np.eye(12)[name]) for name in names])
    assert len(set(zip(ids, names, strict=True))) == len(set(ids))
    regained = run(grinch(policy=policy, limit=4, regain_ids=True), [entry(np.eye(12)[name]) for name in names])
    assert partition(regained) == partition(names)


def test_the_window_removes_the_pair_that_was_joined_first():
    for policy, kept in ("window", [1, 2, 3]), ("diversity", [0, 1, 3]):
        stream = grinch(policy=policy, limit=3)
        run(stream, [at(0), at(20), at(80), at(82)])
        assert list(stream.clusters.held) == kept


def test_a_repeated_name_makes_a_shallow_tree_and_one_cluster():
    stream = grinch()
    assert len(set(run(stream, [at(0)] * 1000))) == 1
    assert depth(root(stream)) < 100


def test_a_leaf_that_absorbs_mentions_for_ever_stays_small():
    stream = grinch(limit=1, threshold=0.5)
    rows = [[5] + [0] * number + [1] for number in range(300)]
    assert len(set(run(stream, [entry(row) for row in rows]))) == 1
    ((block,),) = (stream._index[row] for row in stream._index.by_arrival())
    assert len(block.weight_array()) == 64
    assert np.linalg.norm(block.weight_array()) == pytest.approx(100)
