"""A list of scored items, to select from and to sort."""

from collections.abc import Iterable

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import LongBuffer, int64
from cython.cimports.spacy_clusterlink.kernels.ranks import item_of, ranked


@cython.final
@cython.cclass
class Ranks:
    """The first `size` of the `values` are `ranked` items or plain numbers. Pointers to those are safe."""

    def __cinit__(self, scores: Iterable[float] = ()) -> None:
        self.values = np.empty(256, np.int64)
        for score in scores:
            self.append(ranked(score, self.size))

    def items(self) -> list[int]:
        return [item_of(self.values[at]) for at in range(self.size)]

    def keep_best(self, count: int64) -> cython.int:
        """Quickselect, which leaves them in any order."""
        ranks = cython.address(self.values[0])
        low: int64 = 0
        high: int64 = self.size - 1
        while low < high and low < count <= high:
            pivot: int64 = ranks[(low + high) >> 1]
            kept: int64 = low
            ranks[(low + high) >> 1] = ranks[high]
            for at in range(low, high):  # with no branch to mispredict
                rank = ranks[at]
                ranks[at] = ranks[kept]
                ranks[kept] = rank
                kept += rank > pivot
            ranks[high] = ranks[kept]
            ranks[kept] = pivot
            if kept < count:
                low = kept + 1
            else:
                high = kept - 1
        self.size = min(self.size, max(count, 0))
        return 0

    def sort(self) -> cython.int:
        """Shellsort, best first. The lists are short, and C's own sort makes a call for each comparison."""
        ranks = cython.address(self.values[0])
        gap: int64 = self.size
        while gap > 1:
            gap = gap // 3 + 1 if gap > 12 else 1
            for end in range(gap, self.size):
                rank, at = ranks[end], end
                while at >= gap and ranks[at - gap] < rank:
                    ranks[at] = ranks[at - gap]
                    at -= gap
                ranks[at] = rank
        return 0

    def lowest(self) -> int64:
        lowest: int64 = self.values[0]
        for at in range(1, self.size):
            lowest = min(lowest, self.values[at])
        return lowest

    def reserve(self, room: int64) -> cython.int:
        if len(self.values) < room:
            values: LongBuffer = np.empty(2 * room, np.int64)
            values[: self.size] = self.values[: self.size]
            self.values = values
        return 0
