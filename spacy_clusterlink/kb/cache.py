"""Open whatever a `kb` setting names, indexing a file once for each content."""

import hashlib
import logging
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from ..about import __version__
from ..errors import ClusterlinkError, bad_input
from ..files import format_suffix
from .build import write_index
from .entity import Entity
from .index import Index
from .manifest import FORMAT_VERSION
from .readers import read_entities

logger = logging.getLogger(__name__)


def cache_folder() -> Path:
    if folder := os.environ.get("CLUSTERLINK_CACHE"):
        return Path(folder).expanduser()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "spacy-clusterlink"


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
    return Index(path) if path.is_dir() else read_entities(path)


def open_index(kb: str | Path, *, entity_vectors: bool = False) -> Index:
    path = kb_path(kb)
    if path.is_dir():
        index = Index(path)
        if index.has_entity_vectors or not entity_vectors:
            return index
        key = index.fingerprint
    else:
        with path.open("rb") as file:
            key = hashlib.file_digest(file, "sha256").hexdigest()[:32] + format_suffix(path)[:8]

    def build(target: Path) -> None:
        logger.info("Indexing %s. This happens once.", path)
        write_index(entities_of(path), target, entity_vectors=entity_vectors)

    return cached_index(f"{key}-entity" if entity_vectors else key, build)


def cached_index(key: str, build: Callable[[Path], None]) -> Index:
    """The cache's index for `key`, built if it is missing or damaged. Processes may race for one key."""
    # A release may read the same file better, so it does not reuse another's work.
    path = cache_folder() / f"{__version__}-{FORMAT_VERSION}-{key}"
    if path.exists():
        try:
            return Index(path)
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
    return Index(path)
