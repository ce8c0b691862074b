"""Compare a run on files with the runs that a stream has finished, to find what is left to do.

A stream cannot go back, so it cannot make a result again. An output therefore belongs to one input, and only grows.
"""

import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..errors import bad_input
from ..io.documents.records import InputRecord
from .provenance import Provenance, changes

Run = dict[str, Any]  # a run as the state stores it, which docs/formats.md describes

_RELINK = "To do the input again, give another --output, and leave out --state or give a new one"
_ONLY_NEW = "move it away, and a new one gets only the documents that are new"


class Position(NamedTuple):
    """A place in the input, known by the content of the documents before it."""

    documents: int = 0
    fingerprint: str = ""

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run["documents"], run["fingerprint"])

    def after(self, document: InputRecord) -> "Position":
        content = self.fingerprint + json.dumps(document.record)
        return Position(self.documents + 1, blake2b(content.encode(), digest_size=16).hexdigest())


class Scan(NamedTuple):
    passed: set[Position]  # the known positions that the input reaches
    end: Position | None  # None if it goes on past them all


@dataclass(frozen=True)
class Request:
    output: Path
    name: str  # the output's path from the state's folder, since both may move together
    final: bool
    provenance: Provenance


class Plan(NamedTuple):
    start: Position = Position()
    keeps_output: bool = False
    is_done: bool = False
    notices: Sequence[str] = ()


def scan(documents: Iterable[InputRecord], known: Collection[Position]) -> Scan:
    """Reads no further than the longest known input."""
    position, last = Position(), max(known, default=Position())
    passed = {position}
    for document in documents:
        if position.documents == last.documents:
            return Scan(passed, None)
        position = position.after(document)
        if position in known:
            passed.add(position)
    return Scan(passed, position)


def plan(runs: list[Run], scanned: Scan, request: Request, checksum: str | None) -> Plan:
    """`checksum` is the output's, or None if nothing is there to lose. Raises where no plan is safe."""
    output = request.output
    writers = [run for run in reversed(runs) if run["output"] == request.name or run["sha256"] == checksum]
    own = max((run for run in writers if Position.of(run) in scanned.passed), key=Position.of, default=None)
    if checksum is not None and (own is None or own["sha256"] != checksum):
        raise bad_input(output, None, *_why_kept(writers, checksum))
    start = Position.of(own) if own else Position()
    if own and start.documents and start == scanned.end:
        return _plan_for_same_input(own, request, checksum)
    notices = [] if own is None or not start.documents else _check_extension(own, request, checksum)
    seen = max((run["documents"] for run in runs if Position.of(run) in scanned.passed), default=0)
    if repeats := seen - start.documents:
        notices.append(f"The stream has seen {repeats:,} of these documents for another output. They are added again.")
    return Plan(start, keeps_output=checksum is not None, notices=notices)


def _check_extension(own: Run, request: Request, checksum: str | None) -> list[str]:
    """For an input that has grown. An addition to an index keeps the ids in earlier results good, so it is allowed."""
    output, stored = request.output, own.get("provenance")
    if checksum is None:
        return [f"{output} has been moved or emptied, so it gets only the documents that are new."]
    if changed := changes(stored, request.provenance, may_grow=True):
        fault = f"{changed} changed after these results were made"
        raise bad_input(output, None, fault, f"Undo that change to add to the file, or {_ONLY_NEW}")
    if changes(stored, request.provenance):
        return [f"The KB has grown or been corrected. The results that {output} already holds stay as they are."]
    return []


def _plan_for_same_input(own: Run, request: Request, checksum: str | None) -> Plan:
    if checksum is None:
        fault = "the stream has finished this input, but its output has been moved or emptied"
        raise bad_input(request.output, None, fault, f"Put the file back. {_RELINK}")
    if changed := changes(own.get("provenance"), request.provenance):
        fault = f"the stream has finished this input, but {changed} changed afterwards"
        raise bad_input(request.output, None, fault, _RELINK)
    if request.final and not own["final"]:
        return Plan(Position.of(own), keeps_output=True)
    notice = f"The stream has finished this input into {request.output}, so there is nothing to do."
    if "provenance" not in own:
        notice += " An earlier release made those results, and did not record its KB or model."
    return Plan(Position.of(own), keeps_output=True, is_done=True, notices=[notice])


def _why_kept(writers: list[Run], checksum: str) -> tuple[str, str]:
    """The fault and the cure, for an output that can be neither added to nor replaced. The last writer is first."""
    if not writers:
        fault = "this file exists, and the stream has no record of it from a run on files"
        return fault, "Give another --output, or move the file away"
    if writers[0]["sha256"] != checksum:
        return "this file has changed since the stream wrote it", f"Restore it, or {_ONLY_NEW}"
    fault = "this file holds the results of other input, which the stream cannot make again"
    return fault, "Give another --output, or to add to this one, give its input unchanged and then the new documents"
