cimport cython
from libc.stdint cimport uint16_t

from .arrays cimport FloatBuffer, float32, int32, int64, uint8, uint32, uint64
from .numbering cimport Numbering
from .ranks cimport Ranks
from .tables cimport NameTables, Trigram, WordTables
from .trigrams cimport TrigramVector

cdef enum:
    LISTED = 18  # trigrams, which make the facts fill one line of the processor's cache

cdef struct Facts:
    uint64 hash
    int32 holder  # the word's number plus one, so that 0 marks an empty line
    float32 weight, optional
    uint32 opening  # its first four bytes, the first in the lowest
    uint8 is_marker, is_negation
    uint8 length  # or 0 if its trigrams are not listed
    uint16_t trigrams[LISTED]


@cython.final
cdef class WordFacts:
    cdef WordTables words
    cdef Numbering generic_heads, negations, trigrams
    cdef uint16_t _of_letters[1 << 15]  # the numbers of the trigrams from a to z that have been met
    cdef object _memory
    cdef Facts* _lines
    cdef int64 _mask

    cdef double weight(self, int64 word, bint is_generic_head) except? -1
    cdef int _read(self, int64 word, Facts* facts) except -1
    cdef int64 trigram_number(self, uint64 key) except -1
    cdef int64 _number_by_letters(self, int64 first, int64 second, int64 third) except -1
    cdef int prefetch_names(self, NameTables names, int64 first, int64 end) except -1

    cdef inline Facts* of(self, int64 word) except NULL:
        """Good until the next call. The mask keeps it inside the table."""
        cdef Facts* facts = &self._lines[word & self._mask]
        if facts.holder != word + 1 or word < 0:
            self._read(word, facts)
        return facts


@cython.final
cdef class Products:
    cdef double norm
    cdef WordFacts _facts
    cdef TrigramVector _vector
    cdef FloatBuffer _weights
    cdef Ranks _filled  # the places in `_weights`, as plain numbers

    cdef int fill(self, const Trigram[::1] trigrams, int64 start, int64 end) except -1

    cdef inline double product(self, Facts* facts) except? -1:
        """As `TrigramVector` gives it. `_weights` has a place for each number of 16 bits."""
        cdef float32* weights = &self._weights[0]
        cdef double total = 0
        cdef int at
        if not facts.length:
            return self._vector.product(self._facts.words, facts.holder - 1)
        for at in range(LISTED // 2):  # the rest of the list is zeros, which cost less than a mispredicted end
            total += weights[facts.trigrams[at]]
        if facts.length > LISTED // 2:
            for at in range(LISTED // 2, LISTED):
                total += weights[facts.trigrams[at]]
        return total
