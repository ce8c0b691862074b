"""The vectors in memory, and the dot products of a query with them."""

from array import array
from typing import Any, Protocol

import numpy as np

from ...kernels.inverted_lists import with_room
from .blocks import DenseBlocks, Rows, SparseBlocks
from .postings import Postings
from .vectors import Block, Vector

Table = SparseBlocks | DenseBlocks


class Watcher(Protocol):
    """An index of rows, which is told when one comes or goes."""

    def add(self, row: int) -> None: ...

    def remove(self, row: int) -> None: ...


class _Combinations(Rows[tuple[int, ...]]):
    """The rows of the blocks of vectors that have several."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.table = np.zeros((1, width), np.int64)

    def __getitem__(self, row: int) -> tuple[int, ...]:
        return tuple(self.table[row].tolist())

    def _fill(self, row: int, item: tuple[int, ...]) -> None:
        self.table = with_room(self.table, row + 1)
        self.table[row] = item


class VectorIndex:
    """Equal vectors share a row. All vectors must have the same kinds of blocks."""

    def __init__(self) -> None:
        self.tables: list[Table] = []
        self.watcher: Watcher | None = None
        self._rows: Rows[Any] = Rows()  # a lone block's table, or the combinations
        self._combinations: _Combinations | None = None
        self._arrivals, self._clock = array("q"), 0
        self._postings: dict[int, Postings] = {}  # for `dots`, by the block's position

    def __len__(self) -> int:
        return len(self._rows)

    def __getitem__(self, row: int) -> Vector:
        if self._combinations is None:
            return (self.tables[0][row],)
        return tuple(table[place] for table, place in zip(self.tables, self._combinations[row], strict=True))

    @property
    def users(self) -> "array[int]":
        return self._rows.users

    @property
    def block_rows(self) -> np.ndarray:
        """For vectors of several blocks, each one's rows in the tables."""
        assert self._combinations is not None
        return self._combinations.table

    def rows_in(self, position: int, rows: np.ndarray) -> np.ndarray:
        return rows if self._combinations is None else self._combinations.table[rows, position]

    def arrivals(self, rows: np.ndarray) -> np.ndarray:
        """Numbers that give the order in which the rows were filled."""
        return np.frombuffer(self._arrivals, np.int64)[rows]

    def set_arrivals(self, rows: np.ndarray, arrivals: np.ndarray) -> None:
        np.frombuffer(self._arrivals, np.int64)[rows] = arrivals

    def by_arrival(self) -> np.ndarray:
        rows = self._rows.used()
        return rows[np.argsort(self.arrivals(rows))]

    def add(self, vector: Vector) -> int:
        if not self.tables:
            self.tables = [DenseBlocks(len(b.weight_array())) if b.features is None else SparseBlocks() for b in vector]
            self._combinations = _Combinations(len(vector)) if len(vector) > 1 else None
            self._rows = self.tables[0] if self._combinations is None else self._combinations
        if self._combinations is None:
            row = self._add_block(0, vector[0])
        else:
            row = self._combinations.add(tuple(map(self._add_block, range(len(vector)), vector)))
        if self._rows.users[row] == 1:
            if row == len(self._arrivals):
                self._arrivals.append(0)
            self._arrivals[row], self._clock = self._clock, self._clock + 1
            if self.watcher:
                self.watcher.add(row)
        return row

    def _add_block(self, position: int, block: Block) -> int:
        row = self.tables[position].add(block)
        if position in self._postings and self.tables[position].users[row] == 1:
            self._postings[position].add(row)
        return row

    def remove(self, row: int) -> None:
        if self._combinations is None:
            self._remove_block(0, row)
        else:
            self._combinations.remove(row)
            for position, place in enumerate(self._combinations[row]):
                self._remove_block(position, place)
        if self.watcher and not self._rows.users[row]:
            self.watcher.remove(row)

    def _remove_block(self, position: int, row: int) -> None:
        self.tables[position].remove(row)
        if position in self._postings and not self.tables[position].users[row]:
            self._postings[position].remove(row)

    def dots(self, query: Vector) -> np.ndarray:
        """A value for each row. Free rows get 0."""
        if not self.tables:
            return np.zeros(0)
        if self._combinations is None:
            total = self._block_dots(0, query[0])
        else:
            total = np.zeros(len(self.users))
            for position, block in enumerate(query):
                total += self._block_dots(position, block)[self._combinations.table[: len(total), position]]
        total[self._rows.free] = 0
        return total

    def _block_dots(self, position: int, query: Block) -> np.ndarray:
        if isinstance(table := self.tables[position], DenseBlocks):
            return table.dots(query)
        if position not in self._postings:
            self._postings[position] = Postings(table, table.used(), weighted=True)
        return self._postings[position].dots(query)

    def stop_scanning(self) -> None:
        """Free what only `dots` needs. It is made again on demand."""
        self._postings.clear()
