"""The lists of a stream's inverted index, and searches of them. `streaming/memory/postings.py` gives the method."""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.libc.stdint import INT32_MAX
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    DoubleBuffer,
    Doubles,
    Hashes,
    IntBuffer,
    LongBuffer,
    Longs,
    LongTable,
    int32,
    int64,
    mixed,
    uint64,
)
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks, item_of

from ..types import Array

HEAD = 16
_HEAD = cython.declare(int64, HEAD)
_NEWEST = cython.declare(int64, 32)  # of each list, when there is no floor to prune by
_UNIT = cython.declare(int64, 1 << 20)  # a reach is rounded up to a whole number of these parts of 1
_REMOVED = cython.declare(int32, -1)

# A list's room in the pool is the power of two at or above its size.
List = cython.struct(start=int32, size=int32, tail_reach=int32)
_LIST = np.dtype([("start", np.int32), ("size", np.int32), ("tail_reach", np.int32)])
Slot = cython.struct(row=int32, reach=int32)
_SLOT = np.dtype([("row", np.int32), ("reach", np.int32)])


def with_room(table: Array, size: int) -> Array:
    """The table, or a longer copy. The system gives memory to the zeros at its end only once they are used."""
    if size <= len(table):
        return table
    longer = np.zeros((size + size // 2, *table.shape[1:]), table.dtype)
    longer[: len(table)] = table
    return longer


@cython.final
@cython.cclass
class InvertedLists:
    count = cython.declare(int64, visibility="readonly")  # of slots, with the removed ones
    removed = cython.declare(int64, visibility="readonly")
    is_weighted: cython.bint

    # A hash table from features to their lists.
    features: uint64[::1]
    lists: List[::1]
    list_count: int64

    pool: IntBuffer  # the lists' slots
    pool_weights: DoubleBuffer
    pool_end: int64

    slots: Slot[::1]
    signatures: uint64[:, ::1]
    slot_of_row: IntBuffer

    # Of one search. A stream's calls take turns.
    order: Ranks
    hits: Ranks

    def __init__(self, is_weighted: bool) -> None:
        """Only `dots` needs the lists to be weighted."""
        self.is_weighted = is_weighted
        self.features, self.lists = np.zeros(64, np.uint64), np.zeros(64, _LIST)
        self.pool, self.pool_weights = np.zeros(0, np.int32), np.zeros(0)
        self.slots, self.signatures = np.zeros(0, _SLOT), np.zeros((0, 4), np.uint64)
        self.slot_of_row = np.zeros(0, np.int32)
        self.order, self.hits = Ranks(), Ranks()

    def rows(self) -> Array:
        """Those that have not been removed, in order of arrival."""
        rows = self.slots.base["row"][: self.count]
        return rows[rows != _REMOVED].astype(np.int64)

    def extend(self, rows: Longs, spans: LongTable, features: Hashes, weights: Doubles) -> None:
        """Give slots to the `rows`, whose blocks lie in `features` and `weights` at their `spans`."""
        if self.count + len(rows) > len(self.slots):
            self.slots = with_room(self.slots.base, self.count + len(rows))
            self.signatures = with_room(self.signatures.base, self.count + len(rows))
        for row in rows:
            start, end, slot = spans[row, 0], spans[row, 1], self.count
            if row >= len(self.slot_of_row):
                self.slot_of_row = with_room(self.slot_of_row.base, row + 1)
            while (self.list_count + end - start) * 3 // 2 >= len(self.features):
                self.rehash()
            in_tails: float = 0.0
            for at in range(start, end):
                if self.lists[self.place(features[at])].size >= _HEAD:
                    in_tails += weights[at] * weights[at]
            reach = cython.cast(int32, sqrt(in_tails) * _UNIT) + 1
            self.slots[slot], self.slot_of_row[row] = Slot(row, reach), slot
            self.count += 1
            for at in range(start, end):
                self.append(features[at], weights[at], slot, reach)

    def remove(self, row: int64) -> None:
        self.slots[self.slot_of_row[row]].row = _REMOVED
        self.removed += 1

    def dots(self, features: Hashes, weights: Doubles, row_count: int64) -> Array:
        """A value for each row. Free rows get 0."""
        result = np.zeros(row_count)
        by_row: DoubleBuffer = result
        by_slot: DoubleBuffer = np.zeros(self.count)
        pool, pool_weights = self.pool, self.pool_weights
        for term in range(len(features)):
            own: List = self.lists[self.place(features[term])]
            weight = weights[term]
            for at in range(own.start, own.start + own.size):
                by_slot[pool[at]] += weight * pool_weights[at]
        for slot in range(self.count):
            if self.slots[slot].row != _REMOVED:
                by_row[self.slots[slot].row] = by_slot[slot]
        return result

    def reaching(self, features: Hashes, weights: Doubles, floor: float) -> Array:
        """Rows among which are all above the floor, if no block is longer than 1."""
        order = self.order  # the terms that have a list, longest list first
        order.size = self.hits.size = 0
        shared: float = 0.0
        in_tails: float = 0.0
        for term in range(len(features)):
            size: int64 = self.lists[self.place(features[term])].size
            if size:
                order.append(size << 32 | (INT32_MAX - term))  # as `ranked`, but exact for any size
                shared += weights[term] * weights[term]
                in_tails += weights[term] * weights[term] * (size > _HEAD)
        order.sort()
        room: float = floor * floor - 1e-12
        spare, least_reach = shared - room, floor * _UNIT / (sqrt(in_tails) + 1e-12)
        for place in range(order.size if spare > 0 else 0):
            term = item_of(order.values[place])
            own: List = self.lists[self.place(features[term])]
            is_needed: cython.bint = weights[term] * weights[term] > room
            if not is_needed:
                room -= weights[term] * weights[term]
            size = own.size if is_needed and own.tail_reach > least_reach else min(own.size, _HEAD)
            for offset in range(size):
                slot = self.pool[own.start + offset]
                if (offset < _HEAD or self.slots[slot].reach > least_reach) and self.slots[slot].row != _REMOVED:
                    lacking: float = 0.0
                    at = order.size
                    while at and lacking < spare:
                        at -= 1
                        other = item_of(order.values[at])
                        bit = _bit(features[other])
                        is_lacking: cython.int = ~self.signatures[slot, bit >> 6] >> (bit & 63) & 1
                        lacking += weights[other] * weights[other] * is_lacking
                    if lacking < spare:
                        self.hits.append(slot)
        return self.distinct_rows()

    def newest(self, features: Hashes) -> Array:
        """The last few rows to arrive with each of the features, with repeats."""
        result = np.empty(_NEWEST * len(features), np.int64)
        rows: LongBuffer = result
        count: int64 = 0
        for feature in features:
            own: List = self.lists[self.place(feature)]
            at, enough = own.start + own.size, count + _NEWEST
            while at > own.start and count < enough:
                at -= 1
                if self.slots[self.pool[at]].row != _REMOVED:
                    rows[count] = self.slots[self.pool[at]].row
                    count += 1
        return result[:count]

    @cython.cfunc
    def distinct_rows(self) -> object:
        """Of the slots in `hits`. A slot's row is hidden once it is taken, and put back afterwards."""
        result = np.empty(self.hits.size, np.int64)
        rows: LongBuffer = result
        count: int64 = 0
        for at in range(self.hits.size):
            slot = self.hits.values[at]
            if self.slots[slot].row != _REMOVED:
                self.hits.values[count], rows[count] = slot, self.slots[slot].row
                self.slots[slot].row = _REMOVED
                count += 1
        for at in range(count):
            self.slots[self.hits.values[at]].row = rows[at]
        return result[:count]

    @cython.cfunc
    @cython.inline
    def place(self, feature: uint64) -> int64:
        """Of the feature's list, or the empty place where that would go."""
        place = mixed(feature) & (len(self.features) - 1)
        while self.lists[place].size and self.features[place] != feature:
            place = (place + 1) & (len(self.features) - 1)
        return place

    @cython.cfunc
    def append(self, feature: uint64, weight: float, slot: int64, reach: int32) -> cython.int:
        place, bit = self.place(feature), _bit(feature)
        own: List = self.lists[place]
        if own.size & (own.size - 1) == 0:
            own.start = self.move_to_end(own)
        self.pool[own.start + own.size] = slot
        if self.is_weighted:
            self.pool_weights[own.start + own.size] = weight
        if own.size >= _HEAD:
            own.tail_reach = max(own.tail_reach, reach)
        self.list_count += own.size == 0
        own.size += 1
        self.features[place], self.lists[place] = feature, own
        self.signatures[slot, bit >> 6] |= cython.cast(uint64, 1) << (bit & 63)
        return 0

    @cython.cfunc
    def move_to_end(self, full: List) -> int64:
        """Copy a list to the end of the pool, with twice the room. Returns where it now starts."""
        start, end = self.pool_end, self.pool_end + max(2 * full.size, 1)
        if end > len(self.pool):
            self.pool = with_room(self.pool.base, end)
        if self.is_weighted and end > len(self.pool_weights):
            self.pool_weights = with_room(self.pool_weights.base, end)
        for offset in range(full.size):
            self.pool[start + offset] = self.pool[full.start + offset]
            if self.is_weighted:
                self.pool_weights[start + offset] = self.pool_weights[full.start + offset]
        self.pool_end = end
        return start

    @cython.cfunc
    def rehash(self) -> cython.void:
        features, lists = self.features, self.lists
        self.features, self.lists = np.zeros(2 * len(features), np.uint64), np.zeros(2 * len(features), _LIST)
        for old in range(len(features)):
            if lists[old].size:
                place = self.place(features[old])
                self.features[place], self.lists[place] = features[old], lists[old]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _bit(feature: uint64) -> int64:
    """The feature's place among the 256 bits of a signature."""
    return mixed(feature) >> 23
