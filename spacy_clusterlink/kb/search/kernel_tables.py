"""An index's arrays as kernels take them. Each always has one type, so that each kernel compiles once."""

from typing import Any, NamedTuple

import numpy as np

from ...types import Array
from ..index import Index


class WordTables(NamedTuple):
    text: Array
    text_offsets: Array
    hashes: Array
    norms: Array
    entity_counts: Array
    optional: Array
    is_marker: Array
    highest_idf: float  # over entities: that of a word in none


class TrigramTables(NamedTuple):
    keys: Array
    weights: Array
    offsets: Array
    words: Array
    unseen_weight: float


class Substitutes(NamedTuple):
    offsets: Array
    words: Array
    strengths: Array


class NameTables(NamedTuple):
    word_offsets: Array
    words: Array
    norms: Array
    entities: Array
    spellings: Array
    of_entities: Array


class NamePostings(NamedTuple):
    offsets: Array
    names: Array
    keys: Array  # sorted sums of names' word hashes
    keyed_names: Array


def fixed(array: Any, dtype: type) -> Array:
    """A read-only view, or if the type differs, a copy."""
    view: Array = np.ascontiguousarray(array, dtype).view()
    view.flags.writeable = False
    return view


def word_tables(index: Index) -> WordTables:
    return WordTables(
        fixed(index.words._data, np.uint8),
        fixed(index.words._offsets, np.int64),
        fixed(index.word_hashes, np.uint64),
        fixed(index.word_norms, np.float32),
        fixed(index.word_entity_counts, np.int32),
        fixed(index.word_optional, np.float32),
        fixed(index.word_is_marker, np.bool_),
        float(np.log(1 + len(index)) + 1),
    )


def trigram_tables(index: Index) -> TrigramTables:
    return TrigramTables(
        fixed(index.trigrams, np.uint64),
        fixed(index.trigram_weights, np.float32),
        fixed(index.trigram_words.offsets, np.int32),
        fixed(index.trigram_words.columns, np.int32),
        float(np.log(1 + len(index.names)) + 1),
    )


def substitutes(index: Index) -> Substitutes:
    rows = index.substitutes
    return Substitutes(fixed(rows.offsets, np.int32), fixed(rows.columns, np.int32), fixed(rows.values, np.float32))


def name_tables(index: Index) -> NameTables:
    return NameTables(
        fixed(index.name_words.offsets, np.int32),
        fixed(index.name_words.columns, np.int32),
        fixed(index.name_norms, np.float32),
        fixed(index.name_entities, np.int32),
        fixed(index.name_spellings, np.uint32),
        fixed(index.entity_names, np.int64),
    )


def name_postings(index: Index) -> NamePostings:
    return NamePostings(
        fixed(index.word_names.offsets, np.int32),
        fixed(index.word_names.columns, np.int32),
        fixed(index.by_words._keys, np.uint64),
        fixed(index.by_words._rows, np.int32),
    )
