"""Temporary files whose faults name the temporary folder. A failed write names no file by itself."""

import io
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any


class _ScratchIO(io.FileIO):
    def write(self, data: Any, /) -> int:
        try:
            return super().write(data)
        except OSError as error:
            error.filename = tempfile.gettempdir()
            raise


@contextmanager
def scratch_file() -> Iterator[IO[bytes]]:
    with (
        tempfile.TemporaryFile(buffering=0) as unnamed,
        io.BufferedRandom(_ScratchIO(unnamed.fileno(), "r+", closefd=False)) as file,
    ):
        yield file
