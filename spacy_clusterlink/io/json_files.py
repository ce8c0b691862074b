"""Stream JSON objects: one on each line, or indented, or in an array, or in a wrapper around one."""

# Arrays are cut up here, and `json` parses the pieces. ijson gives no line numbers, refuses the NaN that Python
# writes and integers beyond 64 bits, and takes quadratic time over a long string.

import json
import re
from collections.abc import Collection, Iterator
from itertools import chain
from typing import Any

from ..errors import ClusterlinkError, OnBad, bad_input
from .files import MAX_LINE_LENGTH, Lines, TextFile

MAX_JSON_DEPTH = 400

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_FILLED = re.compile(r"[^ \t\r\n\ufeff]")
_MARGIN = 16  # a number, word or escape that ends this close to the end of the buffer may have been cut
_MAX_WRAPPERS = 4

Objects = Iterator[tuple[int, dict[str, Any]]]


def json_objects(source: str, lines: Lines) -> Objects:
    return ((number, json_object(source, number, line)) for number, line in lines if not line.isspace() and line)


def json_object(source: str, number: int, line: str) -> dict[str, Any]:
    cure = "Write one complete JSON object on each line"
    try:
        record = json.loads(line)
    except json.JSONDecodeError as error:
        raise bad_input(source, number, f"invalid JSON at column {error.pos + 1} ({error.msg})", cure) from None
    except (RecursionError, ValueError):
        raise _too_deep(source, number) from None
    if not isinstance(record, dict):
        raise bad_input(source, number, "this is JSON, but not an object", cure)
    check_writable(record, line, source, number)
    return record


def _too_deep(source: str, line: int) -> ClusterlinkError:
    fault = f"the JSON is too deep (over {MAX_JSON_DEPTH} levels), or a number too long"
    return bad_input(source, line, fault, "Simplify it")


def check_writable(value: Any, spelling: str, source: str, line: int) -> None:
    """Refuse what Python parses, but could not write out again."""
    if spelling.count("{") + spelling.count("[") > MAX_JSON_DEPTH:
        level = [value] if type(value) in (dict, list) else []
        for _ in range(MAX_JSON_DEPTH):
            children = chain.from_iterable(node.values() if type(node) is dict else node for node in level)
            if not (level := [child for child in children if type(child) in (dict, list)]):
                break
        else:
            raise _too_deep(source, line)
    if _ESCAPED_SURROGATE.search(spelling):
        try:
            json.dumps(value, ensure_ascii=False).encode()
        except UnicodeEncodeError:
            raise bad_input(source, line, "a \\u escape holds half of a character", "Remove it") from None


def json_records(
    text: TextFile, wrappers: Collection[str], marker: str, bad: OnBad, *, with_wrappers: bool = False
) -> Objects:
    """Each object, after the line that it starts on. Only one is held at a time.

    An object with an array under one of `wrappers` stands for that array's objects, unless it has the key `marker`.
    `with_wrappers` gives it too, after them, with that array empty.
    """
    scanner = _Scanner(text, wrappers, marker, bad, with_wrappers)
    while scanner.next_character():
        yield from scanner.objects(0)


class _Scanner:
    def __init__(self, text: TextFile, wrappers: Collection[str], marker: str, bad: OnBad, with_wrappers: bool) -> None:
        self._source, self._chunks = text.source, text.chunks()
        self._wrappers, self._marker, self._bad, self._with_wrappers = wrappers, marker, bad, with_wrappers
        self._buffer, self._position, self._line = "", 0, 1
        self._decode = json.JSONDecoder().raw_decode
        self._flaw: ClusterlinkError | None = None  # of the object in hand, which can be passed over

    def next_character(self) -> str:
        """The next that is not white space, or nothing at the end. It is not consumed."""
        while not (filled := _FILLED.search(self._buffer, self._position)):
            self._advance(len(self._buffer))
            if not self._read(1):
                return ""
        self._advance(filled.start())
        return filled[0]

    def objects(self, depth: int) -> Objects:
        opening, line = self.next_character(), self._line
        if opening == "{":
            yield from self._object(depth)
        elif opening == "[" and depth < _MAX_WRAPPERS:
            for _ in self._items("]"):
                yield from self.objects(depth + 1)
        else:
            self._value()
            self._bad(bad_input(self._source, line, "this is JSON, but not an object", "Write each as {...}"))

    def _object(self, depth: int) -> Objects:
        record: dict[str, Any] = {}
        line, is_wrapper, self._flaw = self._line, False, None
        for _ in self._items("}"):
            if self.next_character() != '"':
                raise self._invalid("Expecting property name enclosed in double quotes")
            key = self._value()
            self._expect(":")
            if key in self._wrappers and self._marker not in record and self.next_character() == "[":
                is_wrapper, record[key] = True, []
                yield from self.objects(depth + 1)
            else:
                record[key] = self._value()
        if is_wrapper and self._marker in record:
            self._bad(bad_input(self._source, line, f"'{self._marker}' follows a list of documents", "Put it first"))
        elif self._flaw and not is_wrapper:
            self._bad(self._flaw)
        elif self._with_wrappers or not is_wrapper:
            yield line, record

    def _items(self, closing: str) -> Iterator[None]:
        """Stops before each item of the array or object that opens here."""
        self._position += 1
        if self.next_character() == closing:
            self._position += 1
            return
        yield
        while self._expect("," + closing) == ",":
            yield

    def _expect(self, characters: str) -> str:
        if not (character := self.next_character()) or character not in characters:
            raise self._invalid("Expecting " + " or ".join(map(repr, characters)))
        self._position += 1
        return character

    def _value(self) -> Any:
        self.next_character()
        while True:
            try:
                value, end = self._decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                is_cut = error.msg.startswith("Unterminated") or error.pos + _MARGIN > len(self._buffer)
                if not (is_cut and self._read_more()):
                    self._advance(error.pos)
                    raise self._invalid(error.msg) from None
            except (RecursionError, ValueError):
                raise _too_deep(self._source, self._line) from None
            else:
                may_go_on = type(value) in (int, float) and end + _MARGIN > len(self._buffer)
                if not (may_go_on and self._read_more()):
                    break
        try:
            check_writable([value], self._buffer[self._position : end], self._source, self._line)
        except ClusterlinkError as error:
            self._flaw = error
        self._advance(end)
        return value

    def _read_more(self) -> bool:
        """Doubles what is held, so that a long value is parsed only a few times."""
        if (held := len(self._buffer) - self._position) > MAX_LINE_LENGTH:
            raise bad_input(self._source, self._line, f"a value is over {MAX_LINE_LENGTH:,} characters", "Split it")
        return self._read(min(held, MAX_LINE_LENGTH - held))

    def _read(self, size: int) -> bool:
        more = []
        for chunk in filter(None, self._chunks):
            more.append(chunk)
            if (size := size - len(chunk)) <= 0:
                break
        if more:
            self._buffer, self._position = "".join([self._buffer[self._position :], *more]), 0
        return bool(more)

    def _advance(self, position: int) -> None:
        self._line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _invalid(self, gist: str) -> ClusterlinkError:
        near = self._buffer[self._position : self._position + 30].partition("\n")[0]
        if not near:
            return bad_input(self._source, self._line, f"invalid JSON ({gist})", "The file may be cut short. Repair it")
        return bad_input(self._source, self._line, f"invalid JSON at {near!r} ({gist})", "Repair it")
