"""One JSON array of entities, as scispaCy writes, read an entity at a time."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ...errors import ClusterlinkError, bad_input
from ...files import MAX_LINE_LENGTH, TextFile, json_objects

_SPACE = re.compile(r"\s*")
_CURE = "Write one JSON array of objects, or one object on each line"
_LONGEST_TOKEN = 12  # an error this near the end of what has been read may only mean that more is to come
_DECODER = json.JSONDecoder()


def array_records(text: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    window = _Window(text)
    while window.next_mark():  # arrays may follow one another, because files get concatenated
        window.take("[")
        while window.next_mark() != "]":
            yield from json_objects(text.source, [(window.line, window.take_value())])
            if window.next_mark() != "]":
                window.take(",")
        window.take("]")


class _Window:
    def __init__(self, text: TextFile) -> None:
        self._source, self._chunks = text.source, text.chunks()
        self._held, self._at = "", 0
        self.line = 1

    def next_mark(self) -> str:
        """The next character that is not a space, or nothing at the end."""
        while True:
            space = _SPACE.match(self._held, self._at)
            self._advance(space.end() if space else self._at)
            if self._at < len(self._held) or not self._read_more():
                return self._held[self._at : self._at + 1]

    def take(self, mark: str) -> None:
        if (found := self.next_mark()) != mark:
            raise self._invalid(self._at, f"Expecting {mark!r}" if found else "the file is cut short")
        self._at += 1

    def take_value(self) -> str:
        while True:
            try:
                start, end = self._at, _DECODER.raw_decode(self._held, self._at)[1]
                self._advance(end)
                return self._held[start:end]
            except json.JSONDecodeError as error:
                may_go_on = error.pos > len(self._held) - _LONGEST_TOKEN or error.msg.startswith("Unterminated")
                if not (may_go_on and self._read_more()):
                    raise self._invalid(error.pos, error.msg) from None
            except (RecursionError, ValueError):
                fault = "the JSON is too deep, or a number too long"
                raise bad_input(self._source, self.line, fault, "Simplify it") from None

    def _advance(self, to: int) -> None:
        self.line += self._held.count("\n", self._at, to)
        self._at = to

    def _read_more(self) -> bool:
        """Doubles what is unread, so that a long value is parsed only a few times."""
        pieces, size = [self._held[self._at :]], 0
        if len(pieces[0]) > MAX_LINE_LENGTH:
            raise bad_input(self._source, self.line, f"the entity is over {MAX_LINE_LENGTH:,} characters", "Shorten it")
        while size <= len(pieces[0]) and (chunk := next(self._chunks, None)) is not None:
            pieces.append(chunk)
            size += len(chunk)
        if size:
            self._held, self._at = "".join(pieces), 0
        return size > 0

    def _invalid(self, position: int, why: str) -> ClusterlinkError:
        line = self.line + self._held.count("\n", self._at, position)
        return bad_input(self._source, line, f"invalid JSON ({why})", _CURE)
