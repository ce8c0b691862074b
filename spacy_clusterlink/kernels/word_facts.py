"""What scoring a name needs of each of its words, gathered in one place.

An index keeps those facts in six arrays, and fetching from each took longer than the scoring did.
"""

import cython
import numpy as np
from cython.cimports.libc.math import logf, sqrt
from cython.cimports.spacy_clusterlink.kernels.arrays import ByteBuffer, Ints, int64, prefetch, table_size, uint64
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks
from cython.cimports.spacy_clusterlink.kernels.tables import NameTables, Trigram, WordTables
from cython.cimports.spacy_clusterlink.kernels.trigrams import SPACE, TrigramVector, next_character, trigram_key
from cython.cimports.spacy_clusterlink.kernels.word_facts import LISTED, Facts

_MOST_LINES = cython.declare(int64, 1 << 16)
_MOST_TRIGRAMS = cython.declare(int64, (1 << 16) - 1)
_GENERIC_HEAD_WEIGHT = cython.declare(cython.double, 0.5)  # "injury" may be rare in a KB, but it says little


@cython.final
@cython.cclass
class WordFacts:
    """A cache with one line for each value of a word's low bits. No Python runs in it, so threads may share it."""

    def __init__(self, words: WordTables, generic_heads: Ints, negations: Ints) -> None:
        self.words, self.trigrams = words, Numbering()
        self.generic_heads, self.negations = _set_of(generic_heads), _set_of(negations)
        self._mask = min(table_size(len(words.hashes) // 2), _MOST_LINES) - 1
        size: int64 = cython.sizeof(Facts)
        self._memory = np.zeros((self._mask + 2) * size, np.uint8)
        memory: ByteBuffer = self._memory
        first_aligned: int64 = -self._memory.ctypes.data % size
        self._lines = cython.cast(cython.pointer[Facts], cython.address(memory[first_aligned]))

    def weight(self, word: int64, is_generic_head: cython.bint) -> float:
        """How much a word says, from near 0 for a word in every entity's names to 1 for a word in none."""
        count: int64 = self.words.entity_counts[word] if word >= 0 else 0
        weight = 1.0 - logf(1 + count) / self.words.highest_idf
        return weight * _GENERIC_HEAD_WEIGHT if is_generic_head else weight

    def prefetch_names(self, names: NameTables, first: int64, end: int64) -> cython.int:
        """Ask for the lines of these names' words, so that the waits for memory overlap."""
        for item in range(names.word_offsets[first], names.word_offsets[end]):
            word: int64 = names.words[item]
            prefetch(cython.address(self._lines[word & self._mask]))
            prefetch(cython.address(self.words.text_offsets[word]))
        return 0

    def trigram_number(self, key: uint64) -> int64:
        """From 1, or 0 for a new one once 16 bits are used up."""
        return 1 + (self.trigrams.add(key) if self.trigrams.size < _MOST_TRIGRAMS else self.trigrams.find(key))

    def _number_by_letters(self, first: int64, second: int64, third: int64) -> int64:
        if not (_is_letter(first) and _is_letter(second) and _is_letter(third)):
            return self.trigram_number(trigram_key(first, second, third))
        place = (first & 31) << 10 | (second & 31) << 5 | third & 31
        if not self._of_letters[place]:
            self._of_letters[place] = self.trigram_number(trigram_key(first, second, third))
        return self._of_letters[place]

    def _read(self, word: int64, facts: cython.pointer[Facts]) -> cython.int:
        words, facts.holder = self.words, 0
        facts.hash, facts.optional = words.hashes[word], sqrt(words.optional[word])
        facts.weight = self.weight(word, self.generic_heads.find(word) >= 0)
        facts.is_marker, facts.is_negation = words.is_marker[word] != 0, self.negations.find(word) >= 0
        at: int64 = words.text_offsets[word]
        end: int64 = words.text_offsets[word + 1]
        facts.opening = facts.length = 0
        for place in range(min(end - at, 4)):
            facts.opening |= cython.cast(uint64, words.text[at + place]) << 8 * place
        first: int64 = SPACE
        second: int64 = next_character(words, cython.address(at))
        is_listed: cython.bint = True
        for place in range(LISTED):
            facts.trigrams[place] = 0
            if second >= 0:
                third: int64 = next_character(words, cython.address(at)) if at < end else -1
                facts.trigrams[place] = self._number_by_letters(first, second, SPACE if third < 0 else third)
                is_listed &= facts.trigrams[place] != 0
                first, second, facts.length = second, third, place + 1
        facts.length *= is_listed and second < 0
        facts.holder = word + 1
        return 0


@cython.final
@cython.cclass
class Products:
    """A query's trigram vector, laid out for its dot products with words whose `Facts` are at hand."""

    def __cinit__(self, facts: WordFacts) -> None:
        self._facts, self._vector, self._filled = facts, TrigramVector(), Ranks()
        self._weights = np.zeros(_MOST_TRIGRAMS + 1, np.float32)

    def fill(self, trigrams: cython.const[Trigram][::1], start: int64, end: int64) -> cython.int:
        """Become the vector of `trigrams[start:end]`."""
        self._vector.fill(trigrams, start, end)
        self.norm = self._vector.norm
        for at in range(self._filled.size):
            self._weights[self._filled.values[at]] = 0
        self._filled.size = 0
        for at in range(start, end):
            if number := self._facts.trigram_number(trigrams[at].key):
                self._weights[number] += trigrams[at].weight * trigrams[at].weight
                self._filled.append(number)
        return 0


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_letter(character: int64) -> cython.bint:
    """From a to z, or the edge of a word. Their lowest five bits tell them apart."""
    return 97 <= character <= 122 or character == SPACE


@cython.cfunc
def _set_of(words: Ints) -> Numbering:
    numbering = Numbering()
    numbering.clear(8 * len(words))
    for word in words:
        numbering.add(word)
    return numbering
