# cython: wraparound=True
"""How two names are related by the conventions of proper names."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import cython

from .parsing import Name, has_no_marks, is_plain, parse
from .signs import are_opposed, bare
from .words import (
    CLIPPED,
    LINKS,
    OF,
    PARTICLES,
    PLACES,
    REGIONS,
    STREETS,
    are_nicknames,
    is_clipping,
    is_technical,
    may_be_one_word,
    may_name_a_person,
    sound,
)

_EPITHET = re.compile(r"[a-z]{2,}(?:a|i|ae|(?<!vir)us|um|is|[ae]ns|[ou]r|ex)")
_LETTERS = re.compile(r"[^\W\d_]+")
_MAX_INITIALS = 8
_MIN_RESPELLED = 5  # letters


class Comparison(NamedTuple):
    """Names that differ only in case and punctuation are not `restated`. At most one of the first six holds."""

    restated: bool = False  # the same name in another convention: "Ardent Oil Corp.", "O. Vale", "Vale, Orin"
    is_note: bool = False  # the mention is the name's note in brackets
    abbreviated: bool = False  # the whole mention is the name's initials or its dotted clipping: "U.S.", "Calif."
    shortened: bool = False  # the mention is a surname or a leading part alone
    respelled: bool = False  # another transliteration: "Evgeny" for "Yevgeny"
    conflicts: bool = False  # another given name, initial, generation, sign or number
    other_legal_form: bool = False
    signs_differ: bool = False  # one has a sign that the other lacks
    same_signs: bool = False


_NOTHING = Comparison()


def compare(mention: str, name: str) -> Comparison:
    """Both are as written. No flag is set if both are plain."""
    if is_plain(mention) and ((mention[0].islower() and has_no_marks(name)) or is_plain(name)):
        return _NOTHING
    own, other = parse(mention), parse(name)
    if not (own.signs or other.signs or (own.legal_forms and other.legal_forms)):
        return _FLAGS[_relation(own, other)]
    if own.signs and other.signs and are_opposed(own.signs, other.signs):
        return _FLAGS["conflicts"]
    signs_differ = bare(own.signs) != bare(other.signs)
    other_form = bool(own.legal_forms and other.legal_forms) and own.legal_forms.isdisjoint(other.legal_forms)
    relation = _relation(own, other)
    if (signs_differ or other_form) and relation != "conflicts":
        relation = ""
    same_signs = bool(own.signs) and not signs_differ
    return _FLAGS[relation]._replace(other_legal_form=other_form, signs_differ=signs_differ, same_signs=same_signs)


_FLAGS = {"": _NOTHING} | {flag: Comparison(**{flag: True}) for flag in Comparison._fields}


@cython.cfunc
def _relation(own: Name, other: Name) -> str:
    """The one of the first six flags that holds, if any."""
    if own.numbers and other.numbers and _numbers_conflict(own, other):
        return "conflicts"
    if own.key == other.key or not own.words or not other.words:
        return ""
    if own.generation and own.generation != other.generation and own.generation not in other.numbers:
        return "conflicts"
    if other.note and other.note in (own.key, own.bare_key):
        return "is_note"
    if own.note and other.note and own.note != other.note:
        return ""
    if own.bare_key == other.bare_key or own.words == other.words:
        return "shortened" if other.generation and not own.generation else "restated"
    if _is_abbreviated(own, other):
        return "abbreviated"
    if len(own.words) == len(other.words) and (relation := _word_for_word(own, other)):
        return relation
    if not (own.is_proper and other.is_proper):
        return ""
    if len(own.words) > 1 and len(other.words) > 1 and own.words[-1] == other.words[-1]:
        relation = _by_given_names(own, other)
        if relation and not (relation == "conflicts" and _is_shortened(own, other)):
            return relation
    return "shortened" if _is_shortened(own, other) else ""


def _numbers_conflict(own: Name, other: Name) -> bool:
    """Long names, such as products', may each give figures that the other leaves out."""
    if own.numbers == other.numbers or "".join(own.numbers) == "".join(other.numbers):
        return False
    if set(own.numbers).isdisjoint(other.numbers):  # "FH3" may be a synonym of "PCSK9"
        return not set(_LETTERS.findall(own.bare.lower())).isdisjoint(_LETTERS.findall(other.bare.lower()))
    letters, other_letters = ("".join(filter(str.isalpha, name.bare_key)) for name in (own, other))
    return (
        letters == other_letters and len(own.numbers) == len(other.numbers) and set(own.numbers) != set(other.numbers)
    )


@cython.cfunc
def _is_abbreviated(own: Name, other: Name) -> bool:
    if own.bare_key[:1] != other.words[0][0] or len(own.bare_key) < 2:
        return False
    is_initials = len(own.words) == len(own.bare_key) or (len(own.words) == 1 and own.bare.isupper())
    if is_initials and len(own.bare_key) <= _MAX_INITIALS and own.bare_key in _initials(other.words):
        return True
    return (
        len(own.words) == len(other.words)
        and own.written[0][-1] == "."
        and all(word[-1] == "." or len(word) <= 2 for word in own.written)
        and all(
            is_clipping(word.rstrip(".").lower(), full) for word, full in zip(own.written, other.words, strict=True)
        )
    )


def _initials(words: Sequence[str]) -> list[str]:
    """With and without words such as "of", and up to the last "of"."""
    initials = ["".join(word[0] for word in words), "".join(word[0] for word in words if word not in LINKS)]
    return [*initials, initials[0][:-2]] if len(words) > 3 and words[-2] == "of" else initials


