cimport cython

from .arrays cimport ByteBuffer, Bytes, IntBuffer, LongBuffer, int32, int64
from .tables cimport NameTables, WordTables

cdef enum:
    LONGEST = 24  # words of a name
    LONGEST_VARIED = 10


@cython.final
cdef class Anchors:
    cdef WordTables words
    cdef NameTables names
    cdef Bytes is_free  # by word: whether it is a function word
    cdef bint has_free
    cdef LongBuffer offsets
    cdef IntBuffer seconds, numbers
    cdef ByteBuffer versions  # 0 for the whole name, 1 + the place of a word left out, or `CUT` + the words kept

    cdef int64 words_of(self, int64 name, int64 version, int32* words) except -1
