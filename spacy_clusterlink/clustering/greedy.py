"""Greedy nearest neighbours: a mention joins, and so merges, every cluster that holds a mention above τ."""

import heapq
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np

from .clusters import Clusters, Entry, Held
from .policies import LinkingRule, Memory, Policy, bad_choice, choice_of
from .vector_index import Hits, VectorIndex
from .vectors import Vector

TIE = 1e-9  # smaller differences are rounding


def nearest(memory: Memory) -> Iterable[Held]:
    """Join only the best cluster, so that clusters never merge."""
    return islice(memory.most_similar(memory.threshold), 1)


class Greedy:
    def __init__(
        self,
        clusters: Clusters,
        index: VectorIndex,
        *,
        threshold: float,
        limit: int | None,
        policy: Policy,
        rule: LinkingRule | None = None,
    ) -> None:
        self.clusters, self._index = clusters, index
        self.threshold, self._limit, self._policy, self._rule = threshold, limit, policy, rule
        self.twins: dict[int, OrderedDict[int, Held]] = {}  # for each row, the mentions that share its vector

    def add(self, entry: Entry) -> Held:
        memory = _Memory(self, self._index, entry.vector)
        if self._rule is None:  # twins are always in one cluster, so one stands for all
            joined = [next(iter(self.twins[row].values())) for row in memory.hits(self.threshold)[0]]
        else:
            chosen = choice_of(self._rule, memory)
            if not isinstance(chosen, Iterable):
                raise bad_choice("algorithm", chosen)
            joined = [memory.checked("algorithm", held) for held in chosen]
        newcomer = self.clusters.admit(entry, self._index.add(entry.vector), [held.home for held in joined])
        self._file(newcomer)
        while self._limit is not None and len(self.clusters.held) > self._limit:
            self._evict(memory.checked("policy", choice_of(self._policy, memory)))
        return newcomer

    def _file(self, held: Held) -> None:
        if held.row not in self.twins:
            self.twins[held.row] = OrderedDict()
        self.twins[held.row][held.number] = held

    def _evict(self, held: Held) -> None:
        self.clusters.release(held)
        self._index.remove(held.row)
        del self.twins[held.row][held.number]
        if not self.twins[held.row]:
            del self.twins[held.row]

    def to_state(self) -> dict[str, Any]:
        return {}

    def load_state(self, state: dict[str, Any]) -> None:
        for held in self.clusters.held.values():
            self._file(held)


def _ties(rows: np.ndarray, scores: np.ndarray) -> Iterator[list[int]]:
    """The rows in groups of equal score, best first."""
    best = scores > scores.max() - TIE
    yield rows[best].tolist()  # most callers stop here, and need no sort
    order = np.argsort(-scores)[best.sum() :]
    steps = (np.diff(scores[order]) < -TIE).nonzero()[0]
    yield from (tied.tolist() for tied in np.split(rows[order], steps + 1))


class _Memory:
    """The mentions held before the newcomer, and their similarity to it."""

    def __init__(self, greedy: Greedy, index: VectorIndex, vector: Vector) -> None:
        self.threshold = greedy.threshold
        self._clusters, self._twins, self._index, self._vector = greedy.clusters, greedy.twins, index, vector
        self._newcomer = greedy.clusters.seen
        self._hits: dict[float, Hits] = {}

    def oldest(self) -> Iterator[Held]:
        return self._without_newcomer(self._clusters.held.values())

    def stalest(self) -> Iterator[Held]:
        return self._without_newcomer(self._clusters.stalest())

    def most_similar(self, above: float | None = None) -> Iterator[Held]:
        rows, scores = self.hits(max(above or 0.0, 0.0))
        for tied in _ties(np.asarray(rows), np.asarray(scores)) if len(rows) else ():
            twins = [self._twins[row].values() for row in tied if row in self._twins]
            yield from self._without_newcomer(heapq.merge(*twins, key=attrgetter("number")))
        if above is None or above < 0:  # all that share nothing with the newcomer are tied
            similar = set(np.asarray(rows).tolist())
            yield from (held for held in self.oldest() if held.row not in similar)

    def hits(self, floor: float) -> Hits:
        if floor not in self._hits:
            self._hits[floor] = self._index.above(self._vector, floor + TIE)
        return self._hits[floor]

    def _without_newcomer(self, mentions: Iterable[Held]) -> Iterator[Held]:
        return (held for held in mentions if held.number != self._newcomer)

    def checked(self, chooser: str, choice: object) -> Held:
        held = self._clusters.held
        if not isinstance(choice, Held) or choice.number == self._newcomer or held.get(choice.number) is not choice:
            raise bad_choice(chooser, choice)
        return choice
