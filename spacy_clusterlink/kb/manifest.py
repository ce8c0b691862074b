"""The file that marks a folder as an index and gives its format version."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import ClusterlinkError, bad_input, too_new

FORMAT_VERSION = 3
MANIFEST = "index.json"
# Files that may lie in an index folder, and are no part of the index
CACHE_NOTES, WINDOWS_LOCK = ".cached.json", ".lock"

_ALWAYS_GROWN = 2  # the version of format 1 with an archive of additions
_FORMAT = "spacy-clusterlink index"
_REBUILD = "Build it again with 'clusterlink index'"
_CACHED_NAME = re.compile(r"\d[\w.+]*-\d+-[0-9a-f]{32}.*")
_ADDITIONS = re.compile(r"\.?additions-[0-9a-f]{32}\.npz(\.draft)?")
_FIELDS = {"version": int, "fingerprint": str, "types": list, "entity_vectors": bool, "files": dict}
_GROWN_FIELDS = {"base_fingerprint": str, "base_types": int, "additions": str}
_NOT_OF_THE_BASE = {*_GROWN_FIELDS, "base_version", "removal"}

Manifest = dict[str, Any]


def write_manifest(
    path: Path, *, fingerprint: str, types: list[str], entity_vectors: bool, warnings: list[str]
) -> None:
    manifest = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "fingerprint": fingerprint,
        "types": types,
        "entity_vectors": entity_vectors,
        "files": {file.name: file.stat().st_size for file in sorted(path.iterdir())},
    }
    (path / MANIFEST).write_bytes(manifest_bytes(manifest | {"warnings": warnings} if warnings else manifest))


def manifest_bytes(manifest: Manifest) -> bytes:
    return (json.dumps(manifest, indent=1) + "\n").encode()


def grown_manifest(base: Manifest, *, fingerprint: str, types: list[str], size: int, removal: str | None) -> Manifest:
    """`types` begins with the base's. `removal` is the fingerprint just after an entity was last removed."""
    additions = f"additions-{fingerprint}.npz"
    return base | {
        "version": FORMAT_VERSION,
        "base_version": base["version"],
        "fingerprint": fingerprint,
        "types": types,
        "files": base["files"] | {additions: size},
        "base_fingerprint": base["fingerprint"],
        "base_types": len(base["types"]),
        "additions": additions,
        **({"removal": removal} if removal else {}),
    }


def base_manifest(manifest: Manifest) -> Manifest:
    """The manifest as it was before any addition."""
    if "additions" not in manifest:
        return manifest
    return {field: value for field, value in manifest.items() if field not in _NOT_OF_THE_BASE} | {
        "version": manifest.get("base_version", 1),
        "fingerprint": manifest["base_fingerprint"],
        "types": manifest["types"][: manifest["base_types"]],
        "files": {name: size for name, size in manifest["files"].items() if name != manifest["additions"]},
    }


def is_cached(path: Path) -> bool:
    """Told by the folder's name, since other processes may keep their cache elsewhere."""
    return bool(_CACHED_NAME.fullmatch(path.resolve().name))


def is_additions(name: str) -> bool:
    """Whether a file is an archive of additions, or the draft of one."""
    return bool(_ADDITIONS.fullmatch(name))


def read_manifest(path: Path) -> Manifest:
    """The manifest of an index that this release can read, and whose files are all there."""
    manifest = parsed_manifest(path)
    version = manifest.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise too_new(path, "index", version, FORMAT_VERSION)
    is_grown = version == _ALWAYS_GROWN or "additions" in manifest
    fields = _FIELDS | _GROWN_FIELDS if is_grown else _FIELDS
    if not all(isinstance(manifest.get(field), kind) for field, kind in fields.items()):
        raise damaged(path, MANIFEST)
    if not isinstance(manifest.get("warnings", []), list):
        raise damaged(path, MANIFEST)
    if is_grown and manifest["additions"] not in manifest["files"]:
        raise damaged(path, MANIFEST)
    for name, size in manifest["files"].items():
        if Path(name).name != name or _size(path / name) != size:
            raise damaged(path, name)
    return manifest


def _size(file: Path) -> int:
    try:
        return file.stat().st_size
    except FileNotFoundError:
        return -1


def damaged(path: Path, part: str) -> ClusterlinkError:
    return bad_input(path, None, f"the index is damaged ({part})", _REBUILD)


@contextmanager
def damage_reported(path: Path) -> Iterator[None]:
    """Opening checks only the files' sizes. A number that has been overwritten shows when it points outside a table."""
    try:
        yield
    except (IndexError, UnicodeDecodeError) as error:
        raise damaged(path, "a table does not fit the others") from error


def check_replaceable(path: Path) -> None:
    """Writing an index replaces its folder, which must therefore hold nothing else."""
    if not path.exists():
        return
    if path.is_dir():
        # An addition that was killed may have left an archive or a draft.
        names = {file.name for file in path.iterdir() if not is_additions(file.name)}
        names -= {".DS_Store", f".{MANIFEST}.draft", CACHE_NOTES, WINDOWS_LOCK}
        try:
            if not names or names <= {MANIFEST, *parsed_manifest(path).get("files", ())}:
                return
        except ClusterlinkError:
            if "ids.utf8.npy" in names and all(name == MANIFEST or name.endswith(".npy") for name in names):
                return
    raise bad_input(path, None, "this exists and holds more than an index", "Choose a new or empty folder")


def parsed_manifest(path: Path) -> Manifest:
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise bad_input(path, None, "this is not an index", "Name a KB file, or run 'clusterlink index'") from None
    except ValueError:
        raise damaged(path, MANIFEST) from None
    if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT:
        raise damaged(path, MANIFEST)
    return manifest
