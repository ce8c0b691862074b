"""Read what scispaCy's abbreviation detector left in a Doc."""

from collections.abc import Mapping
from typing import Any

from spacy.tokens import Doc, Span

from ..extensions.abbreviations import listed_abbreviations
from ..extensions.storage import stored
from ..types import Abbreviation


def detected(doc: Doc) -> list[Abbreviation]:
    """The detector lists every use of a short form. The use nearest to the long form is the definition."""
    if not (uses := listed_abbreviations(doc)):
        return []
    text = doc.text
    found = [each for use in uses if (each := _offsets(doc, text, use))]
    found.sort(key=lambda each: -min(abs(each.short_start - each.long_end), abs(each.long_start - each.short_end)))
    return sorted({(_short_form(text, each), each.long_start): each for each in found}.values())


def filled_in(text: str, theirs: list[Abbreviation], ours: list[Abbreviation]) -> list[Abbreviation]:
    """The detector's definitions, and ours for the short forms that it missed."""
    known = {_short_form(text, each) for each in theirs}
    return sorted([*theirs, *(each for each in ours if _short_form(text, each) not in known)])


def _short_form(text: str, found: Abbreviation) -> str:
    return text[found.short_start : found.short_end].removesuffix("s")


def _offsets(doc: Doc, text: str, use: Any) -> Abbreviation | None:
    """None for what the detector does not write: other packages use the attribute's name too."""
    if isinstance(use, Span) and isinstance(long := stored("long_form", use), Span):
        return Abbreviation(use.start_char, use.end_char, long.start_char, long.end_char)
    if isinstance(use, Mapping) and "long_text" in use:  # with `make_serializable`
        short_place, long_place = (_place(doc, text, use, form) for form in ("short", "long"))
        return Abbreviation(*short_place, *long_place) if short_place and long_place else None
    return None


def _place(doc: Doc, text: str, use: Mapping[str, Any], form: str) -> tuple[int, int] | None:
    """The nearest place with the form's text. Its token number is stale if tokens were split or merged since."""
    written, near = use[f"{form}_text"], doc[min(use[f"{form}_start"], len(doc) - 1)].idx
    starts = [start for start in (text.find(written, near), text.rfind(written, 0, near + len(written))) if start >= 0]
    start = min(starts, key=lambda start: abs(start - near), default=None)
    return None if start is None else (start, start + len(written))
