from spacy_clusterlink.kernels.arrays cimport int64

from .page cimport Page
from .proposal cimport Naming, Proposal


cpdef Proposal proposal_at(Page page, int64 first, int64 last, Naming naming, dict features=*)
