"""PubTator: "id|t|title", "id|a|abstract", then a tab-separated line for each mention or relation."""

import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ..errors import ClusterlinkError, bad_input
from ..files import Lines
from .document import Document, Record, check_length, check_span

PASSAGE = re.compile(r"([^|\s]+)\|([ta])\|(.*)")
_OFFSET = re.compile(r"-?[0-9]{1,18}")
_VARIANT_ID = re.compile(r"\|(?:SUB|DEL|INS|INDEL|DUP|FS|Allele)\|")

logger = logging.getLogger(__name__)


@dataclass
class _Entry:
    """One document's lines."""

    id: str
    line: int
    title: str
    abstract: str | None = None
    annotations: list[tuple[int, list[str]]] = field(default_factory=list)


def pubtator_documents(source: str, lines: Lines) -> Iterator[Document]:
    """The text is the title, a space and the abstract, which is what the offsets count."""
    misquoted, first_misquoted = 0, 0
    for entry in _entries(source, lines):
        document, wrong = _document(source, entry, entry.title)
        if wrong and entry.title != entry.title.rstrip():  # the offsets may not count a stray space
            with suppress(ClusterlinkError):
                trimmed = _document(source, entry, entry.title.rstrip())
                document, wrong = min((document, wrong), trimmed, key=lambda reading: len(reading[1]))
        misquoted, first_misquoted = misquoted + len(wrong), first_misquoted or min(wrong, default=0)
        yield document
    if misquoted:
        message = "%s: %d mentions differ from the text at their offsets, the first on line %d. The offsets are used."
        logger.warning(message, source, misquoted, first_misquoted)


def _entries(source: str, lines: Lines) -> Iterator[_Entry]:
    entry: _Entry | None = None
    for number, line in lines:
        if not line.strip():
            continue
        passage = PASSAGE.match(line)
        if passage and passage[2] == "t":
            if entry:
                yield entry
            entry = _Entry(passage[1], number, passage[3])
        elif passage:
            if not entry or entry.abstract is not None or passage[1] != entry.id:
                raise bad_input(source, number, "this abstract follows no title", f"Put '{passage[1]}|t|' before it")
            entry.abstract = passage[3]
        else:
            cells = [cell.strip() for cell in line.split("\t")]
            if len(cells) < 4 or not entry or cells[0] != entry.id:
                fault = "this is not a title, an abstract or an annotation of the document above"
                raise bad_input(source, number, fault, "Write id, start, end, text, label and ids, with tabs between")
            entry.annotations.append((number, cells))
    if entry:
        yield entry


def _document(source: str, entry: _Entry, title: str) -> tuple[Document, list[int]]:
    """The document, and the lines of the mentions whose own text is not the text at their offsets."""
    text = title if entry.abstract is None else f"{title} {entry.abstract}"
    check_length(len(text), source, entry.line)
    record: Record = {"id": entry.id, "text": text}
    misquoted = []
    for number, cells in entry.annotations:
        start, end = (int(cell) if _OFFSET.fullmatch(cell) else None for cell in cells[1:3])
        if cells[1][:1].isalpha() and (len(cells) <= 5 or end is None):
            record.setdefault("relations", []).append(cells[1:])
            continue
        span: Record = {"start": start, "end": end}
        check_span(span, text, source, number)
        label, ids, parts = [*cells, "", "", ""][4:7]
        given = {"label": label, "kb_ids": _gold_ids(ids), "parts": parts and parts.split("|")}
        record.setdefault("spans", []).append(span | {key: value for key, value in given.items() if value})
        if text[start:end].split() != cells[3].split():
            misquoted.append(number)
    return Document(record, source, entry.line), misquoted


def _gold_ids(cell: str) -> list[str]:
    ids = [cell] if _VARIANT_ID.search(cell) else re.split(r"[|+,;]", cell)
    return [id_ for raw in ids if (id_ := raw.strip().removeprefix("MESH:")) not in ("", "-", "-1")]
