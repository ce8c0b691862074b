from .arrays cimport int64


cpdef object word_key(word)
cpdef list content_keys(list words)
cpdef bint is_marker(word) except -1


cdef struct Entry:
    int64 key  # the hash of a word
    double zipf  # or 0 in an empty slot


cdef class Zipfs:
    cdef Entry* _entries
    cdef int64 _mask

    cpdef double of(self, word) except -1
    cdef int ask_for(self, str word) except -1
    cdef Entry* _entry(self, int64 key) noexcept
