from spacy_clusterlink.kernels.arrays cimport int64

from .page cimport Page
from .proposal cimport Naming, Proposal


# In pieces. If the name is interrupted, `head_end` is the last before that, and `tail_start` the first after.
cdef struct Place:
    int64 first, last, head_end, tail_start, skipped_words


cpdef Proposal proposal_at(Page page, int64 first, int64 last, Naming naming, dict features=*)
