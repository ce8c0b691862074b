"""Add entities and aliases to an index folder."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

from ..entity import Entity, merged
from ..errors import bad_input
from .changes import change_index, check_changeable, stored
from .entity_table import alt_id_owners
from .grown import GrownIndex
from .index import Index

Row = tuple[str, Entity]  # with where it comes from, for messages


class Added(NamedTuple):
    entities: int
    names: int  # of the new entities
    changed: int  # entities that the index had
    aliases: int  # that those gained


def add_to_index(rows: Iterable[Row], path: Path) -> Added:
    check_changeable(path)
    changes = change_index(path, partial(_merged_rows, list(rows)))
    new = [after for before, after in changes if after and not before]
    gains = [len(after.aliases) - len(before.aliases) for before, after in changes if before and after]
    return Added(len(new), sum(1 + len(entity.aliases) for entity in new), len(gains), sum(gains))


def _merged_rows(rows: Sequence[Row], index: Index) -> dict[str, Entity]:
    """Each entity that the rows speak of, as it will be."""
    before = cache(partial(stored, index))
    tables = [index.added, index.base] if isinstance(index, GrownIndex) else [index]
    owners: dict[str, set[str]] = defaultdict(set)
    if unknown := {row.concept_id for _, row in rows if before(row.concept_id) is None}:
        for alt_id, owner in (pair for table in tables for pair in alt_id_owners(table, unknown)):
            if (known := before(owner)) and alt_id in known.alt_ids:  # the base keeps what has been corrected
                owners[alt_id].add(owner)

    records: dict[str, list[Entity]] = {}
    for place, row in rows:
        id_ = row.concept_id
        meant = [id_] if id_ in records or before(id_) else sorted(owners[id_]) or [id_]
        if len(meant) > 1:
            # A file that made its own id ambiguous must still be harmless the second time.
            if any((known := before(owner)) and merged(known, row) == known for owner in meant):
                continue
            fault = f"the id {id_!r} is an alt id of both {meant[0]!r} and {meant[1]!r}"
            raise bad_input(place, None, fault, "Write the id of the one that you mean")
        if meant[0] not in records:
            records[meant[0]] = [known] if (known := before(meant[0])) else []
        records[meant[0]].append(row)
        for alt_id in row.alt_ids:
            owners[alt_id].add(meant[0])
    return {id_: merged(*same) for id_, same in records.items()}
