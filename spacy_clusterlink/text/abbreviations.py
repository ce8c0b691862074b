"""Find the abbreviations that a text defines.

Like Schwartz and Hearst (2003), we match a short form's letters, in order, against the words beside it.
Where they take the shortest stretch that holds the letters, we price every alignment and take the cheapest,
so that "maternal mumps (MM)" is not read as "MuMps".
"""

import re
from functools import lru_cache

from ..kernels.long_forms import LongForms
from ..kernels.text_scans import bracketed
from ..types import Abbreviation, Offsets
from .normalize import FUNCTION_WORDS, GREEK_LETTERS

_MAX_SHORT_FORM = 16

_FILLERS = FUNCTION_WORDS | {"a", "as", "s", "with", "de", "per", "who"}
_CLAUSE_WORDS = frozenset(
    {"are", "been", "but", "had", "has", "have", "is", "than", "that", "was", "we", "were", "when", "which"}
)
# A word may stand in a short form by a symbol that it does not spell.
_SYMBOLS = {"sodium": "na", "potassium": "k", "silver": "ag", "gold": "au", "iron": "fe", "copper": "cu"}
_SYMBOLS |= {"lead": "pb", "mercury": "hg"} | GREEK_LETTERS | {name: sign for sign, name in GREEK_LETTERS.items()}
_SYMBOLS |= {"one": "1", "two": "2", "three": "3", "four": "4", "five": "5", "first": "1", "second": "2"}
_LIST_MARKERS = [
    "i ii iii iv v vi vii viii ix x".split(),  # noqa: SIM905
    "I II III IV V VI VII VIII IX X".split(),  # noqa: SIM905
    list("abcdefgh"),
    list("ABCDEFGH"),
]
_MARKERS = frozenset(marker for series in _LIST_MARKERS for marker in series)
_LONG_FORMS = LongForms(FUNCTION_WORDS, _FILLERS, _CLAUSE_WORDS, _SYMBOLS)

_SPECIES = re.compile(r"[A-Z]\. ?[a-z]{3,}")
_NOT_SHORT_FORM = re.compile(
    r"[=<>≤≥%±]|^\d+(?:\.\d+)?\s?(?:[mnμµk]?[gLlmM]|h|s|d|min)(?:/|$)|^(?:[Ff]ig|[Tt]able|e\.g|i\.e|see|and|or)\b"
)


def find_abbreviations(text: str) -> list[Abbreviation]:
    """Definitions of the forms "long form (SF)", "SF (long form)" and "(long form, SF)", in text order."""
    text = str(text)
    return [found for before_end, fields in bracketed(text) if (found := _definition(text, before_end, fields))]


def spells(short: str, long: str) -> bool:
    """Whether `short` could abbreviate the whole of `long`."""
    return _is_short_form(short) and _LONG_FORMS.start(str(short), str(long)) == 0


def _definition(text: str, before_end: int, fields: list[Offsets]) -> Abbreviation | None:
    start, end = fields[0]
    if text[start:end] in _MARKERS and _is_list_marker(text, start, end):
        return None
    definition = _long_form_before(text, start, end, before_end) or _long_form_inside(text, start, end, before_end)
    if definition or len(fields) == 1:
        return definition
    if definition := _long_form_before(text, *fields[1], end, floor=start):
        return definition
    start, end = fields[-1]
    return _long_form_before(text, start, end, before_end) if sum(map(str.isupper, text[start:end])) > 1 else None


def _is_list_marker(text: str, start: int, end: int) -> bool:
    marker = text[start:end]
    for series in _LIST_MARKERS:
        if marker in series:
            position = series.index(marker)
            if position and f"({series[position - 1]})" in text[max(0, start - 1000) : start]:
                return True
            if not position and f"({series[1]})" in text[end : end + 1000]:
                return True
    return False


@lru_cache(maxsize=4096)
def _is_short_form(short: str) -> bool:
    words = short.split()
    if len(short) > _MAX_SHORT_FORM or len(words) > 3 or not short[0].isalnum() or not any(map(str.isalpha, short)):
        return False
    if _NOT_SHORT_FORM.search(short):
        return False
    if len(words) > 1:
        is_prose = any(word.islower() and len(word) > 4 for word in words)
        return bool(_SPECIES.fullmatch(short)) or (any(map(str.isupper, short)) and not is_prose)
    return True


def _long_form_before(text: str, start: int, end: int, long_end: int, floor: int = 0) -> Abbreviation | None:
    if end - start > _MAX_SHORT_FORM or not _is_short_form(short := text[start:end]):
        return None
    span = _LONG_FORMS.before(short, text, floor, long_end)
    return Abbreviation(start, end, *span) if span else None


def _long_form_inside(text: str, start: int, end: int, short_end: int) -> Abbreviation | None:
    short = text[max(0, short_end - _MAX_SHORT_FORM - 1) : short_end].split()[-1].lstrip("([\"“‘'")
    if short.islower() or not any(map(str.isupper, short[1:])):
        return None
    is_spelled = any(map(str.islower, long := text[start:end])) and spells(short, long)
    return Abbreviation(short_end - len(short), short_end, start, end) if is_spelled else None
