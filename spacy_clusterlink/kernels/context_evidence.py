"""How well a document's words fit an entity's profile: the words of its names, types and definition.

To add a feature, give `ContextFeatures` a field and set it in `describe`.
"""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    ByteBuffer,
    DoubleBuffer,
    FloatColumn,
    IntColumn,
    Ints,
    LongBuffer,
    Longs,
    check_span,
    float32,
    int64,
    prefetch,
)
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.tables import Lists

from ..types import Array

# All must be floats, because a row of them is also read as an array.
ContextFeatures = cython.struct(
    words_in_document=float32,
    words_in_other_entities=float32,
    fit_among_namesakes=float32,
    firm_fit_among_namesakes=float32,
    mention_in_profile=float32,  # whether all of its words are
)
_TELLING = cython.declare(cython.double, 0.15)  # a word's weight in a profile
_BLANK = cython.declare(ContextFeatures)
CONTEXT_FEATURES: tuple[str, ...] = tuple(cython.cast(dict, _BLANK))


def context_features(
    profiles: Lists,
    documents: Longs,
    offsets: Longs,
    shortlisted: Array,
    exact: FloatColumn,
    qualified: FloatColumn,
    starts: Longs,
    words: Ints,
) -> Array:
    """A row for each shortlisted entity. A mention's own words, and an entity's own mentions, do not count.

    `documents` holds where each one's queries start, and `offsets` where each query's shortlist does. `exact` and
    `qualified` are features of the entities' names. `words` holds the numbers of each query's words and then of each
    document's, from their places in `starts`.
    """
    rows = np.zeros((len(shortlisted), len(CONTEXT_FEATURES)), np.float32)
    context = _Context(profiles, offsets, shortlisted, words, rows)
    for document in range(len(documents) - 1):
        context.prefetch_profiles(offsets[documents[document]], offsets[documents[document + 1]])
        context.named.clear(documents[document + 1] - documents[document])
        for query in range(documents[document], documents[document + 1]):
            context.find_namesakes(query, exact)
            if not context.namesakes[query]:
                context.find_namesakes(query, qualified)
        text = len(offsets) - 1 + document
        context.read(starts[text], starts[text + 1])
        for query in range(documents[document], documents[document + 1]):
            context.describe(query, starts[query], starts[query + 1])
    return rows


@cython.final
@cython.cclass
class _Context:
    profiles: Lists
    offsets: Longs
    entities: IntColumn
    forms: IntColumn
    words: Ints
    rows: float32[:, ::1]
    is_namesake: ByteBuffer  # by row: whether the entity bears the mention's whole name
    namesakes: LongBuffer  # by query: how many do

    # Of one document:
    named: Numbering  # the entities that it clearly names
    named_entities: LongBuffer
    vocabulary: Numbering  # its own words, and then those of the named entities' profiles
    own_words: int64
    topic: DoubleBuffer  # for each word, its summed weight in those profiles
    owners: LongBuffer  # and the last query whose mention holds it

    def __init__(self, profiles: Lists, offsets: Longs, shortlisted: Array, words: Ints, rows: Array) -> None:
        self.profiles, self.offsets, self.words, self.rows = profiles, offsets, words, rows
        self.entities, self.forms = shortlisted["entity"], shortlisted["form"]
        self.is_namesake = np.zeros(len(shortlisted), np.uint8)
        self.namesakes, self.named_entities = np.zeros((2, len(offsets)), np.int64)
        self.named, self.vocabulary = Numbering(), Numbering()

    @cython.cfunc
    def prefetch_profiles(self, first: int64, end: int64) -> cython.void:
        for at in range(first, end):
            item = self.profiles.offsets[self.entities[at]]
            if item < len(self.profiles.columns):
                prefetch(cython.address(self.profiles.columns[item]))
                prefetch(cython.address(self.profiles.values[item]))

    @cython.cfunc
    def describe(self, query: int64, first_word: int64, end_word: int64) -> cython.void:
        for at in range(first_word, end_word):
            number = self.vocabulary.find(self.words[at])
            if number >= 0:
                self.owners[number] = query
        total_fit: float = 0.0
        for at in range(self.offsets[query], self.offsets[query + 1]):
            entity: int64 = self.entities[at]
            is_named: cython.bint = self.named.find(entity) >= 0
            in_document: float = 0.0
            in_others: float = 0.0
            own: int64 = 0
            telling: int64 = 0
            for item in range(self.profiles.offsets[entity], self.profiles.offsets[entity + 1]):
                number = self.vocabulary.find(self.profiles.columns[item])
                if number >= 0 and self.owners[number] == query:
                    own += 1
                elif number >= 0:
                    weight: float = self.profiles.values[item]
                    in_document += weight * (number < self.own_words)
                    telling += number < self.own_words and weight > _TELLING
                    in_others += weight * min(max(self.topic[number] - is_named * weight, 0.0), 1.0)
            row = self.row(at)
            row.words_in_document = sqrt(in_document)
            row.words_in_other_entities = sqrt(in_others)
            row.mention_in_profile = self.is_namesake[at] or own == max(end_word - first_word, 1)
            row.fit_among_namesakes = (
                in_document + in_others if self.is_namesake[at] and self.namesakes[query] > 1 else 0
            )
            row.firm_fit_among_namesakes = min(max(telling - 1, 0) / 3.0, 1.0)
            total_fit += row.fit_among_namesakes
        for at in range(self.offsets[query], self.offsets[query + 1]):
            row = self.row(at)
            row.fit_among_namesakes /= total_fit + 0.02
            row.firm_fit_among_namesakes *= row.fit_among_namesakes

    @cython.cfunc
    def find_namesakes(self, query: int64, feature: FloatColumn) -> cython.void:
        """Those whose name has the feature for the whole mention. A lone one is clearly named."""
        entity: int64 = -1
        for at in range(self.offsets[query], self.offsets[query + 1]):
            if self.forms[at] == 0 and feature[at] > 0:
                self.is_namesake[at], entity = True, self.entities[at]
                self.namesakes[query] += 1
        if self.namesakes[query] == 1:
            self.named_entities[self.named.add(entity)] = entity

    @cython.cfunc
    def read(self, first_word: int64, end_word: int64) -> cython.void:
        """Turn to a document, whose named entities are known."""
        most = end_word - first_word
        for at in range(self.named.size):
            start, end = (
                self.profiles.offsets[self.named_entities[at]],
                self.profiles.offsets[self.named_entities[at] + 1],
            )
            check_span(start, end, len(self.profiles.columns))
            most += end - start
        self.vocabulary.clear(most)
        self.topic, self.owners = np.zeros(most), np.empty(most, np.int64)
        self.owners[:] = -1
        for at in range(first_word, end_word):
            self.vocabulary.add(self.words[at])
        self.own_words = self.vocabulary.size
        for at in range(self.named.size):
            entity = self.named_entities[at]
            for item in range(self.profiles.offsets[entity], self.profiles.offsets[entity + 1]):
                number = self.vocabulary.add(self.profiles.columns[item])
                self.topic[number] += self.profiles.values[item]

    @cython.cfunc
    def row(self, at: int64) -> cython.pointer[ContextFeatures]:
        return cython.cast(cython.pointer[ContextFeatures], cython.address(self.rows[at, 0]))
