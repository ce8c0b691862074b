"""What a KB's own names say about it: whether its capitals mark proper names, and how many are ordinary words."""

import math
import re
from functools import cached_property, lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...kb.search.lexicon import Lexicon
from ...text.everyday import is_ordinary
from ...text.language import language
from ...text.morphology import GENERIC_HEADS
from ...text.names import punctuated
from ...text.names.legal_forms import split_legal_forms
from ...text.names.words import LINKS, is_technical, marks_a_proper_name
from ...text.normalize import is_acronym, word_key
from ...types import Array
from ..priors import Priors
from .anchors import bare
from .word_evidence import RARE

NEVER = -20.0  # the log-odds of what cannot be

_SAMPLE = 200  # entities of a type
_WORDS_SAMPLED = 4000
_ORDINARY = 3.5  # a Zipf frequency
_LARGE_KB = 5000  # entities
_ABROAD = ("de", "es", "nl", "en")
_LEAD_AT_HOME = 0.6  # of a proper name's Zipf frequency over that in other languages
_WORD = re.compile(r"[^\W\d_]{2,}")
# These lists are model-written.
_TERM_ENDING = re.compile(
    r"(?:ia|ine?|ol|ide|ate|[oae]ne|yl|ium|[iu]s|sm|[rtsmg]y|ed|ing|ic|al|phy|[ai]b|il|ion|ment|ness|ure|rax|[ao]m|ist)$"
)
_PROPER_TYPE = re.compile(
    r"\b(?:per|person|people|author|artist|player|politician|org|organi[sz]ation|compan(?:y|ie)|business|firm|bank|brand|"
    r"agency|institution|university|school|hospital|party|publisher|manufacturer|vendor|supplier|customer|team|club|"
    r"band|gpe|loc|location|place|cit(?:y|ie)|town|village|countr(?:y|ie)|state|county|province|continent|"
    r"level division|airport|river|mountain|fac|film|movie|album|song|game|work of art|journal|software|app|library|"
    r"framework|language|stadt|ort|land|firma|unternehmen|ville|pays|entreprise|ciudad|empresa)s?$"
)
_TERM_TYPE = re.compile(
    r"\b(?:disease|disorder|finding|symptom|procedure|drug|chemical|substance|material|food|ingredient|dish|sport|"
    r"animal|plant|species|occupation|job|skill|tool|term|concept|topic)s?$"
)


class Style(NamedTuple):
    """Of the entities of one type."""

    proper: float  # the log-odds that a capitalised name keeps its capitals in running text
    symbols: float  # the share of main names that are acronyms
    is_shouted: bool  # whether ordinary names are in capitals


class KbStyle:
    def __init__(self, lexicon: Lexicon) -> None:
        self._index, self._language = lexicon.index, lexicon.language
        self._has_popularity = Priors(lexicon.index).has_popularity
        self.of_type = lru_cache(maxsize=256)(self._style)
        self.smallness = max(1 - math.log(len(self._index) or 1, _LARGE_KB), 0.0)

    @cached_property
    def ordinary_names(self) -> float:
        """From -1, by how many of its names are an ordinary word. A KB with few has them on purpose."""
        names = np.flatnonzero(np.diff(self._index.name_words.offsets) == 1)
        sample = self._index.names.take(_sample(names, _WORDS_SAMPLED))
        return math.log1p(len(names) * fmean([self._language.zipf(name) > _ORDINARY for name in sample] or [0])) / 4 - 1

    def _style(self, type_: str | None) -> Style:
        index = self._index
        if type_ is None:
            entities = _sample(np.flatnonzero(index.entity_types[1:] == index.entity_types[:-1]), _SAMPLE)
        else:
            items = _sample(np.flatnonzero(index.type_codes == index.type_names.index(type_)), _SAMPLE)
            entities = index.entity_types.searchsorted(items, "right") - 1
        names = index.names.take(index.entity_names[entities])
        phrases = [name for name in names if not is_acronym(name)]
        is_shouted = len(phrases) > len(names) / 4 and fmean(map(str.isupper, phrases)) > 0.5
        symbols = fmean(is_acronym(name) and not (is_shouted and name.isalpha()) for name in names)
        kind = (type_ or "").lower().replace("_", " ")
        proper = NEVER if _TERM_TYPE.search(kind) else self._properness(phrases, bool(_PROPER_TYPE.search(kind)))
        return Style(proper, symbols, is_shouted)

    def _properness(self, names: list[str], has_proper_type: bool) -> float:
        """These weights are set by hand, since there are too few KBs to fit them to."""
        odds = 7.0 * has_proper_type + self._has_popularity - 0.5
        worded = [(name, words) for name in names if (words := _content(bare(name)))]
        if not worded or has_proper_type:
            return odds
        if fmean(not any(map(str.islower, words)) for _, words in worded) < 0.6:
            return NEVER
        # A few names prove less than many.
        return odds + fmean(self._leaning(*each) for each in worded) * min(3 + math.log2(len(worded)), 10)

    def _leaning(self, name: str, words: list[str]) -> float:
        """From -1 for a term to 1 for a proper name."""
        lower = [word.lower() for word in words]
        if split_legal_forms(punctuated(name))[1]:
            return 1.0
        if any(is_technical(word) or word_key(word) in GENERIC_HEADS for word in lower):
            return -1.0
        if len(words) > 1 and any(map(marks_a_proper_name, lower)):
            return 0.8
        if not any(map(self._looks_like_a_name, lower)):
            return -0.25 if len(words) == 1 else -0.5  # brands are ordinary words too
        return 0.3 if all(map(self._language.zipf, lower)) else 0.6

    def _looks_like_a_name(self, word: str) -> bool:
        """A name is about as common in other languages, and takes no endings: "Paris" travels, and "fever" does not."""
        own = self._language
        if not (zipf := own.zipf(word)):
            return own.reads_as_english and not _TERM_ENDING.search(word)
        if word.endswith(("sis", "xia", "nea", "tion", "ity", "ism")):  # learned words travel too
            return False
        abroad = sorted([language(code).zipf(word) for code in _ABROAD if code != own.code][:3])[1]
        return zipf - max(abroad, RARE - 0.4) <= _LEAD_AT_HOME and not is_ordinary(word, own)


def _sample(numbers: Array, size: int) -> Array:
    return numbers[:: len(numbers) // size + 1]


def _content(name: str) -> list[str]:
    return [word for word in _WORD.findall(name) if word not in LINKS]
