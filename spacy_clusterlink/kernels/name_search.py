"""Score names against queries, and entities as their best names. `kb/search/name_search.py` gives the method."""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    Bytes,
    FloatBuffer,
    Hashes,
    IntBuffer,
    Ints,
    LongBuffer,
    Longs,
    check_span,
    first_key_not_below,
    first_not_below,
    float32,
    int32,
    int64,
    prefetch,
    table_size,
    uint64,
)
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.postings import PostingSearch
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks, item_of, ranked, score_of
from cython.cimports.spacy_clusterlink.kernels.tables import (
    ALIKE,
    SAME,
    Lists,
    NameTables,
    Reading,
    Readings,
    Related,
    WordTables,
)
from cython.cimports.spacy_clusterlink.kernels.word_facts import Products, WordFacts

from ..types import Array

USUAL_K = 64
_BELOW_EXACT = cython.declare(cython.double, 0.99)
_NAMES_FOR_AN_ENTITY = cython.declare(int64, 5)  # on the shortlist
_NEAR_BEST = cython.declare(cython.double, 0.85)  # an entity's shortlisted names this near its best are scored in full
_AFTER_EXACT = cython.declare(int64, 4)  # how many times fewer postings are read when a name matches exactly
_MEMO = cython.declare(int64, 2048)


@cython.final
@cython.cclass
class NamePostings:
    """The names that hold each word; and the sorted sums of names' word hashes, with their names."""

    of_words: Lists
    keys: Hashes
    keyed_names: Ints

    def __init__(self, of_words: Lists, keys: Array, keyed_names: Array) -> None:
        self.of_words = of_words
        self.keys, self.keyed_names = np.ascontiguousarray(keys, np.uint64), np.ascontiguousarray(keyed_names, np.int32)


