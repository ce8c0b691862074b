"""Greedy nearest neighbours: a mention joins, and so merges, every cluster that holds a mention above τ."""

import heapq
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import attrgetter
from typing import Any

import numpy as np

from .clusters import Clusters, Entry, Held
from .policies import LinkingRule, Memory, Policy, bad_choice
from .vector_index import VectorIndex

_TIE = 1e-9  # smaller differences are rounding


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
        memory = _Memory(self, self._index.dots(entry.vector))
        if self._rule is None:  # twins are always in one cluster, so one stands for all
            joined = [next(iter(self.twins[row].values())) for row in memory.rows_above(self.threshold).tolist()]
        else:
            joined = [memory.checked("algorithm", held) for held in self._rule(memory)]
        newcomer = self.clusters.admit(entry, self._index.add(entry.vector), [held.home for held in joined])
        self._file(newcomer)
        while self._limit is not None and len(self.clusters.held) > self._limit:
            self._evict(memory.checked("policy", self._policy(memory)))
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


class _Memory:
    """The mentions held before the newcomer, and their similarity to it."""

    def __init__(self, greedy: Greedy, similarities: np.ndarray) -> None:
        self.threshold = greedy.threshold
        self._clusters, self._twins, self._similarities = greedy.clusters, greedy.twins, similarities
        self._newcomer = greedy.clusters.seen
        self._rows_above: dict[float, np.ndarray] = {}

    def oldest(self) -> Iterator[Held]:
        return self._without_newcomer(self._clusters.held.values())

    def stalest(self) -> Iterator[Held]:
        return self._without_newcomer(self._clusters.stalest())

    def most_similar(self, above: float | None = None) -> Iterator[Held]:
        floor = max(above or 0.0, 0.0)
        for rows in self._tied_rows(self.rows_above(floor)) if len(self.rows_above(floor)) else ():
            twins = [self._twins[row].values() for row in rows if row in self._twins]
            yield from self._without_newcomer(heapq.merge(*twins, key=attrgetter("number")))
        if above is None or above < 0:  # all that share nothing with the newcomer are tied
            yield from (held for held in self.oldest() if self._similarities[held.row] <= _TIE)

    def rows_above(self, floor: float) -> np.ndarray:
        if floor not in self._rows_above:
            self._rows_above[floor] = (self._similarities > floor + _TIE).nonzero()[0]
        return self._rows_above[floor]

    def _tied_rows(self, rows: np.ndarray) -> Iterator[list[int]]:
        if len(rows) < 2:
            yield rows.tolist()
            return
        scores = self._similarities[rows]
        best = scores > scores.max() - _TIE
        yield rows[best].tolist()  # most callers stop here, and need no sort
        rest = rows[~best][np.argsort(-scores[~best])]
        steps = (np.diff(self._similarities[rest]) < -_TIE).nonzero()[0]
        yield from (tied.tolist() for tied in np.split(rest, steps + 1))

    def _without_newcomer(self, mentions: Iterable[Held]) -> Iterator[Held]:
        return (held for held in mentions if held.number != self._newcomer)

    def checked(self, chooser: str, choice: object) -> Held:
        held = self._clusters.held
        if not isinstance(choice, Held) or choice.number == self._newcomer or held.get(choice.number) is not choice:
            raise bad_choice(chooser, choice)
        return choice
