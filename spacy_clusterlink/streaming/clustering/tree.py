"""GRINCH's binary tree. A node stands for the sum of its leaves, and scores the cosine of its two children.

The sums are not stored, because sparse ones would take memory in proportion to the depth. A node keeps its squared
length and its children's dot product. Leaves are kept in tree order, so the dot product of any vector with any node
is a difference of two cumulative sums.
"""

import math
from array import array
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..memory.vector_index import VectorIndex
from ..memory.vectors import Vector, squared_length, weighted_sum
from .clusters import Held


class TreeNode:
    __slots__ = ("born", "children", "count", "cross", "held", "parent", "square")

    held: Held  # a leaf's mention

    def __init__(self, square: float = 0.0) -> None:
        self.parent: TreeNode | None = None
        self.children: list[TreeNode] = []
        self.count, self.born = 1, 0  # leaves below it, and when it joined the tree
        self.square, self.cross = square, 0.0

    def update(self) -> None:
        left, right = self.children
        self.count = left.count + right.count
        self.square = left.square + right.square + 2 * self.cross

    @property
    def score(self) -> float:
        left, right = self.children
        return cosine(self.cross, left.square, right.square)


def cosine(dot: float, square: float, other_square: float) -> float:
    return dot / math.sqrt(product) if (product := square * other_square) > 1e-12 else 0.0


def ascend(node: TreeNode, start: int) -> Iterator[tuple[TreeNode, int, TreeNode, int]]:
    """From a node whose first leaf is at `start`: each ancestor and its start, and its other child and its start."""
    while (parent := node.parent) is not None:
        left, right = parent.children
        if left is node:
            yield parent, start, right, start + node.count
        else:
            start -= left.count
            yield parent, start, left, start
        node = parent


def start_of(node: TreeNode) -> int:
    start = 0
    while (parent := node.parent) is not None:
        if parent.children[1] is node:
            start += parent.children[0].count
        node = parent
    return start


class Profile:
    """A vector's dot products with the nodes. It holds until leaves move."""

    def __init__(self, by_leaf: np.ndarray) -> None:
        self.by_leaf = by_leaf
        self._totals = np.zeros(len(by_leaf) + 1)
        by_leaf.cumsum(out=self._totals[1:])

    def dot(self, node: TreeNode, start: int) -> float:
        return self._totals.item(start + node.count) - self._totals.item(start)


