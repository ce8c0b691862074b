cimport cython

from .arrays cimport Bytes, FloatBuffer, int64, uint64
from .numbering cimport Numbering
from .tables cimport Trigram, WordTables

cdef enum:
    SPACE = 32  # which stands on both sides of a word


cdef inline uint64 trigram_key(uint64 first, uint64 second, uint64 third) noexcept:
    """As `ngram_keys` gives it."""
    cdef uint64 multiplier = 0x9E3779B97F4A7C15ULL
    return ((3 * multiplier + first) * multiplier + second) * multiplier + third


cdef inline int64 next_character(WordTables words, int64* at) except -1:
    """The code point that starts at a byte of the words' UTF-8. Moves `at` past it."""
    cdef int64 code = words.text[at[0]], length = 1, following
    if code >= 0x80:
        length = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
        code &= 0x7F >> length
        for following in range(at[0] + 1, at[0] + length):
            code = code << 6 | words.text[following] & 0x3F
    at[0] += length
    return code


@cython.final
cdef class TrigramVector:
    cdef double norm
    cdef Numbering _keys
    cdef FloatBuffer _weights

    cdef int fill(self, const Trigram[::1] trigrams, int64 start, int64 end) except -1
    cdef double product(self, WordTables words, int64 word) except? -1
