"""The entities' parents as numbers, and walks through them. A hierarchy may have loops."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np
from spacy.util import minibatch

from ..types import Array
from .entity_table import EntityTable, listed
from .storage import Folder, Lookup, hashes, items_of, offsets_of, owners

_ROWS_AT_ONCE = 50_000


class Relatives(NamedTuple):
    """Row i is `columns[offsets[i]:offsets[i + 1]]`. Both are empty if no entity has a parent."""

    offsets: Array
    columns: Array


NO_RELATIVES = Relatives(np.zeros(0, np.int64), np.zeros(0, np.int32))


def write_parents(folder: Folder, table: EntityTable) -> None:
    """A parent that is no entity's id is numbered after the entities, by its place in `other_parents`."""
    if not table.parent_lists:
        return
    by_id = Lookup.of(np.concatenate([hashes(ids) for ids in minibatch(table.ids, _ROWS_AT_ONCE)]))
    others: dict[str, int] = {}
    parts = []
    for rows in minibatch(map(listed, table.parent_lists), _ROWS_AT_ONCE):
        ids = [id_ for row in rows for id_ in row]
        numbers = by_id.first(hashes(ids)).astype(np.int32)
        for place in np.flatnonzero(numbers < 0).tolist():
            numbers[place] = len(table) + others.setdefault(ids[place], len(others))
        folder.append_offsets("parents.offsets", map(len, rows))
        parts.append(numbers)
    folder.put_array("parents.columns", np.concatenate(parts))
    folder.append_strings("other_parents", others)


def stored_parents(table: EntityTable) -> tuple[Relatives, Sequence[str]]:
    """What `write_parents` wrote."""
    if not table.parent_lists:
        return NO_RELATIVES, ()
    folder = table.folder
    return Relatives(folder.array("parents.offsets"), folder.array("parents.columns")), folder.strings("other_parents")


def through_alt_ids(parents: Relatives, others: Sequence[str], table: EntityTable) -> Relatives:
    """Give a parent that is written as an alt id its entity's number."""
    meant = {
        len(table) + place: number
        for place, id_ in enumerate(others)
        if (number := table.number_by_alt_id(id_)) is not None
    }
    if not meant:
        return parents
    numbers = np.arange(len(table) + len(others), dtype=np.int32)
    numbers[list(meant)] = list(meant.values())
    rows, columns = owners(parents.offsets), numbers[parents.columns]
    kept = np.sort(np.unique(rows.astype(np.int64) * len(numbers) + columns, return_index=True)[1])
    return Relatives(offsets_of(np.bincount(rows[kept], minlength=len(table))), columns[kept])


def children_of(parents: Relatives) -> Relatives:
    if not len(parents.offsets):
        return NO_RELATIVES
    size = len(parents.offsets) - 1
    is_known = parents.columns < size
    columns, rows = parents.columns[is_known], owners(parents.offsets)[is_known]
    return Relatives(offsets_of(np.bincount(columns, minlength=size)), rows[np.argsort(columns, kind="stable")])


def reached(relatives: Relatives, starts: Iterable[int]) -> list[int]:
    """The starts, and then every entity that they lead to, nearest first."""
    found = list(dict.fromkeys(starts))
    if not len(relatives.columns):
        return found
    offsets, columns, size = items_of(relatives.offsets), items_of(relatives.columns), len(relatives.offsets) - 1
    seen = set(found)
    for entity in found:  # which grows
        for relative in columns[offsets[entity] : offsets[entity + 1]]:
            if relative < size and relative not in seen:
                seen.add(relative)
                found.append(relative)
    return found
