"""The words of an index that are spelled like a word of a query, or that could stand for it."""

from functools import cache

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    DoubleBuffer,
    Doubles,
    FloatBuffer,
    Floats,
    Hashes,
    IntBuffer,
    Ints,
    first_key_not_below,
    first_not_below,
    float32,
    int64,
    uint64,
)
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.postings import PostingSearch
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks, item_of, ranked
from cython.cimports.spacy_clusterlink.kernels.tables import (
    ALIKE,
    DERIVED,
    MISSPELT,
    SAME,
    SYNONYM,
    Lists,
    Related,
    Trigram,
    Word,
    WordTables,
)
from cython.cimports.spacy_clusterlink.kernels.trigrams import SPACE, TrigramVector, next_character, trigram_key

from ..text import morphology
from ..types import Array
from .records import CLOSENESS, RELATED, TRIGRAM

_MIN_STEM = cython.declare(int64, morphology.MIN_STEM)
_LONGEST_ENDING = cython.declare(int64, morphology.LONGEST_ENDING)
_SHORTEST_MISSPELT = cython.declare(int64, 6)
_SPELLING_NEIGHBOURS = cython.declare(int64, 12)
_MAX_RELATED = cython.declare(int64, 384)  # besides those that are only spelled alike
_CLOSENESS = cython.declare(Doubles, np.array(CLOSENESS))


@cython.final
@cython.cclass
class TrigramTables:
    keys: Hashes
    weights: Floats
    words: Lists
    unseen_weight: float

    def __init__(self, keys: Array, weights: Array, words: Lists, unseen_weight: float) -> None:
        self.keys, self.weights = np.ascontiguousarray(keys, np.uint64), np.ascontiguousarray(weights, np.float32)
        self.words, self.unseen_weight = words, unseen_weight


def find_related(
    words: WordTables,
    trigram_tables: TrigramTables,
    substitutes: Lists,
    asked: Word[::1],
    letters: Ints,
    listed: cython.const[Related][::1],
    budget: int64,
    neighbours: int64,
    wants_alike: cython.bint,
    wants_misspelt: cython.bint,
) -> tuple[Array, Array]:
    """The trigrams and the related words of the `asked` words, each word's after the last's. Fills in their records.

    `letters` holds the words' characters end to end, and `listed` what the language's rules relate them to.
    """
    trigrams, related = np.empty(len(letters), TRIGRAM), np.empty(len(asked) * (neighbours + _MAX_RELATED), RELATED)
    finder = _Finder(words, trigram_tables, trigrams, related, neighbours)
    first_letter: int64 = 0
    first_listed: int64 = 0
    for position in range(len(asked)):
        word = cython.address(asked[position])
        word.norm = finder.begin(letters[first_letter : first_letter + word.length], first_letter)
        may_be_misspelt: cython.bint = wants_misspelt and word.number < 0 and word.length >= _SHORTEST_MISSPELT
        if wants_alike or may_be_misspelt:
            finder.find_alike(budget, neighbours)
        if word.number >= 0:
            finder.add(word.number, SAME, 1.0)
        if word.is_plain:
            finder.add_derived()
        if may_be_misspelt:
            finder.add_misspellings()
        for at in range(first_listed, first_listed + word.listed):
            if listed[at].relation == DERIVED and listed[at].closeness >= 1:  # so that their synonyms count too
                finder.add(listed[at].word, DERIVED, listed[at].closeness)
        if not word.is_number and word.length > 2:
            finder.add_synonyms(substitutes)
        for at in range(first_listed, first_listed + word.listed):
            finder.add(listed[at].word, listed[at].relation, listed[at].closeness)
        word.related = finder.finish()
        first_letter += word.length
        first_listed += word.listed
    return trigrams, related


