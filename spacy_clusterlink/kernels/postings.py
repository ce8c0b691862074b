"""The best columns of a weighted sum of posting lists, at a cost that a budget bounds and the KB's size does not."""

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import Bytes, Floats, Ints, check_span, float32, int64, prefetch
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks, item_of, ranked, score_of

_BLOCK = cython.declare(int64, 1 << 16)  # columns whose sums are held at once, to stay in the processor's cache
_WORTH_SKIMMING = cython.declare(cython.double, 0.15)
_SKIMMED = cython.declare(int64, 8)  # postings that only add to columns found, for each that may bring in a new one


@cython.final
@cython.cclass
class PostingSearch:
    """`add` some lists, and ask for the `best`. It is then ready for other lists."""

    def __cinit__(self, columns: Ints, norms: Floats, allowed: Bytes, most_lists: int64) -> None:
        """`columns` holds the lists end to end, each sorted. `allowed` is a mask over the columns, or empty."""
        self._columns, self._norms, self._allowed = columns, norms, allowed
        self._starts, self._ends, self._chosen = np.empty((3, most_lists), np.int64)
        self._gains, self._bounds = np.empty((2, most_lists), np.float32)
        self._sums, self._touched = np.zeros(_BLOCK, np.float32), np.empty(_BLOCK + 1, np.int32)
        self._order, self._best = Ranks(), Ranks()

    def add(self, start: int64, end: int64, gain: float32, bound: float32) -> cython.int:
        """The list `columns[start:end]` adds `gain` to its columns' sums, and at most `bound` to their scores."""
        check_span(start, end, len(self._columns))
        self._starts[self._added], self._ends[self._added] = start, end
        self._gains[self._added], self._bounds[self._added] = gain, bound
        self._added += 1
        if start < end:
            prefetch(cython.address(self._columns[start]))
        return 0

    def best(self, scale: float, budget: int64, count: int64) -> Ranks:
        """About the `count` columns with the highest sum / norm, in any order. The next search overwrites them.

        No score may exceed √(sum / `scale`), which rules some columns out.
        """
        self._choose(budget)
        best, least = self._best, 0.0
        best.size = 0
        best.reserve(2 * count + 2)
        if len(self._norms):
            # `_sum_block` lists only places inside the block, and says how many.
            sums, touched = cython.address(self._sums[0]), cython.address(self._touched[0])
            is_open: cython.bint = not len(self._allowed)
            ranks = cython.address(best.values[0])  # which has the room that was reserved
            kept: int64 = 0
            for block in range((len(self._norms) + _BLOCK - 1) // _BLOCK):
                first = block * _BLOCK
                for at in range(self._sum_block(first + _BLOCK)):
                    place: int64 = touched[at]
                    total, column, sums[place] = sums[place], first + place, 0
                    norm = self._norms[column]
                    ranks[kept] = ranked(total / norm, column)  # with no branch to mispredict
                    is_better: cython.bint = (total > scale * least * least) & (total > least * norm)
                    kept += is_better & (is_open or self._allowed[column] != 0)
                    if kept > 2 * count:
                        best.size = kept
                        best.keep_best(count)
                        least, kept = score_of(best.lowest()), best.size
            best.size = kept
        best.keep_best(count)
        self._added = 0
        return best

    def _choose(self, budget: int64) -> cython.int:
        """Take lists in order of their bound for their length.

        The one with the highest bound, and those that fit in the `budget` of postings, are opened: they bring in
        columns. Longer ones only add to those, as in Moffat and Zobel's "continue" strategy.
        """
        order = self._order
        order.size = 0
        surest: int64 = 0
        for at in range(self._added):
            bound: float = self._bounds[at]
            cube = bound * bound * bound
            order.append(ranked(cube * cube / (1 + self._ends[at] - self._starts[at]), at))
            if bound > self._bounds[surest]:
                surest = at
        order.sort()
        read: int64 = 0
        left, self._taken = budget, 0
        for place in range(order.size):
            at = item_of(order.values[place])
            length = self._ends[at] - self._starts[at]
            if at == surest or length <= left:
                self._chosen[self._taken], order.values[place] = at, -1
                self._taken += 1
                read += length
                if at != surest:
                    left -= length
        self._opened, left = self._taken, _SKIMMED * max(read, budget)
        for place in range(order.size):
            if order.values[place] != -1:
                at = item_of(order.values[place])
                length = self._ends[at] - self._starts[at]
                if self._bounds[at] >= _WORTH_SKIMMING and length <= left:
                    self._chosen[self._taken] = at
                    self._taken += 1
                    left -= length
        return 0

    def _sum_block(self, end_column: int64) -> int64:
        """Read the chosen lists up to a column. Returns how many of the block's sums they touched."""
        if not len(self._columns):
            return 0
        # `add` has checked the lists' spans, and the mask keeps a column inside the block.
        columns, sums, mask = cython.address(self._columns[0]), cython.address(self._sums[0]), _BLOCK - 1
        norms, places = cython.address(self._norms[0]), cython.address(self._touched[0])
        gains: float32[2] = [0, 0]  # by whether a column has been found, which is quicker than a branch
        touched: int64 = 0
        for place in range(self._taken):
            chosen = self._chosen[place]
            at, end, gain = self._starts[chosen], self._ends[chosen], self._gains[chosen]
            if not gain > 0:  # so sums only grow, and no place is listed twice
                continue
            if place < self._opened:
                while at < end and columns[at] < end_column:
                    column = columns[at] & mask
                    prefetch(norms + columns[at])
                    places[touched] = cython.cast(cython.int, column)
                    touched += 1 - (sums[column] > 0)
                    sums[column] += gain
                    at += 1
            else:
                gains[1] = gain
                while at < end and columns[at] < end_column:
                    column = columns[at] & mask
                    sums[column] += gains[sums[column] > 0]
                    at += 1
            self._starts[chosen] = at
        return touched
