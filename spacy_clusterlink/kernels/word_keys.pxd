cpdef object word_key(word)
cpdef list content_keys(list words)
cpdef bint is_marker(word) except -1


cdef class Zipfs:
    cdef dict _frequencies

    cpdef double of(self, word) except -1
