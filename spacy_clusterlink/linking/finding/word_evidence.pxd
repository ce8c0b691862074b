cimport cython

from spacy_clusterlink.kernels.arrays cimport int64


cdef struct Wording:
    int64 case
    double commonness  # of a single word, above the rarest that is listed


@cython.final
cdef class WordEvidence:
    cdef object _language, _zipf
    cdef frozenset _stop_words
    cdef bint _is_english

    cdef Wording add(self, dict features, str written, tuple keys) except *
    cdef Wording _add_of_word(self, dict features, str word, str key) except *


cdef bint is_unspaced(str written) except -1
cdef int add_symbol_evidence(dict features, str written, str name, double commonness, double symbols) except -1
