"""The best columns of a weighted sum of posting lists, at a cost that a budget bounds and the KB's size does not."""

from typing import NamedTuple

import numpy as np

from ...compiled import compiled
from ...types import Array
from .scratch import item_of, ranked, score_of, select, sort_descending

BLOCK = 1 << 16  # columns whose sums are held at once, so that they stay in the processor's cache

_WORTH_SKIMMING = 0.15
_SKIMMED = 8  # postings that only add to columns already found, for each that may bring in a new one


class Lists(NamedTuple):
    offsets: Array
    columns: Array  # sorted within each list
    norms: Array  # of the columns
    allowed: Array  # a mask over the columns, or empty
    sums: Array  # a block of zeros, which is left so


@compiled
def best_columns(
    lists: Lists, rows: Array, gains: Array, bounds: Array, scale: float, budget: int, count: int
) -> Array:
    """About the `count` columns with the highest Σ gains[i] · [rows[i] holds it] / norm, `ranked`, in any order.

    `bounds[i]` is the most that a list can add to a score, and lists are taken in order of that for their length.
    The one with the highest bound, and those that fit in the `budget` of postings, bring in columns. Longer ones
    only add to those, as in Moffat and Zobel's "continue" strategy. If no score exceeds √(sum / `scale`), most
    columns are passed over without reading their norms.
    """
    offsets, columns, norms, allowed, sums = lists
    order, surest = np.empty(len(rows), np.int64), 0
    for at in range(len(rows)):
        cube = np.float64(bounds[at]) * bounds[at] * bounds[at]
        order[at] = ranked(cube * cube / (1 + offsets[rows[at] + 1] - offsets[rows[at]]), at)
        surest = at if bounds[at] > bounds[surest] else surest
    sort_descending(order, len(order))
    chosen, opened, left, read = np.empty(len(rows), np.int64), 0, budget, 0
    for place in range(len(order)):
        at = item_of(order[place])
        length = offsets[rows[at] + 1] - offsets[rows[at]]
        if at == surest or length <= left:
            chosen[opened], order[place] = at, -1
            opened, read, left = opened + 1, read + length, left - length * (at != surest)
    taken, left = opened, _SKIMMED * max(read, budget)
    for rank in order:
        at = item_of(rank)
        if rank != -1 and bounds[at] >= _WORTH_SKIMMING and offsets[rows[at] + 1] - offsets[rows[at]] <= left:
            chosen[taken] = at
            taken, left = taken + 1, left - (offsets[rows[at] + 1] - offsets[rows[at]])

    cursors, found = np.empty(taken, np.int64), np.empty(min(read, BLOCK) + 1, np.int32)
    for place in range(taken):
        cursors[place] = offsets[rows[chosen[place]]]
    ranks, size, least = np.empty(2 * count + 1, np.int64), 0, 0.0
    for first in range(0, len(norms), BLOCK):
        touched = 0
        for place in range(taken):
            at, end, gain = cursors[place], offsets[rows[chosen[place]] + 1], gains[chosen[place]]
            while at < end and columns[np.uint64(at)] < first + BLOCK:  # with no other branch to mispredict
                column = np.uint64(columns[np.uint64(at)] & (BLOCK - 1))
                if place < opened:
                    found[np.uint64(touched)] = column
                    touched += (sums[column] == 0) & (gain > 0)
                    sums[column] += gain
                else:
                    sums[column] += gain * np.float32(sums[column] > 0)
                at += 1
            cursors[place] = at
        for at in range(touched):
            total, number = sums[np.uint64(found[at])], np.uint64(first + found[at])
            sums[np.uint64(found[at])] = 0
            if (
                total > scale * least * least
                and total > least * norms[number]
                and (not len(allowed) or allowed[number])
            ):
                ranks[size] = ranked(total / norms[number], first + found[at])
                size += 1
                if size == len(ranks):
                    size, least = select(ranks, size, count), np.inf
                    for place in range(size):
                        least = min(least, score_of(ranks[place]))
    return ranks[: select(ranks, size, count)]
