"""Runs from input files to an output file, which put each document in the output exactly once.

A run is a transaction. It appends to a spool and saves checkpoints, both in the state's folder. Only when the input has
ended does it publish the output, and then replace the stored stream. `recover` makes good a kill at any step.
"""

import logging
import os
import zlib
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import ClusterlinkError, bad_input
from ..io.documents.records import InputRecord
from ..io.documents.writers import json_line
from ..io.files import open_bytes
from ..io.whole_writes import whole_file
from ..streaming.records import Annotated, final_records
from ..streaming.storage import (
    CHECKPOINT_FILE,
    LOCK_FILE,
    SPOOL_FILE,
    STATE_FILE,
    State,
    StateFolder,
    damaged,
    read_state,
    write_state,
)
from ..streaming.stream import Stream
from ..types import Record
from .checkpoints import feed
from .history import Position, Request, Run, plan, scan
from .provenance import Provenance, changes, file_checksum
from .spool import Spool, is_sound, opened_spool, output_pieces

STATE_FILES = (STATE_FILE, LOCK_FILE, CHECKPOINT_FILE, SPOOL_FILE)
_REMEMBERED_RUNS = 1_000

logger = logging.getLogger(__name__)

Annotate = Callable[[Iterator[InputRecord]], Iterable[Annotated]]


class Saved(NamedTuple):
    """What a state's folder holds."""

    stream: State | None
    checkpoint: State | None  # the stream of an unfinished run, with that run under "run"

    @property
    def runs(self) -> list[Run]:
        return self.stream["runs"] if self.stream else []

    @property
    def checksum(self) -> str | None:
        return self.stream["checksum"] if self.stream else None


def recover(folder: StateFolder, output: Path | None = None, final: bool = False) -> Saved:
    """Finishes a run that was killed after it published its output, and removes what a kill left behind."""
    saved = Saved(folder.read(), read_state(folder.path / CHECKPOINT_FILE))
    for name in (STATE_FILE, CHECKPOINT_FILE):
        _remove_draft(folder.path / name)
    if output:  # a run on a pipe has no checkpoint to name it
        _remove_draft(output.resolve())
    if not saved.checkpoint or saved.checkpoint["run"]["base"] != saved.checksum:  # the stream has moved on
        folder.remove_run()
        return Saved(saved.stream, None)
    # A checkpoint of release 0.4 leaves these two to the command.
    given = {"output": _name_from(folder, output), "final": final} if output else {}
    run = saved.checkpoint["run"] = given | saved.checkpoint["run"]
    if "output" not in run:
        return saved
    spool, published = folder.path / SPOOL_FILE, _output_of(folder, run)
    _remove_draft(published)
    is_whole = spool.is_file() and spool.stat().st_size == run["bytes"] and is_sound(spool, run)
    if is_whole and _has_content(published, output_pieces(spool, run["final"])):
        _commit(folder, {key: value for key, value in saved.checkpoint.items() if key not in ("run", "checksum")}, run)
        return Saved(folder.read(), None)
    return saved


def undo_unfinished_run(folder: StateFolder, reason: str = "") -> None:
    if (folder.path / CHECKPOINT_FILE).exists():
        advice = reason or "Run it again to include it."
        logger.warning("%s: an earlier, unfinished run is undone. It had written no output. %s", folder.path, advice)
    folder.remove_run()


