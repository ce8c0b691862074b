"""The words of an index that are spelled like a word of a query, or that could stand for it."""

from __future__ import annotations

from functools import cache
from typing import Any

import cython
import numpy as np
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.libc.math import sqrt
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    DoubleBuffer,
    Doubles,
    Floats,
    Hashes,
    IntBuffer,
    float32,
    int64,
    prefetch,
    uint64,
)
from cython.cimports.spacy_clusterlink.kernels.lookups import KnownWords, hash_of
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.openings import Openings
from cython.cimports.spacy_clusterlink.kernels.postings import PostingSearch
from cython.cimports.spacy_clusterlink.kernels.ranks import item_of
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
_SHORTEST_OPENING = cython.declare(int64, 6)  # of words that differ only in a short ending, which no rule need know
_SHORT_ENDING = cython.declare(int64, 3)
_SAME_OPENING = cython.declare(cython.double, 0.75)  # of the closeness of a word that a rule derives
_USUAL_LETTERS = cython.declare(int64, 64)
_SHORTEST_MISSPELT = cython.declare(int64, 6)
_CHANGED_TRIGRAMS = cython.declare(int64, 4)
_MAX_RELATED = cython.declare(int64, 384)  # besides those that are only spelled alike
_CLOSENESS = cython.declare(Doubles, np.array(CLOSENESS))


@cython.final
@cython.cclass
class TrigramTables:
    rows: Numbering  # of the keys
    weights: Floats
    words: Lists
    unseen_weight: float

    def __init__(self, keys: Array, weights: Array, words: Lists, unseen_weight: float) -> None:
        self.rows, self.weights = (
            _numbered(np.ascontiguousarray(keys, np.uint64)),
            np.ascontiguousarray(weights, np.float32),
        )
        self.words, self.unseen_weight = words, unseen_weight


@cython.final
@cython.cclass
class RelatedWords:
    """`listed` is what a language's rules relate a word to: numbers, with a relation and a factor for its closeness."""

    words: WordTables
    known: KnownWords
    tables: TrigramTables
    substitutes: Lists
    openings: Openings  # or None, if words are not derived by English's suffixes
    budget: int64
    neighbours: int64
    spare: list  # of `_Finder`s. A call takes one out while it works, so that threads share none.

    def __init__(
        self,
        words: WordTables,
        known: KnownWords,
        tables: TrigramTables,
        substitutes: Lists,
        *,
        is_english: bool,
        budget: int64,
        neighbours: int64,
    ) -> None:
        self.words, self.known, self.tables, self.substitutes = words, known, tables, substitutes
        self.openings = Openings(words, _LONGEST_ENDING) if is_english else None
        self.budget, self.neighbours, self.spare = budget, neighbours, []

    def analysis(self, word: Any, listed: list, effort: int64, kinds: tuple) -> tuple[bytes, bytes, bytes]:
        """A `WORD`, its `TRIGRAM`s and its `RELATED` words. With `effort`, those include words that are spelled alike.

        `kinds` says whether it is a marker, a generic head and a negation.
        """
        finder, key = self.finder_at(word, effort), hash_of(word)
        number, norm = self.known.number_of(key), finder.weigh_trigrams()
        if effort:
            budget = self.budget if number < 0 else self.budget * 2 // 5  # a known word has others that stand for it
            finder.find_alike(effort * budget, effort * self.neighbours)
        finder.relate(number, True, listed)
        finder.add_products()
        record = Word(key, number, finder.is_number, kinds[0], kinds[1], kinds[2], finder.end, norm)
        parts = (
            _bytes(cython.address(record), cython.sizeof(Word)),
            _bytes(cython.address(finder.trigrams[0]), finder.length * cython.sizeof(Trigram)),
            _bytes(cython.address(finder.related[0]), finder.end * cython.sizeof(Related)),
        )
        self.put_back(finder)
        return parts

    def stand_ins(self, word: Any, number: int64, listed: list, misspelt: cython.bint, least: float32) -> bytes:
        """The `RELATED` words with the `least` closeness or more, and no products. Some only open as the word does."""
        finder = self.finder_at(word, 0)
        finder.relate(number, misspelt, listed)
        finder.add_same_opening()
        kept: int64 = 0
        for at in range(finder.end):
            finder.related[kept] = finder.related[at]
            kept += finder.related[at].closeness >= least
        related = _bytes(cython.address(finder.related[0]), kept * cython.sizeof(Related))
        self.put_back(finder)
        return related

    def has_derived(self, word: Any) -> bool:
        """Whether a name holds one of the word's `derivations`."""
        finder = self.finder_at(word, 0)
        finder.add_derived()
        count = finder.end
        self.put_back(finder)
        return count > 0

    @cython.cfunc
    def finder_at(self, word: Any, effort: int64) -> _Finder:
        finder: _Finder
        if self.spare and len(word) <= _USUAL_LETTERS and effort <= 1:
            finder = self.spare.pop()
        else:
            finder = _Finder(self, max(len(word), _USUAL_LETTERS), max(effort, 1) * self.neighbours)
        finder.begin(word if type(word) is str else str(word))
        return finder

    @cython.cfunc
    def put_back(self, finder: _Finder) -> cython.void:
        if len(finder.letters) == _USUAL_LETTERS and len(finder.alike) == self.neighbours:
            self.spare.append(finder)


