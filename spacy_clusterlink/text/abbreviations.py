"""Find the abbreviations that a text defines.

Like Schwartz and Hearst (2003), we match a short form's letters, in order, against the words beside it.
Where they take the shortest stretch that holds the letters, we price every alignment and take the cheapest,
so that "maternal mumps (MM)" is not read as "MuMps".
"""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..kernels.short_form_costs import INNER_LETTER, opening_costs
from ..types import Abbreviation
from .normalize import FUNCTION_WORDS, GREEK_LETTERS, plain


class _Brackets(NamedTuple):
    before_end: int  # where the text before them ends
    fields: list[tuple[int, int]]


_MAX_SHORT_FORM = 16
_LOOK_BACK = 200  # characters
_LONG_TEXT = 50_000  # beyond this, looking for each short form among the names costs more than it saves

_SKIPPED_WORD = 0.9
_SKIPPED_CLAUSE_WORD = 1.2
_SKIPPED_PART = 0.4  # a word that a hyphen joins to another
_SKIPPED_FILLER = 0.15
_CROSSED_COMMA = 0.5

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

_BRACKETS = re.compile(r"[(\[](?=((?:[^()\[\]]|[(\[][^()\[\]]{0,40}[)\]]){1,200}+)[)\]])")
_SEPARATOR = re.compile(r"\s*[;,:]\s+|;|\s+(?:or|=)\s+")
_LEAD_IN = re.compile(r"\s*(?:(?:abbreviated|hereafter|termed|designated|called|or|i\.e\.,?)\s+(?:as\s+)?)?[\"“‘']?")
_SENTENCE_BREAK = re.compile(r"[.?!;:\n](?:(?<=[a-z0-9)%]{3}[.?!])\s+(?=-?[A-Z(\[])|(?<=[;:])\s|(?<=\n)\s*\n)")
_PART = re.compile(r"[^\W\d_α-ω]+|[α-ω]+|\d+")
_LOCANTS = re.compile(r"(?<![^\s(])(?:(?:\d+'?|[^\W\d]|\([-+/RS]+\))[-,])+$")
_SPECIES = re.compile(r"[A-Z]\. ?[a-z]{3,}")
_NOT_SHORT_FORM = re.compile(
    r"[=<>≤≥%±]|^\d+(?:\.\d+)?\s?(?:[mnμµk]?[gLlmM]|h|s|d|min)(?:/|$)|^(?:[Ff]ig|[Tt]able|e\.g|i\.e|see|and|or)\b"
)


def find_abbreviations(text: str) -> list[Abbreviation]:
    """Definitions of the forms "long form (SF)", "SF (long form)" and "(long form, SF)", in text order."""
    return [definition for brackets in _bracketed(text) if (definition := _definition(text, brackets))]


def abbreviations_in(text: str, names: Iterable[str]) -> list[Abbreviation]:
    """Of `find_abbreviations`, at least those whose short forms are in the names, or in the long forms of those."""
    if len(text) > _LONG_TEXT:
        return find_abbreviations(text)
    waiting = [(brackets, _possible_short_forms(text, brackets)) for brackets in _bracketed(text)]
    definitions: list[Abbreviation] = []
    for _ in range(2 if waiting else 0):
        used, unused, new = "\n".join(map(plain, names)), [], []
        for brackets, shorts in waiting:
            if not any(map(used.__contains__, shorts)):
                unused.append((brackets, shorts))
            elif definition := _definition(text, brackets):
                new.append(definition)
        names = [text[each.long_start : each.long_end] for each in new]
        definitions, waiting = definitions + new, unused
    return definitions


def _bracketed(text: str) -> Iterator[_Brackets]:
    for match in _BRACKETS.finditer(text):
        before_end = match.start()
        while before_end and text[before_end - 1].isspace():
            before_end -= 1
        is_glued = match.start() == before_end
        if before_end and (not is_glued or _can_be_glued(text, match)) and (fields := _fields(text, *match.span(1))):
            yield _Brackets(before_end, fields)


