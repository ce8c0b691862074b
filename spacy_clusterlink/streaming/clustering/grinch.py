"""GRINCH (Monath et al. 2019), with the remove operation that Logan et al. (2021) add to bound it.

An id that has been reported cannot be split. So a newcomer takes the id of its nearest leaf in its flat cluster,
and reported clusters merge only once they lie wholly within that flat cluster.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from ..memory.vector_index import VectorIndex
from ..memory.vectors import Vector, heaviest, squared_length, weighted_sum
from .algorithm import Algorithm
from .clusters import Cluster, Clusters, Entry, Held
from .policies import Policy, bad_choice, choice_of
from .tree import Profile, Tree, TreeNode, ascend, cosine, start_of

MAX_MOVED_LEAVES = 100  # rotations and grafts stop at larger subtrees

_MARGIN = 1e-7  # smaller differences are rounding
# A leaf may absorb mentions for ever, so its length and its number of features need a cap.
_MAX_LEAF_LENGTH = 100.0
_MAX_LEAF_FEATURES = 64  # or as many as its longer part had


class Grinch(Algorithm):
    def __init__(
        self, clusters: Clusters, index: VectorIndex, *, threshold: float, limit: int | None, policy: Policy
    ) -> None:
        self.clusters, self._index = clusters, index
        self.threshold, self._limit, self._policy = threshold, limit, policy
        self.tree = Tree(index)

    def add(self, entry: Entry) -> Held:
        profile = self.tree.profile(entry.vector)
        sibling = self._rotated_place(profile, squared_length(entry.vector))
        row = self._index.add(entry.vector)
        leaf = self.tree.insert(entry.vector, row, sibling, profile)
        self._graft_from(leaf.parent)
        newcomer = leaf.held = self.clusters.admit(entry, row, self._clusters_joined(leaf, entry.vector))
        while self._limit is not None and len(self.tree.leaves) > self._limit:
            memory = _Pairs(self)
            self._remove(memory.pair_of(choice_of(self._policy, memory)))
        return newcomer

    def _nearest(self, affinities: np.ndarray) -> int:
        """Ties are spread out, or a repeated name would grow a chain as deep as its count."""
        tied = (affinities >= affinities.max() - _MARGIN).nonzero()[0]
        return tied.item(self.clusters.seen * 2654435761 % 4294967291 % len(tied))

    def _rotated_place(self, profile: Profile, square: float) -> TreeNode | None:
        """Start at the nearest leaf, and move up while the newcomer is less like it than its sibling is."""
        if not self.tree.leaves:
            return None
        start = self._nearest(self.tree.affinities(profile))
        node = self.tree.leaves[start]
        for parent, parent_start, *_ in ascend(node, start):
            similarity = cosine(profile.dot(node, start), square, node.square)
            if parent.count > MAX_MOVED_LEAVES or similarity >= parent.score - _MARGIN:
                break
            node, start = parent, parent_start
        return node

    def _graft_from(self, node: TreeNode | None) -> None:
        while node is not None and node.parent is not None and node.count <= MAX_MOVED_LEAVES and self._graft(node):
            node = node.parent

    def _graft(self, node: TreeNode) -> bool:
        """Move the node beside the nearest leaf outside it, or an ancestor of that, if both prefer each other.

        Returns whether to try the node's parent. As in GRINCH's "single elimination", not once both sides refuse.
        """
        start = start_of(node)
        profile = self.tree.profile(self.tree.vector(node, start))
        affinities = self.tree.affinities(profile)
        affinities[start : start + node.count] = -np.inf
        other_start = self._nearest(affinities)
        other = self.tree.leaves[other_start]
        if affinities[other_start] <= _MARGIN:
            return False
        assert node.parent is not None
        for parent, parent_start, *_ in ascend(other, other_start):
            if parent is node.parent:
                break
            similarity = cosine(profile.dot(other, other_start), node.square, other.square) - _MARGIN
            node_agrees, other_agrees = similarity > node.parent.score, similarity > parent.score
            if node_agrees and other_agrees:
                self.tree.move(node, other, profile)
            if other_agrees or not node_agrees:
                return other_agrees
            if parent_start <= start < parent_start + parent.count:  # the common ancestor
                break
            other, other_start = parent, parent_start
        return True

    def _clusters_joined(self, leaf: TreeNode, vector: Vector) -> list[Cluster]:
        """The flat cluster is found from below. Large sums resemble each other, so from the root it would be all."""
        top = leaf
        while top.parent is not None and top.parent.score > self.threshold + _MARGIN:
            top = top.parent
        if top is leaf:
            return []
        start = start_of(top)
        others = self.tree.leaves[start : start + top.count]
        position = others.index(leaf)
        del others[position]
        counts = Counter(map(attrgetter("held.home"), others))
        if len(counts) == 1:
            return list(counts)
        affinities = np.delete(self.tree.affinities(self.tree.profile(vector))[start : start + top.count], position)
        nearest = others[int(affinities.round(7).argmax())].held.home
        whole = [cluster for cluster, count in counts.items() if count == len(cluster.members)]
        return [nearest, *whole] if nearest in whole else [nearest]

    def _remove(self, pair: TreeNode) -> None:
        """Two leaves of one cluster become their sum. Of two others the newer stays, since a blend means neither."""
        older, newer = sorted((leaf.held for leaf in pair.children), key=attrgetter("number"))
        vector = self._index[newer.row]
        if older.home is newer.home:
            vector = _capped_sum(self._index[older.row], vector)
        leaf, newer.row = self.tree.collapse(pair, vector)
        leaf.held = newer
        self.clusters.release(older)

    def forget(self, id_: str, members: Sequence[Held]) -> None:
        leaves = {leaf.held: leaf for leaf in self.tree.leaves}
        for held in members:
            self.tree.remove(leaves[held])
            self.clusters.release(held)

    def to_state(self) -> dict[str, Any]:
        return self.tree.to_state()

    def load_state(self, state: dict[str, Any]) -> None:
        self.tree.load_state(state, self.clusters.held)


def _capped_sum(first: Vector, second: Vector) -> Vector:
    total = tuple(
        heaviest(block, max(_MAX_LEAF_FEATURES, *(len(part.weight_array()) for part in parts)))
        for block, *parts in zip(weighted_sum([(1.0, first), (1.0, second)]), first, second, strict=True)
    )
    length = math.sqrt(squared_length(total))
    return total if length <= _MAX_LEAF_LENGTH else weighted_sum([(_MAX_LEAF_LENGTH / length, total)])


class _Pairs:
    """What a policy may remove: pairs of sibling leaves, each shown as its older mention."""

    def __init__(self, grinch: Grinch) -> None:
        self.threshold = grinch.threshold
        self._pairs, self._clusters = grinch.tree.pairs, grinch.clusters
        self._offered: dict[int, TreeNode] = {}

    def oldest(self) -> Iterator[Held]:
        yield self._shown(min(self._pairs, key=attrgetter("born")))  # most callers stop here, and need no sort
        yield from map(self._shown, sorted(self._pairs, key=attrgetter("born"))[1:])

    def stalest(self) -> Iterator[Held]:
        shown = set(map(self._shown, self._pairs))
        return (held for held in self._clusters.stalest() if held in shown)

    def most_similar(self, above: float | None = None) -> Iterator[Held]:
        nearly_best = max(self._pairs.values()) - _MARGIN
        first = min([pair for pair, score in self._pairs.items() if score >= nearly_best], key=attrgetter("born"))
        if above is None or first.score > above:
            yield self._shown(first)
            rest = sorted(self._pairs.keys() - {first}, key=lambda pair: (-pair.score, pair.born))
            yield from (self._shown(pair) for pair in rest if above is None or pair.score > above)

    def _shown(self, pair: TreeNode) -> Held:
        held = min((leaf.held for leaf in pair.children), key=attrgetter("number"))
        self._offered[id(held)] = pair
        return held

    def pair_of(self, choice: object) -> TreeNode:
        if id(choice) not in self._offered:
            raise bad_choice("policy", choice)
        return self._offered[id(choice)]
