"""Evidence from a mention and a name as they are written: the conventions of proper names, opposites and codes."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from ..kb.spellings import letters_of
from ..text.morphology import stem
from ..text.names import compare, is_date_or_amount, is_plain
from ..text.opposites import opposites

_MARKS = re.compile(r"[(\[+#]")  # a note or a sign
_NOT_ALPHANUMERIC = re.compile(r"[\W_]+")
_CODE = re.compile(r"(?<!\S)(?=\S*\d)\S{4,}")
_DIGITS, _DECIMAL, _ROMAN = map(re.compile, (r"\d+", r"\d+(?:\.\d+)+", r"I{2,3}|I[VX]|[VX]I{1,3}"))
_LEAST_CODE, _SURE_CODE, _TELLING_CODE = 4, 6, 8  # characters
_DESCRIPTIVE = 3  # words in a name that describes a thing, and may add its code

_stem = lru_cache(maxsize=20_000)(stem)


class Written(NamedTuple):
    restated: float = 0.0
    is_note: float = 0.0
    clipped: float = 0.0  # "U.S.", "Calif."
    initials: float = 0.0  # "US"
    shortened: float = 0.0
    transliterated: float = 0.0
    conflicts: float = 0.0
    other_legal_form: float = 0.0
    signs_differ: float = 0.0
    same_signs: float = 0.0
    opposite: float = 0.0
    date_or_amount: float = 0.0
    code_shared: float = 0.0  # the whole of a code, by its length
    code_begun: float = 0.0  # the start of one
    code_differs: float = 0.0


NOTHING_WRITTEN = Written()


class _Mention(NamedTuple):
    is_plain: bool
    is_amount: bool
    codes: tuple[str, ...]


def written_evidence(text: str, name: str, main_name: str, is_exact: bool) -> Written:
    """For a text of a query and an entity's name that fits it best."""
    if name.endswith((" S", "-S")) and text.lower() == name[:-2].lower() + "s":
        return Written(conflicts=1.0)  # "proteins" is not "protein S"
    mention = _mention(text)
    if mention.is_plain and (text[0].islower() or is_plain(name)) and not _MARKS.search(name):
        return NOTHING_WRITTEN
    found = compare(text, name)
    if not is_exact and main_name != name and not found.restated:
        # An alias may be a bare surname, which says nothing against "Tom Harlow" where "Jane Harlow" does.
        of_main = compare(text, main_name)
        found = of_main if of_main.restated or (of_main.conflicts and name in main_name.split()) else found
    is_dotted, same_letters = "." in text, letters_of(text) == letters_of(name)
    if same_letters:
        conflicts = (found.conflicts and not is_exact) or _DECIMAL.findall(text) != _DECIMAL.findall(name)
    else:
        conflicts = (found.conflicts and not mention.codes) or (not is_exact and _is_other_model(text, name))
    return Written(
        restated=found.restated and not is_exact,
        is_note=found.is_note,
        clipped=found.abbreviated and is_dotted,
        initials=found.abbreviated and not is_dotted,
        shortened=found.shortened,
        transliterated=found.respelled and not is_exact,
        conflicts=conflicts,
        other_legal_form=found.other_legal_form,
        signs_differ=found.signs_differ,
        same_signs=found.same_signs,
        date_or_amount=mention.is_amount and not is_exact,
        **(_code_evidence(mention.codes, name) if mention.codes and not is_exact else {}),
    )


def are_opposed(words: Sequence[str], name_words: Sequence[str]) -> bool:
    """Whether each has a word that the other lacks, and those two are opposites."""
    opposed = _opposites_of_any(tuple([word for word in words if word not in name_words]))
    others = [word for word in name_words if word not in words] if opposed else ()
    return not (opposed.isdisjoint(others) and opposed.isdisjoint(map(_stem, others)))


@lru_cache(maxsize=16)  # a mention is compared with many names in a row
def _opposites_of_any(words: tuple[str, ...]) -> frozenset[str]:
    return frozenset().union(*map(opposites, words))


@lru_cache(maxsize=4096)
def _mention(text: str) -> _Mention:
    plain = is_plain(text)
    return _Mention(plain, not plain and is_date_or_amount(text), _codes(text))


def _codes(text: str) -> tuple[str, ...]:
    if len(text.split()) < _DESCRIPTIVE:
        return ()
    return tuple(code for code in map(_squashed, _CODE.findall(text)) if len(code) >= _LEAST_CODE)


def _is_other_model(text: str, name: str) -> bool:
    """Whether each has a designation that the other lacks, and only their numbers differ: "S21" and "S22"."""
    if not (own := _designations(text)) or not (other := _designations(name)):
        return False
    if any(len(code) >= _SURE_CODE for code in own.keys() & other.keys()):
        return False  # catalogues describe one product with different figures
    shapes = {shape for code, shape in own.items() if code not in other}
    return any(shape in shapes for code, shape in other.items() if code not in own)


@lru_cache(maxsize=4096)
def _designations(text: str) -> dict[str, str]:
    """A descriptive name's words of letters and digits, and its Roman numerals, each with its numbers blanked."""
    words = text.split()
    if len(words) < _DESCRIPTIVE:
        return {}
    codes = [code for code in map(_squashed, words) if code and not (code.isalpha() or code.isdigit())]
    return {code: _DIGITS.sub("#", code) for code in codes} | dict.fromkeys(filter(_ROMAN.fullmatch, words), "I")


def _squashed(text: str) -> str:
    return _NOT_ALPHANUMERIC.sub("", text).casefold()


def _code_evidence(codes: Sequence[str], name: str) -> dict[str, float]:
    """Catalogues punctuate one code in many ways, and add letters for a colour or a market."""
    letters, shared, begun = _squashed(name), 0, 0
    for code in codes:
        length = len(code)
        while length >= _LEAST_CODE and code[:length] not in letters:
            length -= 1
        if length == len(code):
            shared = max(shared, length)
        elif length >= _LEAST_CODE and not code[:length].isalpha():
            begun = max(begun, length)
    return {
        "code_shared": min(shared / _TELLING_CODE, 1.0),
        "code_begun": min(max(begun, shared) / _TELLING_CODE, 1.5),
        "code_differs": float(not shared and not begun and bool(_codes(name))),
    }
