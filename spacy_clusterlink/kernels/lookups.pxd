cimport cython

from .arrays cimport Bytes, Hashes, Ints, Longs, int64, uint32, uint64


cpdef uint64 hash_of(text) except? 0


cdef class Utf8Table:
    cdef Bytes utf8
    cdef Longs bounds

    cdef str string(self, int64 row)


@cython.final
cdef class SortedHashes:
    cdef Hashes _wide
    cdef const uint32[::1] _narrow
    cdef Ints _rows
    cdef int64 _size
    cdef int _shift

    cdef uint64 _at(self, int64 place) except? 0
    cdef int64 first_not_below(self, uint64 key) except -1
    cpdef int64 find(self, uint64 key) except -2
    cpdef list rows_of(self, uint64 key)


cdef class KnownWords:
    cdef SortedHashes _base, _added
    cdef Ints _entity_counts

    cdef int64 number_of(self, uint64 key) except -2
    cpdef int64 number(self, word) except -2
    cpdef list numbers(self, words)
