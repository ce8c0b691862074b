"""Programs count offsets in characters, in bytes or in UTF-16 units. The text that a mention quotes tells which."""

import unicodedata
from collections.abc import Iterable, Sequence
from itertools import islice
from operator import itemgetter
from typing import NamedTuple

from ...errors import ClusterlinkError, bad_input
from ...types import Record

_COUNTING = "Count offsets in characters from 0, with 'end' just past the mention"
_SIGNS = frozenset("#%&*@")  # punctuation to Unicode, unlike "+" and "$"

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
        data, places, last, characters = text.encode(self.encoding), {}, 0, 0
        for offset in sorted({offset for offset in offsets if 0 <= offset * self.width <= len(data)}):
            try:
                characters += len(data[last * self.width : offset * self.width].decode(self.encoding))
            except UnicodeDecodeError:
                continue
            places[offset], last = characters, offset
        return places


CHARACTERS = Unit("utf-32-le", 4)
UNITS = (CHARACTERS, Unit("utf-8", 1), Unit("utf-16-le", 2))


class QuotedMention(NamedTuple):
    """A mention as a file gives it, with offsets in a unit that is not yet known."""

    line: int
    stretches: list[Stretch]
    quote: str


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


def is_quoted(quote: str, text: str, stretches: list[Stretch], *, exactly: bool = False) -> bool:
    """Whether the text there has the words that the mention quotes. An empty quote says nothing."""
    if not quote or quote == text[stretches[0][0] : stretches[-1][1]] or quote.isspace():
        return True
    span, pieces = covering_span(stretches), [text[start:end] for start, end in stretches]
    readings = (text[span["start"] : span["end"]], " ".join(pieces))
    return quote in readings if exactly else _bare(quote) in map(_bare, readings)


def _bare(text: str) -> str:
    """Exports respell case, accents, punctuation and spaces, but not the signs that tell names apart."""
    characters = unicodedata.normalize("NFKD", text).casefold().strip()
    kept = (c for c in characters if c in _SIGNS or unicodedata.category(c)[0] not in "PZC")
    is_negative = bool(characters) and unicodedata.category(characters[-1]) == "Pd"  # "HER2-"
    return "".join(c for c in kept if not unicodedata.combining(c)) + "-" * is_negative


def placed(
    readings: Iterable[tuple[Unit, str]], mentions: Sequence[QuotedMention], source: str
) -> tuple[str, list[list[Stretch]]]:
    """The first text that has every quote at its offsets in that unit, and each mention's stretches in characters.

    A reading with every quote exact goes before one with respellings. If there is none, the error names a mention
    that does not fit the reading that fits most of them.
    """
    if not any(mention.quote.strip() for mention in mentions):  # nothing could vouch for another reading
        readings = islice(readings, 1)
    failures, respelled = [], None
    for unit, text in readings:
        places = _in_characters(text, unit, mentions)
        misfits = [
            (mention, stretches)
            for mention, stretches in zip(mentions, places, strict=True)
            if not (stretches and is_quoted(mention.quote, text, stretches))
        ]
        if misfits:
            failures.append((len(misfits), misfit_error(source, text, *misfits[0])))
        elif all(
            is_quoted(mention.quote, text, at, exactly=True) for mention, at in zip(mentions, places, strict=True)
        ):
            return text, places
        else:
            respelled = respelled or (text, places)
    if respelled:
        return respelled
    raise min(failures, key=itemgetter(0))[1]


def _in_characters(text: str, unit: Unit, mentions: Sequence[QuotedMention]) -> list[list[Stretch]]:
    """Each mention's stretches, or none if they are not stretches of the text."""
    at = unit.in_characters(text, (offset for mention in mentions for pair in mention.stretches for offset in pair))
    places = ([(at.get(start, len(text)), at.get(end, 0)) for start, end in mention.stretches] for mention in mentions)
    return [stretches if all(start < end for start, end in stretches) else [] for stretches in places]


def misfit_error(source: str, text: str, mention: QuotedMention, stretches: list[Stretch]) -> ClusterlinkError:
    span = "the span {start}-{end}".format_map(covering_span(mention.stretches))
    if stretches:
        there = " ".join(text[start:end] for start, end in stretches)
        fault = f"{span} quotes {mention.quote[:60]!r}, but the text there is {there[:60]!r}"
        cure = "Correct its offsets, which count characters from 0 with the end just past the mention, or its quote"
        return bad_input(source, mention.line, fault, cure)
    if any(start >= end for start, end in mention.stretches):
        return bad_input(source, mention.line, f"{span} holds no text", _COUNTING)
    return bad_input(source, mention.line, f"{span} is outside its text of {len(text)} characters", _COUNTING)
