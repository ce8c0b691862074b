cimport cython

from spacy_clusterlink.kernels.arrays cimport int64


@cython.final
@cython.no_gc
cdef class Naming:
    cdef readonly str name, reading, opening
    cdef readonly tuple entities, logits
    cdef readonly dict features
    cdef readonly double proper, commonness
    cdef readonly object case
    cdef readonly bint is_exact, is_symbol, is_reference
    cdef int64 case_number
    cdef str label
    cdef readonly tuple family


@cython.final
@cython.no_gc
cdef class Proposal:
    cdef public int64 first, last, start, end, antecedent
    cdef public Naming naming
    cdef public dict features, learned
    cdef public double properness, logit, probability
