cimport cython

from spacy_clusterlink.kernels.arrays cimport Ints, Longs

from .page cimport Page
from .proposal cimport Naming, Proposal


@cython.final
cdef class Families:
    cdef Longs _offsets
    cdef Ints _parents

    cdef tuple of(self, Naming naming)
    cdef frozenset _parents_of(self, entities)


@cython.final
cdef class Support:
    cdef Page _page
    cdef Families _families
    cdef dict _starting, _ending, _named, _children, _descendants
    cdef double _density

    cdef dict of_naming(self, Naming naming, Py_ssize_t uses)
    cdef dict in_list(self, Proposal proposal)
    cdef bint _lies_in(self, Naming inner, Naming outer) except -1
