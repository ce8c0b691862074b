cimport cython
from cpython.array cimport array

from spacy_clusterlink.kernels.arrays cimport int64


@cython.final
@cython.no_gc
cdef class Page:
    cdef readonly str text
    cdef readonly list pieces
    cdef readonly array starts, ends
    cdef readonly bytearray gaps
    cdef list read

    cpdef str written(self, int64 first, int64 last)
    cpdef list places(self, int64 gap)
    cpdef (int64, int64) within(self, int64 start, int64 end)
    cdef str word(self, int64 at)
    cdef int64 start(self, int64 at) except -1
    cdef int64 end(self, int64 at) except -1
    cdef int64 first_from(self, int64 offset) except -1
