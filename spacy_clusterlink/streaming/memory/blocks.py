"""Tables that hold each distinct block of the vectors in memory once, in flat arrays."""

from array import array
from collections.abc import Hashable
from typing import Generic, TypeVar

import numpy as np

from ...kernels.inverted_lists import with_room
from ...kernels.sparse_blocks import close_gaps, sparse_dots
from .vectors import Block

ItemT = TypeVar("ItemT", bound=Hashable)


class Rows(Generic[ItemT]):
    """Numbers distinct items, counts their users, and reuses the numbers of those that have none."""

    def __init__(self) -> None:
        self.users = array("i")
        self._hashes = array("q")
        self._row_of: dict[int, int] = {}  # by hash, so that no item has to be kept as an object
        self.free: list[int] = []

    def __len__(self) -> int:
        return len(self.users) - len(self.free)

    def __getitem__(self, row: int) -> ItemT:
        raise NotImplementedError

    def used(self) -> np.ndarray:
        return np.flatnonzero(self.users)

    def add(self, item: ItemT) -> int:
        row = self._row_of.get(key := hash(item))
        if row is None or self[row] != item:
            if not self.free:
                self.free.append(len(self.users))
                self.users.append(0)
                self._hashes.append(0)
            row = self._row_of[key] = self.free.pop()
            self._hashes[row] = key
            self._fill(row, item)
        self.users[row] += 1
        return row

    def remove(self, row: int) -> None:
        self.users[row] -= 1
        if not self.users[row]:
            self._row_of.pop(self._hashes[row], None)
            self.free.append(row)

    def _fill(self, row: int, item: ItemT) -> None:
        raise NotImplementedError


class SparseBlocks(Rows[Block]):
    """The blocks lie end to end. The gaps that removal leaves are closed when the arrays are full."""

    def __init__(self) -> None:
        super().__init__()
        self.spans = np.zeros((1, 2), np.int64)  # by row
        self.features, self.weights = np.zeros(64, np.uint64), np.zeros(64)
        self._end = 0

    def __getitem__(self, row: int) -> Block:
        start, end = self.spans[row].tolist()
        return Block(self.features[start:end].tobytes(), self.weights[start:end].tobytes())

    def _fill(self, row: int, item: Block) -> None:
        features, weights = item.feature_array(), item.weight_array()
        if self._end + len(features) > len(self.features):
            self._repack(len(features))
        start, end = self._end, self._end + len(features)
        self.spans = with_room(self.spans, row + 1)
        self.spans[row, 0], self.spans[row, 1], self._end = start, end, end
        self.features[start:end], self.weights[start:end] = features, weights

    def _repack(self, more: int) -> None:
        rows = self.used()
        rows = rows[np.argsort(self.spans[rows, 0], kind="stable")]
        self._end = close_gaps(rows, self.spans, self.features, self.weights)
        needed = (self._end + more) * 9 // 8  # with some to spare, or a full memory would be repacked at every step
        self.features = with_room(self.features, needed)
        self.weights = with_room(self.weights, needed)

    def dots_with(self, query: Block, rows: np.ndarray) -> np.ndarray:
        return sparse_dots(query.feature_array(), query.weight_array(), rows, self.spans, self.features, self.weights)


class DenseBlocks(Rows[Block]):
    """Dot products are rounded, because their last digits depend on a row's place, which changes on reloading."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.matrix = np.zeros((1, width))

    def __getitem__(self, row: int) -> Block:
        return Block(None, self.matrix[row].tobytes())

    def _fill(self, row: int, item: Block) -> None:
        self.matrix = with_room(self.matrix, row + 1)
        self.matrix[row] = item.weight_array()

    def dots_with(self, query: Block, rows: np.ndarray) -> np.ndarray:
        return (self.matrix[rows] @ query.weight_array()).round(10)

    def dots(self, query: Block) -> np.ndarray:
        return (self.matrix[: len(self.users)] @ query.weight_array()).round(10)
