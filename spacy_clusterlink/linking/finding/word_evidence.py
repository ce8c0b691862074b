"""Evidence from a wording alone: how ordinary its words are, and how it writes an acronym."""

import math
import re
from typing import NamedTuple

from ...text.everyday import THINGS, is_everyday, is_ordinary
from ...text.language import Language
from ...text.morphology import GENERIC_HEADS
from ...text.names import is_date_or_amount
from ...text.names.amounts import is_month_or_day
from ...text.names.words import PLACES
from ...text.normalize import FUNCTION_WORDS, UNSPACED, is_acronym, is_marker
from .pieces import Case, case_of
from .weights import Features

RARE = 3.0  # the Zipf frequency at which wordfreq's lists end
OF_COMMON_WORDS = frozenset({
    "common_word", "very_common_word", "ordinary_word", "everyday_word", "everyday_thing", "generic_word",
    "one_of_many_ordinary_words", "common_words", "everyday_words",
})  # fmt: skip

_WORD = re.compile(r"[^\W_]+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SYLLABIC = re.compile(f"[{UNSPACED}\u0900-\u109f\u1100-\u11ff\u1780-\u17ff]")  # where three letters say much
_LONG_WORD = 8
_EVERYDAY = 2.0  # the commonness of an everyday word, in a language that has no list of them


class Wording(NamedTuple):
    case: Case
    commonness: float  # of a single word, above the rarest that is listed
    is_unspaced: bool
    features: Features


def wording_of(written: str, keys: tuple[str, ...], language: Language, stop_words: frozenset[str]) -> Wording:
    if not written.isascii() and _SYLLABIC.search(written):
        is_unspaced = bool(_UNSPACED.search(written))
        return Wording(Case.NONE, 0.0, is_unspaced, {"one_letter": len(written) == 1, "long_word": len(written) > 2})
    words = _WORD.findall(written)
    if len(words) == 1:
        return _of_one_word(written, keys[0] if len(keys) == 1 else "", language, stop_words)
    lower = [word for word in map(str.casefold, words) if word not in FUNCTION_WORDS] or words
    is_english = language.reads_as_english
    features = {
        "words": math.log(len(lower)),
        "common_words": max(min(map(language.zipf, lower)) - RARE, 0.0),
        "everyday_words": is_english and all(is_everyday(key) or key in GENERIC_HEADS for key in keys),
        "stop_words": all(word in stop_words or is_marker(word) for word in lower) and not is_acronym(written),
        "amount": is_date_or_amount(written),
    }
    return Wording(_case_of_phrase(written, words), 0.0, False, features)


def _of_one_word(word: str, key: str, language: Language, stop_words: frozenset[str]) -> Wording:
    commonness, case = max(language.zipf(word) - RARE, 0.0), case_of(word)
    features: Features = {"one_word": 1.0}
    if len(word) < 4:
        features[("one_letter", "two_letters", "three_letters")[len(word) - 1]] = 1.0
    elif len(word) >= _LONG_WORD:
        features["long_word"] = 1.0
    if commonness:
        is_english = language.reads_as_english
        features |= {
            "common_word": commonness,
            "very_common_word": max(commonness - 1.5, 0.0),
            "ordinary_word": is_ordinary(word, language),
            "everyday_word": is_everyday(key) and key not in THINGS
            if is_english
            else commonness > _EVERYDAY and case is Case.LOWER,
            "everyday_thing": is_english and key in THINGS,
            "stop_words": word.casefold() in stop_words and case is not Case.UPPER,
            "generic_word": is_english and (key in GENERIC_HEADS or key in PLACES),
            "month_or_day": is_month_or_day(word),
        }
    elif word[0].isdigit():
        features["amount"] = is_date_or_amount(word)
    return Wording(case, commonness, False, features)


def _case_of_phrase(written: str, words: list[str]) -> Case:
    """A phrase is capitalised only if all its longer words are."""
    if is_acronym(written):
        return Case.UPPER
    cases = {case_of(word) for word in words if len(word) > 3} or set(map(case_of, words))
    return min(cases - {Case.NONE}, default=Case.NONE)


def symbol_evidence(written: str, name: str, commonness: float, symbols: float) -> Features:
    """For a name whose capitals carry meaning. `symbols` is the share of such names in its KB."""
    letters, own = ("".join(filter(str.isalpha, text)) for text in (written, name))
    if not written.islower():
        letters, own = letters.removesuffix("s"), own.removesuffix("s")
    has_digit = any(map(str.isdigit, name))
    is_word = letters != own and (written.islower() or written.istitle())
    return {
        "acronym": not has_digit,
        "symbol_with_number": has_digit,
        "acronym_among_symbols": symbols,
        "acronym_in_other_case": letters != own and not has_digit,
        "symbol_in_other_case": letters != own and has_digit,
        "common_word_for_acronym": is_word * min(1.5 * commonness, commonness + 1),
        "acronym_is_well_known": (not is_word) * commonness,
        "acronym_inflected": letters.lower() != own.lower(),
    }
