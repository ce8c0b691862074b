"""The vectors in memory, and the dot products of a query with all of them."""

from array import array
from collections import defaultdict
from collections.abc import Hashable, Iterator
from itertools import repeat
from operator import mul
from struct import Struct
from typing import Generic, TypeVar

import numpy as np

from .vectors import Block, Vector

ItemT = TypeVar("ItemT", bound=Hashable)

_POSTING = Struct("=qd")
_POSTINGS = np.dtype([("row", np.int64), ("weight", np.float64)])
# Checking a row costs about as much as summing this many postings, and a few rows are always worth checking.
_POSTINGS_PER_CHECK = 200
_FEW_ROWS = 10

Hits = tuple[list[int] | np.ndarray, list[float] | np.ndarray]  # rows, and their dot products


class _Rows(Generic[ItemT]):
    """Numbers distinct items, counts their users, and reuses the numbers of those that have none."""

    def __init__(self) -> None:
        self.items: dict[int, ItemT] = {}
        self.users: list[int] = []
        self._row_of: dict[ItemT, int] = {}
        self._free: list[int] = []

    def add(self, item: ItemT) -> int:
        if (row := self._row_of.get(item)) is None:
            if not self._free:
                self._free.append(len(self.users))
                self.users.append(0)
            row = self._row_of[item] = self._free.pop()
            self.items[row] = item
            self._fill(row, item)
        self.users[row] += 1
        return row

    def remove(self, row: int) -> None:
        self.users[row] -= 1
        if not self.users[row]:
            item = self.items.pop(row)
            del self._row_of[item]
            self._free.append(row)
            self._clear(row, item)

    def _fill(self, row: int, item: ItemT) -> None:
        raise NotImplementedError

    def _clear(self, row: int, item: ItemT) -> None:
        """Nothing reads a free row, so by default it may keep its content."""


def _with_room(table: np.ndarray, row: int) -> np.ndarray:
    return table if row < len(table) else np.concatenate([table, np.zeros_like(table)])


class _SparseRows(_Rows[Block]):
    """An inverted index. Postings are packed bytes, which grow, shrink and join at C speed."""

    def __init__(self) -> None:
        super().__init__()
        self._postings: defaultdict[int, bytearray] = defaultdict(bytearray)

    @staticmethod
    def _packed(row: int, block: Block) -> Iterator[tuple[int, bytes]]:
        postings = map(_POSTING.pack, repeat(row), array("d", block.weights))
        return zip(array("Q", block.features or b""), postings, strict=True)

    def _fill(self, row: int, item: Block) -> None:
        for feature, posting in self._packed(row, item):
            self._postings[feature] += posting

    def _clear(self, row: int, item: Block) -> None:
        size = _POSTING.size
        for feature, posting in self._packed(row, item):
            postings = self._postings[feature]
            if len(postings) == size:
                del self._postings[feature]
                continue
            at = postings.index(posting)
            while at % size:
                at = postings.index(posting, at + 1)
            del postings[at : at + size]

    def dots(self, query: Block) -> np.ndarray:
        lists = list(map(self._postings.get, array("Q", query.features or b""), repeat(b"")))
        if not (joined := b"".join(lists)):
            return np.zeros(len(self.users))
        postings = np.frombuffer(joined, _POSTINGS)
        weights = query.weight_array().repeat([len(each) // _POSTING.size for each in lists])
        weights *= postings["weight"]
        return np.bincount(postings["row"], weights, len(self.users))

    def above(self, query: Block, floor: float) -> Hits:
        """For blocks of unit length. Features that cannot reach the floor by themselves need not be looked up."""
        weights = dict(zip(array("Q", query.features or b""), array("d", query.weights), strict=True))
        lists = [(postings, weights[f]) for f in weights if (postings := self._postings.get(f))]
        lists.sort(key=lambda each: -len(each[0]))
        needed, skipped, room = [], 0, floor * floor
        for postings, weight in lists:
            if weight * weight <= room:
                skipped, room = skipped + len(postings), room - weight * weight
            else:
                needed.append(postings)
        rows = array("q", b"".join(needed))[::2]
        if len(rows) > (skipped // _POSTING.size + len(self.users) // 8) // _POSTINGS_PER_CHECK + _FEW_ROWS:
            return _hits(self.dots(query), floor)
        scores = {row: _dot(weights, self.items[row]) for row in set(rows)}
        found = [row for row, score in scores.items() if score > floor]
        return found, [scores[row] for row in found]


def _dot(weights: dict[int, float], block: Block) -> float:
    return sum(map(mul, map(weights.get, array("Q", block.features or b""), repeat(0.0)), array("d", block.weights)))


def _hits(dots: np.ndarray, floor: float) -> Hits:
    rows = (dots > floor).nonzero()[0]
    return rows, dots[rows]


class _DenseRows(_Rows[Block]):
    def __init__(self, width: int) -> None:
        super().__init__()
        self._matrix = np.zeros((1, width))

    def _fill(self, row: int, item: Block) -> None:
        self._matrix = _with_room(self._matrix, row)
        self._matrix[row] = item.weight_array()

    def dots(self, query: Block) -> np.ndarray:
        # Rounded, because the last digits depend on a row's place, which changes when a stream is reloaded.
        return (self._matrix[: len(self.users)] @ query.weight_array()).round(10)


class VectorIndex(_Rows[Vector]):
    """Equal vectors share a row. All vectors must have the same kinds of blocks."""

    def __init__(self) -> None:
        super().__init__()
        self._blocks: list[_SparseRows | _DenseRows] = []
        self._block_rows = np.zeros((1, 0), np.intp)

    def _fill(self, row: int, item: Vector) -> None:
        if not self._blocks:
            self._blocks = [_DenseRows(len(b.weight_array())) if b.features is None else _SparseRows() for b in item]
            self._block_rows = np.zeros((1, len(item)), np.intp)
        self._block_rows = _with_room(self._block_rows, row)
        self._block_rows[row] = [rows.add(block) for rows, block in zip(self._blocks, item, strict=True)]

    def _clear(self, row: int, item: Vector) -> None:
        for rows, block_row in zip(self._blocks, self._block_rows[row].tolist(), strict=True):
            rows.remove(block_row)

    def dots(self, query: Vector) -> np.ndarray:
        """A value for each row. Free rows get 0."""
        if len(self._blocks) == 1 and query[0].features is not None:  # then both kinds of row coincide
            return self._blocks[0].dots(query[0])
        total = np.zeros(len(self.users))
        for position, rows in enumerate(self._blocks):
            total += rows.dots(query[position])[self._block_rows[: len(total), position]]
        total[self._free] = 0
        return total

    def above(self, query: Vector, floor: float) -> Hits:
        """The rows over a floor of 0 or more, when all the vectors have unit length."""
        if len(self._blocks) == 1 and isinstance(self._blocks[0], _SparseRows):
            return self._blocks[0].above(query[0], floor)
        return _hits(self.dots(query), floor)
