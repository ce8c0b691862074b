cimport cython
from cpython.array cimport array

from .arrays cimport int64
from .lookups cimport KnownWords
from .tables cimport Token
from .word_keys cimport Zipfs


@cython.final
@cython.no_gc
cdef class Piece:
    cdef readonly str text
    cdef Py_hash_t hash  # of the text. With this and its size at hand, a scan seldom has to fetch the text.
    cdef int64 size
    cdef readonly bytes tokens  # `TOKEN`s
    cdef readonly bytes related  # `RELATED` words of the index, for each token
    cdef readonly tuple keys  # of its words, without function words
    cdef readonly object case
    cdef readonly double zipf
    cdef readonly bint is_stop_word, is_marker
    cdef readonly bint is_known  # whether names hold all its words
    cdef object respelling  # its naming as a respelled name, or None. False until that is looked for.


@cython.final
@cython.no_gc
cdef class _Part:
    cdef Token token
    cdef bytes related
    cdef bint is_known


cdef class PieceReader:
    cdef KnownWords _known
    cdef Zipfs _zipfs
    cdef object _stand_ins, _rules
    cdef frozenset _stop_words
    cdef dict _pieces, _parts
    cdef list _latest

    cdef list pieces_in(self, str text, array starts, array ends)
    cpdef bint is_known(self, str word) except -1
    cdef int _add_pieces(self, list pieces, str text, long long* starts, long long* ends, int64 count) except -1
    cdef Piece _piece(self, str text)
    cdef Piece _read(self, str text)
    cdef _Part _part(self, key)
