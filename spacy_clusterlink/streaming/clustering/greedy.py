"""Greedy nearest neighbours: a mention joins, and so merges, every cluster that holds a mention above τ."""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from ..memory.search import Hits, Search
from ..memory.vector_index import VectorIndex
from ..memory.vectors import Vector
from .algorithm import Algorithm
from .clusters import Clusters, Entry, Held, by_number, strike
from .policies import LinkingRule, Memory, Policy, bad_choice, choice_of

TIE = 1e-9  # smaller differences are rounding


def nearest(memory: Memory) -> Iterable[Held]:
    """Join only the best cluster, so that clusters never merge."""
    return islice(memory.most_similar(memory.threshold), 1)


class Greedy(Algorithm):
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
        self.clusters, self._index, self.search = clusters, index, Search(index)
        self.threshold, self._limit, self._policy, self._rule = threshold, limit, policy, rule
        self.twins: list[list[Held]] = []  # for each row, the mentions that share its vector, oldest first

    def add(self, entry: Entry) -> Held:
        memory = HeldMemory(self, entry.vector)
        newcomer = self._admit(entry, memory)
        self._file(newcomer)
        while self._limit is not None and len(self.clusters.held) > self._limit:
            self._evict(memory.checked("policy", choice_of(self._policy, memory)))
        return newcomer

    def _admit(self, entry: Entry, memory: "HeldMemory") -> Held:
        if self._rule is None and self.clusters.rulings:  # the best must come first
            joined = memory.best_of_each_vector()
        elif self._rule is None:  # twins are always in one cluster, so one stands for all
            joined = [self.twins[row][0] for row in memory.hits(self.threshold)[0].tolist()]
        else:
            chosen = choice_of(self._rule, memory)
            if not isinstance(chosen, Iterable):
                raise bad_choice("algorithm", chosen)
            joined = [memory.checked("algorithm", held) for held in chosen]
        return self.clusters.admit(entry, self._index.add(entry.vector), [held.home for held in joined])

    def _file(self, held: Held) -> None:
        if held.row == len(self.twins):
            self.twins.append([held])
        else:
            self.twins[held.row].append(held)

    def _evict(self, held: Held) -> None:
        self.clusters.release(held)
        self._index.remove(held.row)
        strike(held, self.twins[held.row])

    def forget(self, id_: str, members: Sequence[Held]) -> None:
        for held in members:
            Greedy._evict(self, held)
        self.search.drop_cells()

    def _held_rows(self) -> np.ndarray:
        return np.array([held.row for held in self.clusters.held.values()], np.int64)

    def to_state(self) -> dict[str, Any]:
        return self.search.to_state(self._held_rows())

    def load_state(self, state: dict[str, Any]) -> None:
        for held in self.clusters.held.values():
            self._file(held)
        self.search.load_state(state, self._held_rows())


def _ties(rows: np.ndarray, scores: np.ndarray) -> Iterator[list[int]]:
    """The rows in groups of equal score, best first."""
    for _ in range(2):  # most callers stop here and need no sort, even if the first group is only the newcomer
        if len(rows):
            best = scores > scores.max() - TIE
            yield rows[best].tolist()
            rows, scores = rows[~best], scores[~best]
    if len(rows):
        order = np.argsort(-scores)
        steps = (np.diff(scores[order]) < -TIE).nonzero()[0]
        yield from (tied.tolist() for tied in np.split(rows[order], steps + 1))


class HeldMemory:
    """The mentions held before the newcomer, and their similarity to it."""

    def __init__(self, greedy: Greedy, vector: Vector) -> None:
        self.threshold = greedy.threshold
        self._clusters, self._twins, self._search, self._vector = greedy.clusters, greedy.twins, greedy.search, vector
        self._newcomer = greedy.clusters.seen
        self._hits: dict[float, Hits] = {}

    def oldest(self) -> Iterator[Held]:
        return self._without_newcomer(self._clusters.held.values())

    def stalest(self) -> Iterator[Held]:
        return self._without_newcomer(self._clusters.stalest())

    def most_similar(self, above: float | None = None) -> Iterator[Held]:
        floor = max(above or 0.0, 0.0)
        rows, scores = self.hits(max(floor, self.threshold))
        yield from self._ranked(rows, scores)
        if floor < self.threshold:  # a wider search, which most callers never reach
            more, scores = self._search.near(self._vector, floor + TIE)
            is_new = ~np.isin(more, rows) if len(rows) else slice(None)
            yield from self._ranked(more[is_new], scores[is_new])
            rows = np.concatenate([rows, more])
        if above is None or above < 0:  # all that share nothing with the newcomer, or were not found, are tied
            similar = set(rows.tolist())
            yield from (held for held in self.oldest() if held.row not in similar)

    def best_of_each_vector(self) -> list[Held]:
        """The oldest mention with each vector above the threshold, best first."""
        rows, scores = self.hits(self.threshold)
        firsts = [self._twins[row][0] for row in rows.tolist()]
        if len(firsts) < 2:
            return firsts
        ranks = [(-score, held.number) for score, held in zip(scores.round(9).tolist(), firsts, strict=True)]
        return [firsts[place] for place in sorted(range(len(firsts)), key=ranks.__getitem__)]

    def _ranked(self, rows: np.ndarray, scores: np.ndarray) -> Iterator[Held]:
        for tied in _ties(rows, scores):
            yield from self._without_newcomer(heapq.merge(*(self._twins[row] for row in tied), key=by_number))

    def hits(self, floor: float) -> Hits:
        if floor not in self._hits:
            self._hits[floor] = self._search.above(self._vector, floor + TIE)
        return self._hits[floor]

    def _without_newcomer(self, mentions: Iterable[Held]) -> Iterator[Held]:
        return (held for held in mentions if held.number != self._newcomer)

    def checked(self, chooser: str, choice: object) -> Held:
        held = self._clusters.held
        if not isinstance(choice, Held) or choice.number == self._newcomer or held.get(choice.number) is not choice:
            raise bad_choice(chooser, choice)
        return choice
