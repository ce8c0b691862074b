"""Runs from input files to an output file, which put each document in the output exactly once.

A run is a transaction. It appends to a spool and saves checkpoints, both in the state's folder. Only when the input has
ended does it publish the output, and then replace the stored stream. Each step can be repeated after a kill.
"""

import json
import logging
import os
import shutil
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from hashlib import blake2b, file_digest
from itertools import islice
from pathlib import Path
from typing import IO, Any

from ..io.documents.records import InputRecord
from ..io.documents.writers import json_line
from ..io.files import read_lines, whole_file
from ..streaming.records import Annotated, final_records
from ..streaming.storage import LOCK_FILE, STATE_FILE, State, StateFolder, damaged, read_state, write_state
from ..streaming.stream import Stream
from ..types import Record
from .checkpoints import feed

_CHECKPOINT = "checkpoint.state"
_SPOOL = "output.part"
STATE_FILES = (STATE_FILE, LOCK_FILE, _CHECKPOINT, _SPOOL)
_REMEMBERED_RUNS = 1_000
_CHUNK = 1 << 20

logger = logging.getLogger(__name__)

Position = tuple[int, str]  # a count of documents, and their fingerprint
Run = dict[str, Any]
Annotate = Callable[[Iterator[InputRecord]], Iterable[Annotated]]

_START: Position = (0, "")


def _after(position: Position, document: InputRecord) -> Position:
    content = position[1] + json.dumps(document.record)
    return position[0] + 1, blake2b(content.encode(), digest_size=16).hexdigest()


def _position(run: Run) -> Position:
    return run["documents"], run["fingerprint"]


def _file_hash(path: Path) -> str | None:
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


@contextmanager
def _without_warnings() -> Iterator[None]:
    previous = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(previous)


def unfinished_run(folder: StateFolder, stored: State | None) -> State | None:
    """The checkpoint, unless the stored stream has moved on since its run began."""
    checkpoint = read_state(folder.path / _CHECKPOINT)
    return checkpoint if checkpoint and checkpoint["run"]["base"] == (stored and stored["checksum"]) else None


def abandon(folder: StateFolder, checkpoint: State | None) -> None:
    if checkpoint and (folder.path / _CHECKPOINT).exists():
        logger.warning(
            "%s: an earlier, unfinished run is undone. It had written no output. Run it again to include it.",
            folder.path,
        )
    (folder.path / _CHECKPOINT).unlink(missing_ok=True)
    (folder.path / _SPOOL).unlink(missing_ok=True)


