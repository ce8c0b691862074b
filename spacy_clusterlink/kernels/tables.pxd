cimport cython

from .arrays cimport Bytes, Floats, Hashes, Ints, Longs, float32, int32, int64, uint8, uint32, uint64

# As in records.py.
cdef enum:
    SAME, DERIVED, MISSPELT, SYNONYM, GENERIC_HEAD, ALIKE

cdef struct Word:
    uint64 hash
    int32 number
    uint8 is_number, is_marker, is_generic_head, is_negation
    int32 related
    float32 norm

cdef struct Trigram:
    uint64 key
    float32 weight

cdef struct Related:
    int32 word, relation
    float32 closeness, product

cdef struct Token:
    uint64 hash
    int32 related
    uint8 opens, is_free, is_conjunction

cdef struct Reading:
    int32 text, is_split, words, trigrams, related


@cython.final
cdef class WordTables:
    cdef Bytes text, is_marker
    cdef Longs text_offsets
    cdef Hashes hashes
    cdef Floats norms, optional
    cdef Ints entity_counts
    cdef double highest_idf


@cython.final
cdef class NameTables:
    cdef Ints word_offsets, words, entities
    cdef Floats norms
    cdef const uint32[:, ::1] spellings
    cdef Longs of_entities


@cython.final
cdef class Lists:
    cdef Ints offsets, columns
    cdef Floats values


@cython.final
cdef class Readings:
    cdef Longs offsets
    cdef const Reading[::1] starts
    cdef const Word[::1] words
    cdef const Trigram[::1] trigrams
    cdef const Related[::1] related
    cdef int64 most_related
