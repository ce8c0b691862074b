"""A prior that needs no labels: an entity that other entities are named after is one that people mention."""

import numpy as np
from scipy.sparse import csr_matrix

from ..text.normalize import is_acronym
from ..types import Array
from .index import Index
from .storage import owners, positions

_LONGEST = 4  # words


def citation_counts(index: Index) -> Array:
    """For each entity, how many others hold one of its names within one of theirs. Acronyms do not count."""
    offsets = index.name_words.offsets
    # A name's key is the sum of its words' hashes, so that of any run of words is a difference of running sums.
    sums = np.concatenate([np.zeros(1, np.uint64), index.word_hashes[index.name_words.columns].cumsum()])
    keys, name_keys = np.unique(sums[offsets[1:]] - sums[offsets[:-1]], return_inverse=True)
    name_at, lengths = owners(offsets), np.diff(offsets)
    cited, citing = [], []
    for size in range(1, _LONGEST + 1):
        starts = np.arange(max(len(name_at) - size + 1, 0))
        starts = starts[(name_at[starts] == name_at[starts + size - 1]) & (lengths[name_at[starts]] > size)]
        rows = positions(keys, sums[starts + size] - sums[starts])
        cited.append(rows[rows >= 0])
        citing.append(index.name_entities[name_at[starts[rows >= 0]]])
    telling = np.fromiter((len(name) > 3 and not is_acronym(name) for name in index.names), bool)
    has_key = _incidence(index.name_entities[telling], name_keys[telling], (len(index), len(keys)))
    cites = has_key @ _incidence(np.concatenate(cited), np.concatenate(citing), (len(keys), len(index)))
    return (cites.getnnz(axis=1) - (cites.diagonal() > 0)).astype(np.int32)


def _incidence(rows: Array, columns: Array, shape: tuple[int, int]) -> csr_matrix:
    return csr_matrix((np.ones(len(rows), np.float32), (rows, columns)), shape)
