"""Entities by the initials of their main names."""

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import ByteBuffer, IntBuffer, int64, mixed, table_size, uint64
from cython.cimports.spacy_clusterlink.kernels.tables import NameTables, WordTables

from ..types import Array

MOST_INITIALS = 8  # a byte each
_MOST = cython.declare(int64, MOST_INITIALS)


@cython.final
@cython.cclass
class Initials:
    """The first byte of each word, packed into a key. Keys are grouped by their hashes, which takes no sorting."""

    keys: uint64[::1]
    entities: IntBuffer
    offsets: IntBuffer
    mask: int64

    def __init__(self, words: WordTables, names: NameTables) -> None:
        firsts: ByteBuffer = np.empty(len(words.hashes), np.uint8)
        for word in range(len(firsts)):
            firsts[word] = words.text[words.text_offsets[word]]
        size = len(names.of_entities) - 1
        self.mask = min(table_size(size // 16), 1 << 12) - 1
        self.offsets = np.zeros(self.mask + 3, np.int32)
        for entity in range(size):
            if key := _key(names, firsts, entity):
                self.offsets[(mixed(key) & self.mask) + 2] += 1
        self.offsets = np.cumsum(self.offsets, dtype=np.int32)
        self.keys = np.empty(self.offsets[self.mask + 2], np.uint64)
        self.entities = np.empty(len(self.keys), np.int32)
        for entity in range(size):
            if key := _key(names, firsts, entity):
                place = self.offsets[(mixed(key) & self.mask) + 1]
                self.keys[place], self.entities[place] = key, entity
                self.offsets[(mixed(key) & self.mask) + 1] += 1

    def bearers(self, initials: bytes) -> Array:
        """In the order of their numbers."""
        key: uint64 = int.from_bytes(initials, "little")
        start, end = self.offsets[mixed(key) & self.mask], self.offsets[(mixed(key) & self.mask) + 1]
        return np.array([self.entities[at] for at in range(start, end) if self.keys[at] == key], np.int64)


@cython.cfunc
@cython.inline
def _key(names: NameTables, firsts: ByteBuffer, entity: int64) -> uint64:
    """Or 0, if the name has too many words."""
    name = names.of_entities[entity]
    start, end = names.word_offsets[name], names.word_offsets[name + 1]
    key: uint64 = 0
    for at in range(end - start if end - start <= _MOST else 0):
        key |= cython.cast(uint64, firsts[names.words[start + at]]) << 8 * at
    return key