@cython.final
@cython.cclass
class NameScorer:
    """For one batch of queries. `allowed` is a mask over the names, or empty."""

    words: WordTables
    facts: WordFacts
    names: NameTables
    postings: NamePostings
    readings: Readings
    allowed: Bytes
    search: PostingSearch

    # Of one reading:
    vector: Products
    name_key: uint64
    related: Numbering
    related_words: IntBuffer
    credits: FloatBuffer  # what a word earns for standing for a word of the query
    gains: FloatBuffer  # what it adds to the product of a name that holds it: its trigrams', or else its credit
    memo_words: IntBuffer  # plus one
    memo_products: FloatBuffer
    memo_mask: int64

    scored: Ranks  # of entities, with repeats
    entities: Numbering
    best: Ranks  # each entity's highest, by its number in `entities`
    leaders: Ranks

    def __init__(
        self, facts: WordFacts, names: NameTables, postings: NamePostings, readings: Readings, allowed: Bytes
    ) -> None:
        self.words, self.facts, self.names, self.postings = facts.words, facts, names, postings
        self.readings, self.allowed = readings, allowed
        self.search = PostingSearch(postings.of_words.columns, names.norms, allowed, readings.most_related)
        self.vector, self.related, self.entities = Products(facts), Numbering(), Numbering()
        self.related_words = np.empty(readings.most_related, np.int32)
        self.credits, self.gains = np.empty((2, readings.most_related), np.float32)
        self.memo_words, self.memo_products = np.empty(_MEMO, np.int32), np.empty(_MEMO, np.float32)
        self.scored, self.best, self.leaders = Ranks(), Ranks(), Ranks()

    def best_entities(
        self, same_offsets: Longs, same_letters: Ints, k: int64, budget: int64, shortlist_size: int64
    ) -> tuple[Array, Array, Array]:
        """Each query's row of entities, its row of their scores, and how much of the rows is filled.

        `same_letters` holds each query's exact names. With no `budget`, every name is scored. With `shortlist_size`,
        the search is quick, and keeps only the exact entities and enough others to make that many.
        """
        queries = len(same_offsets) - 1
        result = np.empty((queries, k), np.int32), np.empty((queries, k), np.float32), np.empty(queries, np.int64)
        entities: int32[:, ::1] = result[0]
        scores: float32[:, ::1] = result[1]
        counts: LongBuffer = result[2]
        usual: int64 = max(k, USUAL_K)
        for query in range(queries):
            self.scored.size = 0
            for at in range(same_offsets[query], same_offsets[query + 1]):
                self.add_exact(same_letters[at])
            if shortlist_size:
                postings_read, wanted = budget, shortlist_size + 2
            elif self.scored.size:
                postings_read, wanted = budget // _AFTER_EXACT, usual + usual // 8
            else:
                postings_read, wanted = budget, usual + usual // 4
            for reading in range(self.readings.offsets[query], self.readings.offsets[query + 1]):
                self.read(reading, not shortlist_size)
                self.score_names(postings_read, wanted)
            best = self.best_of_entities()
            best.keep_best(k)
            best.sort()
            while 0 < shortlist_size < best.size and score_of(best.values[best.size - 1]) < 1:
                best.size -= 1
            counts[query] = best.size
            for at in range(best.size):
                entities[query, at], scores[query, at] = item_of(best.values[at]), score_of(best.values[at])
        return result

    def best_names(self, first: int64, end: int64, budget: int64, count: int64) -> list[int]:
        """Of the names from `first` to `end`: for each reading, those with its words, and about `count` like it.

        At most `budget` postings are read of each list.
        """
        check_span(first, end, len(self.names.norms))
        lists, names = self.postings.of_words, []
        for reading in range(len(self.readings.starts) - 1):
            self.read(reading, True)
            for at in range(self.related.size):
                word: int64 = self.related_words[at]
                start = first_not_below(lists.columns, lists.offsets[word], lists.offsets[word + 1], first)
                stop = first_not_below(lists.columns, start, lists.offsets[word + 1], end)
                if start < stop:
                    gain = self.gains[at]
                    self.search.add(start, min(stop, start + budget), gain, gain / self.words.norms[word])
            names += self.search.best(0.0, budget, count).items()
            at = first_key_not_below(self.postings.keys, self.name_key)
            while at < len(self.postings.keys) and self.postings.keys[at] == self.name_key:
                if first <= self.postings.keyed_names[at] < end:
                    names.append(self.postings.keyed_names[at])
                at += 1
        return names

    @cython.cfunc
    def read(self, reading: int64, wants_alike: cython.bint) -> cython.void:
        """Turn to a reading: make its vector, and weigh its related words."""
        readings = self.readings
        start: Reading = readings.starts[reading]
        end: Reading = readings.starts[reading + 1]
        self.vector.fill(readings.trigrams, start.trigrams, end.trigrams)
        self.name_key, squared = 0, 0.0
        for position in range(start.words, end.words):
            self.name_key += readings.words[position].hash
            squared += readings.words[position].norm * readings.words[position].norm

        self.related.clear(end.related - start.related)
        self.gains[: end.related - start.related] = 0
        self.credits[: end.related - start.related] = 0
        first: int64 = start.related
        for position in range(start.words, end.words):
            for at in range(first, first + readings.words[position].related):
                related: Related = readings.related[at]
                if related.relation == ALIKE and not wants_alike:
                    break
                number = self.related.add(related.word)
                self.related_words[number] = related.word
                prefetch(cython.address(self.postings.of_words.offsets[related.word]))
                self.gains[number] += related.product / self.vector.norm
                if SAME < related.relation < ALIKE:
                    share = related.closeness * readings.words[position].norm / sqrt(squared)
                    self.credits[number] = max(self.credits[number], share * self.words.norms[related.word])
            first += readings.words[position].related
        for number in range(self.related.size):
            self.gains[number] = max(self.gains[number], self.credits[number])

    @cython.cfunc
    def score_names(self, budget: int64, wanted: int64) -> cython.void:
        """Add to `scored` the entities of the names that fit the reading."""
        at = first_key_not_below(self.postings.keys, self.name_key)
        while at < len(self.postings.keys) and self.postings.keys[at] == self.name_key:
            self.add_exact(self.postings.keyed_names[at])
            at += 1
        if budget:
            shortlist = self.shortlist(budget, wanted)
            self.clear_memo(min(table_size(2 * shortlist.size), _MEMO))
            # Each pass asks for what the next one reads, so that the waits for memory overlap.
            for at in range(shortlist.size):
                prefetch(cython.address(self.names.word_offsets[item_of(shortlist.values[at])]))
            for at in range(shortlist.size):
                prefetch(cython.address(self.names.words[self.names.word_offsets[item_of(shortlist.values[at])]]))
            for at in range(shortlist.size):
                self.facts.prefetch_names(self.names, item_of(shortlist.values[at]), item_of(shortlist.values[at]) + 1)
            for at in range(shortlist.size):
                self.add_scored(item_of(shortlist.values[at]))
        else:
            self.clear_memo(_MEMO if len(self.allowed) else table_size(len(self.words.norms) // 2 + 1))
            for at in range(len(self.names.norms)):
                if not len(self.allowed) or self.allowed[at]:
                    self.add_scored(at)

    @cython.cfunc
    def shortlist(self, budget: int64, wanted: int64) -> Ranks:
        """The best names of about the `wanted` best entities, by the related words alone."""
        lists = self.postings.of_words
        for at in range(self.related.size):
            word: int64 = self.related_words[at]
            gain = self.gains[at]
            self.search.add(lists.offsets[word], lists.offsets[word + 1], gain, gain / self.words.norms[word])
        shortlist = self.search.best(0.0, budget, wanted * _NAMES_FOR_AN_ENTITY)

        self.entities.clear(shortlist.size)
        self.best.size = self.leaders.size = 0
        for at in range(shortlist.size):
            prefetch(cython.address(self.names.entities[item_of(shortlist.values[at])]))
        for at in range(shortlist.size):
            self.keep_if_best(self.names.entities[item_of(shortlist.values[at])], shortlist.values[at])
        floor: int64 = 0
        if self.best.size > wanted:
            for at in range(self.best.size):
                self.leaders.append(self.best.values[at])
            self.leaders.keep_best(wanted + 1)
            floor = self.leaders.lowest()
        kept: int64 = 0
        for at in range(shortlist.size):
            rank = shortlist.values[at]
            best = self.best.values[self.entities.find(self.names.entities[item_of(rank)])]
            if best > floor and score_of(rank) >= _NEAR_BEST * score_of(best):
                shortlist.values[kept] = rank
                kept += 1
        shortlist.size = kept
        return shortlist

    @cython.cfunc
    def add_exact(self, name: int64) -> cython.void:
        if not len(self.allowed) or self.allowed[name]:
            self.scored.append(ranked(1.0, self.names.entities[name]))

    @cython.cfunc
    def add_scored(self, name: int64) -> cython.int:
        total = 0.0
        for item in range(self.names.word_offsets[name], self.names.word_offsets[name + 1]):
            word: int64 = self.names.words[item]
            line = word & self.memo_mask
            if self.memo_words[line] != word + 1:
                number = self.related.find(word)
                credit: float = self.credits[number] if number >= 0 else 0.0
                self.memo_words[line] = word + 1
                self.memo_products[line] = max(self.vector.product(self.facts.of(word)) / self.vector.norm, credit)
            total += self.memo_products[line]
        if total > 0:
            self.scored.append(ranked(min(total / self.names.norms[name], _BELOW_EXACT), self.names.entities[name]))
        return 0

    @cython.cfunc
    def clear_memo(self, lines: int64) -> cython.void:
        if lines > len(self.memo_words):
            self.memo_words, self.memo_products = np.empty(lines, np.int32), np.empty(lines, np.float32)
        self.memo_words[:lines] = 0
        self.memo_mask = lines - 1

    @cython.cfunc
    def best_of_entities(self) -> Ranks:
        """`scored` without the repeats."""
        self.entities.clear(self.scored.size)
        self.best.size = 0
        for at in range(self.scored.size):
            entity = item_of(self.scored.values[at])
            check_span(entity, entity + 1, len(self.names.of_entities) - 1)
            self.keep_if_best(entity, self.scored.values[at])
        return self.best

    @cython.cfunc
    def keep_if_best(self, entity: int64, rank: int64) -> cython.int:
        number = self.entities.add(entity)
        if number == self.best.size:
            self.best.append(rank)
        else:
            self.best.values[number] = max(self.best.values[number], rank)
        return 0