class FileRun:
    """Make it, build a stream from its `state`, and `run` that."""

    def __init__(
        self,
        folder: StateFolder,
        saved: Saved,
        read: Callable[[], Iterator[InputRecord]],
        output: Path,
        final: bool,
        provenance: Provenance,
    ) -> None:
        self._folder, self._saved, self._read, self._spool_path = folder, saved, read, folder.path / SPOOL_FILE
        self._request = Request(output, _name_from(folder, output), final, provenance)
        unfinished: Run | None = saved.checkpoint["run"] if saved.checkpoint else None
        with _without_warnings():  # the run itself reads the input again, and gives them
            scanned = scan(read(), {Position.of(run) for run in (*saved.runs, unfinished) if run})
        self._checksum = file_checksum(output)
        # A new stream replaces its output, as any command does.
        self._plan = plan(saved.runs, scanned, self._request, self._checksum if saved.stream else None)
        self._resumed: Run | None = None
        self._why_undone = ""
        if unfinished and not self._plan.is_done and Position.of(unfinished) in scanned.passed:
            if changed := self._changes_since(unfinished):
                self._why_undone = f"Its documents are done again, because {changed} changed."
            else:
                self._resumed = unfinished
        self._position = Position.of(self._resumed) if self._resumed else self._plan.start
        self._has_more = self._position != scanned.end
        self._checkpointed: Position | None = None
        self.state = saved.checkpoint if self._resumed else saved.stream

    def _changes_since(self, unfinished: Run) -> str:
        if unfinished["output"] != self._request.name or unfinished["documents"] < self._plan.start.documents:
            return "the output"
        if changed := changes(unfinished.get("provenance"), self._request.provenance):
            return changed
        if not is_sound(self._spool_path, unfinished):
            raise damaged(self._spool_path, "the unfinished run's output is missing or damaged")
        with self._spool_path.open("rb") as spool:
            return "" if all(spool.read(len(line)) == line for line in self._kept_lines()) else "the output"

    def _kept_lines(self) -> Iterator[bytes]:
        if self._plan.keeps_output:
            with open_bytes(self._request.output) as file:
                yield from file

    def run(self, stream: Stream, annotate: Annotate, interval: float) -> None:
        for notice in self._plan.notices:
            logger.warning("%s", notice)
        if self._plan.is_done:
            return
        if self._request.final and self._plan.keeps_output:
            self._check_ids_are_current(stream)
        if not self._resumed:
            undo_unfinished_run(self._folder, self._why_undone)
        stream.runs = self._saved.runs
        with opened_spool(self._spool_path, self._resumed) as spool:
            for line in () if self._resumed else self._kept_lines():
                spool.append(line)
            self._feed(stream, annotate, spool, interval)
            if self._checkpointed != self._position:  # `recover` knows a published output by the last checkpoint
                self._save(stream, spool)
        self._publish()
        _commit(self._folder, stream.to_state(), self._as_run())

    def _check_ids_are_current(self, stream: Stream) -> None:
        """The last ids come from the output's own records, which lack the merges that another output reported."""
        if self._resumed:
            os.truncate(self._spool_path, self._resumed["bytes"])
        coming = {merge.retired for merge in stream.clusters.merges if self._has_more}  # the next record has these
        with open_bytes(self._spool_path if self._resumed else self._request.output) as lines:
            ids = (span["cluster"] for record in final_records(lines) for span in record["spans"])
            if any(id_ and id_ not in coming and stream.clusters.ids.resolve(id_) != id_ for id_ in ids):
                fault = "--final cannot give these ids their last values, because a run to another output merged some"
                fault += ", or an edit did" * bool(stream.edits)
                cure = "Leave out --final, and apply that output's 'merged' records, as 'clusterlink export' does"
                raise bad_input(self._request.output, None, fault, cure)

    def _feed(self, stream: Stream, annotate: Annotate, spool: Spool, interval: float) -> None:
        positions: deque[Position] = deque()  # of the documents read and not yet written

        def documents(position: Position) -> Iterator[InputRecord]:
            for document in islice(self._read(), position.documents, None):
                position = position.after(document)
                positions.append(position)
                yield document

        def write(record: Record) -> None:
            spool.append(json_line(record))
            self._position = positions.popleft()

        feed(stream, annotate(documents(self._position)), write, lambda: self._save(stream, spool), interval)

    def _as_run(self) -> Run:
        request = self._request
        place = {"documents": self._position.documents, "fingerprint": self._position.fingerprint}
        return place | {"output": request.name, "final": request.final, "provenance": request.provenance}

    def _save(self, stream: Stream, spool: Spool) -> None:
        run = self._as_run() | {"base": self._saved.checksum} | spool.synced()
        write_state(self._folder.path / CHECKPOINT_FILE, stream.to_state() | {"run": run})
        self._checkpointed = self._position

    def _publish(self) -> None:
        output = self._request.output
        if file_checksum(output) not in (None, self._checksum):
            raise bad_input(output, None, "this file changed during the run", "Move it away, and run the command again")
        with whole_file(output, durable=True) as file:
            for piece in output_pieces(self._spool_path, self._request.final):
                file.write(piece)


def _commit(folder: StateFolder, state: State, run: Run) -> None:
    finished = {key: value for key, value in sorted(run.items()) if key not in ("base", "bytes", "crc32")}
    finished["sha256"] = file_checksum(_output_of(folder, run))
    folder.write(state | {"runs": [*state["runs"], finished][-_REMEMBERED_RUNS:]})
    folder.remove_run()


def _remove_draft(path: Path) -> None:
    (path.parent / f".{path.name[:100]}.draft").unlink(missing_ok=True)


def _name_from(folder: StateFolder, output: Path) -> str:
    return os.path.relpath(output.resolve(), folder.path.resolve())


def _output_of(folder: StateFolder, run: Run) -> Path:
    return Path(os.path.normpath(folder.path.resolve() / run["output"]))


def _has_content(path: Path, pieces: Iterator[bytes]) -> bool:
    if not path.is_file():
        return False
    try:
        with open_bytes(path) as file:
            return all(file.read(len(piece)) == piece for piece in pieces) and not file.read(1)
    except (ClusterlinkError, EOFError, OSError, zlib.error):  # damaged gzip
        return False


@contextmanager
def _without_warnings() -> Iterator[None]:
    previous = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        yield
    finally:
        logging.disable(previous)