def _possible_short_forms(text: str, brackets: _Brackets) -> list[str]:
    """In plain letters, without a plural's ending or a number."""
    shorts = [text[start:end] for start, end in brackets.fields if end - start <= _MAX_SHORT_FORM]
    shorts += filter(None, [_short_form_before(text, brackets.before_end)])
    return [plain(short).rstrip("s 0123456789") for short in shorts]


def _definition(text: str, brackets: _Brackets) -> Abbreviation | None:
    before_end, fields = brackets
    if _is_list_marker(text, *fields[0]):
        return None
    definition = _long_form_before(text, fields[0], before_end) or _long_form_inside(text, fields[0], before_end)
    if definition or len(fields) == 1:
        return definition
    return _long_form_before(text, fields[1], fields[0][1], floor=fields[0][0]) or _long_form_before(
        text, fields[-1], before_end, strict=True
    )


def spells(short: str, long: str) -> bool:
    """Whether `short` could abbreviate the whole of `long`."""
    return _is_short_form(short) and _long_form_start(short, long) == 0


def _fields(text: str, start: int, end: int) -> list[tuple[int, int]]:
    """The pieces of a bracket's content, such as "ARF" and "n = 12"."""
    cuts, fields = [separator.span() for separator in _SEPARATOR.finditer(text, start, end)], []
    for cut_start, cut_end in [*cuts, (end, end)]:
        if lead_in := _LEAD_IN.match(text, start, cut_start):
            start = lead_in.end()
        if content := text[start:cut_start].rstrip().rstrip('"”’'):
            fields.append((start, start + len(content)))
        start = cut_end
    return fields


def _can_be_glued(text: str, brackets: re.Match[str]) -> bool:
    """A missing space, as in "renal failure(RF)", and not a formula such as "poly(A)" or "Ca(OH)2"."""
    following = text[brackets.end(1) + 1 : brackets.end(1) + 2]
    return sum(map(str.isupper, brackets[1])) > 1 and not following.isalnum() and following != "-"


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


def _is_short_form(short: str) -> bool:
    words = short.split()
    if len(short) > _MAX_SHORT_FORM or len(words) > 3 or not short[0].isalnum() or _NOT_SHORT_FORM.search(short):
        return False
    if len(words) > 1:
        is_prose = any(word.islower() and len(word) > 4 for word in words)
        return bool(_SPECIES.fullmatch(short)) or (any(map(str.isupper, short)) and not is_prose)
    return any(map(str.isalpha, short))


def _long_form_before(
    text: str, short_span: tuple[int, int], end: int, *, floor: int = 0, strict: bool = False
) -> Abbreviation | None:
    short = text[slice(*short_span)]
    if not _is_short_form(short) or (strict and sum(map(str.isupper, short)) < 2):
        return None
    start = max(floor, end - _LOOK_BACK)
    while 0 < start < end and text[start - 1].isalnum():
        start += 1
    for sentence_break in _SENTENCE_BREAK.finditer(text, start, end):
        start = sentence_break.end()
    window = text[start:end].rstrip("\"”’'")
    offset = _long_form_start(short, window)
    if offset is None:
        return None
    return Abbreviation(*short_span, start + offset, start + len(window))


def _long_form_inside(text: str, long_span: tuple[int, int], end: int) -> Abbreviation | None:
    short, long = _short_form_before(text, end), text[slice(*long_span)]
    if short and any(map(str.islower, long)) and spells(short, long):
        return Abbreviation(end - len(short), end, *long_span)
    return None


def _short_form_before(text: str, end: int) -> str | None:
    word = text[max(0, end - _MAX_SHORT_FORM - 1) : end].split()[-1].lstrip("([\"“‘'")
    return word if any(map(str.isupper, word[1:])) else None


