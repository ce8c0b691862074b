"""Evidence from a wording alone: how ordinary its words are, and how it writes an acronym."""

import re

import cython
from cython.cimports.libc.math import log
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.kernels.characters import character, is_alphanumeric
from cython.cimports.spacy_clusterlink.kernels.word_keys import is_marker
from cython.cimports.spacy_clusterlink.linking.finding.kinds import LOWER, NO_CASE, UPPER
from cython.cimports.spacy_clusterlink.linking.finding.weights import put
from cython.cimports.spacy_clusterlink.linking.finding.word_evidence import Wording

from ...text.everyday import THINGS, is_everyday, is_ordinary
from ...text.language import Language
from ...text.morphology import GENERIC_HEADS
from ...text.names import is_date_or_amount
from ...text.names.amounts import is_month_or_day
from ...text.names.words import PLACES
from ...text.normalize import FUNCTION_WORDS, UNSPACED, is_acronym
from .pieces import case_of

RARE = 3.0  # the Zipf frequency at which wordfreq's lists end
OF_COMMON_WORDS = frozenset({
    "common_word", "very_common_word", "ordinary_word", "everyday_word", "everyday_thing", "generic_word",
    "one_of_many_ordinary_words", "common_words", "everyday_words",
})  # fmt: skip

_RARE = cython.declare(cython.double, RARE)
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SYLLABIC = re.compile(f"[{UNSPACED}\u0900-\u109f\u1100-\u11ff\u1780-\u17ff]")  # where three letters say much
_LONG_WORD = cython.declare(int64, 8)
_EVERYDAY = 2.0  # the commonness of an everyday word, in a language that has no list of them


@cython.final
@cython.cclass
class WordEvidence:
    def __init__(self, language: Language, stop_words: frozenset[str]) -> None:
        self._language, self._zipf, self._stop_words = language, language.zipf, stop_words
        self._is_english = language.reads_as_english

    def add(self, features: dict, written: str, keys: tuple) -> Wording:
        if not written.isascii() and _SYLLABIC.search(written):
            put(features, "one_letter", len(written) == 1)
            put(features, "long_word", len(written) > 2)
            return Wording(NO_CASE, 0.0)
        words = _words(written)
        if len(words) == 1:
            return self._add_of_word(features, written, keys[0] if len(keys) == 1 else "")
        content: list = [lower for word in words if (lower := word.casefold()) not in FUNCTION_WORDS] or words
        is_symbol: cython.bint = is_acronym(written)
        are_stop_words: cython.bint = not is_symbol
        rarest: float = self._zipf(content[0])
        for word in content:
            rarest = min(rarest, float(self._zipf(word)))
            are_stop_words = are_stop_words and (word in self._stop_words or is_marker(word))
        are_everyday: cython.bint = self._is_english
        for key in keys:
            are_everyday = are_everyday and (key in GENERIC_HEADS or is_everyday(key))
        put(features, "words", log(len(content)))
        put(features, "common_words", max(rarest - _RARE, 0.0))
        put(features, "everyday_words", are_everyday)
        put(features, "stop_words", are_stop_words)
        put(features, "amount", is_date_or_amount(written))
        return Wording(UPPER if is_symbol else _case_of_phrase(words), 0.0)

    def _add_of_word(self, features: dict, word: str, key: str) -> Wording:
        commonness: float = max(float(self._zipf(word)) - _RARE, 0.0)
        case: int64 = case_of(word)
        features["one_word"] = 1.0
        if len(word) < 4:
            features["one_letter" if len(word) == 1 else "two_letters" if len(word) == 2 else "three_letters"] = 1.0
        put(features, "long_word", len(word) >= _LONG_WORD)
        if commonness:
            put(features, "common_word", commonness)
            put(features, "very_common_word", max(commonness - 1.5, 0.0))
            put(features, "ordinary_word", is_ordinary(word, self._language))
            if self._is_english:
                put(features, "everyday_word", key not in THINGS and bool(is_everyday(key)))
                put(features, "everyday_thing", key in THINGS)
            else:
                put(features, "everyday_word", commonness > _EVERYDAY and case == LOWER)
            put(features, "stop_words", case != UPPER and word.casefold() in self._stop_words)
            put(features, "generic_word", self._is_english and (key in GENERIC_HEADS or key in PLACES))
            put(features, "month_or_day", is_month_or_day(word))
        elif word[0].isdigit():
            put(features, "amount", is_date_or_amount(word))
        return Wording(case, commonness)


def is_unspaced(written: str) -> cython.bint:
    return not written.isascii() and _UNSPACED.search(written) is not None


@cython.cfunc
def _words(text: str) -> list:
    """Its runs of letters and digits."""
    words = []
    start: int64 = 0
    for end in range(len(text) + 1):
        if not is_alphanumeric(character(text, end)):
            if start < end:
                words.append(text[start:end])
            start = end + 1
    return words


@cython.cfunc
def _case_of_phrase(words: list) -> int64:
    """A phrase is capitalised only if all its longer words are."""
    least: int64 = NO_CASE
    for word in [word for word in words if len(word) > 3] or words:
        case: int64 = case_of(word)
        if case != NO_CASE and (least == NO_CASE or case < least):
            least = case
    return least


def add_symbol_evidence(features: dict, written: str, name: str, commonness: float, symbols: float) -> cython.int:
    """For a name whose capitals carry meaning. `symbols` is the share of such names in its KB."""
    letters, own = "".join(filter(str.isalpha, written)), "".join(filter(str.isalpha, name))
    if not written.islower():
        letters, own = letters.removesuffix("s"), own.removesuffix("s")
    has_digit: cython.bint = any(map(str.isdigit, name))
    differs: cython.bint = letters != own
    is_word: cython.bint = differs and (written.islower() or written.istitle())
    put(features, "symbol_with_number" if has_digit else "acronym", 1)
    put(features, "acronym_among_symbols", symbols)
    put(features, "symbol_in_other_case" if has_digit else "acronym_in_other_case", differs)
    put(features, "common_word_for_acronym", is_word * min(1.5 * commonness, commonness + 1))
    put(features, "acronym_is_well_known", (not is_word) * commonness)
    return put(features, "acronym_inflected", letters.lower() != own.lower())
