"""Save a trained component as a few named files, the same on disk and in bytes."""

import json
import zlib
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

import srsly

from ..errors import bad_input, too_new
from ..io.whole_writes import whole_folder

_FORMAT_VERSION = 1
_MANIFEST = "trained.json"


class SavedFiles:
    """A component supplies `files` and `load_files`. One that has not been trained has no files."""

    name: str

    def files(self) -> dict[str, bytes]:
        raise NotImplementedError

    def load_files(self, files: Mapping[str, bytes]) -> None:
        raise NotImplementedError

    def _with_manifest(self) -> dict[str, bytes]:
        files = self.files()
        manifest = {"version": _FORMAT_VERSION, "files": {name: zlib.crc32(data) for name, data in files.items()}}
        return files | {_MANIFEST: json.dumps(manifest, indent=1).encode()}

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with whole_folder(Path(path)) as draft:
            for name, content in self._with_manifest().items():
                (draft / name).write_bytes(content)

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return srsly.msgpack_dumps(self._with_manifest())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        return self._from_files({file.name: file.read_bytes() for file in Path(path).glob("*") if file.is_file()}, path)

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._from_files(srsly.msgpack_loads(bytes_data), self.name)

    def _from_files(self, files: Mapping[str, bytes], source: object) -> Self:
        try:
            manifest: Any = json.loads(files[_MANIFEST])
            is_newer = manifest["version"] > _FORMAT_VERSION
            checksums = {} if is_newer else dict(manifest["files"])
        except (KeyError, TypeError, ValueError):
            raise _damaged(source, _MANIFEST) from None
        if is_newer:
            raise too_new(source, "trained component", manifest["version"], _FORMAT_VERSION)
        for name, checksum in checksums.items():
            if name not in files or zlib.crc32(files[name]) != checksum:
                raise _damaged(source, name)
        if checksums:
            self.load_files({name: files[name] for name in checksums})
        return self


def _damaged(source: object, name: str) -> Exception:
    return bad_input(source, None, f"the component's {name} is missing or damaged", "Copy or save the pipeline again")
