"""The output of an unfinished run, which grows in the state's folder."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO

from ..io.documents.writers import json_line
from ..streaming.records import final_records
from .history import Run

_CHUNK = 1 << 20


class Spool:
    def __init__(self, file: IO[bytes], size: int, crc: int) -> None:
        self._file, self._size, self._crc = file, size, crc

    def append(self, line: bytes) -> None:
        self._file.write(line)
        self._size, self._crc = self._size + len(line), zlib.crc32(line, self._crc)

    def synced(self) -> Run:
        """Writes it through to the disk, and gives what a checkpoint stores of it."""
        self._file.flush()
        os.fsync(self._file.fileno())
        return {"bytes": self._size, "crc32": self._crc}


@contextmanager
def opened_spool(path: Path, run: Run | None) -> Iterator[Spool]:
    """As the checkpoint of `run` left it, or else empty."""
    size, crc = (run["bytes"], run["crc32"]) if run else (0, 0)
    with path.open("ab") as file:
        file.truncate(size)
        yield Spool(file, size, crc)


def is_sound(path: Path, run: Run) -> bool:
    """Whether the spool begins with all that it held at the checkpoint of `run`."""
    if not path.is_file():
        return False
    size = crc = 0
    with path.open("rb") as file:
        while chunk := file.read(min(_CHUNK, run["bytes"] - size)):
            size, crc = size + len(chunk), zlib.crc32(chunk, crc)
    return (size, crc) == (run["bytes"], run["crc32"])


def output_pieces(path: Path, final: bool) -> Iterator[bytes]:
    """The output that the spool makes."""
    with path.open("rb") as file:
        yield from map(json_line, final_records(file)) if final else iter(partial(file.read, _CHUNK), b"")
