"""MUC, B³ and CEAF-e, as the CoNLL reference scorer (Pradhan et al. 2014) defines them, with singletons."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse

Labels = Sequence[Hashable | None]  # for each mention, its cluster, or None on the side that lacks the mention


class Score(NamedTuple):
    precision: float
    recall: float

    @property
    def f1(self) -> float:
        return _ratio(2 * self.precision * self.recall, self.precision + self.recall)


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else 0.0


def _numbered(labels: Labels) -> tuple[dict[Hashable, int], np.ndarray]:
    sizes = Counter(label for label in labels if label is not None)
    return {label: number for number, label in enumerate(sizes)}, np.array(list(sizes.values()), float)


class Overlap:
    """How many mentions each gold entity shares with each predicted cluster."""

    def __init__(self, gold: Labels, predicted: Labels) -> None:
        entities, self._entity_sizes = _numbered(gold)
        clusters, self._cluster_sizes = _numbered(predicted)
        shared = Counter(pair for pair in zip(gold, predicted, strict=True) if None not in pair)
        self._entity = np.array([entities[entity] for entity, _ in shared], np.int32)
        self._cluster = np.array([clusters[cluster] for _, cluster in shared], np.int32)
        self._shared = np.array(list(shared.values()), float)
        self.entities, self.clusters = len(entities), len(clusters)

    def muc(self) -> Score:
        links = (self._shared - 1).sum()
        return Score(_ratio(links, (self._cluster_sizes - 1).sum()), _ratio(links, (self._entity_sizes - 1).sum()))

    def b3(self) -> Score:
        squares = self._shared**2
        precision = _ratio((squares / self._cluster_sizes[self._cluster]).sum(), self._cluster_sizes.sum())
        return Score(precision, _ratio((squares / self._entity_sizes[self._entity]).sum(), self._entity_sizes.sum()))

    def ceafe(self) -> Score:
        from scipy.sparse.csgraph import min_weight_full_bipartite_matching  # slow to import

        if not len(self._shared):
            return Score(0.0, 0.0)
        similarity = 2 * self._shared / (self._entity_sizes[self._entity] + self._cluster_sizes[self._cluster])
        # The solver must match every entity, and reads a zero as no edge. So each entity also gets a column that
        # means "unmatched", and costs are 2 minus the similarity.
        own = np.arange(self.entities, dtype=np.int32)
        places = (np.concatenate([self._entity, own]), np.concatenate([self._cluster, self.clusters + own]))
        costs = sparse.csr_matrix((np.concatenate([2 - similarity, np.full(self.entities, 2.0)]), places))
        total = 2 * self.entities - costs[min_weight_full_bipartite_matching(costs)].sum()
        return Score(_ratio(total, self.clusters), _ratio(total, self.entities))

    def conll(self) -> float:
        return (self.muc().f1 + self.b3().f1 + self.ceafe().f1) / 3

    def conflated(self) -> int:
        """The splits that would leave each cluster with one entity (Kummerfeld and Klein 2013)."""
        return len(self._shared) - len(np.unique(self._cluster))

    def divided(self) -> int:
        """The merges that would then leave each entity in one cluster."""
        return len(self._shared) - len(np.unique(self._entity))


def max_active_entities(gold: Labels) -> int:
    """The most entities whose stretches from first to last mention overlap."""
    last = {entity: position for position, entity in enumerate(gold)}
    active: set[Hashable] = set()
    most = 0
    for position, entity in enumerate(gold):
        if entity is not None:
            active.add(entity)
            most = max(most, len(active))
            if last[entity] == position:
                active.remove(entity)
    return most
