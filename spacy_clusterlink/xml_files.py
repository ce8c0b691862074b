"""Stream the elements of an XML file. No entity is expanded, and no DTD or other file is opened."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from .errors import ClusterlinkError, bad_input
from .files import TextFile, open_text

MAX_DEPTH = 200
MAX_RECORD_BYTES = 200_000_000
MAX_RECORD_ELEMENTS = 5_000_000
MAX_TAG_BYTES = 10_000_000  # expat reads an unfinished tag or comment again for every chunk

_NO_ENTITIES = "Write the characters themselves, or references such as &#160;"
_CURES = {
    expat.errors.XML_ERROR_JUNK_AFTER_DOC_ELEMENT: "If several files were joined, give them one by one",
    expat.errors.XML_ERROR_UNDEFINED_ENTITY: _NO_ENTITIES,
    expat.errors.XML_ERROR_INVALID_TOKEN: "Write & as &amp; and < as &lt;, and remove control characters",
    expat.errors.XML_ERROR_NO_ELEMENTS: "The file may be cut short. Copy it again",
    expat.errors.XML_ERROR_UNCLOSED_TOKEN: "The file may be cut short. Copy it again",
}


def read_elements(path: str | Path, tags: Collection[str]) -> Iterator[tuple[int, Element]]:
    """Each outermost element with one of these tags, after the line that it starts on. Only one is held at a time."""
    with open_text(path) as text:
        yield from elements(text, tags)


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
    """As `read_elements`, for a file that is open. The elements before a fault come out before its error."""
    parser = _Parser(text.source, frozenset(tags))
    for chunk in text.chunks():
        yield from parser.feed(chunk)
    yield from parser.feed("", is_last=True)


def inner_text(element: Element | None) -> str:
    """The text without its inline markup."""
    return "" if element is None else "".join(element.itertext())


class _Parser:
    def __init__(self, source: str, tags: frozenset[str]) -> None:
        self._source, self._tags = source, tags
        self._found: list[tuple[int, Element]] = []
        self._builder: TreeBuilder | None = None
        self._depth = self._bytes = self._blank_lines = 0
        self._record_depth = self._record_line = self._record_start = self._record_elements = 0
        self._expat = parser = expat.ParserCreate("utf-8")  # the text is decoded already, whatever it declares
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity

    def feed(self, chunk: str, *, is_last: bool = False) -> Iterator[tuple[int, Element]]:
        failure = None
        try:
            self._parse(chunk, is_last)
        except ClusterlinkError as error:
            failure = error
        found, self._found = self._found, []
        yield from found
        if failure:
            raise failure

    def _parse(self, chunk: str, is_last: bool) -> None:
        if not self._bytes:  # expat allows nothing before the declaration
            filled = chunk.lstrip()
            self._blank_lines += chunk.count("\n", 0, len(chunk) - len(filled))
            chunk = filled
        data = chunk.encode()
        self._bytes += len(data)
        try:
            self._expat.Parse(data, is_last)
        except expat.ExpatError as error:
            gist = expat.ErrorString(error.code)
            fault = f"invalid XML at column {error.offset + 1} ({gist})"
            raise bad_input(self._source, self._line(), fault, _CURES.get(gist, "Repair the XML")) from None
        if self._bytes - max(self._expat.CurrentByteIndex, 0) > MAX_TAG_BYTES:
            raise bad_input(self._source, self._line(), f"a tag or comment is over {MAX_TAG_BYTES:,} bytes", "Cut it")
        if self._builder and (
            self._bytes - self._record_start > MAX_RECORD_BYTES or self._record_elements > MAX_RECORD_ELEMENTS
        ):
            fault = f"the record is over {MAX_RECORD_BYTES:,} bytes or {MAX_RECORD_ELEMENTS:,} elements"
            raise bad_input(self._source, self._record_line, fault, "Split it")

    def _line(self) -> int:
        return self._expat.CurrentLineNumber + self._blank_lines

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise bad_input(self._source, self._line(), f"the XML is nested over {MAX_DEPTH} deep", "Simplify it")
        if self._builder is None:
            if tag not in self._tags:
                return
            self._builder = TreeBuilder()
            self._expat.CharacterDataHandler = self._builder.data
            self._record_depth, self._record_line = self._depth, self._line()
            self._record_start, self._record_elements = self._expat.CurrentByteIndex, 0
        self._record_elements += 1
        self._builder.start(tag, attributes)

    def _end(self, tag: str) -> None:
        if self._builder is not None:
            element = self._builder.end(tag)
            if self._depth == self._record_depth:
                self._found.append((self._record_line, element))
                self._builder = self._expat.CharacterDataHandler = None
        self._depth -= 1

    def _refuse_entity(self, name: str, *_: object) -> NoReturn:
        fault = f"the XML uses the entity {name[:50]!r}, and entities are not expanded"
        raise bad_input(self._source, self._line(), fault, _NO_ENTITIES)
