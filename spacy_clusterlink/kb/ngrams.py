"""Character n-grams of many words at once, as 64-bit keys."""

from collections.abc import Iterable, Sequence

import numpy as np
from scipy.sparse import csr_matrix

from ..types import Array

_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def ngram_keys(words: Sequence[str], sizes: Iterable[int]) -> tuple[Array, Array]:
    """For each n-gram of each word, padded with a space on both sides: its word's position, and its key."""
    codes = np.frombuffer("".join(f" {word} " for word in words).encode("utf-32-le"), "<u4").astype(np.uint64)
    word_at = np.repeat(np.arange(len(words), dtype=np.int32), [len(word) + 2 for word in words])
    rows, keys = [], []
    for size in sizes:
        count = max(len(codes) - size + 1, 0)
        key = np.full(count, size, np.uint64)
        for shift in range(size):
            key *= _MULTIPLIER
            key += codes[shift : shift + count]
        inside = word_at[:count] == word_at[size - 1 : size - 1 + count]
        rows.append(word_at[:count][inside])
        keys.append(key[inside])
    return np.concatenate(rows), np.concatenate(keys)


def count_matrix(rows: Array, keys: Array, height: int) -> tuple[csr_matrix, Array]:
    """How often each row holds each key, and the sorted keys that the columns stand for."""
    vocabulary = np.unique(keys)
    columns = vocabulary.searchsorted(keys).astype(np.int32)
    return csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), (height, len(vocabulary))), vocabulary


def idf(frequencies: Array, total: int) -> Array:
    """Smoothed inverse document frequency, as in scikit-learn. A frequency of 0 gives the highest weight."""
    return (np.log((1 + total) / (1 + frequencies)) + 1).astype(np.float32)


def row_norms(matrix: csr_matrix) -> Array:
    return np.sqrt(np.asarray(matrix.power(2).sum(axis=1)).ravel()).astype(np.float32)