@cython.cfunc
@cython.inline
def _bytes(start: cython.p_void, size: int64) -> bytes:
    return PyBytes_FromStringAndSize(cython.cast(cython.p_char, start), size)


@cython.final
@cython.cclass
class _Finder:
    """Works on one word at a time, whose related words are `related[:end]`."""

    words: WordTables
    tables: TrigramTables
    substitutes: Lists
    openings: Openings
    endings: Numbering
    ending_pairs: Numbering
    trigrams: Trigram[::1]
    related: Related[::1]
    end: int64

    letters: IntBuffer
    length: int64
    is_plain: cython.bint  # whether English's suffixes apply to it
    is_number: cython.bint
    vector: TrigramVector
    rows: IntBuffer  # of the trigram around each letter, or -1 if the index lacks it

    search: PostingSearch
    alike: IntBuffer
    alike_count: int64
    other_letters: IntBuffer
    source_closeness: DoubleBuffer
    distinct: Numbering

    def __init__(self, of: RelatedWords, letters: int64, neighbours: int64) -> None:
        self.words, self.tables, self.substitutes, self.openings = of.words, of.tables, of.substitutes, of.openings
        self.endings, self.ending_pairs = _endings()
        self.trigrams, self.related = np.zeros(letters, TRIGRAM), np.empty(neighbours + _MAX_RELATED, RELATED)
        self.letters, self.rows = np.empty((2, letters), np.int32)
        self.vector, self.search = TrigramVector(), PostingSearch(of.tables.words.columns, of.words.norms, b"", letters)
        self.alike, self.distinct = np.empty(neighbours, np.int32), Numbering()
        self.other_letters = np.empty(letters + _LONGEST_ENDING + 1, np.int32)
        self.source_closeness = np.empty(_MAX_RELATED)

    @cython.cfunc
    def begin(self, word: str) -> cython.void:
        self.length, self.is_plain = len(word), self.openings is not None
        self.end = self.alike_count = 0
        for at in range(len(word)):
            letter = word[at]
            self.letters[at] = letter
            self.is_plain &= "a" <= letter <= "z" or "A" <= letter <= "Z"
        self.is_number = self.length > 0 and word[0].isdigit() and word.isdigit()

    @cython.cfunc
    def relate(self, number: int64, may_be_misspelt: cython.bint, listed: list) -> cython.void:
        if number >= 0:
            self.add(number, SAME, 1.0)
        self.add_derived()
        if may_be_misspelt and number < 0 and self.length >= _SHORTEST_MISSPELT:
            self.add_misspellings()
        word: int64
        relation: cython.int
        factor: float32
        for word, relation, factor in listed:
            if relation == DERIVED and factor >= 1:  # so that their synonyms count too
                self.add(word, DERIVED, factor)
        if not self.is_number and self.length > 2:
            self.add_synonyms()
        for word, relation, factor in listed:
            self.add(word, relation, factor)

    @cython.cfunc
    def weigh_trigrams(self) -> float:
        """Returns their norm."""
        squared = 0.0
        for at in range(self.length):
            key = self.trigram_at(at)
            row = self.rows[at] = self.tables.rows.find(key)
            # Trigrams that the index lacks still count in the norm, or junk would match perfectly.
            weight: float = self.tables.weights[row] if row >= 0 else self.tables.unseen_weight
            self.trigrams[at].key, self.trigrams[at].weight = key, weight
            squared += weight * weight
        self.vector.fill(self.trigrams, 0, self.length)
        return sqrt(squared)

    @cython.cfunc
    def trigram_at(self, at: int64) -> uint64:
        after = self.letters[at + 1] if at + 1 < self.length else SPACE
        return trigram_key(self.letters[at - 1] if at else SPACE, self.letters[at], after)

    @cython.cfunc
    def find_alike(self, budget: int64, neighbours: int64) -> cython.void:
        lists, norm = self.tables.words, self.vector.norm
        for at in range(self.length):
            if (row := self.rows[at]) >= 0:
                weight: float32 = self.tables.weights[row]
                self.search.add(lists.offsets[row], lists.offsets[row + 1], weight * weight / norm, weight / norm)
        best = self.search.best(norm, budget, neighbours)
        self.alike_count = best.size
        for at in range(best.size):
            self.alike[at] = item_of(best.values[at])
            prefetch(cython.address(self.words.text[self.words.text_offsets[self.alike[at]]]))

    @cython.cfunc
    def add(self, word: int64, relation: cython.int, factor: float) -> cython.void:
        """Add a related word, unless it is already there as a closer one."""
        closeness: float32 = factor * _CLOSENESS[relation]
        at: int64 = 0
        while at < self.end and self.related[at].word != word:
            at += 1
        if at < _MAX_RELATED and (at == self.end or self.related[at].closeness < closeness):
            self.related[at] = Related(word, relation, closeness, 0)
            self.end = max(self.end, at + 1)

    @cython.cfunc
    def add_derived(self) -> cython.void:
        if not self.is_plain or self.length < _MIN_STEM:
            return
        scan = self.openings.scan(cython.address(self.letters[0]), self.length, self.shortest_stem())
        while (word := self.openings.next(cython.address(scan))) >= 0:
            if self.is_derived(word):
                self.add(word, DERIVED, 1.0)

    @cython.cfunc
    def add_same_opening(self) -> cython.void:
        """ "skeletal" gives "skeleton"."""
        if not self.is_plain or self.length < _SHORTEST_OPENING:
            return
        stem = max(_SHORTEST_OPENING, self.length - _SHORT_ENDING)
        scan = self.openings.scan(cython.address(self.letters[0]), self.length, stem)
        while (word := self.openings.next(cython.address(scan))) >= 0:
            other_length = self.spell(word)
            if self.shared(other_length) >= max(stem, other_length - _SHORT_ENDING):
                self.add(word, DERIVED, _SAME_OPENING)

    @cython.cfunc
    def add_misspellings(self) -> cython.void:
        """An edit changes at most four trigrams in a row, so the other word is on the lists of all the rest."""
        for at in range(self.length):
            self.rows[at] = self.tables.rows.find(self.trigram_at(at))
        rarest = self.rarest(0, 0, -1)
        second = self.rarest(0, 0, rarest)
        self.add_misspellings_on(rarest, second)
        read: int64 = -1
        for start in range(1, self.length - 1):  # of the changed trigrams
            end = start + _CHANGED_TRIGRAMS
            if start <= rarest < end or start <= second < end:
                one = self.rarest(start, end, -1)
                other = self.rarest(start, end, one)
                if read != one * self.length + other:
                    read = one * self.length + other
                    self.add_misspellings_on(one, other)

    @cython.cfunc
    def rarest(self, start: int64, end: int64, taken: int64) -> int64:
        """The place of the rarest trigram outside a span, but for the `taken` one."""
        place: int64 = -1
        least: int64 = 0
        for at in range(self.length):
            row = self.rows[at]
            length: int64 = self.tables.words.offsets[row + 1] - self.tables.words.offsets[row] if row >= 0 else 0
            if at != taken and not start <= at < end and (place < 0 or length < least):
                place, least = at, length
        return place

    @cython.cfunc
    def add_misspellings_on(self, rarer: int64, other: int64) -> cython.void:
        """Among the words with the trigrams at both places."""
        if self.rows[rarer] < 0:
            return
        lists = self.tables.words
        at: int64 = lists.offsets[self.rows[other]]
        end: int64 = lists.offsets[self.rows[other] + 1]
        for item in range(lists.offsets[self.rows[rarer]], lists.offsets[self.rows[rarer] + 1]):
            word = lists.columns[item]
            while at < end and lists.columns[at] < word:
                at += 1
            if at < end and lists.columns[at] == word and self.is_misspelling(word):
                self.add(word, MISSPELT, 1.0)

    @cython.cfunc
    def add_synonyms(self) -> cython.void:
        """Add what the KB's own names put in the place of the words found so far."""
        sources, substitutes = self.end, self.substitutes
        for at in range(sources):
            self.source_closeness[at] = self.related[at].closeness
        for at in range(sources):
            source: int64 = self.related[at].word
            for item in range(substitutes.offsets[source], substitutes.offsets[source + 1]):
                strength = min(1.0, 2 * sqrt(substitutes.values[item]))
                self.add(substitutes.columns[item], SYNONYM, self.source_closeness[at] * strength)

    @cython.cfunc
    def add_products(self) -> cython.void:
        """Fill in the products, and add the words that are only spelled alike."""
        self.distinct.clear(self.end)
        for at in range(self.end):
            prefetch(cython.address(self.words.text[self.words.text_offsets[self.related[at].word]]))
        for at in range(self.end):
            self.related[at].product = self.vector.product(self.words, self.related[at].word)
            self.distinct.add(self.related[at].word)
        for at in range(self.alike_count):
            if self.distinct.find(word := self.alike[at]) < 0:
                self.related[self.end] = Related(word, ALIKE, 0, self.vector.product(self.words, word))
                self.end += 1

    @cython.cfunc
    def shortest_stem(self) -> int64:
        length = self.length
        for stem in range(max(_MIN_STEM, length - _LONGEST_ENDING), length):
            if self.endings.find(_ending(self.letters, stem, length)) >= 0:
                return stem
        return length

    @cython.cfunc
    def is_derived(self, word: int64) -> cython.bint:
        length, other_length = self.length, self.spell(word)
        for stem in range(max(_MIN_STEM, max(length, other_length) - _LONGEST_ENDING), self.shared(other_length) + 1):
            pair = _ending(self.letters, stem, length) << 32 | _ending(self.other_letters, stem, other_length)
            if self.ending_pairs.find(pair) >= 0:
                return True
        return False

    @cython.cfunc
    def is_misspelling(self, word: int64) -> cython.bint:
        """One edit only, and not at the start: "prednisolone" is no "prednisone", nor "micro-" "macro-"."""
        length, other_length = self.length, self.spell(word)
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
        while at < self.words.text_offsets[word + 1] and length <= self.length + _LONGEST_ENDING:
            self.other_letters[length] = next_character(self.words, cython.address(at))
            length += 1
        return length

    @cython.cfunc
    def shared(self, other_length: int64) -> int64:
        """How many letters open both this word and the one in `other_letters`."""
        count: int64 = 0
        while count < min(self.length, other_length) and self.other_letters[count] == self.letters[count]:
            count += 1
        return count


@cython.cfunc
def _ending(letters: IntBuffer, start: int64, end: int64) -> uint64:
    """Five bits for each letter from a to z. With any other letter, a number that no ending has."""
    number: uint64 = 0
    for at in range(start, end):
        if not 96 < letters[at] < 123:
            return 31
        number = number << 5 | letters[at] - 96
    return number


@cython.cfunc
def _numbered(keys: Hashes) -> Numbering:
    numbering = Numbering()
    numbering.clear(len(keys))
    for at in range(len(keys)):
        numbering.add(keys[at])
    return numbering


@cache
def _endings() -> tuple[Any, Any]:
    """As numbers: the endings of words that others derive from, and the pairs that make two with one stem related."""
    pairs = []
    for one, other in morphology.ending_pairs():
        letters = np.array([ord(letter) for letter in one + other], np.int32)
        pairs.append(_ending(letters, 0, len(one)) << 32 | _ending(letters, len(one), len(letters)))
    keys = np.array(pairs, np.uint64)
    return _numbered(keys >> np.uint64(32)), _numbered(keys)
