cimport cython

from .arrays cimport int64, mixed, uint64


cdef struct Slot:
    uint64 key
    int64 count  # of the keys once this one was added, so that 0 marks an empty slot


@cython.final
cdef class Numbering:
    cdef readonly int64 size
    cdef Slot* _slots
    cdef int64 _mask

    cpdef int clear(self, int64 expected) except -1
    cpdef int64 add(self, uint64 key) except -1
    cdef int _grow(self) except -1

    cdef inline int64 find(self, uint64 key) noexcept:
        """The key's number, or -1."""
        return self._slot(key).count - 1

    cdef inline Slot* _slot(self, uint64 key) noexcept:
        """Where the key is, or else where it goes. The mask keeps this inside the table, which is never full."""
        cdef int64 at = mixed(key) & self._mask
        while self._slots[at].count and self._slots[at].key != key:
            at = (at + 1) & self._mask
        return &self._slots[at]
