"""Runs with a pipe at either end. What has passed cannot be read again, so output and state are both kept current."""

import gzip
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import IO

from ..io.documents.formats import Format
from ..io.documents.writers import json_line, write_documents
from ..io.files import STANDARD_STREAM
from ..streaming.records import Annotated, clustered, finalised
from ..streaming.stream import Stream
from ..types import Record
from .checkpoints import feed


def run_pipe(
    stream: Stream, documents: Iterable[Annotated], output: str, final: bool, save: Callable[[], None], interval: float
) -> None:
    """An output file goes on with a stream that has begun, since a restarted service must not erase its past."""
    if final:  # nothing is written before the end, so neither is the state
        write_documents(finalised(clustered(stream, document) for document in documents), output, Format.JSONL)
        save()
        return
    mode = "ab" if stream.clusters.seen else "wb"
    with ExitStack() as stack:

        @cache
        def file() -> IO[bytes]:  # opened late, so that a bad first line leaves an earlier output whole
            if output == STANDARD_STREAM:
                return sys.stdout.buffer
            Path(output).parent.mkdir(parents=True, exist_ok=True)
            return stack.enter_context(Path(output).open(mode, buffering=0))

        def write(record: Record) -> None:
            line = json_line(record)  # a gzip member of its own, so that the file is valid wherever it ends
            _append(file(), gzip.compress(line, mtime=0) if output.endswith(".gz") else line)

        feed(stream, documents, write, save, interval)
        file()


def _append(file: IO[bytes], data: bytes) -> None:
    """A full disk must not leave half a line, which would spoil the next run's first."""
    written = 0
    try:
        while written < len(data):
            written += file.write(data[written:])
        file.flush()
    except OSError:
        if written and file is not sys.stdout.buffer:
            with suppress(OSError):  # a pipe or a device
                file.truncate(file.tell() - written)
        raise
