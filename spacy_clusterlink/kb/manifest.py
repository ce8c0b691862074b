"""The file that marks a folder as an index and gives its format version."""

import json
from pathlib import Path
from typing import Any

from ..errors import ClusterlinkError, bad_input, too_new

FORMAT_VERSION = 1
MANIFEST = "index.json"

_FORMAT = "spacy-clusterlink index"
_REBUILD = "Build it again with 'clusterlink index'"


def write_manifest(path: Path, *, fingerprint: str, types: list[str], entity_vectors: bool) -> None:
    manifest = {
        "format": _FORMAT,
        "version": FORMAT_VERSION,
        "fingerprint": fingerprint,
        "types": types,
        "entity_vectors": entity_vectors,
        "files": {file.name: file.stat().st_size for file in sorted(path.iterdir())},
    }
    (path / MANIFEST).write_text(json.dumps(manifest, indent=1) + "\n", encoding="utf-8")


def read_manifest(path: Path) -> dict[str, Any]:
    """The manifest of an index that this release can read, and whose files are all there."""
    manifest = _parsed(path)
    version = manifest.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise too_new(path, "index", version, FORMAT_VERSION)
    fields = {"version": int, "fingerprint": str, "types": list, "entity_vectors": bool, "files": dict}
    if not all(isinstance(manifest.get(field), kind) for field, kind in fields.items()):
        raise damaged(path, MANIFEST)
    for name, size in manifest["files"].items():
        if Path(name).name != name or not (path / name).is_file() or (path / name).stat().st_size != size:
            raise damaged(path, name)
    return manifest


def damaged(path: Path, part: str) -> ClusterlinkError:
    return bad_input(path, None, f"the index is damaged ({part})", _REBUILD)


def check_replaceable(path: Path) -> None:
    """Writing an index replaces its folder, which must therefore hold nothing else."""
    if not path.exists():
        return
    if path.is_dir():
        names = {file.name for file in path.iterdir()} - {".DS_Store"}
        try:
            if not names or names <= {MANIFEST, *_parsed(path).get("files", ())}:
                return
        except ClusterlinkError:
            if "ids.utf8.npy" in names and all(name == MANIFEST or name.endswith(".npy") for name in names):
                return
    raise bad_input(path, None, "this exists and holds more than an index", "Choose a new or empty folder")


def _parsed(path: Path) -> dict[str, Any]:
    try:
        manifest = json.loads((path / MANIFEST).read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        raise bad_input(path, None, "this is not an index", "Name a KB file, or run 'clusterlink index'") from None
    except ValueError:
        raise damaged(path, MANIFEST) from None
    if not isinstance(manifest, dict) or manifest.get("format") != _FORMAT:
        raise damaged(path, MANIFEST)
    return manifest
