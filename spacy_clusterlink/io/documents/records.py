"""A document as the commands pass it around: the JSON object of the file format, checked."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

from ...errors import ClusterlinkError, OnBad, bad_input
from ...types import Record

MAX_TEXT_LENGTH = 10_000_000
MAX_MENTIONS = 1_000_000

logger = logging.getLogger(__name__)


class InputRecord(NamedTuple):
    record: Record
    source: str
    line: int

    def error(self, fault: str, cure: str) -> ClusterlinkError:
        return bad_input(self.source, self.line, fault, cure)


class Misquotes:
    """Counts a file's mentions whose own text is not the text at their offsets."""

    def __init__(self, source: str) -> None:
        self._source, self._count, self._first = source, 0, 0

    def add(self, lines: list[int]) -> None:
        self._count, self._first = self._count + len(lines), self._first or min(lines, default=0)

    def report(self) -> None:
        if self._count:
            message = (
                "%s: %d mentions differ from the text at their offsets, the first on line %d. The offsets are used."
            )
            logger.warning(message, self._source, self._count, self._first)


def sound_documents(
    make: Callable[..., InputRecord], entries: Iterable[tuple[Any, ...]], bad: OnBad
) -> Iterator[InputRecord]:
    """`make(*entry)` for each entry, with the faults going to `bad`."""
    for entry in entries:
        try:
            document = make(*entry)
        except ClusterlinkError as error:
            bad(error)
        else:
            yield document


def checked_document(record: Record, source: str, line: int) -> InputRecord:
    document = InputRecord(record, source, line)
    text = record.get("text")
    if not isinstance(text, str):
        raise document.error("the document has no 'text' string", 'Write it as {"id": "d1", "text": "..."}')
    check_length(len(text), source, line)
    if record.get("spans") is None:
        record.pop("spans", None)
        return document
    if not isinstance(record["spans"], list) or not all(isinstance(span, dict) for span in record["spans"]):
        raise document.error("'spans' is not a list of objects", 'Write it as [{"start": 0, "end": 7}]')
    check_mentions(len(record["spans"]), source, line)
    for span in record["spans"]:
        check_span(span, text, source, line)
    return document


def check_length(length: int, source: str, line: int) -> None:
    if length > MAX_TEXT_LENGTH:
        fault = f"the document is over {MAX_TEXT_LENGTH:,} characters"
        raise bad_input(source, line, fault, "Split it into several documents")


def check_mentions(count: int, source: str, line: int) -> None:
    if count > MAX_MENTIONS:
        fault = f"the document has over {MAX_MENTIONS:,} mentions"
        raise bad_input(source, line, fault, "Split it into several documents")


def check_span(span: Record, text: str, source: str, line: int) -> None:
    for key in ("start", "end"):
        if isinstance(span.get(key), float) and span[key].is_integer():  # as data frames write them
            span[key] = int(span[key])
        if type(span.get(key)) is not int:
            raise bad_input(source, line, f"a span's '{key}' is not a whole number", "Give it a character offset")
    start, end = span["start"], span["end"]
    cure = "Count offsets in characters from 0, with 'end' just past the mention"
    if start < 0 or max(start, end) > len(text):
        raise bad_input(source, line, f"the span {start}-{end} is outside its text of {len(text)} characters", cure)
    if start >= end:
        raise bad_input(source, line, f"the span {start}-{end} holds no text", cure)
    if not isinstance(span.get("label"), str | None):
        raise bad_input(source, line, "a span's 'label' is not a string", "Put it in quotes")
    ids = span.get("kb_ids")
    if ids is not None and not (isinstance(ids, list) and all(type(id_) in (str, int) for id_ in ids)):
        raise bad_input(source, line, "a span's 'kb_ids' is not a list of ids", 'Write it as ["D001241"]')
