"""List each name under its rarest word, with its second rarest beside it."""

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.anchors import LONGEST, LONGEST_VARIED
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    ByteBuffer,
    Bytes,
    Hashes,
    IntBuffer,
    Ints,
    float32,
    int32,
    int64,
    prefetch,
)
from cython.cimports.spacy_clusterlink.kernels.tables import NameTables, WordTables

from ..types import Array
from .records import CUT

_LONGEST_THINNED = cython.declare(int64, 4)  # of a main name that may lack any inner word
_LEAST_OPTIONAL = cython.declare(float32, 0.1)  # for a word to be left out
_CUT = cython.declare(int64, CUT)
_FREE = cython.declare(int64, (1 << 29) - 1)  # stands for the count of a function word
_NAMES_AT_ONCE = cython.declare(int64, 256)


@cython.final
@cython.cclass
class Anchors:
    """Every name and its shorter versions, by their rarest words."""

    def __init__(self, words: WordTables, names: NameTables, is_free: Bytes, is_first: Bytes, kept: Bytes) -> None:
        """`kept` is how many of each name's words stand before a note or a legal form, or 0 if it has neither."""
        self.words, self.names, self.is_free = words, names, is_free
        self.has_free = np.any(is_free)
        self.offsets = np.zeros(len(is_free) + 2, np.int64)
        lister = _Lister(self, is_first, kept)
        lister.list_all(False)
        self.offsets = np.cumsum(self.offsets)
        size = self.offsets[len(is_free) + 1]
        self.seconds, self.numbers = np.empty(size, np.int32), np.empty(size, np.int32)
        self.versions = np.empty(size, np.uint8)
        lister.list_all(True)

    def words_of(self, name: int64, version: int64, words: cython.pointer(int32)) -> int64:
        """Fills in those of a version, without function words, and says how many they are."""
        start: int64 = self.names.word_offsets[name]
        size: int64 = min(self.names.word_offsets[name + 1] - start, LONGEST)
        length: int64 = 0
        for at in range(min(size, version - _CUT) if version > _CUT else size):
            word = self.names.words[start + at]
            if at + 1 != version and not (self.has_free and self.is_free[word]):
                words[length] = word
                length += 1
        return length


def first_names(keys: Hashes, by_key: Ints) -> Array:
    """A mask over the names, of one among all those with the same words."""
    result = np.zeros(len(keys), np.uint8)
    is_first: ByteBuffer = result
    for at in range(len(keys)):
        is_first[by_key[at]] = at == 0 or keys[at] != keys[at - 1]
    return result


Entry = cython.struct(rarest=int32, second=int32, name=int32, version=int32)


@cython.final
@cython.cclass
class _Lister:
    """Passes over the names twice: to count each word's entries, and then to fill them in.

    It takes some names at a time through each step, so that the waits for memory overlap.
    """

    anchors: Anchors
    is_first: Bytes
    kept: Bytes
    standings: IntBuffer  # by word: its count of entities, above a bit for a marker and one for being optional
    entries: Entry[::1]
    waiting: int64
    # Of the name at hand:
    name: int64
    length: int64
    words: int32[24]
    counts: int64[24]

    def __init__(self, anchors: Anchors, is_first: Bytes, kept: Bytes) -> None:
        self.anchors, self.is_first, self.kept = anchors, is_first, kept
        self.entries = np.empty(_NAMES_AT_ONCE * LONGEST, "i4, i4, i4, i4")
        self.standings, words = np.empty(len(anchors.is_free), np.int32), anchors.words
        for word in range(len(self.standings)):
            is_marker: cython.bint = words.is_marker[word] != 0
            is_loose: cython.bint = words.optional[word] > _LEAST_OPTIONAL and not (is_marker or anchors.is_free[word])
            count: int64 = _FREE if anchors.is_free[word] else max(min(words.entity_counts[word], _FREE - 1), 0)
            self.standings[word] = count << 2 | is_marker << 1 | is_loose

    @cython.cfunc
    def list_all(self, is_filling: cython.bint) -> cython.void:
        names = self.anchors.names
        first: int64 = 0
        while first < len(self.kept):
            end: int64 = min(first + _NAMES_AT_ONCE, len(self.kept))
            for item in range(names.word_offsets[first], names.word_offsets[end]):
                prefetch(cython.address(self.standings[names.words[item]]))
            for name in range(first, end):
                self.name, self.length = name, names.word_offsets[name + 1] - names.word_offsets[name]
                if 0 < self.length <= LONGEST:
                    self.list_versions(names.word_offsets[name], names.of_entities[names.entities[name]] == name)
            self.enter(is_filling)
            first = end

    @cython.cfunc
    def list_versions(self, start: int64, is_main: cython.bint) -> cython.void:
        words, length, kept = self.anchors.words, self.length, self.kept[self.name]
        loosest: int64 = -1
        for at in range(length):
            word = self.words[at] = self.anchors.names.words[start + at]
            self.counts[at] = self.standings[word] >> 2
            if self.standings[word] & 1 and (loosest < 0 or words.optional[word] > words.optional[self.words[loosest]]):
                loosest = at
        if not (self.is_first[self.name] and 1 < length <= LONGEST_VARIED):
            loosest = -1
        if kept:
            self.list_one(_CUT + kept)
        if self.is_first[self.name]:
            self.list_one(0)
        if loosest >= 0:
            self.list_one(loosest + 1)
        if is_main and not kept:
            if 2 < length <= LONGEST_VARIED and loosest != length - 1:
                self.list_one(length)
            for at in range(1, length - 1 if length <= _LONGEST_THINNED else 0):
                if at != loosest and not self.standings[self.words[at]] & 2:
                    self.list_one(at + 1)

    @cython.cfunc
    def list_one(self, version: int64) -> cython.void:
        # A count and a place make one number, so that the least two are found with no branch to mispredict.
        rarest: int64 = _FREE << 5
        second: int64 = _FREE << 5
        for at in range(min(self.length, version - _CUT) if version > _CUT else self.length):
            rank: int64 = (_FREE if at + 1 == version else self.counts[at]) << 5 | at
            second, rarest = min(second, max(rarest, rank)), min(rarest, rank)
        if rarest < _FREE << 5:
            second = second if second < _FREE << 5 else rarest
            self.entries[self.waiting] = Entry(self.words[rarest & 31], self.words[second & 31], self.name, version)
            prefetch(cython.address(self.anchors.offsets[self.words[rarest & 31] + 1]))
            self.waiting += 1

    @cython.cfunc
    def enter(self, is_filling: cython.bint) -> cython.void:
        anchors = self.anchors
        for at in range(self.waiting if is_filling else 0):
            place = anchors.offsets[self.entries[at].rarest + 1]
            prefetch(cython.address(anchors.seconds[place]))
            prefetch(cython.address(anchors.numbers[place]))
            prefetch(cython.address(anchors.versions[place]))
        for at in range(self.waiting):
            entry = self.entries[at]
            if is_filling:
                place = anchors.offsets[entry.rarest + 1]
                anchors.seconds[place], anchors.numbers[place] = entry.second, entry.name
                anchors.versions[place] = entry.version
            anchors.offsets[entry.rarest + 2 - is_filling] += 1
        self.waiting = 0
