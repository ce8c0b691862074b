"""An approximate inverted index for features that are all common, such as pairs of letters.

Any one of them is in a fixed part of the memory, so lists are kept for combinations: each band of a vector's MinHash
is a key. One more key stands for its second block, which is its document. A list is a chain, newest first.
"""

import numpy as np

from ...kernels.minhash import BANDS, END, chained, link, unlink
from .blocks import SparseBlocks
from .vectors import Vector


class MinHashIndex:
    def __init__(self, names: SparseBlocks, documents: SparseBlocks | None, size: int) -> None:
        """An empty index with room for at least `size` rows."""
        self._names, self._documents = names, names if documents is None else documents
        self.room, bands = 1 << size.bit_length(), BANDS + (documents is not None)
        self._heads = np.full((self.room, bands), END, np.int32)  # by bucket and band
        self._links = np.zeros((self.room, bands, 3), np.int32)  # by row and band

    def extend(self, rows: np.ndarray, block_rows: np.ndarray) -> None:
        """`rows` are in order of arrival."""
        blocks = (self._names.spans, self._names.features, self._documents.spans, self._documents.features)
        link(rows, block_rows, *blocks, self._heads, self._links)

    def remove(self, row: int) -> None:
        unlink(row, self._heads, self._links)

    def candidates(self, query: Vector) -> np.ndarray:
        """With repeats."""
        return chained(query[0].feature_array(), query[1].feature_array(), self._heads, self._links)
