"""Walks up a KB's hierarchy, and the ψ that a document's mentions give to each other's relatives."""

import cython
import numpy as np
from cython.cimports.libc.math import log1p
from cython.cimports.spacy_clusterlink.kernels.arrays import DoubleBuffer, Doubles, Ints, Longs, int64
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks

from ..types import Array

KINSHIPS = ("itself", "parent", "ancestor", "descendant", "sibling", "cousin")


def nearest_ancestors(offsets: Longs, parents: Ints, entities: Longs, generations: int64, most: int64) -> Array:
    """Three rows: an entity's position, one of its ancestors, and how far up that is. The positions ascend.

    Of each generation, the `most` with the lowest numbers are kept. One past the end of `offsets` has no parents.
    """
    found, generation = Ranks(), Ranks()  # the first holds each item's three numbers in turn
    for row in range(len(entities)):
        own: int64 = found.size
        previous: int64 = own
        for depth in range(1, generations + 1):
            generation.size = 0
            if depth == 1:
                _add_parents(generation, offsets, parents, entities[row])
            for at in range(previous, found.size, 3):
                _add_parents(generation, offsets, parents, found.values[at + 1])
            generation.sort()
            previous = found.size
            for place in range(generation.size - 1, -1, -1):
                ancestor, at = generation.values[place], own
                while at < found.size and found.values[at + 1] != ancestor:
                    at += 3
                if at == found.size and ancestor != entities[row] and found.size - previous < 3 * most:
                    found.append(row)
                    found.append(ancestor)
                    found.append(depth)
    return np.asarray(found.values[: found.size]).reshape(-1, 3).T.copy()


@cython.cfunc
@cython.inline
def _add_parents(generation: Ranks, offsets: Longs, parents: Ints, entity: int64) -> cython.int:
    if entity < len(offsets) - 1:
        for item in range(offsets[entity], offsets[entity + 1]):
            generation.append(parents[item])
    return 0


def kin_support(documents: Longs, offsets: Longs, entities: Longs, family: tuple, psi: Doubles, faint: float) -> Array:
    """For each shortlisted entity, the strength of the ψ that its document's other queries give each of `KINSHIPS`.

    `family` is from `nearest_ancestors`. A ψ of 1 has a strength of 1, and one well below `faint` has none.
    """
    result = np.zeros((len(entities), len(KINSHIPS)))
    support: cython.double[:, ::1] = result
    starts: Longs = np.searchsorted(family[0], np.arange(len(entities) + 1))
    ancestors: Longs = family[1]
    depths: Longs = family[2]
    of_all, of_own = _Votes(entities, starts, ancestors, psi), _Votes(entities, starts, ancestors, psi)
    for document in range(len(documents) - 1):
        of_all.count(offsets[documents[document]], offsets[documents[document + 1]])
        for query in range(documents[document], documents[document + 1]):
            of_own.count(offsets[query], offsets[query + 1])
            for row in range(offsets[query], offsets[query + 1]):
                itself, below = _less(of_all, of_own, entities[row], False), _less(of_all, of_own, entities[row], True)
                support[row, 0], support[row, 3] = itself, below
                for item in range(starts[row], starts[row + 1]):
                    column = 1 if depths[item] == 1 else 2
                    support[row, column] = max(support[row, column], _less(of_all, of_own, ancestors[item], False))
                    if depths[item] <= 2:
                        beside = _less(of_all, of_own, ancestors[item], True) - (itself + below)
                        support[row, 3 + column] = max(support[row, 3 + column], beside)
    for row in range(len(entities)):
        for column in range(support.shape[1]):
            if support[row, column]:
                support[row, column] = log1p(support[row, column] / faint) / log1p(1 / faint)
    return result


@cython.final
@cython.cclass
class _Votes:
    """The summed ψ of some rows: for each entity, and for the entities below each."""

    entities: Longs
    starts: Longs
    ancestors: Longs
    psi: Doubles
    keys: Numbering
    sums: DoubleBuffer

    def __init__(self, entities: Longs, starts: Longs, ancestors: Longs, psi: Doubles) -> None:
        self.entities, self.starts, self.ancestors, self.psi = entities, starts, ancestors, psi
        self.keys, self.sums = Numbering(), np.empty(len(entities) + len(ancestors))

    @cython.cfunc
    def count(self, first: int64, end: int64) -> cython.int:
        most = end - first + self.starts[end] - self.starts[first]
        self.keys.clear(most)
        for at in range(most):
            self.sums[at] = 0
        for row in range(first, end):
            at = self.keys.add(2 * self.entities[row])
            self.sums[at] += self.psi[row]
            for item in range(self.starts[row], self.starts[row + 1]):
                at = self.keys.add(2 * self.ancestors[item] + 1)
                self.sums[at] += self.psi[row]
        return 0


@cython.cfunc
def _less(whole: _Votes, part: _Votes, entity: int64, is_below: cython.bint) -> float:
    """The sum over some rows, without that over a part of them."""
    at = whole.keys.find(2 * entity + is_below)
    if at < 0:
        return 0.0
    own = part.keys.find(2 * entity + is_below)
    return max(whole.sums[at] - (part.sums[own] if own >= 0 else 0.0), 0.0)
