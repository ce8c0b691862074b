"""PubTator: "id|t|title", "id|a|abstract", then a tab-separated line for each mention or relation."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ...errors import ClusterlinkError, OnBad, bad_input, refuse
from ...types import Record
from ..files import SPOILED, Lines
from .records import InputRecord, Misquotes, check_length, check_mentions, check_span, sound_documents

PASSAGE = re.compile(r"([^|\s]+)\|([ta])\|(.*)")
_OFFSET = re.compile(r"-?[0-9]{1,18}")
_VARIANT_ID = re.compile(r"\|(?:SUB|DEL|INS|INDEL|DUP|FS|Allele)\|")


@dataclass
class _Entry:
    """One document's lines."""

    id: str
    line: int
    title: str
    abstract: str | None = None
    annotations: list[tuple[int, list[str]]] = field(default_factory=list)
    fault: ClusterlinkError | None = None
    is_spoiled: bool = False


def pubtator_documents(
    source: str, lines: Lines, bad: OnBad = refuse, *, with_passages: bool = False
) -> Iterator[InputRecord]:
    """The text is the title, a space and the abstract, which is what the offsets count."""
    misquotes = Misquotes(source)

    def best_reading(entry: _Entry) -> InputRecord:
        if entry.fault:
            raise entry.fault
        document, wrong = _document(source, entry, entry.title)
        if wrong and entry.title != entry.title.rstrip():  # the offsets may not count a stray space
            with suppress(ClusterlinkError):
                trimmed = _document(source, entry, entry.title.rstrip())
                document, wrong = min((document, wrong), trimmed, key=lambda reading: len(reading[1]))
        misquotes.add(wrong)
        if with_passages and entry.abstract is not None:
            length = len(document.record["text"])
            parts = {"title": (0, length - len(entry.abstract) - 1), "abstract": (length - len(entry.abstract), length)}
            document.record["passages"] = [{"start": s, "end": e, "infons": {"type": t}} for t, (s, e) in parts.items()]
        return document

    entries = (entry for entry in _entries(source, lines) if not entry.is_spoiled)
    yield from sound_documents(best_reading, zip(entries), bad)
    misquotes.report()


def _entries(source: str, lines: Lines) -> Iterator[_Entry]:
    """A stray line spoils its own entry. After a blank line, it starts one."""
    entry: _Entry | None = None
    follows_blank = False
    for number, line in lines:
        if not line.strip():
            follows_blank = True
            continue
        passage = PASSAGE.match(line)
        if passage and passage[2] == "t":
            if entry:
                yield entry
            entry = _Entry(passage[1], number, passage[3])
        elif fault := _add(entry, number, line, passage):
            if entry and follows_blank and not line.startswith((f"{entry.id}|", f"{entry.id}\t")):
                yield entry
                entry = None
            entry = entry or _Entry("", number, "")
            entry.fault = entry.fault or bad_input(source, number, *fault)
        if entry and SPOILED in line:
            entry.is_spoiled = True
        follows_blank = False
    if entry:
        yield entry


def _add(entry: _Entry | None, number: int, line: str, passage: re.Match[str] | None) -> tuple[str, str] | None:
    """Adds an abstract or an annotation, or else gives the fault and its cure."""
    if passage:
        if not entry or entry.abstract is not None or passage[1] != entry.id:
            return "this abstract follows no title", f"Put '{passage[1]}|t|' before it"
        entry.abstract = passage[3]
        return None
    cells = list(map(str.strip, line.split("\t")))
    if len(cells) < 4 or not entry or cells[0] != entry.id:
        fault = "this is not a title, an abstract or an annotation of the document above"
        return fault, "Write id, start, end, text, label and ids, with tabs between"
    entry.annotations.append((number, cells))
    return None


def _document(source: str, entry: _Entry, title: str) -> tuple[InputRecord, list[int]]:
    """The document, and the lines of the mentions whose own text is not the text at their offsets."""
    text = title if entry.abstract is None else f"{title} {entry.abstract}"
    check_length(len(text), source, entry.line)
    check_mentions(len(entry.annotations), source, entry.line)
    record: Record = {"id": entry.id, "text": text}
    misquoted = []
    for number, cells in entry.annotations:
        start, end = _offset(cells[1]), _offset(cells[2])
        if cells[1][:1].isalpha() and (len(cells) <= 5 or end is None):
            record.setdefault("relations", []).append(cells[1:])
            continue
        span: Record = {"start": start, "end": end}
        check_span(span, text, source, number)
        label, ids, parts = [*cells, "", "", ""][4:7]
        given = {"label": label, "kb_ids": gold_ids(ids), "parts": parts and parts.split("|")}
        record.setdefault("spans", []).append(span | {key: value for key, value in given.items() if value})
        if text[start:end] != cells[3] and text[start:end].split() != cells[3].split():
            misquoted.append(number)
    return InputRecord(record, source, entry.line), misquoted


def _offset(cell: str) -> int | None:
    return int(cell) if _OFFSET.fullmatch(cell) else None


def gold_ids(cell: str) -> list[str]:
    ids = [cell] if cell.isalnum() or _VARIANT_ID.search(cell) else re.split(r"[|+,;]", cell)
    return [id_ for raw in ids if (id_ := raw.strip().removeprefix("MESH:")) not in ("", "-", "-1")]
