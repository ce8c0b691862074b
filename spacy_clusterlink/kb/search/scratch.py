"""Hash tables, heaps and binary search over plain arrays, for kernels. None grows with the KB."""

import numpy as np

from ...compiled import step
from ...types import Array

_ITEM_BITS = 0x7FFFFFFF


@step
def table_size(items: int) -> int:
    """A power of two that leaves a table at least half empty."""
    size = 16
    while size < 2 * items:
        size *= 2
    return size


@step
def slot(keys: Array, key: int) -> int:
    """Where the key is, or else where it goes. Zero marks an empty slot, so callers add one to their numbers."""
    mask = len(keys) - 1
    at = first = (key * 0x2545F4914F6CDD1D >> 32) & mask
    while keys[np.uint64(at)] != key and keys[np.uint64(at)] != 0:
        at = (at + 1) & mask
        if at == first:
            raise IndexError("the table is full")
    return at


@step
def lower_bound(values: Array, low: int, high: int, value: int | np.uint64) -> int:
    while low < high:
        middle = (low + high) >> 1
        if values[np.uint64(middle)] < value:
            low = middle + 1
        else:
            high = middle
    return low


@step
def ranked(score: float, item: int) -> int:
    """One integer that sorts by score, and among equal scores puts the lowest item highest."""
    bits = np.int64(np.float32(score).view(np.int32))
    return ((bits if bits >= 0 else bits ^ _ITEM_BITS) << 32) | (_ITEM_BITS - item)  # type: ignore[return-value]


@step
def item_of(rank: int) -> int:
    return _ITEM_BITS - (rank & _ITEM_BITS)


@step
def score_of(rank: int) -> float:
    """Of a score that is not negative."""
    return np.int32(rank >> 32).view(np.float32)  # type: ignore[return-value]


@step
def select(ranks: Array, size: int, count: int) -> int:
    """Move the highest `count` of `ranks[:size]` to the front, in any order. Returns how many that is."""
    low, high = 0, size - 1
    while low < high and low < count <= high:
        pivot, kept = ranks[(low + high) >> 1], low
        ranks[(low + high) >> 1] = ranks[high]
        for at in range(low, high):  # with no branch to mispredict
            rank = ranks[np.uint64(at)]
            ranks[np.uint64(at)] = ranks[np.uint64(kept)]
            ranks[np.uint64(kept)] = rank
            kept += rank > pivot
        ranks[high] = ranks[kept]
        ranks[kept] = pivot
        if kept < count:
            low = kept + 1
        else:
            high = kept - 1
    return min(size, count)


@step
def sort_descending(ranks: Array, size: int) -> None:
    """Shellsort of `ranks[:size]`. NumPy's sort would take numba seconds to compile."""
    gap = size
    while gap > 1:
        gap = gap // 3 + 1 if gap > 12 else 1
        for end in range(gap, size):
            rank, at = ranks[end], end
            while at >= gap and ranks[np.uint64(at - gap)] < rank:
                ranks[np.uint64(at)] = ranks[np.uint64(at - gap)]
                at -= gap
            ranks[np.uint64(at)] = rank
