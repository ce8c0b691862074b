"""Entities by the initials of their main names."""

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import ByteBuffer, IntBuffer, int64, mixed, table_size, uint64
from cython.cimports.spacy_clusterlink.kernels.tables import NameTables, WordTables

from ..types import Array

MOST_INITIALS = 8  # a byte each
_MOST = cython.declare(int64, MOST_INITIALS)
_MOST_CHAINS = cython.declare(int64, 1 << 16)


@cython.final
@cython.cclass
class Initials:
    """The first byte of each word is packed into a key. Entities whose keys hash alike form a chain."""

    names: NameTables
    firsts: ByteBuffer  # by word
    heads: IntBuffer  # by hash: the first entity of its chain, or -1
    following: IntBuffer  # by entity: the next

    def __init__(self, words: WordTables, names: NameTables) -> None:
        self.names, self.firsts = names, np.empty(len(words.hashes), np.uint8)
        for word in range(len(self.firsts)):
            self.firsts[word] = words.text[words.text_offsets[word]]
        size = len(names.of_entities) - 1
        self.heads = np.full(min(table_size(size // 4), _MOST_CHAINS), -1, np.int32)
        self.following = np.empty(size, np.int32)
        for entity in range(size - 1, -1, -1):
            if key := self.key_of(entity):
                chain = mixed(key) & (len(self.heads) - 1)
                self.following[entity], self.heads[chain] = self.heads[chain], entity

    def bearers(self, initials: bytes) -> Array:
        """In the order of their numbers."""
        key: uint64 = int.from_bytes(initials, "little")
        entity: int64 = self.heads[mixed(key) & (len(self.heads) - 1)]
        bearers = []
        while entity >= 0:
            if self.key_of(entity) == key:
                bearers.append(entity)
            entity = self.following[entity]
        return np.array(bearers, np.int64)

    @cython.cfunc
    @cython.inline
    def key_of(self, entity: int64) -> uint64:
        """Or 0, if its main name has too many words."""
        name = self.names.of_entities[entity]
        start, end = self.names.word_offsets[name], self.names.word_offsets[name + 1]
        key: uint64 = 0
        for at in range(end - start if end - start <= _MOST else 0):
            key |= cython.cast(uint64, self.firsts[self.names.words[start + at]]) << 8 * at
        return key
