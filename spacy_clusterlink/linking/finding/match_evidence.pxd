cimport cython

from spacy_clusterlink.kernels.arrays cimport Floats, Ints, int64
from spacy_clusterlink.kernels.tables cimport Lists, NameTables


cdef class Name:
    cdef str text
    cdef tuple keys
    # As in `Fit`.
    cdef int64 number, version, derived, misspelt, synonyms, generic_heads
    cdef double distance
    cdef bint is_shortened


@cython.final
cdef class MatchEvidence:
    cdef object _index, _known, _zipf, _inflections
    cdef bint _is_english
    cdef NameTables _names
    cdef Lists _substitutes
    cdef Floats _optional
    cdef Ints _entity_counts

    cdef int add(self, dict features, str written, tuple keys, Name name) except -1
    cdef int _add_inflection(self, dict features, str written, tuple keys, Name name) except -1
    cdef int _add_variation(self, dict features, str written, tuple keys, Name name) except -1
    cdef double _strongest_substitution(self, list words, list others) except -1
    cdef int _add_shortening(self, dict features, tuple keys, Name name) except -1


cdef bint is_in_order(tuple keys, tuple others) except -1
