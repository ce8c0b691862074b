"""Find the parts of a mention's words in the names of its shortlisted entities. See `linking/word_parts.py`."""

from collections.abc import Callable

import cython
import numpy as np
from cython.cimports.libc.math import log
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    ByteBuffer,
    Bytes,
    Ints,
    LongBuffer,
    Longs,
    check_span,
    int64,
    prefetch,
    uint8,
    uint64,
)
from cython.cimports.spacy_clusterlink.kernels.lookups import Utf8Table
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks

from ..types import Array

_PART = cython.declare(int64, 4)  # letters, of 16 bits each
_LONG_WORD = cython.declare(int64, 10)
_NAMES_READ = cython.declare(int64, 50)  # of an entity
_SPACE = cython.declare(uint64, 32)


def shared_parts(
    names: Utf8Table,
    entity_names: Longs,
    fold: Callable[[str], str],
    mentions: list,
    offsets: Longs,
    entities: Ints,
) -> Array:
    """For each shortlisted entity, the weights of the parts and of the starts that its names share with the mention.

    `fold` gives a text in plain lower case, with spaces for its punctuation.
    """
    result = np.zeros((len(entities), 2))
    weights: cython.double[:, ::1] = result
    finder = _PartFinder(names, fold)
    for query, mention in enumerate(mentions):
        if not (mention and finder.look_for(fold(mention))):
            continue
        start, end = offsets[query], offsets[query + 1]
        for row in range(start, end):
            if len(names.bounds):
                prefetch(cython.address(names.utf8[names.bounds[entity_names[entities[row]]]]))
        for row in range(start, end):
            first = entity_names[entities[row]]
            finder.read_names(row, first, min(entity_names[entities[row] + 1], first + _NAMES_READ))
        for at in range(finder.found.size):
            part: int64 = finder.found.values[at] & 0xFFFFFFFF
            weights[finder.found.values[at] >> 32, part % 2] += log((end - start + 1.0) / finder.holders[part])
    return result


@cython.final
@cython.cclass
class _PartFinder:
    """Four letters have two places in the arrays: an even one as a part of a word, and an odd one as its start."""

    names: Utf8Table
    fold: Callable[[str], str]
    folded_bytes: Bytes  # 0 for one that cannot be folded by itself

    # Of one mention:
    parts: Numbering
    is_wanted: ByteBuffer
    holders: LongBuffer
    last_holder: LongBuffer
    found: Ranks  # a row in the high half, and a place in the low

    def __init__(self, names: Utf8Table, fold: Callable[[str], str]) -> None:
        self.names, self.fold = names, fold
        characters = [fold(f"a{chr(code)}a")[1] if 32 <= code < 127 else "\0" for code in range(256)]
        characters[ord("&")] = "\0"  # it may open an entity reference
        self.folded_bytes = "".join(characters).encode()
        self.parts, self.found, self.is_wanted = Numbering(), Ranks(), np.zeros(0, np.uint8)

    @cython.cfunc
    def look_for(self, mention: str) -> cython.bint:
        """Any part of a long word, and the start of any word. One at a word's end takes in the space beside it."""
        size = 4 * len(mention)
        if len(self.is_wanted) < size:
            self.is_wanted = np.empty(2 * size, np.uint8)
            self.holders, self.last_holder = np.empty((2, 2 * size), np.int64)
        self.is_wanted[:size], self.holders[:size], self.last_holder[:size] = 0, 0, -1
        self.parts.clear(4 * size)
        self.found.size = 0
        word: str
        for word in mention.split():
            window: uint64 = _SPACE
            for at in range(len(word) + 1):
                window = _after(window, word[at] if at < len(word) else _SPACE)
                if at == _PART - 1 and at < len(word):
                    self.is_wanted[2 * self.parts.add(window) + 1] = True
                if at >= _PART - 2 and len(word) >= _LONG_WORD:
                    self.is_wanted[2 * self.parts.add(window)] = True
        return self.parts.size > 0

    @cython.cfunc
    def read_names(self, row: int64, first: int64, end: int64) -> cython.void:
        for name in range(first, end):
            if not len(self.names.bounds):  # those of a grown index lie in two tables
                encoded: bytes = self.names[name].encode()
                self.read_name(row, encoded, len(encoded))
            else:
                start, stop = self.names.bounds[name], self.names.bounds[name + 1]
                check_span(start, stop, len(self.names.utf8))
                self.read_name(row, cython.address(self.names.utf8[0]) + start, stop - start)

    @cython.cfunc
    def read_name(self, row: int64, name: cython.pointer[cython.const[uint8]], size: int64) -> cython.int:
        at: int64 = 0
        while at < size and self.folded_bytes[name[at]]:
            at += 1
        window: uint64 = _SPACE
        if at == size:
            for at in range(size):
                window = self.read(row, window, self.folded_bytes[name[at]])
        else:
            folded: str = self.fold(name[:size].decode())
            for character in folded:
                window = self.read(row, window, character)
        self.read(row, window, _SPACE)
        return 0

    @cython.cfunc
    @cython.inline
    @cython.exceptval(0, check=True)
    def read(self, row: int64, window: uint64, character: uint64) -> uint64:
        """The window after one more character."""
        number = self.parts.find(_after(window, character))
        if number >= 0:
            self.hold(row, 2 * number)
            if window >> 48 == _SPACE:
                self.hold(row, 2 * number + 1)
        return _after(window, character)

    @cython.cfunc
    def hold(self, row: int64, part: int64) -> cython.int:
        if self.is_wanted[part] and self.last_holder[part] != row:
            self.last_holder[part] = row
            self.holders[part] += 1
            self.found.append(row << 32 | part)
        return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _after(window: uint64, character: uint64) -> uint64:
    return window << 16 | character & 0xFFFF
