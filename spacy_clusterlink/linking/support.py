"""How a document's other mentions support a candidate: by meaning it, or its relatives in the hierarchy."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..kernels.relatives import KINSHIPS, kin_support
from ..types import Array
from .lineage import Lineage
from .queries import Query

# Relatives say much where several entities bear a proper name, and little against a better name.
SUPPORT_FEATURES = (
    "itself_named",
    "one_word_itself_named",
    "relative_named",
    "relative_of_namesake",
    *(f"{each}_of_proper_name" for each in KINSHIPS),
)

_FAINT = 0.05  # support well below this says nothing, and each doubling above it says as much


class Kinds(NamedTuple):
    """What is true of each shortlisted entity."""

    is_contested: Array  # another bears its name
    is_proper: Array  # of the mention
    one_word: Array  # how well the mention could be one word for it


def support_features(
    documents: Array, offsets: Array, entities: Array, family: Lineage, psi: Array, kinds: Kinds
) -> Array:
    """A row for each shortlisted entity, given a first ψ for each.

    `documents` holds where each one's queries start, and `offsets` where each query's shortlist does.
    """
    columns = tuple(np.ascontiguousarray(column, np.int64) for column in family)
    strength = kin_support(documents, offsets, entities.astype(np.int64), columns, psi, _FAINT)
    same, parent, ancestor, descendant, sibling, _ = strength.T
    features = np.empty((len(entities), len(SUPPORT_FEATURES)), np.float32)
    features[:, 0], features[:, 1], features[:, 2] = same, same * kinds.one_word, np.maximum(parent, descendant)
    features[:, 3] = np.maximum.reduce([parent, ancestor, descendant, sibling]) * kinds.is_contested
    features[:, 4:] = strength * (kinds.is_contested * kinds.is_proper)[:, None]
    return features


def nested_support(documents: Array, offsets: Array, entities: Array, queries: Sequence[Query], psi: Array) -> Array:
    """For each shortlisted entity, the most ψ that it gets from a mention nested in the query's."""
    support = np.zeros(len(entities))
    for first, end in pairwise(documents.tolist()):
        outers = [query for query in range(first, end) if queries[query].holds]
        by_name = {queries[query].name: query for query in range(first, end)} if outers else {}
        for outer in outers:
            own = slice(*offsets[outer : outer + 2])
            for inner in (by_name[name] for name in queries[outer].holds if name in by_name):
                other = slice(*offsets[inner : inner + 2])
                support[own] = np.maximum(support[own], (entities[own, None] == entities[other]) @ psi[other])
    return support
