"""Open whatever a `kb` setting names, indexing a file once for each content."""

import hashlib
import json
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple, TypeAlias

from spacy.kb import InMemoryLookupKB

from ..about import __version__
from ..entity import Entity
from ..errors import ClusterlinkError, bad_input
from ..io.files import read_errors
from ..io.kbs import KbFile, kb_file, kb_folder
from ..io.kbs.filters import Filters
from ..io.kbs.merging import joined
from ..io.kbs.public import PUBLIC_PREFIX, publication
from ..io.kbs.records import Placed
from ..io.kbs.spacy_kb import lookup_kb_entities
from ..io.whole_writes import remove_dead_drafts, whole_folder
from .branches import Roots, numbers_under
from .build import write_index
from .cache_entries import Notes, evict_beside, held_warnings, sole_builder
from .grown import GrownIndex, load_index
from .index import Index
from .lock import LOCKED
from .manifest import FORMAT_VERSION, MANIFEST, grown_manifest, manifest_bytes

Kb: TypeAlias = str | Path | InMemoryLookupKB

_NO_NOTES = Notes()

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    if folder := os.environ.get("CLUSTERLINK_CACHE"):
        return Path(folder).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spacy-clusterlink"


class _Part(NamedTuple):
    """A KB that has been found, or one file of a public KB."""

    name: str
    content: KbFile | InMemoryLookupKB | Path  # a path is an index folder
    id_prefix: str = ""


def _all_parts(kbs: tuple[Kb, ...], refresh: bool) -> list[_Part]:
    if refresh and not any(str(kb).startswith(PUBLIC_PREFIX) for kb in kbs):
        raise ClusterlinkError("Only a public:NAME KB can be refreshed. A file is read anew whenever it changes.")
    return [part for kb in kbs for part in _parts(kb, refresh)]


def _parts(kb: Kb, refresh: bool) -> list[_Part]:
    if isinstance(kb, InMemoryLookupKB):
        return [_Part("The InMemoryLookupKB", kb)]
    if not isinstance(kb, str | os.PathLike):
        raise ClusterlinkError(f"{kb!r:.60} is not a KB. Give a path, public:NAME or an InMemoryLookupKB.")
    path = Path(os.path.expanduser(kb))  # noqa: PTH111 (Path's own raises for an unknown user)
    if str(kb) and path.is_dir():
        return [_Part(str(path), path if (path / MANIFEST).exists() else kb_folder(path) or path)]
    if path.is_file():
        return [_Part(str(path), kb_file(path))]
    if str(kb).startswith(PUBLIC_PREFIX):
        published = publication(str(kb))
        files = published.files(cache_folder() / "public", refresh=refresh)
        return [_Part(str(kb), kb_file(file), published.id_prefix) for file in files]
    if str(kb) and path.exists():
        raise bad_input(kb, None, "a KB cannot be read from a pipe or a device", "Save it to a file")
    raise bad_input(kb, None, "there is no such KB file or index folder", "Check the path")


def paths_of(kb: str | Path) -> list[Path]:
    """The files that a KB is read from, or its index folder."""
    contents = [part.content for part in _parts(kb, refresh=False)]
    files = [file for content in contents if isinstance(content, KbFile) for file in content.files]
    return files + [content for content in contents if isinstance(content, Path)]


def entities_of(*kbs: Kb, filters: Filters | None = None, refresh: bool = False) -> Iterator[Entity]:
    return (entity for _, entity in placed_entities_of(*kbs, filters=filters, refresh=refresh))


