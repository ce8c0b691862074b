"""Add entities and aliases to an index folder, whole or not at all."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

from ..entity import Entity, merged
from ..errors import bad_input
from ..io.whole_writes import whole_file
from .additions import extended
from .entity_table import EntityTable, alt_id_owners
from .grown import GrownIndex, load_index
from .index import Index
from .lock import sole_writer
from .manifest import MANIFEST, grown_manifest, is_additions, is_cached, manifest_bytes, parsed_manifest

Row = tuple[str, Entity]  # with where it comes from, for messages


class Added(NamedTuple):
    entities: int
    names: int  # of the new entities
    changed: int  # entities that the index had
    aliases: int  # that those gained


def add_to_index(rows: Iterable[Row], path: Path) -> Added:
    _check_addable(path)
    rows = list(rows)
    with sole_writer(path):
        index = load_index(path)
        base, earlier = (index.base, index.added) if isinstance(index, GrownIndex) else (index, None)
        changes = _changes(rows, [earlier, base] if earlier else [base])
        if changes:
            _write(index, base, earlier, [after for _, after in changes])
    new = [after for before, after in changes if before is None]
    gains = [len(after.aliases) - len(before.aliases) for before, after in changes if before]
    return Added(len(new), sum(1 + len(entity.aliases) for entity in new), len(gains), sum(gains))


def _check_addable(path: Path) -> None:
    cure = "Build one with 'clusterlink index KB --output DIR', and add to that"
    if not (path / MANIFEST).is_file():
        fault = "this is not an index folder" if path.exists() else "there is no index here to add to"
        raise bad_input(path, None, fault, cure)
    if is_cached(path):
        raise bad_input(path, None, "this index belongs to the cache, so it cannot be added to", cure)
    load_index(path)  # so that damage is reported before the input is read, and as damage


def _changes(rows: Sequence[Row], tables: Sequence[EntityTable]) -> list[tuple[Entity | None, Entity]]:
    """Each entity that the rows change, as it was and as it will be, sorted by id. The newest table comes first."""
    stored: dict[str, Entity | None] = {}

    def before(id_: str) -> Entity | None:
        if id_ not in stored:
            versions = (table.entity(number) for table in tables if (number := table.number(id_)) is not None)
            stored[id_] = next(versions, None)
        return stored[id_]

    owners: dict[str, set[str]] = defaultdict(set)
    if unknown := {row.concept_id for _, row in rows if before(row.concept_id) is None}:
        for alt_id, owner in (pair for table in tables for pair in alt_id_owners(table, unknown)):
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
    pairs = ((before(id_), merged(*records[id_])) for id_ in sorted(records))
    return [(old, new) for old, new in pairs if old != new]


def _write(index: Index, base: Index, earlier: EntityTable | None, entities: Sequence[Entity]) -> None:
    """The additions go to a file with a new name. Replacing the manifest is the one step that changes the index."""
    types = index.type_names + sorted({type_ for e in entities for type_ in e.types}.difference(index.type_names))
    content = extended(base, earlier, entities, types).content()
    fields = [[getattr(entity, field) for field in Entity.__slots__] for entity in entities]
    fingerprint = sha256(json.dumps([index.fingerprint, fields]).encode()).hexdigest()[:32]
    manifest = grown_manifest(base.manifest, fingerprint=fingerprint, types=types, size=len(content))
    try:
        for name, data in ((manifest["additions"], content), (MANIFEST, manifest_bytes(manifest))):
            with whole_file(index.path / name, durable=True) as file:
                file.write(data)
    except OSError as error:
        cure = "Check the folder's permissions and the disk's free space"
        raise bad_input(index.path, None, f"nothing was added ({error.strerror})", cure) from error
    finally:
        _remove_leftovers(index.path)


def _remove_leftovers(path: Path) -> None:
    current = parsed_manifest(path).get("additions")
    for file in path.iterdir():
        if is_additions(file.name) and file.name != current:
            with suppress(OSError):
                file.unlink()