def _word_for_word(own: Name, other: Name) -> str:
    """For names with as many words."""
    places = [at for at in range(len(own.words)) if own.words[at] != other.words[at]]
    if len(places) < len(own.words):
        if all(_stands_for(own, other, at) or _stands_for(other, own, at) for at in places):
            return "restated"
        if all(_is_other_letter(own, other, at) or _is_other_letter(other, own, at) for at in places):
            return "conflicts"
    if not (own.is_proper and other.is_proper and len(own.bare_key) >= _MIN_RESPELLED) or own.bare.isupper():
        return ""
    is_respelled = all(len(own.words[at]) > 2 and sound(own.words[at]) == sound(other.words[at]) for at in places)
    return "respelled" if is_respelled else ""


def _stands_for(short: Name, full: Name, at: int) -> bool:
    written, word = short.written[at], full.words[at]
    letters = written.rstrip(".").lower()
    if len(letters) > 1:
        return (written[-1] == "." or letters in CLIPPED) and is_clipping(letters, word)
    return letters == word[0] and word.isalpha() and _is_initial(short, at)


def _is_initial(name: Name, at: int) -> bool:
    """Unlike the letters of "T cell" and "hepatitis B"."""
    if len(name.words[at]) > 1 or at == len(name.words) - 1 or not name.words[at].isalpha():
        return False
    if name.written[at][-1] == "." or (name.is_person and f"{name.written[at]}-" not in name.bare):
        return True
    return at == 0 and name.bare[0].isupper() and name.bare[1] == " " and bool(_EPITHET.fullmatch(name.written[1]))


def _is_other_letter(own: Name, other: Name, at: int) -> bool:
    word, another = own.words[at], other.words[at]
    if not (word.isalpha() and another.isalpha()):
        return False
    if len(word) == len(another) == 1:
        return word.isascii() == another.isascii()  # "b" may be written for beta
    if _is_initial(own, at):
        return word != another[0]
    are_capitals = own.written[at].isupper() and other.written[at].isupper()
    return are_capitals and sorted(word) == sorted(another)


def _by_given_names(own: Name, other: Name) -> str:
    """For proper names that end in the same word."""
    fewer, more = sorted((own, other), key=lambda name: len(name.words))
    given, others = fewer.words[:-1], more.words[:-1]
    is_person = own.is_person and other.is_person
    if not _agree(given[0], others[0]):
        return "" if _may_be_the_same(fewer, more) else "conflicts"
    if all(map(_agree, given, others)):
        extra = range(len(given), len(others))
        are_initials = all(len(others[at]) == 1 and more.written[at][-1] == "." for at in extra)
        is_middle = is_person and all(others[at] not in REGIONS for at in extra)
        return "restated" if is_middle or (extra and are_initials) else ""
    rest = iter(others)
    is_within = all(any(_agree(word, another) for another in rest) for word in given)  # "George W." in "George H. W."
    return "conflicts" if not is_within and (is_person or all(len(word) == 1 for word in given)) else ""


def _agree(word: str, other: str) -> bool:
    if len(word) == 1 or len(other) == 1:
        return word[0] == other[0]
    return word == other or are_nicknames(word, other)


def _may_be_the_same(fewer: Name, more: Name) -> bool:
    """Whether first words that differ leave it open, like "Chris" and "Christina", or "AB" and "Anglo Baltic"."""
    given, others = fewer.words[:-1], more.words[:-1]
    if is_technical(fewer.words[-1]) or (len(given[0]) > 1 and given[0] in others):
        return True  # terms have synonyms, and people may go by a middle name
    if len(given) < len(others) and more.is_person and len(others[0]) > 1 and all(map(_agree, given, others[1:])):
        return True
    if fewer.written[0].isupper() and len(given[0]) > 1 and given[0] in _initials(others):
        return True
    are_symbols = [name.written[0].isupper() and len(name.words[0]) > 1 for name in (fewer, more)]
    if any(are_symbols) and not all(name.written[0].isupper() for name in (fewer, more)):
        return True
    return not any(are_symbols) and may_be_one_word(given[0], others[0])


def _is_shortened(own: Name, other: Name) -> bool:
    count = len(own.words)
    if own.legal_forms or count >= len(other.words) or len(own.bare_key) < 2:
        return False
    if own.words == other.words[-count:]:
        return _is_surname(other, len(other.words) - count)
    return own.words == other.words[:count] and other.words[-1] not in STREETS and is_leading_part(other, count)


def _is_surname(name: Name, cut: int) -> bool:
    """Whether the words of a proper name from `cut` on may stand for all of it."""
    dropped = name.words[:cut]
    if dropped == ("mount",):
        return True
    if dropped[-1] in OF or not REGIONS.isdisjoint(dropped):
        return False
    return name.is_person or all(len(word) == 1 for word in dropped)


def is_leading_part(name: Name, cut: int) -> bool:
    """Whether the words of a proper name before `cut` may stand for all of it."""
    kept, dropped = name.words[:cut], name.words[cut:]
    if name.is_turned or kept[-1] in LINKS or kept[-1] in REGIONS or dropped[0] in LINKS - PARTICLES - {"and"}:
        return False
    if len(dropped[-1]) == 1 or name.numbers or any(map(is_technical, dropped)) or not may_name_a_person(kept[0]):
        return False
    return PLACES.isdisjoint(dropped) and REGIONS.isdisjoint(dropped)
