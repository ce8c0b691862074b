"""An index's arrays, and a batch of queries, as kernels take them. An array is copied only if its type differs."""

import cython
import numpy as np

from ..types import Array


@cython.final
@cython.cclass
class WordTables:
    def __init__(
        self,
        *,
        text: Array,
        text_offsets: Array,
        hashes: Array,
        norms: Array,
        entity_counts: Array,
        optional: Array,
        is_marker: Array,
        highest_idf: float,
    ) -> None:
        """`highest_idf` is over entities: that of a word in none."""
        self.text = np.ascontiguousarray(text, np.uint8)
        self.text_offsets = np.ascontiguousarray(text_offsets, np.int64)
        self.hashes = np.ascontiguousarray(hashes, np.uint64)
        self.norms = np.ascontiguousarray(norms, np.float32)
        self.entity_counts = np.ascontiguousarray(entity_counts, np.int32)
        self.optional = np.ascontiguousarray(optional, np.float32)
        self.is_marker = np.ascontiguousarray(is_marker, np.bool_)
        self.highest_idf = highest_idf


@cython.final
@cython.cclass
class NameTables:
    def __init__(
        self, *, word_offsets: Array, words: Array, norms: Array, entities: Array, spellings: Array, of_entities: Array
    ) -> None:
        self.word_offsets = np.ascontiguousarray(word_offsets, np.int32)
        self.words = np.ascontiguousarray(words, np.int32)
        self.norms = np.ascontiguousarray(norms, np.float32)
        self.entities = np.ascontiguousarray(entities, np.int32)
        self.spellings = np.ascontiguousarray(spellings, np.uint32)
        self.of_entities = np.ascontiguousarray(of_entities, np.int64)


@cython.final
@cython.cclass
class Lists:
    """The rows of a sparse matrix. Each row's columns are sorted."""

    def __init__(self, offsets: Array, columns: Array, values: Array) -> None:
        self.offsets = np.ascontiguousarray(offsets, np.int32)
        self.columns = np.ascontiguousarray(columns, np.int32)
        self.values = np.ascontiguousarray(values, np.float32)


@cython.final
@cython.cclass
class Readings:
    """Some queries. A query has texts, and a text has one reading, or two if it holds compounds.

    `offsets` holds where each query's readings start. `starts` holds each reading's text, and where its words,
    trigrams and related words start; and then one more record, for the ends.
    """

    def __init__(self, offsets: Array, starts: Array, words: Array, trigrams: Array, related: Array) -> None:
        self.offsets, self.starts, self.words, self.trigrams, self.related = offsets, starts, words, trigrams, related
        for at in range(1, len(self.starts)):
            self.most_related = max(self.most_related, self.starts[at].related - self.starts[at - 1].related)
