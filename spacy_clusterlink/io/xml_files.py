"""Stream the elements of an XML file. No entity is expanded, and no DTD or other file is opened."""

# This calls expat itself. defusedxml's iterparse gives no line numbers, cannot bound a tag, and takes longer.

import re
from collections.abc import Collection, Generator, Iterator
from contextlib import suppress
from itertools import chain
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..errors import ClusterlinkError, bad_input
from .files import TextFile

MAX_DEPTH = 200
MAX_RECORD_BYTES = 200_000_000
MAX_RECORD_ELEMENTS = 5_000_000
MAX_TAG_BYTES = 10_000_000  # expat reads an unfinished tag or comment again for every chunk

_NO_ENTITIES = "Write the characters themselves, or references such as &#160;"
_NEXT_FILE = re.compile(rb"(?:\xef\xbb\xbf)?(\s*<[?!\w])")
_READABLE_ENCODING = re.compile(r"utf.*|.*ascii|.*8859.1|latin.?1|.*1252", re.IGNORECASE)
_CURES = {
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: _NO_ENTITIES,
    expat.errors.XML_ERROR_INVALID_TOKEN: "Write & as &amp; and < as &lt;, and remove control characters",
    expat.errors.XML_ERROR_NO_ELEMENTS: "The file may be cut short. Copy it again",
    expat.errors.XML_ERROR_UNCLOSED_TOKEN: "The file may be cut short. Copy it again",
}


def root_tag(text: TextFile) -> str | None:
    """The name of the first element, or None if the text does not open as XML. Nothing is consumed."""
    if not text.opening().startswith("<"):
        return None
    names: list[str] = []

    def stop(name: str, *_: object) -> NoReturn:
        names.append(name)
        raise StopIteration

    parser = expat.ParserCreate("utf-8")
    parser.StartElementHandler = parser.StartDoctypeDeclHandler = stop  # a DOCTYPE names the root
    with suppress(StopIteration, expat.ExpatError):
        parser.Parse(text.head().encode(errors="replace"))
    return names[0] if names else None


def elements(text: TextFile, tags: Collection[str]) -> Iterator[tuple[int, Element]]:
    """Each element with one of these tags, after the line that it starts on. Only one is held at a time.

    Files that were joined end to end read as one. The elements before a fault come out before its error.
    """
    parser = _Parser(text.source, tags, 1)
    for data in chain(filter(None, map(str.encode, text.chunks())), [b""]):
        while next_file := (yield from parser.feed(data)):
            parser, data = _Parser(text.source, tags, parser.line()), next_file


def inner_text(element: Element | None) -> str:
    """The text without its inline markup."""
    return "" if element is None else "".join(element.itertext())


class _Parser:
    def __init__(self, source: str, tags: Collection[str], first_line: int) -> None:
        self._source, self._tags, self._lines_before = source, frozenset(tags), first_line - 1
        self._records: list[tuple[int, Element]] = []
        self._builder: TreeBuilder | None = None
        self._last_data, self._bytes, self._depth, self._has_root = b"", 0, 0, False
        self._record_tag, self._record_line, self._record_start, self._record_elements = "", 0, 0, 0
        self._expat = parser = expat.ParserCreate("utf-8")  # the text is decoded already
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        parser.XmlDeclHandler = self._check_encoding

    def line(self) -> int:
        return self._expat.CurrentLineNumber + self._lines_before

    def feed(self, data: bytes) -> Generator[tuple[int, Element], None, bytes]:
        """Yields the records that `data` completes, and returns the start of a joined file. Empty data is the end."""
        try:
            next_file = self._parse(data)
        except ClusterlinkError:
            yield from self._records
            raise
        yield from self._records
        self._records.clear()
        return next_file

    def _parse(self, data: bytes) -> bytes:
        is_last = not data
        if not self._bytes:  # expat allows nothing before the declaration
            filled = data.lstrip()
            self._lines_before += data.count(b"\n", 0, len(data) - len(filled))
            data = filled
        self._bytes += len(data)
        try:
            self._expat.Parse(data, is_last)
        except expat.ExpatError as error:
            unparsed = (self._last_data + data)[self._expat.ErrorByteIndex - self._bytes :]
            if self._has_root and not self._depth and (joined := _NEXT_FILE.match(unparsed)):
                return unparsed[joined.start(1) :]
            gist = expat.ErrorString(error.code)
            fault = f"invalid XML at column {error.offset + 1} ({gist})"
            raise self._error(fault, _CURES.get(gist, "Repair the XML")) from None
        self._last_data = data
        if self._bytes - max(self._expat.CurrentByteIndex, 0) > MAX_TAG_BYTES:
            raise self._error(f"a tag or comment is over {MAX_TAG_BYTES:,} bytes", "Shorten it")
        if self._builder and (
            self._bytes - self._record_start > MAX_RECORD_BYTES or self._record_elements > MAX_RECORD_ELEMENTS
        ):
            fault = f"there are over {MAX_RECORD_BYTES:,} bytes or {MAX_RECORD_ELEMENTS:,} elements"
            raise self._error(fault, "Split it")
        return b""

    def _error(self, fault: str, cure: str) -> ClusterlinkError:
        if self._builder:
            fault += f" in the <{self._record_tag}> that starts on line {self._record_line}"
        return bad_input(self._source, self.line(), fault, cure)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._error(f"the XML is nested over {MAX_DEPTH} deep", "Simplify it")
        if self._builder is None:
            self._has_root = True
            if tag not in self._tags:
                return
            self._builder = TreeBuilder()
            self._expat.CharacterDataHandler = self._builder.data
            self._record_tag, self._record_line = tag, self.line()
            self._record_start, self._record_elements = self._expat.CurrentByteIndex, 0
        elif tag == self._record_tag:
            raise self._error(f"</{tag}> is missing", "Add it")
        self._record_elements += 1
        self._builder.start(tag, attributes)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if self._builder and (element := self._builder.end(tag)).tag == self._record_tag:
            self._records.append((self._record_line, element))
            self._builder = self._expat.CharacterDataHandler = None

    def _check_encoding(self, _version: str, encoding: str | None, _standalone: int) -> None:
        if encoding and not _READABLE_ENCODING.fullmatch(encoding):
            raise self._error(f"the XML declares the encoding {encoding[:50]}", "Save it as UTF-8, and declare that")

    def _refuse_entity(self, name: str, *_: object) -> NoReturn:
        raise self._error(f"entities are not expanded, and the XML has the entity {name[:50]!r}", _NO_ENTITIES)
