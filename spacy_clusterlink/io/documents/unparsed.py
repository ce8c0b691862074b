"""Pass lines of JSON Lines on as they are, so that workers have the cost of parsing them."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from ...errors import ClusterlinkError, bad_input, refuse
from ..files import format_suffix, open_text, source_name
from ..json_files import json_object
from .folders import document_files
from .readers import documents_in
from .reading import Reading
from .records import InputRecord, checked_document

_SUFFIXES = (".jsonl", ".ndjson")
_NESTING_KEYS = ('"passages"', '"sentences"', '"documents"', '"PubTator3"')


class Unparsed(NamedTuple):
    content: str
    source: str
    line: int

    def error(self, fault: str, cure: str) -> ClusterlinkError:
        return bad_input(self.source, self.line, fault, cure)

    def parsed(self) -> InputRecord:
        return checked_document(json_object(self.source, self.line, self.content), self.source, self.line)


def lines_or_documents_in(paths: Iterable[str | Path], reading: Reading) -> Iterator[InputRecord | Unparsed]:
    """What `documents_in` gives, but unparsed where a line can only be one plain document, or a fault that is final."""
    if reading.skip_bad or reading.text_column:
        yield from documents_in(paths, reading)
        return
    for path in document_files(paths, refuse):
        if format_suffix(path) in _SUFFIXES and Path(path).is_file():
            yield from _lines(path, reading)
        else:
            yield from documents_in([path], reading)


def _lines(path: str | Path, reading: Reading) -> Iterator[InputRecord | Unparsed]:
    """From the first line that may be anything else, the usual reader takes over."""
    source, last = source_name(path), 0
    with open_text(path) as text:
        if text.opening().startswith('{"'):
            for number, line in text.lines():
                if line and not line.isspace():
                    if len(line) > reading.max_length or not _is_plain(line):
                        break
                    last = number
                    yield Unparsed(line, source, number)
            else:
                return
    yield from (document for document in documents_in([path], reading) if not last or document.line > last)


def _is_plain(line: str) -> bool:
    return line.startswith('{"') and line.endswith(("}\n", "}")) and not any(key in line for key in _NESTING_KEYS)
