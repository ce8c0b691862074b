"""An inverted index over sparse blocks, which finds every block above a cosine without reading most lists.

Blocks get slots in order of arrival, and each feature has a list of slots. Removal only marks a slot, and the index is
rebuilt once a third of its slots are marked. Three bounds prune a search, and none of them loses a block:

- The query's commonest features cannot reach the floor by themselves, so their lists are not needed.
- A list's head, its first few slots, is always read. A block that is in none of the query's heads shares with it only
  features in whose tails it lies. The length of that part of the block is its reach. This is what parts many long
  names that differ in one word.
- A block's signature has a bit for each feature, which shows most of the features that it lacks.
"""

import math

import numpy as np

from ...compiled import compiled, step
from .blocks import SparseBlocks, mixed, terms, with_room
from .vectors import Block

_HEAD = 16
_NEWEST = 32  # of each list, when there is no floor to prune by
_SIGNATURE_WORDS = 4
_UNIT = 1 << 20  # a reach is rounded up to a whole number of these parts of 1
_START, _SIZE, _TAIL_REACH = range(3)  # a list's columns. Its room in the pool is the next power of two.
_ROW, _REACH = range(2)  # a slot's columns
_REMOVED = -1


class Postings:
    def __init__(self, blocks: SparseBlocks, rows: np.ndarray, *, weighted: bool = False) -> None:
        """`rows` are in order of arrival. Only `dots` needs the lists to be `weighted`."""
        self._blocks, self._weighted = blocks, weighted
        self._build(rows)

    def _build(self, rows: np.ndarray) -> None:
        self._keys, self._lists = np.zeros(64, np.int64), np.zeros((64, 3), np.int32)  # a hash table
        self._pool, self._weights = np.zeros(0, np.int32), np.zeros(0)
        self._slots, self._signatures = np.zeros((0, 2), np.int32), np.zeros((0, _SIGNATURE_WORDS), np.int64)
        self._slot_of = np.zeros(0, np.int32)
        self._used = np.zeros(3, np.int64)  # of the slots, the hash table and the pool
        self._count = self._removed = 0
        self._extend(rows)

    def add(self, row: int) -> None:
        self._extend(np.array([row], np.int64))

    def _extend(self, rows: np.ndarray) -> None:
        blocks = self._blocks
        self._count += len(rows)
        if self._count > len(self._slots):
            self._slots = with_room(self._slots, self._count)
            self._signatures = with_room(self._signatures, self._count)
        self._slot_of = with_room(self._slot_of, len(blocks.users))
        while True:
            done, keys, pool = _append(
                rows, blocks.spans, blocks.features, blocks.weights, self._keys, self._lists, self._pool,
                self._weights, self._slots, self._signatures, self._slot_of, self._used,
            )  # fmt: skip
            if done == len(rows):
                return
            rows, self._pool = rows[done:], with_room(self._pool, pool)
            if self._weighted:
                self._weights = with_room(self._weights, pool)
            if keys > len(self._keys):
                old, size = (self._keys, self._lists), 2 * len(self._keys)
                self._keys, self._lists = np.zeros(size, np.int64), np.zeros((size, 3), np.int32)
                _rehash(*old, self._keys, self._lists)

    def remove(self, row: int) -> None:
        self._slots[self._slot_of[row], _ROW] = _REMOVED
        self._removed += 1
        if 3 * self._removed > self._count + 3 * _HEAD:
            rows = self._slots[: self._count, _ROW]
            self._build(rows[rows != _REMOVED].astype(np.int64))

    def dots(self, query: Block) -> np.ndarray:
        """A value for each row. Free rows get 0."""
        lists = (self._keys, self._lists, self._pool, self._weights)
        return _all_dots(*terms(query), *lists, self._slots[: self._count], len(self._blocks.users))

    def reaching(self, query: Block, floor: float) -> np.ndarray:
        """Rows among which are all above the floor, if no block is longer than 1."""
        return _reaching(*terms(query), floor, self._keys, self._lists, self._pool, self._slots, self._signatures)

    def newest(self, query: Block) -> np.ndarray:
        """The last few rows to arrive with each of the query's features, with repeats."""
        return _newest(terms(query)[0], self._keys, self._lists, self._pool, self._slots)


@step
def _place(feature: int, keys: np.ndarray, lists: np.ndarray) -> int:
    """Of the feature's list, or the empty place where that would go."""
    place = mixed(feature) & (len(keys) - 1)
    while lists[place, _SIZE] and keys[place] != feature:
        place = (place + 1) & (len(keys) - 1)
    return place


@step
def _bit(feature: int) -> int:
    return mixed(feature) >> 23


@compiled
def _rehash(old_keys: np.ndarray, old_lists: np.ndarray, keys: np.ndarray, lists: np.ndarray) -> None:
    for old in range(len(old_keys)):
        if old_lists[old, _SIZE]:
            place = _place(old_keys[old], keys, lists)
            keys[place] = old_keys[old]
            for column in range(3):
                lists[place, column] = old_lists[old, column]


