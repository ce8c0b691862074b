"""Runs with a pipe at either end. What has passed cannot be read again, so output and state are both kept current."""

import gzip
import mmap
import os
import shutil
import sys
import zlib
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from itertools import chain, islice
from pathlib import Path
from typing import IO, TypeVar

from ..errors import bad_input
from ..io.documents.writers import Format, json_line, write_documents
from ..io.files import STANDARD_STREAM, is_named_gzip, open_bytes
from ..io.whole_writes import whole_file
from ..streaming.records import Annotated, clustered, with_final_ids
from ..streaming.storage import StateFolder
from ..streaming.stream import Stream
from ..types import Record
from .checkpoints import feed
from .file_run import Saved, undo_unfinished_run

_GZIP_MEMBER = b"\x1f\x8b\x08\0\0\0\0\0"  # how one begins that has no name and no time, as ours do

ItemT = TypeVar("ItemT")


class PipeRun:
    """An output file goes on with a stream that has begun, since a restarted service must not erase its past."""

    def __init__(self, folder: StateFolder, saved: Saved, stream: Stream, output: str) -> None:
        self._folder, self._stream, self._output = folder, stream, output
        self._has_begun = saved.stream is not None or bool(stream.clusters.seen)
        self._appends = self._has_begun and self._is_file() and Path(output).stat().st_size > 0
        stream.runs = saved.runs

    def run(self, documents: Iterator[Annotated], final: bool, interval: float) -> None:
        if self._appends:
            _end_last_line(Path(self._output))
        if final:  # nothing is written before the end, so neither is the state
            self._write_whole(with_final_ids(clustered(self._stream, document) for document in documents))
            self._save()
        else:
            self._write_each(documents, interval)

    def _is_file(self) -> bool:
        return self._output != STANDARD_STREAM and Path(self._output).is_file()

    def _save(self) -> None:
        self._folder.write(self._stream.to_state())
        undo_unfinished_run(self._folder)

    def _write_whole(self, records: Iterable[Record]) -> None:
        if self._output == STANDARD_STREAM:
            write_documents(records, self._output, Format.JSONL)
            return
        records = _once_begun(records)  # the input may last for days, and the file be rotated meanwhile
        with whole_file(Path(self._output), durable=True) as file:
            if self._has_begun and self._is_file():
                with open_bytes(self._output) as earlier:
                    shutil.copyfileobj(earlier, file)
            for record in records:
                file.write(json_line(record))

    def _write_each(self, documents: Iterator[Annotated], interval: float) -> None:
        documents = _once_begun(documents)  # so that a bad first line leaves an earlier output whole
        with ExitStack() as stack:
            file: IO[bytes] = sys.stdout.buffer
            if self._output != STANDARD_STREAM:
                Path(self._output).parent.mkdir(parents=True, exist_ok=True)
                file = stack.enter_context(Path(self._output).open("ab" if self._has_begun else "wb", buffering=0))
            is_file = self._is_file()
            if is_file and not self._has_begun:  # or after a kill, the next run would replace what this one wrote
                self._save()

            def write(record: Record) -> None:
                line = json_line(record)  # a gzip member of its own, so that the file is valid wherever it ends
                _append(file, gzip.compress(line, mtime=0) if is_named_gzip(self._output) else line)

            def save() -> None:
                if is_file:
                    os.fsync(file.fileno())
                self._save()

            feed(self._stream, documents, write, save, interval)


def _once_begun(items: Iterable[ItemT]) -> Iterator[ItemT]:
    """The same items, after waiting for the first."""
    remaining = iter(items)
    return chain(list(islice(remaining, 1)), remaining)


def _end_last_line(path: Path) -> None:
    """A file that was cut short or edited must not spoil the first line that is added to it."""
    with path.open("r+b") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        if not is_named_gzip(path):
            if content[-1:] != b"\n":
                file.seek(0, os.SEEK_END)
                file.write(b"\n")
            return
        file.seek(max(content.rfind(_GZIP_MEMBER), 0))
        try:
            with gzip.open(file) as last_member:
                last_member.seek(0, os.SEEK_END)
        except (EOFError, gzip.BadGzipFile, zlib.error):
            fault = "the gzip data is cut short, so nothing that is added to it could be read"
            raise bad_input(path, None, fault, "Move the file away, or give another --output") from None


def _append(file: IO[bytes], data: bytes) -> None:
    """A full disk must not leave half a line."""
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
