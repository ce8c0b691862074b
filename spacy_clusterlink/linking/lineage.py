"""The nearest ancestors of many entities at once."""

from typing import NamedTuple

import numpy as np

from ..kb.index import Index
from ..kernels.relatives import nearest_ancestors
from ..types import Array

_DEPTH = 3  # generations. Anything further up is shared by too much of a KB to say anything.
_MOST_IN_A_GENERATION = 6


class Lineage(NamedTuple):
    """An item for each ancestor of each entity. An ancestor that the KB lacks is numbered after the entities."""

    rows: Array  # the entity's position among those asked about, in ascending order
    ancestors: Array
    depths: Array  # 1 for a parent


def has_hierarchy(index: Index) -> bool:
    return len(index.parents.columns) > 0


def lineage(index: Index, entities: Array) -> Lineage:
    """Each ancestor comes once, at its least depth. In a loop, an entity is not its own ancestor."""
    if not has_hierarchy(index):
        return Lineage(*np.zeros((3, 0), np.int64))
    offsets, parents = (
        index.parents.offsets.astype(np.int64, copy=False),
        index.parents.columns.astype(np.int32, copy=False),
    )
    return Lineage(*nearest_ancestors(offsets, parents, entities.astype(np.int64), _DEPTH, _MOST_IN_A_GENERATION))
