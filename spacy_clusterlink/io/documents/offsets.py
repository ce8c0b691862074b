"""Programs count offsets in characters, in bytes or in UTF-16 units. The text that a mention quotes tells which."""

from collections.abc import Iterable
from typing import NamedTuple

from ...types import Record

Stretch = tuple[int, int]


class Unit(NamedTuple):
    encoding: str
    width: int

    def length(self, text: str) -> int:
        return len(text) if self is CHARACTERS else len(text.encode(self.encoding)) // self.width

    def in_characters(self, text: str, offsets: Iterable[int]) -> dict[int, int]:
        """Leaves out the offsets that are outside the text or inside a character."""
        if self is CHARACTERS:
            return {offset: offset for offset in offsets if 0 <= offset <= len(text)}
        data, found, last, characters = text.encode(self.encoding), {}, 0, 0
        for offset in sorted({offset for offset in offsets if 0 <= offset * self.width <= len(data)}):
            try:
                characters += len(data[last * self.width : offset * self.width].decode(self.encoding))
            except UnicodeDecodeError:
                continue
            found[offset], last = characters, offset
        return found


CHARACTERS = Unit("utf-32-le", 4)
UNITS = (CHARACTERS, Unit("utf-8", 1), Unit("utf-16-le", 2))


def covering_span(stretches: list[Stretch]) -> Record:
    """A mention in several pieces runs from the first to the last."""
    span: Record = {"start": min(start for start, _ in stretches), "end": max(end for _, end in stretches)}
    return span | {"fragments": list(map(list, stretches))} if len(stretches) > 1 else span


def stretches_of(span: Record) -> list[Stretch]:
    """The span's fragments, if that field holds what `covering_span` puts there."""
    given = span.get("fragments")
    if isinstance(given, list) and len(given) > 1 and all(map(_is_stretch, given)):
        stretches = [(start, end) for start, end in given]
        if covering_span(stretches).items() <= span.items():
            return stretches
    return [(span["start"], span["end"])]


def _is_stretch(value: object) -> bool:
    return isinstance(value, list) and list(map(type, value)) == [int, int] and value[0] < value[1]


def is_quoted(quote: str, text: str, stretches: list[Stretch]) -> bool:
    """Whether the text there is what the mention quotes, white space aside. An empty quote says nothing."""
    wanted, span = "".join(quote.split()), covering_span(stretches)
    found = ("".join(text[start:end] for start, end in stretches), text[span["start"] : span["end"]])
    return not wanted or any("".join(each.split()) == wanted for each in found)
