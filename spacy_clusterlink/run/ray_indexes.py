"""Send an index to each machine of a Ray cluster once, into the cache that its workers map."""

import hashlib
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import ray

from ..kb.cache import cached_index
from ..kb.index import Index

_PIECE = 1 << 25  # bytes, so that no process holds a whole index


class SentIndex(NamedTuple):
    key: str
    files: dict[str, list[Any]]  # references to each file's pieces in Ray's object store

    def opened(self) -> Index:
        return cached_index(self.key, self._write)

    def _write(self, folder: Path) -> None:
        folder.mkdir()
        for name, pieces in self.files.items():
            with (folder / name).open("wb") as file:
                file.writelines(map(ray.get, pieces))


def sent(index: Index) -> SentIndex:
    digest, files = hashlib.sha256(), {}
    for name, content in index.held_files().items():  # the manifest tells one index from another
        digest.update(content)
        files[name] = [ray.put(content)]
    for name in index.mapped_files():
        with (index.path / name).open("rb") as file:
            files[name] = [ray.put(piece) for piece in iter(partial(file.read, _PIECE), b"")]
    return SentIndex(digest.hexdigest()[:32], files)