@cython.final
@cython.cclass
class _Finder:
    """Works on one word at a time, whose related words are `related[start:end]`."""

    words: WordTables
    tables: TrigramTables
    endings: Hashes
    trigrams: Trigram[::1]
    related: Related[::1]
    start: int64
    end: int64

    letters: Ints
    vector: TrigramVector
    rows: IntBuffer  # of the word's trigrams, where the index has them
    known: int64  # how many those are
    known_prefix: int64  # and how many of them open the word without a gap

    search: PostingSearch
    alike: IntBuffer
    alike_products: FloatBuffer
    alike_ranks: Ranks  # of places in `alike`, by cosine
    other_letters: IntBuffer
    source_closeness: DoubleBuffer
    distinct: Numbering

    def __init__(
        self, words: WordTables, tables: TrigramTables, trigrams: Array, related: Array, neighbours: int64
    ) -> None:
        self.words, self.tables, self.endings = words, tables, _ending_pairs()
        self.trigrams, self.related = trigrams, related
        self.vector, self.rows = TrigramVector(), np.empty(len(trigrams), np.int32)
        self.search = PostingSearch(tables.words.columns, words.norms, b"", len(trigrams))
        self.alike, self.alike_products = np.empty(neighbours, np.int32), np.empty(neighbours, np.float32)
        self.alike_ranks, self.distinct = Ranks(), Numbering()
        self.other_letters = np.empty(len(trigrams) + _LONGEST_ENDING + 1, np.int32)
        self.source_closeness = np.empty(_MAX_RELATED)

    @cython.cfunc
    def begin(self, letters: Ints, first: int64) -> float:
        """Turn to the next word, and write its trigrams from `first` on. Returns their norm."""
        self.letters, self.start = letters, self.end
        self.known = self.known_prefix = self.alike_ranks.size = 0
        squared, length = 0.0, len(letters)
        for at in range(length):
            key = trigram_key(
                letters[at - 1] if at else SPACE, letters[at], letters[at + 1] if at + 1 < length else SPACE
            )
            row = first_key_not_below(self.tables.keys, key)
            # Trigrams that the index lacks still count in the norm, or junk would match perfectly.
            weight: float = self.tables.unseen_weight
            if row < len(self.tables.keys) and self.tables.keys[row] == key:
                weight, self.rows[self.known] = self.tables.weights[row], row
                self.known += 1
                self.known_prefix += at == self.known_prefix
            self.trigrams[first + at].key, self.trigrams[first + at].weight = key, weight
            squared += weight * weight
        self.vector.fill(self.trigrams, first, first + length)
        return sqrt(squared)

    @cython.cfunc
    def find_alike(self, budget: int64, neighbours: int64) -> cython.void:
        lists, norm = self.tables.words, self.vector.norm
        for at in range(self.known):
            row: int64 = self.rows[at]
            weight: float32 = self.tables.weights[row]
            self.search.add(lists.offsets[row], lists.offsets[row + 1], weight * weight / norm, weight / norm)
        best = self.search.best(norm, budget, neighbours)
        for at in range(best.size):
            word = item_of(best.values[at])
            self.alike[at], self.alike_products[at] = word, self.vector.product(self.words, word)
            self.alike_ranks.append(ranked(self.alike_products[at] / self.words.norms[word], at))

    @cython.cfunc
    def add(self, word: int64, relation: cython.int, factor: float) -> cython.void:
        """Add a related word, unless it is already there as a closer one."""
        closeness: float32 = factor * _CLOSENESS[relation]
        at = self.start
        while at < self.end and self.related[at].word != word:
            at += 1
        if at - self.start < _MAX_RELATED and (at == self.end or self.related[at].closeness < closeness):
            self.related[at] = Related(word, relation, closeness, 0)
            self.end = max(self.end, at + 1)

    @cython.cfunc
    def add_derived(self) -> cython.void:
        """A derived word is on the list of each trigram of the stem. The shortest two of those lists are read."""
        stem = self.shortest_stem()
        if not _MIN_STEM <= stem <= self.known_prefix + 1:
            return
        rarest, second = self.rows[0], self.rows[1]
        for at in range(2, stem - 1):
            if self.list_length(rarest) > self.list_length(second):
                rarest, second = second, rarest
            if self.list_length(self.rows[at]) < self.list_length(second):
                second = self.rows[at]
        lists = self.tables.words
        one: int64 = lists.offsets[rarest]
        other: int64 = lists.offsets[second]
        opening: int64 = lists.offsets[self.rows[0]]
        one_end, other_end = one + self.list_length(rarest), other + self.list_length(second)
        opening_end = opening + self.list_length(self.rows[0])
        while one < one_end and other < other_end:
            word: int64 = lists.columns[one]
            other_word: int64 = lists.columns[other]
            if word == other_word:
                # Cheaper than fetching the word's letters.
                opening = first_not_below(lists.columns, opening, opening_end, word)
                opens_alike: cython.bint = opening < opening_end and lists.columns[opening] == word
                if opens_alike and self.is_derived(word) and self.words.entity_counts[word]:
                    self.add(word, DERIVED, 1.0)
            one += word <= other_word
            other += other_word <= word

    @cython.cfunc
    def add_misspellings(self) -> cython.void:
        self.alike_ranks.sort()
        for place in range(min(self.alike_ranks.size, _SPELLING_NEIGHBOURS)):
            word = self.alike[item_of(self.alike_ranks.values[place])]
            if self.is_misspelling(word):
                self.add(word, MISSPELT, 1.0)

    @cython.cfunc
    def add_synonyms(self, substitutes: Lists) -> cython.void:
        """Add what the KB's own names put in the place of the words found so far."""
        sources = self.end - self.start
        for at in range(sources):
            self.source_closeness[at] = self.related[self.start + at].closeness
        for at in range(sources):
            source: int64 = self.related[self.start + at].word
            for item in range(substitutes.offsets[source], substitutes.offsets[source + 1]):
                strength = min(1.0, 2 * sqrt(substitutes.values[item]))
                self.add(substitutes.columns[item], SYNONYM, self.source_closeness[at] * strength)

    @cython.cfunc
    def finish(self) -> int64:
        """Fill in the products, and add the words that are only spelled alike. Returns how many words there are."""
        self.distinct.clear(self.end - self.start)
        for at in range(self.start, self.end):
            self.related[at].product = self.vector.product(self.words, self.related[at].word)
            self.distinct.add(self.related[at].word)
        for at in range(self.alike_ranks.size):
            if self.distinct.find(self.alike[at]) < 0:
                self.related[self.end] = Related(self.alike[at], ALIKE, 0, self.alike_products[at])
                self.end += 1
        return self.end - self.start

    @cython.cfunc
    def list_length(self, row: int64) -> int64:
        return self.tables.words.offsets[row + 1] - self.tables.words.offsets[row]

    @cython.cfunc
    def shortest_stem(self) -> int64:
        length = len(self.letters)
        for stem in range(max(_MIN_STEM, length - _LONGEST_ENDING), length):
            ending = _ending(self.letters, stem, length)
            at = first_key_not_below(self.endings, ending << 32)
            if at < len(self.endings) and self.endings[at] >> 32 == ending:
                return stem
        return length

    @cython.cfunc
    def is_derived(self, word: int64) -> cython.bint:
        length, other_length = len(self.letters), self.spell(word)
        for stem in range(max(_MIN_STEM, max(length, other_length) - _LONGEST_ENDING), self.shared(other_length) + 1):
            pair = _ending(self.letters, stem, length) << 32 | _ending(self.other_letters, stem, other_length)
            at = first_key_not_below(self.endings, pair)
            if at < len(self.endings) and self.endings[at] == pair:
                return True
        return False

    @cython.cfunc
    def is_misspelling(self, word: int64) -> cython.bint:
        """One edit only, and not at the start: "prednisolone" is no "prednisone", nor "micro-" "macro-"."""
        length, other_length = len(self.letters), self.spell(word)
        head, tail = self.shared(other_length), 0
        while (
            head + tail < min(length, other_length)
            and self.other_letters[other_length - 1 - tail] == self.letters[length - 1 - tail]
        ):
            tail += 1
        differing = max(length, other_length) - head - tail
        is_swapped: cython.bint = (
            differing == 2
            and length == other_length
            and self.letters[head] == self.other_letters[head + 1]
            and self.letters[head + 1] == self.other_letters[head]
        )
        return head >= 2 and (differing <= 1 or is_swapped)

    @cython.cfunc
    def spell(self, word: int64) -> int64:
        """Put a word of the index in `other_letters`, and return its length. One too long to be related is cut."""
        at: int64 = self.words.text_offsets[word]
        length: int64 = 0
        while at < self.words.text_offsets[word + 1] and length <= len(self.letters) + _LONGEST_ENDING:
            self.other_letters[length] = next_character(self.words, cython.address(at))
            length += 1
        return length

    @cython.cfunc
    def shared(self, other_length: int64) -> int64:
        """How many letters open both this word and the one in `other_letters`."""
        count: int64 = 0
        while count < min(len(self.letters), other_length) and self.other_letters[count] == self.letters[count]:
            count += 1
        return count


@cython.cfunc
def _ending(letters: Ints, start: int64, end: int64) -> uint64:
    """Five bits for each letter from a to z. With any other letter, a number that no ending has."""
    number: uint64 = 0
    for at in range(start, end):
        if not 96 < letters[at] < 123:
            return 31
        number = number << 5 | letters[at] - 96
    return number


@cache
def _ending_pairs() -> Array:
    """The pairs of endings that make two words with one stem related, as sorted numbers."""
    pairs = []
    for one, other in morphology.ending_pairs():
        letters = np.frombuffer((one + other).encode("utf-32-le"), "<i4")
        pairs.append(_ending(letters, 0, len(one)) << 32 | _ending(letters, len(one), len(letters)))
    return np.array(sorted(pairs), np.uint64)