class FileRun:
    """Finds where the input stands: finished, or to be taken up from `start` with the stream of `state`."""

    def __init__(
        self,
        folder: StateFolder,
        stored: State | None,
        checkpoint: State | None,
        read: Callable[[], Iterator[InputRecord]],
        output: Path,
        final: bool,
    ) -> None:
        self._folder, self._read, self._output, self._final = folder, read, output, final
        self._name = os.path.relpath(output.resolve(), folder.path.resolve())  # both may move together
        self._base, self._checkpoint = stored and stored["checksum"], checkpoint
        runs: list[Run] = stored["runs"] if stored else []
        known = {_position(run) for run in (*runs, *([checkpoint["run"]] if checkpoint else ()))}
        with _without_warnings():  # the run itself reads the input again, and gives them
            prefixes, whole = self._prefixes(known)
        matching = [run for run in reversed(runs) if _position(run) in prefixes]
        own = max((run for run in matching if run["output"] == self._name), key=_position, default=None)
        is_intact = own is not None and own["sha256"] == _file_hash(output)
        self._resumes = checkpoint is not None and _position(checkpoint["run"]) in prefixes
        self._is_done = own is not None and _position(own) == whole and (own["final"] or not (final and is_intact))
        self.state, self._start = stored, _START
        self._notice, self._extends = "", is_intact
        if self._is_done:
            change = "" if is_intact else f" {output} has been moved or changed since."
            self._notice = f"{folder.path} already holds this input, so there is nothing to do.{change}"
        elif checkpoint and self._resumes:
            self.state, self._start = checkpoint, _position(checkpoint["run"])
        elif own:  # the input has grown, or --final is new
            self._start = _position(own)
            if not is_intact:
                self._notice = f"{output} has been moved or changed, so it gets only the documents that are new."
        elif seen := max((run["documents"] for run in matching), default=0):
            self._notice = f"{folder.path} already holds the first {seen:,} of these documents. They are added again."
        self._position, self._size, self._crc = self._start, 0, 0

    def _prefixes(self, known: set[Position]) -> tuple[set[Position], Position | None]:
        """The known positions that the input passes, and the one where it ends, if it ends among them."""
        position, passed, last = _START, {_START}, max(known, default=_START)[0]
        for document in self._read():
            if position[0] == last:
                return passed & known, None
            position = _after(position, document)
            if position in known:
                passed.add(position)
        return passed & known, position

    def run(self, stream: Stream, annotate: Annotate, interval: float) -> None:
        if self._notice:
            logger.warning("%s", self._notice)
        if self._is_done:
            if self._checkpoint is None:  # a kill may have come just before the tidying
                abandon(self._folder, None)
            return
        positions: deque[Position] = deque()  # of the documents read and not yet written

        def documents() -> Iterator[InputRecord]:
            position = self._start
            for document in islice(self._read(), position[0], None):
                position = _after(position, document)
                positions.append(position)
                yield document

        def write(record: Record) -> None:
            self._append(spool, json_line(record))
            self._position = positions.popleft()

        with self._opened_spool() as spool:
            feed(stream, annotate(documents()), write, lambda: self._save(stream, spool), interval)
            if self._position == self._start and not self._resumes:  # so that a kill while publishing is made good
                self._save(stream, spool)
            self._publish(spool)
        run = self._record() | {"output": self._name, "final": self._final, "sha256": _file_hash(self._output)}
        stream.runs = [*stream.runs, run][-_REMEMBERED_RUNS:]
        self._folder.write(stream.to_state())
        abandon(self._folder, None)

    def _opened_spool(self) -> IO[bytes]:
        path = self._folder.path / _SPOOL
        if self._checkpoint and self._resumes:
            self._check_spool(path, self._checkpoint["run"])
            os.truncate(path, self._size)
            return path.open("a+b")
        abandon(self._folder, self._checkpoint)
        spool = path.open("a+b")
        for _, line in read_lines(self._output) if self._extends else ():
            self._append(spool, line.encode())
        return spool

    def _check_spool(self, path: Path, run: Run) -> None:
        if path.is_file():
            with path.open("rb") as spool:
                while chunk := spool.read(min(_CHUNK, run["bytes"] - self._size)):
                    self._size, self._crc = self._size + len(chunk), zlib.crc32(chunk, self._crc)
        if not path.is_file() or (self._size, self._crc) != (run["bytes"], run["crc32"]):
            raise damaged(path, "the unfinished run's output is missing or damaged")

    def _append(self, spool: IO[bytes], line: bytes) -> None:
        spool.write(line)
        self._size, self._crc = self._size + len(line), zlib.crc32(line, self._crc)

    def _record(self) -> Run:
        return {"documents": self._position[0], "fingerprint": self._position[1]}

    def _save(self, stream: Stream, spool: IO[bytes]) -> None:
        spool.flush()
        os.fsync(spool.fileno())
        run = self._record() | {"base": self._base, "bytes": self._size, "crc32": self._crc}
        write_state(self._folder.path / _CHECKPOINT, stream.to_state() | {"run": run})

    def _publish(self, spool: IO[bytes]) -> None:
        with whole_file(self._output, durable=True) as file:
            if self._final:
                for record in final_records(spool):
                    file.write(json_line(record))
            else:
                spool.seek(0)
                shutil.copyfileobj(spool, file, _CHUNK)
