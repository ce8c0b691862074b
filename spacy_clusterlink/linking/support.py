"""How a document's other mentions support a candidate: by meaning it, or its relatives in the hierarchy."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..kb.storage import owners, positions
from ..types import Array
from .lineage import Lineage
from .queries import Query

# Relatives say much where several entities bear a proper name, and little against a better name.
SUPPORT_FEATURES = (
    "itself_named",
    "one_word_itself_named",
    "relative_named",
    "relative_of_namesake",
    *(f"{each}_of_proper_name" for each in ("itself", "parent", "ancestor", "descendant", "sibling", "cousin")),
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
    query = owners(offsets).astype(np.int64)
    document = owners(documents).astype(np.int64)[query]
    rows, ancestors, depths = family
    everything = np.arange(len(entities))

    def of_others(givers: Array, given: Array, takers: Array, taken: Array) -> Array:
        """For each taker, the ψ that the other queries of its document give to its entity in `taken`."""
        totals = [
            _sums(group[givers] << 32 | given, psi[givers], group[takers] << 32 | taken) for group in (document, query)
        ]
        return np.maximum(totals[0] - totals[1], 0)

    askers, asked = np.concatenate([everything, rows]), np.concatenate([entities, ancestors])
    itself, as_ancestor = np.split(of_others(everything, entities, askers, asked), [len(entities)])
    below, below_ancestor = np.split(of_others(rows, ancestors, askers, asked), [len(entities)])
    beside = np.maximum(below_ancestor - (itself + below)[rows], 0)

    def most(values: Array, chosen: Array) -> Array:
        result = np.zeros(len(entities))
        np.maximum.at(result, rows[chosen], values[chosen])
        return result

    support = [
        itself,
        most(as_ancestor, depths == 1),
        most(as_ancestor, depths > 1),
        below,
        most(beside, depths == 1),
        most(beside, depths == 2),
    ]
    strength = np.log1p(np.stack(support, axis=1) / _FAINT) / np.log1p(1 / _FAINT)
    same, parent, ancestor, descendant, sibling, _ = strength.T
    return np.column_stack(
        [
            same,
            same * kinds.one_word,
            np.maximum(parent, descendant),
            np.maximum.reduce([parent, ancestor, descendant, sibling]) * kinds.is_contested,
            strength * (kinds.is_contested * kinds.is_proper)[:, None],
        ]
    )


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


def _sums(keys: Array, weights: Array, asked: Array) -> Array:
    distinct, inverse = np.unique(keys, return_inverse=True)
    return np.append(np.bincount(inverse, weights, len(distinct)), 0.0)[positions(distinct, asked)]
