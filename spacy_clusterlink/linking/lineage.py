"""The nearest ancestors of many entities at once."""

from typing import NamedTuple

import numpy as np

from ..kb.index import Index
from ..kb.storage import owners, row_items
from ..types import Array

_DEPTH = 3  # generations. Anything further up is shared by too much of a KB to say anything.
_MOST_IN_A_GENERATION = 6


class Lineage(NamedTuple):
    """An item for each ancestor of each entity. An ancestor that the KB lacks is numbered after the entities."""

    rows: Array  # the entity's position among those asked about
    ancestors: Array
    depths: Array  # 1 for a parent


def has_hierarchy(index: Index) -> bool:
    return len(index.parents.columns) > 0


def lineage(index: Index, entities: Array) -> Lineage:
    """Each ancestor comes once, at its least depth. In a loop, an entity is not its own ancestor."""
    if not has_hierarchy(index):
        return Lineage(*np.zeros((3, 0), np.int64))
    rows, current = np.arange(len(entities), dtype=np.int64), entities.astype(np.int64)
    seen, generations = [rows << 32 | current], []
    for depth in range(1, _DEPTH + 1):
        is_entity = current < len(index)
        items, offsets = row_items(index.parents.offsets, current[is_entity])
        keys = np.unique(rows[is_entity][owners(offsets)] << 32 | index.parents.columns[items])
        for earlier in seen:
            keys = keys[~_among(keys, earlier)]
        keys = keys[np.arange(len(keys)) - (keys >> 32).searchsorted(keys >> 32) < _MOST_IN_A_GENERATION]
        rows, current = keys >> 32, keys & 0xFFFFFFFF
        seen.append(keys)
        generations.append((rows, current, np.full(len(keys), depth)))
    return Lineage(*map(np.concatenate, zip(*generations, strict=True)))


def _among(keys: Array, sorted_keys: Array) -> Array:
    return sorted_keys.searchsorted(keys, "right") > sorted_keys.searchsorted(keys)
