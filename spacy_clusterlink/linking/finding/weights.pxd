cimport cython

from spacy_clusterlink.kernels.arrays cimport int64


cdef struct Ranking:
    int64 size
    # The reasons on both sides, and room for one more.
    int64[7] numbers
    double[7] weights


@cython.final
cdef class Weigher:
    cdef dict _term, _proper

    cpdef tuple logits(self, dict features)
    cpdef double logit(self, dict features, double properness) except? -1
    cdef tuple reasons(self, dict features, double properness, dict learned)


cpdef double blend(tuple logits, double properness) except? -1
cpdef double sigmoid(double logit) noexcept
cdef double rounded(double value, int64 places) except? -1


cdef inline int put(dict features, name, double value) except -1:
    """Set a feature, unless it is zero."""
    if value:
        features[name] = 1.0 if value == 1 else <object>value
    return 0
