"""The dot product of a query's trigram vector with a word's, from the word's letters alone."""

import cython
import numpy as np
from cython.cimports.libc.math import sqrt
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.tables import Trigram, WordTables
from cython.cimports.spacy_clusterlink.kernels.trigrams import SPACE, next_character, trigram_key


@cython.final
@cython.cclass
class TrigramVector:
    def __cinit__(self) -> None:
        self._keys = Numbering()
        # What each trigram adds to the product with a word that holds it, after a zero for those that the query lacks.
        self._weights = np.zeros(128, np.float32)

    def fill(self, trigrams: cython.const[Trigram][::1], start: int64, end: int64) -> cython.int:
        """Become the vector of `trigrams[start:end]`."""
        self._keys.clear(8 * (end - start))
        if len(self._weights) <= end - start:
            self._weights = np.zeros(2 * (end - start), np.float32)
        self._weights[: end - start + 1] = 0
        for at in range(start, end):
            place = self._keys.add(trigrams[at].key) + 1
            self._weights[place] += trigrams[at].weight * trigrams[at].weight
        squared = 0.0
        for at in range(start, end):
            squared += self._weights[self._keys.find(trigrams[at].key) + 1]
        self.norm = sqrt(squared)
        return 0

    def product(self, words: WordTables, word: int64) -> float:
        at: int64 = words.text_offsets[word]
        end: int64 = words.text_offsets[word + 1]
        first: int64 = SPACE
        second, product = next_character(words, cython.address(at)), 0.0
        while at < end:
            third = next_character(words, cython.address(at))
            product += self._weights[self._keys.find(trigram_key(first, second, third)) + 1]
            first, second = second, third
        return product + self._weights[self._keys.find(trigram_key(first, second, SPACE)) + 1]