def _long_form_start(short: str, window: str) -> int | None:
    """Where the cheapest long form that ends with the window starts, if any is cheap enough."""
    if len(short) > 2 and short[-1] == "s" and not short[-2].islower():
        short = short[:-1]
    letters = "".join(filter(str.isalnum, short.lower()))
    parts = list(_PART.finditer(window))[-(2 * len(letters) + 6) :]
    if not parts or window[-1] in ",.:;" or parts[-1][0] in FUNCTION_WORDS:
        return None
    start = _initials_start(letters, window, parts)
    if start is not None and _cost_limit(short, letters) >= 0 and _is_long_form(window[start:], short):
        return start
    # Digits often move: "type 1 diabetes (DM1)".
    readings = {letters: 0.0}
    if (bare := re.sub(r"\d", "", letters)) != letters and len(bare) > 1:
        digits = re.findall(r"\d+", short)
        if all(number in (part[0] for part in parts[-len(letters) - 2 :]) for number in digits):
            readings[digits[0] + bare] = readings[bare + digits[0]] = INNER_LETTER
    if re.match(r"[DL]-[A-Z]{3}", short):  # and so does a stereo prefix: "nitro-L-arginine (L-NOARG)"
        readings[letters[1:]] = INNER_LETTER
    options = [
        (cost + surcharge, -start)
        for reading, surcharge in readings.items()
        for cost, start in _alignments(reading, window, parts)
    ]
    for cost, negated_start in sorted(options):
        if cost > _cost_limit(short, letters):
            break
        start = _word_start(window, -negated_start)
        if _is_long_form(window[start:], short):
            return start
    return None


def _initials_start(letters: str, window: str, parts: list[re.Match[str]]) -> int | None:
    """The commonest case, which costs nothing and needs no search: the letters are the last words' initials."""
    words = [part[0].lower() for part in parts[-len(letters) :]]
    if not letters or "".join(word[0] for word in words) != letters or not _SYMBOLS.keys().isdisjoint(words):
        return None
    start = parts[-len(letters)].start()
    is_plain = "," not in window[start:] and words[0] not in FUNCTION_WORDS and words[0] not in _CLAUSE_WORDS
    return _word_start(window, start) if is_plain and letters.isalpha() else None


def _cost_limit(short: str, letters: str) -> float:
    """A long short form is unlikely to match by chance, so it may match loosely. A plain word may not."""
    if len(letters) == 1:
        return _SKIPPED_PART if short.isupper() else -1.0
    if short[1:].islower() and short.isalpha():
        return 0.4 * len(letters) if len(letters) < 6 else 0.25 * len(letters)
    return 0.1 + 0.7 * min(len(letters), 7)


def _alignments(letters: str, window: str, parts: list[re.Match[str]]) -> Iterator[tuple[float, int]]:
    """For each part that could open the long form, the least cost of spelling `letters` from there."""
    words = [part[0].lower() for part in parts]

    def skipping(index: int) -> float:
        if parts[index][0] in _CLAUSE_WORDS:
            return _SKIPPED_CLAUSE_WORD
        if words[index] in _FILLERS or words[index].isdigit() or len(words[index]) == 1:
            return _SKIPPED_FILLER
        start, end = parts[index].span()
        joined = window[start - 1 : start].strip() or window[end : end + 1].strip()
        return _SKIPPED_PART if joined else _SKIPPED_WORD

    reaching = [_CROSSED_COMMA * window.endswith(", ", 0, part.start()) for part in parts]
    costs = opening_costs(
        letters, words, list(map(_SYMBOLS.get, words)), list(map(skipping, range(len(parts)))), reaching
    )
    for word, part, cost in zip(words, parts, costs, strict=True):
        if cost < math.inf:
            stands_alone = window.startswith(" ", part.end())
            if not (stands_alone and (word in FUNCTION_WORDS or part[0] in _CLAUSE_WORDS)):
                yield cost, part.start()


def _word_start(window: str, start: int) -> int:
    """Take in a chemical's locants, as in "3,4-methylenedioxyamphetamine (MDA)"."""
    locants = window.endswith(("-", ","), 0, start) and _LOCANTS.search(window, 0, start)
    start = locants.start() if locants else start
    if " " not in window[start:] and not _is_balanced(window[start:]):
        return window.rfind(" ", 0, start) + 1
    return start


def _is_balanced(text: str) -> bool:
    return text.count("(") == text.count(")") and text.count("[") == text.count("]")


def _is_long_form(long: str, short: str) -> bool:
    return _is_balanced(long) and len(long) > len(short) + 1 and f" {short} ".lower() not in f" {long} ".lower()
