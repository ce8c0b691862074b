"""Change the entities of an index folder, whole or not at all."""

import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from ..entity import Entity, fields_of
from ..errors import bad_input
from ..io.whole_writes import whole_file
from .additions import extended
from .grown import GrownIndex, load_index
from .index import Index
from .lock import sole_writer
from .manifest import MANIFEST, grown_manifest, is_additions, is_cached, manifest_bytes, parsed_manifest

Plan = Callable[[Index], Mapping[str, Entity | None]]  # what each id is to hold, or None to remove it
Change = tuple[Entity | None, Entity | None]  # as it was, and as it is


def check_changeable(path: Path) -> None:
    cure = "Build one with 'clusterlink index KB --output DIR', and change that"
    if not (path / MANIFEST).is_file():
        fault = "this is not an index folder" if path.exists() else "there is no index here to change"
        raise bad_input(path, None, fault, cure)
    if is_cached(path):
        raise bad_input(path, None, "this index belongs to the cache, so it cannot be changed", cure)
    load_index(path)  # so that damage is reported before the input is read, and as damage


def change_index(path: Path, plan: Plan) -> list[Change]:
    """The plan is made under the lock, from the index as it is then."""
    with sole_writer(path):
        index = load_index(path)
        pairs = {id_: (stored(index, id_), entity) for id_, entity in sorted(plan(index).items())}
        changes = {id_: (old, new) for id_, (old, new) in pairs.items() if old != new}
        entities = [new for _, new in changes.values() if new]
        removed = [id_ for id_, (_, new) in changes.items() if new is None]
        if len(removed) == len(index) and not entities:
            raise bad_input(path, None, "this would remove every entity", "Keep one, or delete the folder")
        if changes:
            _write(index, entities, removed)
    return list(changes.values())


def stored(index: Index, id_: str) -> Entity | None:
    return None if (number := index.number(id_)) is None else index.entity(number)


def _write(index: Index, entities: Sequence[Entity], removed: Sequence[str]) -> None:
    """The additions go to a file with a new name. Replacing the manifest is the one step that changes the index."""
    base, earlier = (index.base, index.added) if isinstance(index, GrownIndex) else (index, None)
    types = index.type_names + sorted({type_ for e in entities for type_ in e.types}.difference(index.type_names))
    content = extended(base, earlier, entities, removed, types).content()
    fingerprint = sha256(json.dumps([index.fingerprint, list(map(fields_of, entities)), removed]).encode()).hexdigest()[
        :32
    ]
    removal = fingerprint if removed else index.manifest.get("removal")
    manifest = grown_manifest(base.manifest, fingerprint=fingerprint, types=types, size=len(content), removal=removal)
    try:
        for name, data in ((manifest["additions"], content), (MANIFEST, manifest_bytes(manifest))):
            with whole_file(index.path / name, durable=True) as file:
                file.write(data)
    except OSError as error:
        cure = "Check the folder's permissions and the disk's free space"
        raise bad_input(index.path, None, f"nothing was added or changed ({error.strerror})", cure) from error
    finally:
        _remove_leftovers(index.path)


def _remove_leftovers(path: Path) -> None:
    current = parsed_manifest(path).get("additions")
    for file in path.iterdir():
        if is_additions(file.name) and file.name != current:
            with suppress(OSError):
                file.unlink()