def placed_entities_of(*kbs: Kb, filters: Filters | None = None, refresh: bool = False) -> Placed:
    """Each entity with its place, for messages. All the KBs are found, and downloaded, before any is read."""
    parts, filters = _all_parts(kbs, refresh), filters or Filters()
    formats = {part.content.format for part in parts if isinstance(part.content, KbFile)}
    if filters.are_for_umls and "UMLS" not in formats:
        raise ClusterlinkError("Source, language and semantic type filter UMLS RRF, and no KB is that. Leave them out.")
    if filters.synonym_scopes and "OBO" not in formats:
        raise ClusterlinkError("Synonym scopes filter OBO, and no KB is that. Leave them out.")
    if (filters.columns.unmet or filters.separator) and formats.isdisjoint({"table", "Excel"}):
        raise ClusterlinkError("Columns and a separator are for tables, and no KB is one. Leave them out.")
    return _read(parts, filters)


def _read(parts: list[_Part], filters: Filters) -> Placed:
    yield from joined([(part.name, _part_entities(part, filters)) for part in parts])
    for heading in filters.columns.unmet.values():
        raise ClusterlinkError(f"No table has the column {heading!r}. Write the heading as the table does.")


def _part_entities(part: _Part, filters: Filters) -> Placed:
    """An index is opened late, so that a rebuild in place holds the lock first and misses no addition."""
    if isinstance(part.content, Path):
        yield from ((part.name, entity) for entity in _opened(part.content))
    elif isinstance(part.content, KbFile):
        yield from part.content.entities(replace(filters, id_prefix=part.id_prefix))
    else:
        yield from lookup_kb_entities(part.content)


def write_index_of(kbs: Iterable[Kb], entities: Iterable[Entity], path: Path) -> None:
    """The index keeps what reading the `entities` of `kbs` warned of. It may be shared, so the files' folders go."""
    files = [Path(os.path.expanduser(kb)) for kb in kbs if isinstance(kb, str | Path)]  # noqa: PTH111
    folders = {folder for file in files for folder in (file.parent, file.resolve().parent)} | {cache_folder()}
    prefixes = sorted((f"{folder}{os.sep}" for folder in folders if folder.name), key=len, reverse=True)
    folder_names = re.compile(rf"(?<!\S)(?:{'|'.join(map(re.escape, prefixes))}|/(?=\w))")
    with held_warnings() as warnings:
        write_index(entities, path, warnings=(folder_names.sub("", warning) for warning in warnings))
    Notes(warnings=warnings).warn(())


def _opened(folder: Path) -> Index:
    index = load_index(folder)
    for warning in index.manifest.get("warnings", ()):
        logger.warning("%s", warning)
    return index


def open_index(*kbs: Kb, entity_vectors: bool = False, refresh: bool = False) -> Index:
    parts = _all_parts(kbs, refresh)
    if len(parts) == 1 and isinstance(parts[0].content, Path):
        index = _opened(parts[0].content)
        return _with_entity_vectors(index) if entity_vectors else index
    key = hashlib.sha256("\n".join(map(_fingerprint, parts)).encode(errors="replace")).hexdigest()[:32]
    name = " and ".join(dict.fromkeys(part.name for part in parts))
    files = [str(file) for part in parts if isinstance(part.content, KbFile) for file in part.content.files]
    notes = Notes(_origin(parts), files + [part.name for part in parts])
    return _indexed(name, (entity for _, entity in _read(parts, Filters())), key, entity_vectors, notes)


def _fingerprint(part: _Part) -> str:
    if isinstance(part.content, Path):
        return load_index(part.content).fingerprint
    if not isinstance(part.content, KbFile):
        return hashlib.sha256(part.content.to_bytes()).hexdigest()
    digests = []
    for path in part.content.files:
        with read_errors(str(path)), path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").hexdigest())
    return " ".join([part.content.format, part.id_prefix, *digests])


def _origin(parts: list[_Part]) -> str | None:
    paths = [part.content.path if isinstance(part.content, KbFile) else part.content for part in parts]
    resolved = [str(path.resolve()) for path in paths if isinstance(path, Path)]
    return " and ".join(resolved) if len(resolved) == len(parts) else None


