cimport cython
from libc.stdint cimport INT32_MAX
from libc.string cimport memcpy

from .arrays cimport LongBuffer, float32, int32, int64, uint64


cdef inline int64 ranked(float32 score, int64 item) noexcept:
    """One integer that sorts by score, and among equal scores puts the lowest item highest."""
    cdef int32 bits
    memcpy(&bits, &score, 4)
    if bits < 0:
        bits ^= INT32_MAX
    return <int64>(<uint64>bits << 32) | (INT32_MAX - item)


cdef inline int64 item_of(int64 rank) noexcept:
    return INT32_MAX - (rank & INT32_MAX)


cdef inline float32 score_of(int64 rank) noexcept:
    """Of a score that is not negative."""
    cdef int32 bits = <int32>(rank >> 32)
    cdef float32 score
    memcpy(&score, &bits, 4)
    return score


@cython.final
cdef class Ranks:
    cdef LongBuffer values
    cdef int64 size

    cpdef int keep_best(self, int64 count) except -1
    cpdef int sort(self) except -1
    cdef int64 lowest(self) except? -1
    cdef int reserve(self, int64 room) except -1

    cdef inline int append(self, int64 rank) except -1:
        if self.size == self.values.shape[0]:
            self.reserve(self.size + 1)
        self.values[self.size] = rank
        self.size += 1
        return 0
