"""Open whatever a `kb` setting names, indexing a file once for each content."""

import hashlib
import logging
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from ..about import __version__
from ..errors import ClusterlinkError, bad_input
from ..files import format_suffix
from .build import write_index
from .entity import Entity
from .grown import GrownIndex, load_index
from .index import Index
from .manifest import FORMAT_VERSION, MANIFEST, grown_manifest, manifest_bytes
from .readers import numbered_entities, read_entities

_CACHED_NAME = re.compile(r"\d[\w.+]*-\d+-[0-9a-f]{32}.*")

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    if folder := os.environ.get("CLUSTERLINK_CACHE"):
        return Path(folder).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spacy-clusterlink"


def is_cached(path: Path) -> bool:
    """Told by the folder's name, since other processes may keep their cache elsewhere."""
    return bool(_CACHED_NAME.fullmatch(path.resolve().name))


def kb_path(kb: str | Path) -> Path:
    path = Path(kb).expanduser()
    if str(kb) and (path.is_dir() or path.is_file()):
        return path
    if str(kb).startswith("public:"):
        raise bad_input(kb, None, "this release cannot download a KB", "Download its file and give that path")
    if str(kb) and path.exists():
        raise bad_input(kb, None, "a KB cannot be read from a pipe or a device", "Save it to a file")
    raise bad_input(kb, None, "there is no such KB file or index folder", "Check the path")


def entities_of(kb: str | Path) -> Iterable[Entity]:
    path = kb_path(kb)
    return _stored_entities(path) if path.is_dir() else read_entities(path)


def _stored_entities(path: Path) -> Iterator[Entity]:
    """Opened late, so that a rebuild in place holds the lock first and misses no addition."""
    yield from load_index(path)


def placed_entities_of(kb: str | Path) -> Iterable[tuple[str, Entity]]:
    """Each entity with its place, for messages."""
    path = kb_path(kb)
    if path.is_dir():
        return ((str(path), entity) for entity in load_index(path))
    return ((f"{path}, line {number}", entity) for number, entity in numbered_entities(path))


def open_index(kb: str | Path, *, entity_vectors: bool = False) -> Index:
    path = kb_path(kb)
    if path.is_dir():
        index = load_index(path)
        return _with_entity_vectors(index) if entity_vectors else index
    with path.open("rb") as file:
        key = hashlib.file_digest(file, "sha256").hexdigest()[:32] + format_suffix(path)[:8]
    return _indexed(path, read_entities(path), key, entity_vectors)


def _indexed(path: Path, entities: Iterable[Entity], key: str, entity_vectors: bool) -> Index:
    def build(target: Path) -> None:
        logger.info("Indexing %s. This happens once.", path)
        write_index(entities, target, entity_vectors=entity_vectors)

    return cached_index(f"{key}-entity" if entity_vectors else key, build)


def _with_entity_vectors(index: Index) -> Index:
    if index.has_entity_vectors:
        return index
    if not isinstance(index, GrownIndex):
        return _indexed(index.path, index, index.fingerprint, True)

    def build(target: Path) -> None:
        """The base's vectors are built once, and shared by whatever grows from it."""
        base = _with_entity_vectors(index.base)
        target.mkdir()
        for name in base.manifest["files"]:
            try:
                (target / name).hardlink_to(base.path / name)
            except OSError:
                shutil.copyfile(base.path / name, target / name)
        size = len(index.additions)
        manifest = grown_manifest(base.manifest, fingerprint=index.fingerprint, types=index.type_names, size=size)
        (target / manifest["additions"]).write_bytes(index.additions)
        (target / MANIFEST).write_bytes(manifest_bytes(manifest))

    return cached_index(f"{index.fingerprint}-entity", build)


def cached_index(key: str, build: Callable[[Path], None]) -> Index:
    """The cache's index for `key`, built if it is missing or damaged. Processes may race for one key."""
    # A release may read the same file better, so it does not reuse another's work.
    path = cache_folder() / f"{__version__}-{FORMAT_VERSION}-{key}"
    if path.exists():
        try:
            return load_index(path)
        except ClusterlinkError:
            shutil.rmtree(path, ignore_errors=True)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with TemporaryDirectory(".tmp", ".", path.parent) as scratch:
            build(Path(scratch, "index"))
            try:
                Path(scratch, "index").rename(path)
            except OSError:
                if not path.exists():
                    raise
    except OSError as error:
        cure = "Set CLUSTERLINK_CACHE to a folder with room that you can write to"
        raise bad_input(path.parent, None, f"the index cannot be cached ({error.strerror})", cure) from error
    return load_index(path)
