"""An inverted index over sparse blocks, which finds every block above a cosine without reading most lists.

Blocks get slots in order of arrival, and each feature has a list of slots. Removal only marks a slot, and the index is
rebuilt once a third of its slots are marked. Three bounds prune a search, and none of them loses a block:

- The query's commonest features cannot reach the floor by themselves, so their lists are not needed.
- A list's head, its first few slots, is always read. A block that is in none of the query's heads shares with it only
  features in whose tails it lies. The length of that part of the block is its reach. This is what parts many long
  names that differ in one word.
- A block's signature has a bit for each feature, which shows most of the features that it lacks.
"""

from typing import Any

import numpy as np

from ...kernels.inverted_lists import HEAD, InvertedLists
from .blocks import SparseBlocks
from .vectors import Block


class Postings:
    def __init__(self, blocks: SparseBlocks, rows: np.ndarray, weighted: bool = False) -> None:
        """`rows` are in order of arrival. Only `dots` needs the lists to be `weighted`."""
        self._blocks, self._weighted = blocks, weighted
        self._build(rows)

    def __reduce__(self) -> tuple[Any, ...]:
        return Postings, (self._blocks, self._lists.rows(), self._weighted)

    def _build(self, rows: np.ndarray) -> None:
        self._lists = InvertedLists(self._weighted)
        self._extend(rows)

    def add(self, row: int) -> None:
        self._extend(np.array([row], np.int64))

    def _extend(self, rows: np.ndarray) -> None:
        self._lists.extend(rows, self._blocks.spans, self._blocks.features, self._blocks.weights)

    def remove(self, row: int) -> None:
        self._lists.remove(row)
        if 3 * self._lists.removed > self._lists.count + 3 * HEAD:
            self._build(self._lists.rows())

    def dots(self, query: Block) -> np.ndarray:
        """A value for each row. Free rows get 0."""
        return self._lists.dots(query.feature_array(), query.weight_array(), len(self._blocks.users))

    def reaching(self, query: Block, floor: float) -> np.ndarray:
        """Rows among which are all above the floor, if no block is longer than 1."""
        return self._lists.reaching(query.feature_array(), query.weight_array(), floor)

    def newest(self, query: Block) -> np.ndarray:
        """The last few rows to arrive with each of the query's features, with repeats."""
        return self._lists.newest(query.feature_array())