class Tree:
    def __init__(self, index: VectorIndex) -> None:
        self.leaves: list[TreeNode] = []
        self.pairs: dict[TreeNode, float] = {}  # the nodes whose children are both leaves, and their scores
        self._index = index
        self._rows, self._inverse_lengths = array("q"), array("d")  # by leaf
        self._clock = 0

    def profile(self, vector: Vector) -> Profile:
        return Profile(self._index.dots(vector)[np.frombuffer(self._rows, np.int64)])

    def affinities(self, profile: Profile) -> np.ndarray:
        """For each leaf, its cosine with the vector, times the vector's length."""
        return profile.by_leaf * np.frombuffer(self._inverse_lengths)

    def vector(self, node: TreeNode, start: int) -> Vector:
        return weighted_sum((1.0, self._index[row]) for row in self._rows[start : start + node.count])

    def insert(self, vector: Vector, row: int, beside: TreeNode | None, profile: Profile) -> TreeNode:
        leaf = TreeNode(squared_length(vector))
        self._splice(0 if beside is None else self._attach(leaf, beside, profile), 0, [leaf], [row])
        return leaf

    def move(self, node: TreeNode, beside: TreeNode, profile: Profile) -> None:
        """Make the node a sibling of `beside`, which is neither above it, below it nor its sibling."""
        start, parent = start_of(node), node.parent
        end = start + node.count
        assert parent is not None
        sibling = parent.children[parent.children[0] is node]
        # Without the node, the leaves after it sit further left.
        rest = Profile(np.delete(profile.by_leaf, slice(start, end)))
        self._replace(parent, sibling)
        self._add_above(sibling, rest, -1.0)
        leaves, rows = self.leaves[start:end], self._rows[start:end].tolist()
        self._splice(start, node.count, [], [])
        self._splice(self._attach(node, beside, rest), 0, leaves, rows)

    def remove(self, leaf: TreeNode) -> None:
        start, parent = start_of(leaf), leaf.parent
        row = self._rows[start]
        if parent is not None:
            sibling = parent.children[parent.children[0] is leaf]
            rest = Profile(np.delete(self.profile(self._index[row]).by_leaf, start))
            self._replace(parent, sibling)
            self._add_above(sibling, rest, -1.0)
        self._splice(start, 1, [], [])
        self._index.remove(row)

    def collapse(self, pair: TreeNode, vector: Vector) -> tuple[TreeNode, int]:
        """Put one leaf in the place of a node and its two leaves. Returns it and its row."""
        start = start_of(pair)
        old_rows = self._rows[start : start + 2].tolist()
        change = weighted_sum([(1.0, vector), *((-1.0, self._index[row]) for row in old_rows)])
        profile = Profile(np.delete(self.profile(change).by_leaf, start))
        leaf, row = TreeNode(squared_length(vector)), self._index.add(vector)
        self._replace(pair, leaf)
        self._add_above(leaf, profile, 1.0)
        self._splice(start, 2, [leaf], [row])
        for old in old_rows:
            self._index.remove(old)
        return leaf, row

    def _attach(self, node: TreeNode, beside: TreeNode, profile: Profile) -> int:
        """Link the node in, to the right of `beside`. Returns where its leaves go."""
        start, parent = start_of(beside), TreeNode()
        path = list(ascend(beside, start))
        self._clock += 1
        parent.born, parent.cross = self._clock, profile.dot(beside, start)
        parent.children = [beside, node]
        self._replace(beside, parent, keep=True)
        beside.parent = node.parent = parent
        self._classify(parent)
        parent.update()
        for ancestor, _, other, other_start in path:
            ancestor.cross += profile.dot(other, other_start)
            ancestor.update()
        return start + beside.count

    def _add_above(self, node: TreeNode, profile: Profile, sign: float) -> None:
        """Account in the node's ancestors for a change to its sum. The profile is of the leaves as they now are."""
        ancestor = node.parent
        while ancestor is not None:
            ancestor.count = ancestor.children[0].count + ancestor.children[1].count
            ancestor = ancestor.parent
        for ancestor, _, other, other_start in ascend(node, start_of(node)):
            ancestor.cross += sign * profile.dot(other, other_start)
            ancestor.update()
        if node.parent is not None:
            self._classify(node.parent)

    def _replace(self, old: TreeNode, new: TreeNode, *, keep: bool = False) -> None:
        new.parent = parent = old.parent
        if parent is not None:
            parent.children[parent.children.index(old)] = new
            self._classify(parent)
        if not keep:
            self.pairs.pop(old, None)
            old.children = []  # or the reference cycle would wait for the garbage collector

    def _classify(self, node: TreeNode) -> None:
        if node.children[0].children or node.children[1].children:
            self.pairs.pop(node, None)
        else:
            self.pairs[node] = node.score

    def _splice(self, start: int, removed: int, leaves: list[TreeNode], rows: list[int]) -> None:
        place = slice(start, start + removed)
        self.leaves[place], self._rows[place] = leaves, array("q", rows)
        self._inverse_lengths[place] = array("d", [cosine(1.0, leaf.square, 1.0) for leaf in leaves])

    def to_state(self) -> dict[str, Any]:
        """The nodes, children before parents. A leaf is its mention's number, and another node minus its birth."""
        root = self.leaves[0] if self.leaves else None
        while root is not None and root.parent is not None:
            root = root.parent
        nodes, waiting = [], [root] if root else []
        while waiting:
            nodes.append(waiting.pop())
            waiting += nodes[-1].children
        nodes.reverse()
        return {
            "clock": self._clock,
            "nodes": np.array([-node.born if node.children else node.held.number for node in nodes], np.int64),
            "products": np.array([node.cross if node.children else node.square for node in nodes], np.float64),
        }

    def load_state(self, state: dict[str, Any], held: dict[int, Held]) -> None:
        self._clock = state["clock"]
        subtrees: list[TreeNode] = []
        for number, product in zip(state["nodes"].tolist(), state["products"].tolist(), strict=True):
            node = TreeNode(product)
            if number >= 0:
                node.held = held[number]
                self._splice(len(self.leaves), 0, [node], [node.held.row])
            else:
                node.born, node.cross, node.children = -number, product, subtrees[-2:]
                del subtrees[-2:]
                for child in node.children:
                    child.parent = node
                self._classify(node)
                node.update()
            subtrees.append(node)
