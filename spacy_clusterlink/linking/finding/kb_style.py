"""What a KB's own names say about it: whether its capitals mark proper names, and whether its names are symbols."""

import math
import re
from functools import lru_cache
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ...kb.search.lexicon import Lexicon
from ...text.morphology import GENERIC_HEADS
from ...text.names import punctuated
from ...text.names.legal_forms import split_legal_forms
from ...text.names.words import LINKS, is_technical, marks_a_proper_name
from ...text.normalize import is_acronym, word_key
from ..priors import Priors
from .anchors import bare
from .commonness import Commonness

NEVER = -20.0  # the log-odds of what cannot be

_SAMPLE = 400  # entities
_WORD = re.compile(r"[^\W\d_]{2,}")
# This list is model-written.
_PROPER_TYPES = re.compile(
    r"\b(?:per|persons?|people|human|author|org|organi[sz]ations?|compan(?:y|ies)|business|firm|bank|brands?|agency|"
    r"institutions?|university|team|club|band|gpe|loc|locations?|places?|cit(?:y|ies)|towns?|village|countr(?:y|ies)|"
    r"state|county|continent|division|airport|river|mountain|fac|film|movie|book|album|song|work of art|software)\b"
)


class Style(NamedTuple):
    """Of the entities of one type."""

    proper: float  # the log-odds that a capitalised name keeps its capitals in running text
    symbols: float  # the share of main names that are acronyms
    is_shouted: bool  # whether ordinary names are in capitals


class KbStyle:
    def __init__(self, lexicon: Lexicon, commonness: Commonness) -> None:
        self._index, self._commonness = lexicon.index, commonness
        self._has_popularity = Priors(lexicon.index).has_popularity
        self._of_type = lru_cache(maxsize=256)(self._style)

    def of(self, entity: int) -> Style:
        return self._of_type(next(iter(self._index.types(entity)), None))

    def _style(self, type_: str | None) -> Style:
        index = self._index
        entities = np.arange(len(index)) if type_ is None else np.flatnonzero(index.entities_of_types(frozenset([type_])))
        sample = entities[:: len(entities) // _SAMPLE + 1]
        names = index.names.take(index.entity_names[sample])
        phrases = [name for name in names if not is_acronym(name)]
        is_shouted = fmean([name.isupper() for name in phrases] or [0]) > 0.5
        symbols = fmean(is_acronym(name) and not (is_shouted and name.isalpha()) for name in names)
        has_proper_type = bool(_PROPER_TYPES.search((type_ or "").lower().replace("_", " ")))
        return Style(self._properness(phrases, has_proper_type), symbols, is_shouted)

    def _properness(self, names: list[str], has_proper_type: bool) -> float:
        """These weights are set by hand, since there are too few KBs to fit them to."""
        worded = [(name, words) for name in names if (words := _content(bare(name)))]
        if not worded:
            return 4.0 * has_proper_type - 1
        capitals = fmean(all(not word.islower() for word in words) for _, words in worded)
        if capitals < 0.6 and not has_proper_type:
            return NEVER
        leanings = fmean(self._leaning(*each) for each in worded)
        # A few names prove less than many.
        return 6.0 * has_proper_type + self._has_popularity + leanings * min(2 + math.log2(len(worded)), 8) - 0.5

    def _leaning(self, name: str, words: list[str]) -> float:
        """From -1 for a term to 1 for a proper name."""
        lower = [word.lower() for word in words]
        if split_legal_forms(punctuated(name))[1]:
            return 1.0
        if any(is_technical(word) or word_key(word) in GENERIC_HEADS for word in lower):
            return -1.0
        if any(map(marks_a_proper_name, lower)):
            return 0.6
        return 0.5 if any(map(self._commonness.looks_like_a_name, lower)) else -0.5


def _content(name: str) -> list[str]:
    return [word for word in _WORD.findall(name) if word not in LINKS]
