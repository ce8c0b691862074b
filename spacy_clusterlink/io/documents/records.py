"""A document as the commands pass it around: the JSON object of the file format, checked."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product, repeat
from numbers import Integral
from typing import Any, NamedTuple

from ...errors import ClusterlinkError, OnBad, bad_input
from ...types import Record
from .offsets import UNITS, QuotedMention, covering_span, placed, stretches_of

MAX_TEXT_LENGTH = 10_000_000
MAX_MENTIONS = 1_000_000
_ID_TYPES = frozenset({str, int})


class InputRecord(NamedTuple):
    record: Record
    source: str
    line: int

    def error(self, fault: str, cure: str) -> ClusterlinkError:
        return bad_input(self.source, self.line, fault, cure)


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
    """The document, with offsets that count characters and hold what the spans quote. `record` is not changed."""
    text = record.get("text") if isinstance(record, dict) else None
    if not isinstance(text, str):
        raise bad_input(source, line, "the document has no 'text' string", 'Write it as {"id": "d1", "text": "..."}')
    if type(text) is not str:  # compiled code takes no subclass, such as NumPy's
        record = record | {"text": (text := str.__str__(text))}
    check_length(len(text), source, line)
    try:
        text.encode()
    except UnicodeEncodeError:
        raise bad_input(source, line, "the text holds half of a character", "Remove it") from None
    if (spans := record.get("spans")) is None:
        return InputRecord({key: value for key, value in record.items() if key != "spans"}, source, line)
    if not isinstance(spans, list) or not all(map(isinstance, spans, repeat(dict))):
        raise bad_input(source, line, "'spans' is not a list of objects", 'Write it as [{"start": 0, "end": 7}]')
    check_mentions(len(spans), source, line)
    spans = [_checked_span(span, source, line) for span in spans]
    if not all(map(_is_in_place, spans, repeat(text))):
        extents = record["ignore"] if are_extents(record.get("ignore")) else []  # they count in the spans' unit
        moved = _placed_spans([*spans, *extents], text, source, line)
        spans, extents = moved[: len(spans)], moved[len(spans) :]
        record = record | {"ignore": extents} if extents else record
    return InputRecord(record | {"spans": spans}, source, line)


def are_extents(value: object) -> bool:
    """Whether it is what a labelled document's `ignore` should be. A user's own field may have that name."""
    return isinstance(value, list) and all(
        isinstance(each, dict)
        and type(each.get("start")) is type(each.get("end")) is int
        and each["start"] < each["end"]
        for each in value
    )


def check_length(length: int, source: str, line: int) -> None:
    if length > MAX_TEXT_LENGTH:
        fault = f"the document is over {MAX_TEXT_LENGTH:,} characters"
        raise bad_input(source, line, fault, "Split it into several documents")


def check_mentions(count: int, source: str, line: int) -> None:
    if count > MAX_MENTIONS:
        fault = f"the document has over {MAX_MENTIONS:,} mentions"
        raise bad_input(source, line, fault, "Split it into several documents")


def _checked_span(span: Record, source: str, line: int) -> Record:
    for key in ("start", "end"):
        if type(offset := span.get(key)) is not int:
            is_whole = offset.is_integer() if isinstance(offset, float) else isinstance(offset, Integral)
            if not is_whole or isinstance(offset, bool):
                raise bad_input(source, line, f"a span's '{key}' is not a whole number", "Give it a character offset")
            span = span | {key: int(span[key])}  # data frames give floats, and NumPy's own integers
    if (label := span.get("label")) is not None and not isinstance(label, str):
        raise bad_input(source, line, "a span's 'label' is not a string", "Put it in quotes")
    ids = span.get("kb_ids")
    if ids is not None and not (isinstance(ids, list) and _ID_TYPES.issuperset(map(type, ids))):
        raise bad_input(source, line, "a span's 'kb_ids' is not a list of ids", 'Write it as ["D001241"]')
    return span


def _is_in_place(span: Record, text: str) -> bool:
    start, end = span["start"], span["end"]
    return 0 <= start < end <= len(text) and ("text" not in span or span["text"] == text[start:end])


def _placed_spans(spans: list[Record], text: str, source: str, line: int) -> list[Record]:
    quotes = (span["text"] if isinstance(span.get("text"), str) else "" for span in spans)
    mentions = [QuotedMention(line, stretches_of(span), quote) for span, quote in zip(spans, quotes, strict=True)]
    _, places = placed(product(UNITS, [text]), mentions, source)
    return [span | covering_span(stretches) for span, stretches in zip(spans, places, strict=True)]
