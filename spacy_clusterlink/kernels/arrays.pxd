# The types of numbers and arrays, and the smallest steps on them, which every kernel inlines.

from libc cimport stdint

ctypedef stdint.uint8_t uint8
ctypedef stdint.int32_t int32
ctypedef stdint.uint32_t uint32
ctypedef stdint.int64_t int64
ctypedef stdint.uint64_t uint64
ctypedef float float32

# Arrays that are only read.
ctypedef const uint8[::1] Bytes
ctypedef const int32[::1] Ints
ctypedef const int64[::1] Longs
ctypedef const uint64[::1] Hashes
ctypedef const float32[::1] Floats
ctypedef const double[::1] Doubles
ctypedef const int64[:, ::1] LongTable

# The same, where the items need not be adjacent.
ctypedef const int32[:] IntColumn
ctypedef const float32[:] FloatColumn
ctypedef const double[:] DoubleColumn

# Arrays that are written to.
ctypedef uint8[::1] ByteBuffer
ctypedef int32[::1] IntBuffer
ctypedef int64[::1] LongBuffer
ctypedef float32[::1] FloatBuffer
ctypedef double[::1] DoubleBuffer


cdef extern from *:
    """
    #ifdef __GNUC__
    #define clusterlink_prefetch(address) __builtin_prefetch(address)
    #else
    #define clusterlink_prefetch(address) ((void)(address))
    #endif
    """
    # Start to fetch some memory, without waiting for it. Any address is safe.
    void prefetch "clusterlink_prefetch"(const void* address) noexcept


cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void* container)


cdef inline tuple untracked(tuple scalars):
    """A new tuple of strings and numbers, which the cycle collector then need not visit."""
    PyObject_GC_UnTrack(<void*>scalars)
    return scalars


cdef inline int check_span(int64 start, int64 end, int64 size) except -1:
    if not 0 <= start <= end <= size:
        raise IndexError("a span lies outside its table")
    return 0


cdef inline int64 table_size(int64 items) noexcept:
    """A power of two that leaves a hash table at least half empty."""
    cdef int64 size = 16
    while size < 2 * items:
        size *= 2
    return size


cdef inline int64 mixed(uint64 key) noexcept:
    """31 bits that depend on all of the key's. A stream's MinHash rests on the exact value."""
    return key * 0x9E3779B97F4A7C15ULL >> 33


cdef inline int64 first_not_below(Ints values, int64 start, int64 end, int64 value) except -1:
    """Binary search of `values[start:end]`."""
    cdef int64 middle
    while start < end:
        middle = (start + end) >> 1
        if values[middle] < value:
            start = middle + 1
        else:
            end = middle
    return start


cdef inline int64 first_key_not_below(Hashes keys, uint64 key) except -1:
    cdef int64 start = 0, end = keys.shape[0], middle
    while start < end:
        middle = (start + end) >> 1
        if keys[middle] < key:
            start = middle + 1
        else:
            end = middle
    return start
