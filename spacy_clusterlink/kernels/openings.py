"""The words of an index that open as a word does, and soon end."""

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import int32, int64, mixed, table_size, uint32, uint64
from cython.cimports.spacy_clusterlink.kernels.openings import Scan
from cython.cimports.spacy_clusterlink.kernels.tables import WordTables

_GROUPING = cython.declare(int64, 4)  # bytes, which no stem is shorter than
_PACKED = cython.declare(int64, 8)  # bytes
_LONGEST = cython.declare(int64, 255)


@cython.final
@cython.cclass
class Openings:
    """The first bytes of each word that some name holds, grouped by the first four. That takes no sorting."""

    def __init__(self, words: WordTables, longest_ending: int64) -> None:
        size = len(words.entity_counts)
        self._mask, self._longest_ending = min(table_size(size // 8), 1 << 16) - 1, longest_ending
        self._offsets = np.zeros(self._mask + 3, np.int32)
        for word in range(size):
            if opening := _opening(words, word):
                self._offsets[_group(opening, self._mask) + 2] += 1
        self._offsets = np.cumsum(self._offsets, dtype=np.int32)
        size = self._offsets[self._mask + 2]
        self._openings, self._numbers = np.empty(size, np.uint64), np.empty(size, np.int32)
        self._lengths = np.empty(size, np.uint8)
        for word in range(len(words.entity_counts)):
            if opening := _opening(words, word):
                group = _group(opening, self._mask)
                place = self._offsets[group + 1]
                self._openings[place], self._numbers[place] = opening, word
                self._lengths[place] = min(words.text_offsets[word + 1] - words.text_offsets[word], _LONGEST)
                self._offsets[group + 1] += 1

    def scan(self, letters: cython.pointer[int32], length: int64, stem: int64) -> Scan:
        """Begin to list the words that open with the first `stem` of these ASCII letters."""
        opening: uint64 = 0
        for at in range(min(length, _PACKED)):
            opening |= cython.cast(uint64, letters[at]) << 8 * at
        group = _group(opening, self._mask)
        mask = ~cython.cast(uint64, 0) >> 8 * (_PACKED - min(stem, _PACKED))
        return Scan(opening, mask, min(stem, _LONGEST), length, self._offsets[group], self._offsets[group + 1])

    def next(self, scan: cython.pointer[Scan]) -> int64:
        """The next by number, or -1. Some that differ after their eighth byte come too."""
        # `scan` took its span from the offsets, which `__init__` counted.
        openings = cython.address(self._openings[0]) if scan.at < scan.end else cython.NULL
        opening, mask = scan.opening, scan.mask
        for at in range(scan.at, scan.end):
            if not (difference := openings[at] ^ opening) & mask:
                shared: int64 = 0 if difference else scan.length
                while difference and not difference >> 8 * shared & 255:
                    shared += 1
                if scan.stem <= self._lengths[at] <= shared + self._longest_ending:
                    scan.at = at + 1
                    return self._numbers[at]
        return -1


@cython.cfunc
@cython.inline
def _opening(words: WordTables, word: int64) -> uint64:
    """Or 0, if the word is left out."""
    start, end = words.text_offsets[word], words.text_offsets[word + 1]
    opening: uint64 = 0
    if end - start >= _GROUPING and words.entity_counts[word] and 96 < words.text[start] < 123:
        for at in range(min(end - start, _PACKED)):
            opening |= cython.cast(uint64, words.text[start + at]) << 8 * at
    return opening


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _group(opening: uint64, mask: int64) -> int64:
    return mixed(cython.cast(uint32, opening)) & mask
