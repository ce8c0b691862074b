"""Loops over a stream's sparse blocks, which lie end to end in `features` and `weights`, at their `spans`."""

import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    DoubleBuffer,
    Doubles,
    Hashes,
    Longs,
    LongTable,
    int64,
    uint64,
)
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering

from ..types import Array


def close_gaps(rows: Longs, spans: int64[:, ::1], features: uint64[::1], weights: DoubleBuffer) -> int:
    """Move the blocks of the `rows`, which are in order of their places, to the front. Returns where they end."""
    end: int64 = 0
    for row in rows:
        start = end
        for at in range(spans[row, 0], spans[row, 1]):
            features[end], weights[end] = features[at], weights[at]
            end += 1
        spans[row, 0], spans[row, 1] = start, end
    return end


def sparse_dots(
    query_features: Hashes, query_weights: Doubles, rows: Longs, spans: LongTable, features: Hashes, weights: Doubles
) -> Array:
    """The query's dot product with the block of each of the `rows`. No block holds a feature twice."""
    terms = Numbering()
    terms.clear(max(8 * len(query_features), 128))
    for feature in query_features:
        terms.add(feature)
    result = np.empty(len(rows))
    dots: DoubleBuffer = result
    for position in range(len(rows)):
        total: float = 0.0
        for at in range(spans[rows[position], 0], spans[rows[position], 1]):
            term = terms.find(features[at])
            if term >= 0:
                total += query_weights[term] * weights[at]
        dots[position] = total
    return result
