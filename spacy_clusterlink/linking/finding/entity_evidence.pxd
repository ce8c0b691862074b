cimport cython

from spacy_clusterlink.kernels.arrays cimport Ints, int64
from spacy_clusterlink.kernels.tables cimport Lists, NameTables


@cython.final
cdef class EntityEvidence:
    cdef object _index, _priors
    cdef NameTables _names
    cdef Lists _word_names
    cdef Ints _entity_counts, _child_counts
    cdef bint _has_popularity

    cdef int add(self, dict features, int64 name, int64 likeliest, int64 bearers, bint is_symbol) except -1
    cdef double _heading_share(self, int64 word) except -1
