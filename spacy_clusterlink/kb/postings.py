"""The best columns of a weighted sum of posting lists, at a cost that a budget bounds and the KB's size does not."""

from typing import NamedTuple

import numpy as np

from ..compiled import compiled
from .scratch import item_of, ranked, select, slot, sort_descending, table_size
from .storage import Array

_FILTER = 1 << 15
_WELL = 0.4
_WORTH_SKIMMING = 0.15
_SKIMMED = 16  # postings that only add to known columns, for each that may bring a new one


class Lists(NamedTuple):
    offsets: Array
    columns: Array
    norms: Array  # of the columns


@compiled
def best_columns(
    lists: Lists, rows: Array, gains: Array, bounds: Array, allowed: Array, budget: int, count: int
) -> Array:
    """About the `count` columns with the highest Σ gains[i] · [rows[i] holds it] / norm, `ranked`, in any order.

    `bounds[i]` is the most that a list can add to a score. Lists are taken in order of that for their length. The
    one with the highest bound, and those that fit in the `budget` of postings, bring in all their columns. Longer
    ones add to the columns found, as in Moffat and Zobel's "continue" strategy, and bring in only those that they
    would make score well alone. `allowed` is a mask over the columns, or empty.
    """
    offsets, columns, norms = lists
    order, surest = np.empty(len(rows), np.int64), 0
    for at in range(len(rows)):
        order[at] = ranked(np.float64(bounds[at]) ** 6 / (1 + offsets[rows[at] + 1] - offsets[rows[at]]), at)
        surest = at if bounds[at] > bounds[surest] else surest
    sort_descending(order, len(order))
    is_opened, room, left = np.zeros(len(rows), np.bool_), budget, budget
    for rank in order:
        at = item_of(rank)
        length = offsets[rows[at] + 1] - offsets[rows[at]]
        if at == surest or length <= left:
            is_opened[at], room, left = True, room + length, left - length * (at != surest)

    keys, places = np.zeros(table_size(room), np.int32), np.empty(table_size(room), np.int32)
    found, totals, size = np.empty(room, np.int32), np.empty(room, np.float32), 0
    may_be_found, left = np.zeros(_FILTER, np.bool_), _SKIMMED * budget
    for turn in range(2 * len(order)):
        at, opens = item_of(order[turn % len(order)]), turn < len(order)
        start, end, gain = offsets[rows[at]], offsets[rows[at] + 1], gains[at]
        if is_opened[at] != opens or (not opens and (end - start > left or bounds[at] < _WORTH_SKIMMING)):
            continue
        left -= 0 if opens else end - start
        longest = gain / _WELL if bounds[at] >= _WELL else 0.0
        for posting in range(start, end):
            column = columns[np.uint64(posting)]
            enters = opens or (longest > 0 and norms[np.uint64(column)] <= longest)
            if enters or may_be_found[column & (_FILTER - 1)]:
                place = np.uint64(slot(keys, column + 1))
                if keys[place]:
                    totals[np.uint64(places[place])] += gain
                elif enters and size < room and (not len(allowed) or allowed[np.uint64(column)]):
                    keys[place], places[place] = column + 1, size
                    found[np.uint64(size)], totals[np.uint64(size)] = column, gain
                    may_be_found[column & (_FILTER - 1)] = True
                    size += 1

    ranks = np.empty(size, np.int64)
    for at in range(size):
        ranks[at] = ranked(totals[at] / norms[np.uint64(found[at])], found[at])
    return ranks[: select(ranks, size, count)]