def _indexed(name: object, entities: Iterable[Entity], key: str, entity_vectors: bool, notes: Notes) -> Index:
    def build(target: Path) -> None:
        logger.info("Indexing %s. This happens once.", name)
        write_index(entities, target, entity_vectors=entity_vectors)

    if entity_vectors:
        key, notes = f"{key}-entity", notes._replace(origin=notes.origin and f"{notes.origin}, with entity vectors")
    return cached_index(key, build, notes)


def _with_entity_vectors(index: Index) -> Index:
    if index.has_entity_vectors:
        return index
    if not isinstance(index, GrownIndex):
        return _indexed(index.path, index, index.fingerprint, True, Notes(str(index.path)))

    def build(target: Path) -> None:
        """The base's vectors are built once, and shared by whatever grows from it."""
        base = _with_entity_vectors(index.base)
        target.mkdir()
        for name in base.manifest["files"]:
            if name == LOCKED:  # or whoever has one of these indexes open would keep them all from eviction
                shutil.copyfile(base.path / name, target / name)
            else:
                _link_or_copy(base.path / name, target / name)
        size, removal = len(index.additions), index.manifest.get("removal")
        manifest = grown_manifest(
            base.manifest, fingerprint=index.fingerprint, types=index.type_names, size=size, removal=removal
        )
        (target / manifest["additions"]).write_bytes(index.additions)
        (target / MANIFEST).write_bytes(manifest_bytes(manifest))

    return cached_index(f"{index.fingerprint}-entity", build, Notes(f"{index.path}, grown, with entity vectors"))


def index_under(index: Index, roots: Roots) -> Index:
    """The cache's index of these entities and their descendants."""

    def entities() -> Iterator[Entity]:
        yield from map(index.entity, numbers_under(index, index.written_parents, roots))

    key = hashlib.sha256(json.dumps([index.fingerprint, roots]).encode()).hexdigest()[:32]
    notes = Notes(f"{index.path}, under {json.dumps(roots)}")
    return _indexed(f"what is under {' and '.join(roots)}", entities(), key, index.has_entity_vectors, notes)


def _link_or_copy(source: Path, target: Path) -> None:
    try:
        target.hardlink_to(source)
    except OSError:
        shutil.copyfile(source, target)


def cached_index(key: str, build: Callable[[Path], None], notes: Notes = _NO_NOTES) -> Index:
    """The cache's index for `key`. If it is missing or damaged, one of the processes that ask for it builds it.

    Whatever the build warned of is logged each time.
    """
    # A release may read the same file better, so it does not reuse another's work.
    path = cache_folder() / f"{__version__}-{FORMAT_VERSION}-{key}"
    if not (logger.isEnabledFor(logging.WARNING) or path.exists()):
        path = path.with_name(f"{path.name}-quiet")  # its warnings go unrecorded, so it is not for those who want them
    remove_dead_drafts(path.parent)
    try:
        index, stored_notes = _stored(path) or _built(path, build, notes)
    except OSError as error:
        cure = "Set CLUSTERLINK_CACHE to a folder with room that you can write to"
        raise bad_input(path.parent, None, f"the index cannot be cached ({error.strerror})", cure) from error
    with suppress(OSError):  # the cache may be read-only
        os.utime(path)
    stored_notes.warn(notes.files)
    return index


def _stored(path: Path) -> tuple[Index, Notes] | None:
    with suppress(ClusterlinkError):
        if notes := Notes.of(path):
            return load_index(path), notes
    return None


def _built(path: Path, build: Callable[[Path], None], notes: Notes) -> tuple[Index, Notes]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with sole_builder(path):
        if stored := _stored(path):  # by the process that this one waited for
            return stored
        with whole_folder(path) as draft:
            draft.rmdir()
            with held_warnings() as warnings:
                build(draft)
            notes = notes._replace(warnings=warnings)
            notes.write(draft)
        index = load_index(path)
    evict_beside(path, notes.origin)
    return index, notes
