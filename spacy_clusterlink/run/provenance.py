"""What made a run's results, besides its input and the stream. A stored run keeps it, to tell when they are stale."""

import json
from collections.abc import Collection, Iterable, Mapping
from hashlib import file_digest, sha256
from pathlib import Path
from typing import Any

from spacy.util import get_package_path, is_package

from ..kb.index import Index
from ..kb.manifest import base_manifest

Provenance = dict[str, Any]  # "kb", "additions", "removals", and each flag that was given, under its own name

_ADDITIONS, _REMOVALS = "additions", "removals"
_SUBJECTS = {"kb": "the KB", _ADDITIONS: "the KB", _REMOVALS: "the KB"}


def provenance(
    indexes: Iterable[Index], model: str | None, code: Path | None, flags: Mapping[str, Any], written: Collection[Path]
) -> Provenance:
    """Files count by their content, so they may move. `written` is what the run writes, perhaps inside the model."""
    manifests = [index.manifest for index in indexes]
    parts = {
        "kb": [base_manifest(manifest)["fingerprint"] for manifest in manifests],
        _ADDITIONS: [manifest["fingerprint"] for manifest in manifests],
        _REMOVALS: [manifest["removal"] for manifest in manifests if "removal" in manifest],
        "--model": model and _model_checksum(model, [path.resolve() for path in written]),
        "--code": code and file_checksum(code),
        **flags,
    }
    # Defaults are left out, so that a flag of a later release does not make every stored run stale.
    return json.loads(json.dumps({name: value for name, value in parts.items() if value not in (None, [])}))


def changes(stored: Provenance | None, current: Provenance, *, may_grow: bool = False) -> str:
    """What differs, in words. `may_grow` allows additions to an index. A run of release 0.4 stored none."""
    if stored is None:
        return ""
    names = [name for name in stored | current if stored.get(name) != current.get(name)]
    subjects = (_SUBJECTS.get(name, name) for name in names if not (may_grow and name == _ADDITIONS))
    return " and ".join(dict.fromkeys(subjects))


def file_checksum(path: Path) -> str | None:
    """None for a file that is missing or empty."""
    if not path.is_file() or not path.stat().st_size:
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _model_checksum(model: str, written: list[Path]) -> str:
    folder = (get_package_path(model) if is_package(model) else Path(model)).resolve()
    if not folder.is_dir():  # such as "blank:en"
        return model
    checksums = {}
    for path in folder.rglob("*"):
        name = path.relative_to(folder)
        is_litter = any(part.startswith(".") or part == "__pycache__" for part in name.parts)
        if path.is_file() and not is_litter and not any(map(path.is_relative_to, written)):
            checksums[name.as_posix()] = file_checksum(path)
    return sha256(json.dumps(checksums, sort_keys=True).encode()).hexdigest()
