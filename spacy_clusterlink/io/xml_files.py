"""Stream the elements of an XML file. No entity is expanded, and no DTD or other file is opened."""

import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import NoReturn
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from ..errors import ClusterlinkError, OnBad, bad_input, refuse
from .files import TextFile

MAX_DEPTH = 200
MAX_RECORD_BYTES = 200_000_000
MAX_RECORD_ELEMENTS = 5_000_000
MAX_TAG_BYTES = 10_000_000  # expat reads an unfinished tag or comment again for every chunk

_LONGEST_NAME = 200
_NO_ENTITIES = "Write the characters themselves, or references such as &#160;"
_NEXT_FILE = re.compile(rb"(?:\xef\xbb\xbf)?\s*(<[?!\w])")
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


def elements(text: TextFile, tags: Collection[str], bad: OnBad = refuse) -> Iterator[tuple[int, Element]]:
    """Each element with one of these tags, after the line that it starts on. Only one is held at a time.

    Files that were joined end to end read as one. The elements before a fault come out before its error. If `bad`
    returns, reading goes on at the next element.
    """
    opening = re.compile(rb"<(?:%b)[\s>]" % "|".join(map(re.escape, tags)).encode())
    parser: _Parser | None = _Parser(text.source, tags, 1, [])
    chunks = (chunk.encode() for chunk in text.chunks() if chunk)
    data, line, outer = b"", 1, list[str]()
    while True:
        if parser is None:  # look for the next element
            found = opening.search(data)
            passed = found.start() if found else max(0, len(data) - _LONGEST_NAME)
            data, line = data[passed:], line + data.count(b"\n", 0, passed)
            if found:
                parser = _Parser(text.source, tags, line, outer)
            elif more := next(chunks, b""):
                data += more
                continue
            else:
                return
        data = data or next(chunks, b"")
        fault = parser.feed(data)
        yield from parser.taken()
        if fault is None:
            if not data:
                return
            data = b""
        elif parser.has_ended() and (joined := _NEXT_FILE.match(fault.rest)):
            parser, data = _Parser(text.source, tags, fault.line, []), fault.rest[joined.start(1) :]
        else:
            bad(fault.error)
            data, line, outer = fault.rest, fault.line, parser.outer
            parser = None


def inner_text(element: Element | None) -> str:
    """The text without its inline markup."""
    return "" if element is None else "".join(element.itertext())


class _Fault(Exception):
    def __init__(self, error: ClusterlinkError, line: int, rest: bytes) -> None:
        self.error, self.line, self.rest = error, line, rest


class _Parser:
    def __init__(self, source: str, tags: Collection[str], first_line: int, outer: list[str]) -> None:
        """It starts inside the `outer` elements."""
        self._source, self._tags, self._lines_before = source, frozenset(tags), first_line - 1
        self.outer: list[str] = []
        self._found: list[tuple[int, Element]] = []
        self._builder: TreeBuilder | None = None
        self._recent, self._bytes, self._has_root = (b"", b""), 0, False
        self._depth = self._record_line = self._record_start = self._record_elements = 0
        self._record_tag, self._first_byte = "", 0
        self._expat = parser = expat.ParserCreate("utf-8")  # the text is decoded already, whatever it declares
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.EntityDeclHandler = parser.SkippedEntityHandler = self._refuse_entity
        if outer:
            self.feed("".join(f"<{tag}>" for tag in outer).encode())
        self._first_byte = self._bytes

    def has_ended(self) -> bool:
        return self._has_root and not self._depth

    def taken(self) -> list[tuple[int, Element]]:
        found, self._found = self._found, []
        return found

    def feed(self, data: bytes) -> _Fault | None:
        """Empty data marks the end."""
        is_last = not data
        if not self._bytes:  # expat allows nothing before the declaration
            filled = data.lstrip()
            self._lines_before += data.count(b"\n", 0, len(data) - len(filled))
            data = filled
        self._recent, self._bytes = (self._recent[1], data), self._bytes + len(data)
        try:
            self._expat.Parse(data, is_last)
        except _Fault as fault:
            return fault
        except expat.ExpatError as error:
            gist = expat.ErrorString(error.code)
            return self._fault(f"invalid XML at column {error.offset + 1} ({gist})", _CURES.get(gist, "Repair the XML"))
        if self._bytes - max(self._expat.CurrentByteIndex, 0) > MAX_TAG_BYTES:
            return self._fault(f"a tag or comment is over {MAX_TAG_BYTES:,} bytes", "Shorten it")
        if self._builder and (
            self._bytes - self._record_start > MAX_RECORD_BYTES or self._record_elements > MAX_RECORD_ELEMENTS
        ):
            fault_ = f"there are over {MAX_RECORD_BYTES:,} bytes or {MAX_RECORD_ELEMENTS:,} elements"
            return self._fault(fault_, "Split it")
        return None

    def _line(self) -> int:
        return self._expat.CurrentLineNumber + self._lines_before

    def _fault(self, fault: str, cure: str) -> _Fault:
        if self._builder:
            fault += f" in the <{self._record_tag}> that starts on line {self._record_line}"
        recent = b"".join(self._recent)
        position = max(self._expat.CurrentByteIndex, self._first_byte + 1)  # so that a new parser gets further
        rest = recent[max(0, position - self._bytes + len(recent)) :]
        return _Fault(bad_input(self._source, self._line(), fault, cure), self._line(), rest)

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise self._fault(f"the XML is nested over {MAX_DEPTH} deep", "Simplify it")
        if self._builder is None:
            self._has_root = True
            if tag not in self._tags:
                self.outer.append(tag)
                return
            self._builder = TreeBuilder()
            self._expat.CharacterDataHandler = self._builder.data
            self._record_tag, self._record_line = tag, self._line()
            self._record_start, self._record_elements = self._expat.CurrentByteIndex, 0
        elif tag == self._record_tag:
            raise self._fault(f"</{tag}> is missing", "Add it")
        self._record_elements += 1
        self._builder.start(tag, attributes)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        if self._builder is None:
            self.outer.pop()
        elif (element := self._builder.end(tag)).tag == self._record_tag:
            self._found.append((self._record_line, element))
            self._builder = self._expat.CharacterDataHandler = None

    def _refuse_entity(self, name: str, *_: object) -> NoReturn:
        raise self._fault(f"entities are not expanded, and the XML has the entity {name[:50]!r}", _NO_ENTITIES)