@compiled
def _append(
    rows: np.ndarray,
    spans: np.ndarray,
    features: np.ndarray,
    weights: np.ndarray,
    keys: np.ndarray,
    lists: np.ndarray,
    pool: np.ndarray,
    pool_weights: np.ndarray,
    slots: np.ndarray,
    signatures: np.ndarray,
    slot_of: np.ndarray,
    used: np.ndarray,
) -> tuple[int, int, int]:
    """Returns how many rows fitted, and the sizes of the hash table and the pool that the next one needs."""
    for done in range(len(rows)):
        row, slot = rows[done], used[0]
        start, end = spans[row, 0], spans[row, 1]
        keys_needed, pool_needed, in_tails = (used[1] + end - start) * 3 // 2 + 1, used[2], 0.0
        for at in range(start, end):
            size = lists[_place(features[at], keys, lists), _SIZE]
            if size & (size - 1) == 0:
                pool_needed += 2 * size + 1
            if size >= _HEAD:
                in_tails += weights[at] * weights[at]
        if keys_needed > len(keys) or pool_needed > len(pool):
            return done, keys_needed, pool_needed
        reach = int(math.sqrt(in_tails) * _UNIT) + 1
        slots[slot, _ROW], slots[slot, _REACH], slot_of[row] = row, reach, slot
        used[0] += 1
        for at in range(start, end):
            place, bit = _place(features[at], keys, lists), _bit(features[at])
            first, size = lists[place, _START], lists[place, _SIZE]
            if size & (size - 1) == 0:  # full, so it moves to the end of the pool
                for offset in range(size):
                    pool[used[2] + offset] = pool[first + offset]
                    if len(pool_weights):
                        pool_weights[used[2] + offset] = pool_weights[first + offset]
                first = used[2]
                used[1] += size == 0
                used[2] += 2 * size + (size == 0)
            keys[place], lists[place, _START], lists[place, _SIZE] = features[at], first, size + 1
            pool[first + size] = slot
            if len(pool_weights):
                pool_weights[first + size] = weights[at]
            if size >= _HEAD and reach > lists[place, _TAIL_REACH]:
                lists[place, _TAIL_REACH] = reach
            signatures[slot, bit >> 6] |= 1 << (bit & 63)
    return len(rows), 0, 0


@compiled
def _all_dots(
    features: np.ndarray,
    weights: np.ndarray,
    keys: np.ndarray,
    lists: np.ndarray,
    pool: np.ndarray,
    pool_weights: np.ndarray,
    slots: np.ndarray,
    rows: int,
) -> np.ndarray:
    by_slot, by_row = np.zeros(len(slots), np.float64), np.zeros(rows, np.float64)
    for term in range(len(features)):
        place = _place(features[term], keys, lists)
        for at in range(lists[place, _START], lists[place, _START] + lists[place, _SIZE]):
            by_slot[pool[at]] += weights[term] * pool_weights[at]
    for slot in range(len(slots)):
        if slots[slot, _ROW] != _REMOVED:
            by_row[slots[slot, _ROW]] = by_slot[slot]
    return by_row


@compiled
def _reaching(
    features: np.ndarray,
    weights: np.ndarray,
    floor: float,
    keys: np.ndarray,
    lists: np.ndarray,
    pool: np.ndarray,
    slots: np.ndarray,
    signatures: np.ndarray,
) -> np.ndarray:
    count = len(features)
    places, bits, order = np.zeros(count, np.int64), np.zeros(count, np.int64), np.zeros(count, np.int64)
    known, shared, in_tails, most = 0, 0.0, 0.0, 0
    for term in range(count):  # `order` gets the terms that have a list, longest list first
        places[term], bits[term] = _place(features[term], keys, lists), _bit(features[term])
        size, at = lists[places[term], _SIZE], known
        if size:
            while at and lists[places[order[at - 1]], _SIZE] < size:
                order[at] = order[at - 1]
                at -= 1
            order[at], known, most = term, known + 1, most + size
            shared += weights[term] * weights[term]
            in_tails += weights[term] * weights[term] * (size > _HEAD)
    room = floor * floor - 1e-12
    spare, least_reach = shared - room, floor * _UNIT / (math.sqrt(in_tails) + 1e-12)
    found, hits = np.empty(most, np.int64), 0
    for term in order[: known if spare > 0 else 0]:
        start, size = lists[places[term], _START], lists[places[term], _SIZE]
        is_needed = weights[term] * weights[term] > room
        if not is_needed:
            room -= weights[term] * weights[term]
        if size > _HEAD and not (is_needed and lists[places[term], _TAIL_REACH] > least_reach):
            size = _HEAD
        for offset in range(size):
            slot = pool[start + offset]
            if (offset < _HEAD or slots[slot, _REACH] > least_reach) and slots[slot, _ROW] != _REMOVED:
                lacking, at = 0.0, known
                while at and lacking < spare:
                    at -= 1
                    bit, weight = bits[order[at]], weights[order[at]]
                    lacking += weight * weight * (~signatures[slot, bit >> 6] >> (bit & 63) & 1)
                if lacking < spare:
                    found[hits] = slot
                    hits += 1
    # A slot can be in several lists. Its row is hidden once it is taken, and put back afterwards.
    rows, taken = np.empty(hits, np.int64), 0
    for slot in found[:hits]:
        if slots[slot, _ROW] != _REMOVED:
            found[taken], rows[taken], slots[slot, _ROW] = slot, slots[slot, _ROW], _REMOVED
            taken += 1
    for at in range(taken):
        slots[found[at], _ROW] = rows[at]
    return rows[:taken]


@compiled
def _newest(
    features: np.ndarray, keys: np.ndarray, lists: np.ndarray, pool: np.ndarray, slots: np.ndarray
) -> np.ndarray:
    found, hits = np.empty(_NEWEST * len(features), np.int64), 0
    for feature in features:
        place, enough = _place(feature, keys, lists), hits + _NEWEST
        at = lists[place, _START] + lists[place, _SIZE]
        while at > lists[place, _START] and hits < enough:
            at -= 1
            if slots[pool[at], _ROW] != _REMOVED:
                found[hits] = slots[pool[at], _ROW]
                hits += 1
    return found[:hits]
