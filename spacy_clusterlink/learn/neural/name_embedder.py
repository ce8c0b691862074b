"""The name encoder: a name is the normalised sum of static vectors, for its words and their character n-grams.

It encodes a KB about a hundred times faster than a small transformer does, and so can also be trained on all of it.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np
import safetensors.numpy
from scipy.sparse import csr_matrix

from ...kb.ngrams import ngram_keys
from ...kb.storage import numbered
from ...text.normalize import spelled_words
from ...types import Array

_NGRAMS = (3, 4, 5)
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_MAX_WORDS = 200
_NAMES_AT_ONCE = 20_000
_WORDS, _TABLE = "words.json", "embeddings.safetensors"


class Bags(NamedTuple):
    """Names as sums of table rows. Most words recur, so the sum has two steps."""

    words_of_names: csr_matrix
    rows_of_words: csr_matrix

    def take(self, names: Array | slice) -> "Bags":
        chosen = self.words_of_names[names]
        words, columns = np.unique(chosen.indices, return_inverse=True)
        return Bags(csr_matrix((chosen.data, columns, chosen.indptr)), self.rows_of_words[words])


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class NameEmbedder:
    def __init__(self, words: list[str], table: Array) -> None:
        """The table has a row for each word, and the n-grams are hashed into the rest."""
        self.words, self.table = words, table
        self._numbers = {word: number for number, word in enumerate(words)}

    def bags(self, names: Iterable[str]) -> Bags:
        numbers: dict[str, int] = {}
        columns, offsets = numbered((spelled_words(name)[:_MAX_WORDS] or ["?"] for name in names), numbers)
        return Bags(csr_matrix((np.ones(len(columns), np.float32), columns, offsets)), self._rows(list(numbers)))

    def _rows(self, words: list[str]) -> csr_matrix:
        holders, keys = ngram_keys(words, _NGRAMS)
        buckets = (keys * _MIXER >> np.uint64(40)).astype(np.int64) % (len(self.table) - len(self.words))
        own_rows = np.array([self._numbers.get(word, -1) for word in words])
        known = np.flatnonzero(own_rows >= 0)
        weights = np.concatenate([np.bincount(holders)[holders] ** -0.5, np.ones(len(known))]).astype(np.float32)
        places = np.concatenate([holders, known]), np.concatenate([buckets + len(self.words), own_rows[known]])
        return csr_matrix((weights, places), (len(words), len(self.table)))

    def vectors(self, bags: Bags) -> Array:
        count = bags.words_of_names.shape[0]
        if count <= _NAMES_AT_ONCE:
            return unit(bags.words_of_names @ (bags.rows_of_words @ self.table))
        starts = range(0, count, _NAMES_AT_ONCE)
        return np.vstack([self.vectors(bags.take(slice(start, start + _NAMES_AT_ONCE))) for start in starts])

    def __call__(self, names: Sequence[str]) -> Array:
        return self.vectors(self.bags(names)) if names else self.table[:0]

    def rounded(self) -> "NameEmbedder":
        """A copy at the precision that is saved, so that saving changes no result."""
        return NameEmbedder(self.words, self.table.astype(np.float16).astype(np.float32))

    def files(self) -> dict[str, bytes]:
        table = safetensors.numpy.save({"table": self.table.astype(np.float16)})
        return {_WORDS: json.dumps(self.words).encode(), _TABLE: table}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> Self:
        return cls(json.loads(files[_WORDS]), safetensors.numpy.load(files[_TABLE])["table"].astype(np.float32))
