"""Find the vectors in memory that are like a query, without comparing it with all of a large memory.

An index only proposes rows, and their scores are then computed in full. What it proposes depends on nothing but the
vectors held, their order of arrival and the stored cells, so a reloaded stream goes on as an unbroken one does.
"""

import logging
import math
from functools import cache
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import numpy as np

from .blocks import DenseBlocks, SparseBlocks
from .minhash import MinHashIndex
from .postings import Postings
from .vector_index import VectorIndex
from .vectors import Vector

if TYPE_CHECKING:
    from .dense_cells import DenseCells

EXACT_ROWS = 20_000  # with up to this many distinct vectors, every search is exact
_DENSE_CANDIDATES = 128

Hits = tuple[np.ndarray, np.ndarray]  # rows, and their dot products
_NO_HITS: Hits = (np.zeros(0, np.int64), np.zeros(0))

logger = logging.getLogger(__name__)


@cache
def _has_faiss() -> bool:
    if not (is_installed := find_spec("faiss") is not None):
        logger.warning("Without FAISS, each mention is compared with all of this large memory. pip install faiss-cpu")
    return is_installed


class Search:
    """For vectors of unit length. Each index is built when it is first needed."""

    def __init__(self, index: VectorIndex) -> None:
        self._index, index.watcher = index, self
        self._postings: Postings | None = None
        self._minhash: MinHashIndex | None = None
        self._cells: DenseCells | None = None
        self._until_refit = 0  # new vectors, after which the cells no longer fit the memory

    def add(self, row: int) -> None:
        if self._postings:
            self._postings.add(row)
        if self._minhash and row >= self._minhash.room:
            self._minhash = None
        if self._minhash:
            self._minhash.extend(np.array([row], np.int64), self._index.block_rows)
        if self._cells:
            self._cells.add(row)
            self._until_refit -= 1

    def remove(self, row: int) -> None:
        for index in (self._postings, self._minhash, self._cells):
            if index:
                index.remove(row)

    def drop_cells(self) -> None:
        """Their centres are sums of vectors, and so outlast them. They are fitted again when they are next needed."""
        self._cells = None

    def above(self, query: Vector, floor: float) -> Hits:
        """The rows over a floor of 0 or more. For a lone sparse block, it is exact at any size."""
        if not self._index.tables:
            return _NO_HITS
        if len(query) == 1 and query[0].features is not None:
            return self._scored(query, self._lists().reaching(query[0], floor), floor)
        return self.near(query, floor)

    def near(self, query: Vector, floor: float) -> Hits:
        """As `above`, for a floor too low to prune by. In a large memory, only the likeliest rows are tried."""
        is_dense = query[-1].features is None
        if len(self._index) <= EXACT_ROWS or (is_dense and not _has_faiss()):
            dots = self._index.dots(query)
            rows = (dots > floor).nonzero()[0]
            return rows, dots[rows]
        if len(self._index) > 1.1 * EXACT_ROWS:  # not at once, since a memory can hover around that size
            self._index.stop_scanning()
        # A mean of cosines is over the floor only if one of them is, so each block can be searched by itself.
        candidates = [self._dense_candidates(query, floor)] if is_dense else []
        if query[0].features is not None:
            candidates.append(self._lists().newest(query[0]) if len(query) == 1 else self._bands().candidates(query))
        return self._scored(query, np.unique(np.concatenate(candidates)), floor)

    def _scored(self, query: Vector, rows: np.ndarray, floor: float) -> Hits:
        if not len(rows):
            return _NO_HITS
        index = self._index
        dots = index.tables[0].dots_with(query[0], index.rows_in(0, rows))
        for position in range(1, len(query)):
            # A block that is not empty has the same length in every vector, which bounds what it can add.
            rest = math.fsum(block.weight_array() @ block.weight_array() for block in query[position:])
            hopeful = dots + rest > floor - 1e-9
            rows = rows[hopeful]
            dots = dots[hopeful] + index.tables[position].dots_with(query[position], index.rows_in(position, rows))
        over = dots > floor
        return rows[over], dots[over]

    def _lists(self) -> Postings:
        if self._postings is None:
            table = self._index.tables[0]
            assert isinstance(table, SparseBlocks)
            self._postings = Postings(table, self._index.by_arrival())
        return self._postings

    def _bands(self) -> MinHashIndex:
        if self._minhash is None:
            names, second = self._index.tables[:2]
            assert isinstance(names, SparseBlocks)
            documents = second if isinstance(second, SparseBlocks) else None
            self._minhash = MinHashIndex(names, documents, len(self._index.users))
            self._minhash.extend(self._index.by_arrival(), self._index.block_rows)
        return self._minhash

    def _dense_vectors(self, rows: np.ndarray) -> np.ndarray:
        table = self._index.tables[-1]
        assert isinstance(table, DenseBlocks)
        return table.matrix[self._index.rows_in(-1, rows)]

    def _dense_candidates(self, query: Vector, floor: float) -> np.ndarray:
        if self._cells is None or self._until_refit <= 0:
            from .dense_cells import DenseCells, fitted_centres

            rows = self._index.by_arrival()
            self._cells = DenseCells(fitted_centres(rows, self._dense_vectors), self._dense_vectors)
            self._cells.extend(rows)
            self._until_refit = len(rows)
        rows, scores = self._cells.candidates(query[-1].weight_array(), floor)
        if len(rows) <= _DENSE_CANDIDATES:
            return rows
        best = scores >= np.partition(scores, -_DENSE_CANDIDATES)[-_DENSE_CANDIDATES]
        rows, scores = rows[best], scores[best]
        return rows[np.lexsort((self._index.arrivals(rows), scores))[-_DENSE_CANDIDATES:]]

    def to_state(self, rows: np.ndarray) -> dict[str, Any]:
        """`rows` are those of the mentions held. A reader that ignores this state still has the whole stream."""
        state: dict[str, Any] = {"arrivals": np.unique(self._index.arrivals(rows), return_inverse=True)[1]}
        if self._cells:
            centres = self._cells.centres.astype(np.int16)
            state |= {"centres": centres, "cells": self._cells.cells_of(rows), "until_refit": self._until_refit}
        return state

    def load_state(self, state: dict[str, Any], rows: np.ndarray) -> None:
        if "arrivals" in state:
            self._index.set_arrivals(rows, state["arrivals"])
        if "centres" in state and _has_faiss():
            from .dense_cells import DenseCells

            distinct, first = np.unique(rows, return_index=True)
            self._cells, self._until_refit = DenseCells(state["centres"], self._dense_vectors), state["until_refit"]
            self._cells.extend(distinct, state["cells"][first])
