cimport cython

from spacy_clusterlink.kernels.arrays cimport int64

from .page cimport Page
from .proposal cimport Proposal


@cython.final
cdef class Surroundings:
    cdef Page _page
    cdef list _pieces
    cdef object _language
    cdef dict _counts, _surnames
    cdef set _addresses
    cdef bint capitalises_nouns, is_uncased

    cdef bint tells_case(self, int64 first, int64 last) except -1
    cdef int add_features(self, Proposal proposal, dict features) except -1
    cdef int _add_case(self, Proposal proposal, dict features) except -1
    cdef int _add_word_before(self, Proposal proposal, dict features) except -1
    cdef int _add_word_after(self, Proposal proposal, dict features) except -1
    cdef bint _opens_name(self, int64 at) except -1
    cdef bint _is_among(self, int64 first, int64 last, int64 case) except -1
    cdef int64 _count(self, str word) except -1
    cdef double _share_as_surname(self, str word) except -1
