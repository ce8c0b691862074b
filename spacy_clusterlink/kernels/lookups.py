"""Read single strings, keys and words from an index's tables, at about the cost of a look-up in a dict."""

from collections.abc import Iterable
from typing import Any

import cython
import numpy as np
from cython.cimports.cpython.unicode import PyUnicode_AsUTF8AndSize, PyUnicode_DecodeUTF8
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    IntBuffer,
    Longs,
    check_span,
    first_not_below,
    int64,
    prefetch,
    uint64,
)
from cython.cimports.spacy_clusterlink.kernels.blake2b import blake2b_64
from cython.cimports.spacy_clusterlink.kernels.tables import Lists

from ..types import Array

_AHEAD = cython.declare(int64, 8)  # strings that are on their way from memory


def hash_of(text: Any) -> uint64:
    """BLAKE2b of eight bytes, which is the same on every machine and in every run."""
    size = cython.declare(cython.Py_ssize_t)
    content = PyUnicode_AsUTF8AndSize(text, cython.address(size))
    return blake2b_64(cython.cast(cython.p_uchar, content), size)


def hashes(strings: Iterable[str]) -> Array:
    listed = list(strings)
    result = np.empty(len(listed), np.uint64)
    items: uint64[::1] = result
    for at in range(len(listed)):
        items[at] = hash_of(listed[at])
    return result


@cython.cclass
class Utf8Table:
    def __init__(self, text: Array, offsets: Array) -> None:
        self.utf8, self.bounds = np.ascontiguousarray(text, np.uint8), np.ascontiguousarray(offsets, np.int64)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self.string(row) for row in range(*index.indices(len(self)))]
        return self.string(index)

    def take(self, rows: Array) -> list[str]:
        wanted: Longs = np.ascontiguousarray(rows, np.int64)
        strings = []
        for at in range(len(wanted)):
            if at + 2 * _AHEAD < len(wanted):
                prefetch(cython.address(self.bounds[wanted[at + 2 * _AHEAD]]))
                prefetch(
                    cython.address(self.utf8[0]) + self.bounds[wanted[at + _AHEAD]] if len(self.utf8) else cython.NULL
                )
            strings.append(self.string(wanted[at]))
        return strings

    def string(self, row: int64) -> str:
        start, end = self.bounds[row], self.bounds[row + 1]
        check_span(start, end, len(self.utf8))
        if start == end:
            return ""
        return PyUnicode_DecodeUTF8(cython.cast(cython.p_char, cython.address(self.utf8[start])), end - start, "strict")


@cython.final
@cython.cclass
class SortedHashes:
    """Of 32 or 64 bits. They are spread evenly, so a key tells nearly where it stands, and few pages are read."""

    def __init__(self, keys: Array, rows: Array | None = None) -> None:
        """Without `rows`, a key's row is its place."""
        self._size, self._shift = len(keys), 32 if keys.itemsize == 4 else 0
        if self._shift:
            self._narrow = np.ascontiguousarray(keys, np.uint32)
        else:
            self._wide = np.ascontiguousarray(keys, np.uint64)
        self._rows = np.ascontiguousarray(() if rows is None else rows, np.int32)

    def find(self, key: uint64) -> int64:
        """The first row with the key, or -1."""
        place = self.first_not_below(key)
        if place == self._size or self._at(place) != key:
            return -1
        return max(self._rows[place], -1) if len(self._rows) else place

    def rows_of(self, key: uint64) -> list:
        place, rows = self.first_not_below(key), []
        while place < self._size and self._at(place) == key:
            rows.append(self._rows[place] if len(self._rows) else place)
            place += 1
        return rows

    def span(self, key: uint64) -> slice:
        """The places of the key."""
        start = end = self.first_not_below(key)
        while end < self._size and self._at(end) == key:
            end += 1
        return slice(start, end)

    def first_not_below(self, key: uint64) -> int64:
        if not self._size:
            return 0
        density: float = self._size / (4294967296.0 if self._shift else 18446744073709551616.0)
        place: int64 = 0
        found: float = 0.0
        for _ in range(3):
            place = cython.cast(int64, min(max(place + (key - found) * density, 0.0), self._size - 1.0))
            found = self._at(place)
        start, end = place, place
        step: int64 = 1
        while start > 0 and self._at(start - 1) >= key:
            end, start, step = start - 1, max(start - step, 0), 2 * step
        while end < self._size and self._at(end) < key:
            start, end, step = end + 1, min(end + step, self._size), 2 * step
        while start < end:
            place = (start + end) >> 1
            if self._at(place) < key:
                start = place + 1
            else:
                end = place
        return start

    def _at(self, place: int64) -> uint64:
        return self._narrow[place] if self._shift else self._wide[place]


@cython.cclass
class KnownWords:
    """The words that some name holds."""

    def __init__(self, base: SortedHashes, added: SortedHashes, entity_counts: Array) -> None:
        self._base, self._added, self._entity_counts = base, added, np.ascontiguousarray(entity_counts, np.int32)

    def __contains__(self, word: Any) -> bool:
        return self.number(word) >= 0

    def number(self, word: Any) -> int64:
        """Or -1."""
        return self.number_of(hash_of(word))

    def numbers(self, words: Any) -> list:
        """Of those that are known."""
        return [number for word in words if (number := self.number(word)) >= 0]

    def look_up(self, word: Any) -> tuple[int, int]:
        """The word's hash and its `number`."""
        key = hash_of(word)
        return key, self.number_of(key)

    def number_of(self, key: uint64) -> int64:
        number = self._added.find(key)
        if number < 0:
            number = self._base.find(key)
        return number if number >= 0 and self._entity_counts[number] else -1


def key_of_words(words: Iterable[str]) -> int:
    """The sum of their hashes, by which an index lists its names."""
    key: uint64 = 0
    for word in words:
        key += hash_of(word)
    return key


def common_columns(lists: Lists, rows: list, most_lists: int64, most_read: int64) -> Array:
    """Of the first `most_read` columns of the shortest row, those that the `most_lists` shortest all hold."""
    row: int64
    lengths: list = sorted([(lists.offsets[row + 1] - lists.offsets[row], place) for place, row in enumerate(rows)])
    row = rows[lengths[0][1]]
    result = np.empty(max(min(cython.cast(int64, lengths[0][0]), most_read), 0), np.int32)
    common: IntBuffer = result
    size: int64 = len(common)
    for at in range(size):
        common[at] = lists.columns[lists.offsets[row] + at]
    for _, place in lengths[1:most_lists]:
        row = rows[place]
        start: int64 = lists.offsets[row]
        end: int64 = lists.offsets[row + 1]
        kept: int64 = 0
        for at in range(size):
            start = first_not_below(lists.columns, start, end, common[at])
            common[kept] = common[at]
            kept += start < end and lists.columns[start] == common[at]
        size = kept
    return result[:size]
