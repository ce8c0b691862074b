cimport cython

from .arrays cimport ByteBuffer, IntBuffer, int32, int64, uint64


cdef struct Scan:
    uint64 opening, mask
    int64 stem, length, at, end


@cython.final
cdef class Openings:
    cdef IntBuffer _offsets, _numbers
    cdef uint64[::1] _openings
    cdef ByteBuffer _lengths
    cdef int64 _mask, _longest_ending

    cdef Scan scan(self, int32* letters, int64 length, int64 stem) except *
    cdef int64 next(self, Scan* scan) except -2
