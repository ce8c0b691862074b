"""The words of an index that differ from a word only in a short ending, which no rule need know."""

from bisect import bisect_left
from functools import cached_property

import numpy as np

from ...kb.index import Index
from ...kb.storage import items_of

_STEM, _ENDING = 6, 3  # letters
_PACKED = 8  # bytes
_MOST_READ = 30


class Openings:
    def __init__(self, index: Index) -> None:
        self._index = index

    def alike(self, word: str) -> list[int]:
        """ "skeletal" gives "skeleton"."""
        if len(word) < _STEM or not (word.isalpha() and word.isascii()):
            return []
        (openings, numbers, lengths), stem = self._sorted, word[: max(_STEM, len(word) - _ENDING)]
        least = int.from_bytes(stem[:_PACKED].encode().ljust(_PACKED, b"\0"))
        start = bisect_left(openings, least)
        end = bisect_left(openings, least + (1 << 8 * max(_PACKED - len(stem), 0)), start)
        near = [numbers[at] for at in range(start, min(end, start + _MOST_READ)) if lengths[at] <= len(word) + _ENDING]
        return [number for number in near if _are_alike(word, stem, self._index.words[number])]

    @cached_property
    def _sorted(self) -> tuple[memoryview, memoryview, memoryview]:
        """The first bytes of each word that some name holds, as sorted numbers; those words; and their lengths."""
        text, offsets = np.asarray(self._index.words.data), self._index.words.offsets
        numbers = np.flatnonzero((np.diff(offsets) >= _STEM) & (self._index.word_entity_counts > 0))
        starts, ends, packed = offsets[numbers], offsets[numbers + 1], np.zeros(len(numbers), np.uint64)
        for at in range(_PACKED):
            packed = packed << np.uint64(8) | text[np.minimum(starts + at, ends - 1)] * (starts + at < ends)
        order = np.argsort(packed, kind="stable")
        return items_of(packed[order]), items_of(numbers[order].astype(np.int32)), items_of((ends - starts)[order])


def _are_alike(word: str, stem: str, other: str) -> bool:
    return other != word and other.startswith(stem) and word.startswith(other[: max(_STEM, len(other) - _ENDING)])
