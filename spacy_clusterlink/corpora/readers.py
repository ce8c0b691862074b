"""Read documents, recognising each file's format by content."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import bad_input
from ..files import STANDARD_STREAM, Lines, first_filled, format_suffix, json_objects, read_lines, source_name
from .aida import OPENING, aida_documents
from .document import Document, check_length, checked_document
from .pubtator import PASSAGE, pubtator_documents
from .reading import Reading

_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_JSON_OPENING = re.compile(r"""\[?\s*\{\s*(?:["'}]|$)""")
_RECORD = re.compile(r'\{.*"text"\s*:|\d+\|[ta]\|')
_STRAY_LINES = 10
# Reading these as prose would link their markup.
_OTHER_SUFFIXES = (".xml", ".csv", ".tsv", ".ann", ".pdf")
_OTHER_OPENINGS = ("<?xml", "%PDF-")


def read_documents(paths: Iterable[str | Path], *, lines: bool = False) -> Iterator[Document]:
    """Stream the documents of each file. Plain text is one document, or with `lines`, one on each line."""
    return documents_in(paths, Reading(lines))


def documents_in(paths: Iterable[str | Path], reading: Reading) -> Iterator[Document]:
    for path in paths:
        source, suffix = source_name(path), format_suffix(path)
        first, numbered = first_filled(read_lines(path))
        if _JSON_OPENING.match(first):
            yield from _json_documents(source, numbered)
        elif first.startswith(OPENING):
            yield from aida_documents(source, numbered)
        elif PASSAGE.match(first) or suffix == ".pubtator":
            yield from pubtator_documents(source, numbered)
        elif suffix in _JSON_SUFFIXES:
            yield from _json_documents(source, numbered)
        elif suffix in _OTHER_SUFFIXES or first.startswith(_OTHER_OPENINGS):
            cure = "Give documents as JSON Lines, PubTator, AIDA or plain text"
            raise bad_input(source, None, "this format cannot be read", cure)
        else:
            yield from _text_documents(source, "stdin" if path == STANDARD_STREAM else source, numbered, reading.lines)


def _json_documents(source: str, numbered: Lines) -> Iterator[Document]:
    return (checked_document(record, source, number) for number, record in json_objects(source, numbered))


def _without_records(source: str, numbered: Lines) -> Iterator[tuple[int, str]]:
    """A stray first line must not turn a corpus into one text."""
    for number, line in numbered:
        if number <= _STRAY_LINES and _RECORD.match(line):
            fault = "this is JSON Lines or PubTator, but the lines above it are not"
            raise bad_input(source, number, fault, "Remove or repair those lines")
        yield number, line


def _text_documents(source: str, id_: str, numbered: Lines, by_line: bool) -> Iterator[Document]:
    numbered = _without_records(source, numbered)
    if by_line:
        for number, line in numbered:
            yield checked_document({"id": f"{id_}:{number}", "text": line.rstrip("\n")}, source, number)
        return
    parts, length = [], 0
    for number, line in numbered:
        length += len(line)
        check_length(length, source, number)
        parts.append(line)
    yield Document({"id": id_, "text": "".join(parts)}, source, 1)
