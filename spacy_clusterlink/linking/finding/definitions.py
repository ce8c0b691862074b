"""What a document's abbreviations add: each use of one stands for the name in its long form."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import cython
from cython.cimports.libc.math import sqrt
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.linking.finding.kinds import BRACKET, SPACE
from cython.cimports.spacy_clusterlink.linking.finding.page import Page
from cython.cimports.spacy_clusterlink.linking.finding.proposal import Naming, Proposal
from cython.cimports.spacy_clusterlink.linking.finding.weights import Weigher

from ...kb.search.lexicon import Lexicon
from ...text.normalize import is_acronym, name_words
from ...text.short_forms import ShortForms
from ...types import Abbreviation
from ..calibration import logit_of
from .back_references import SUREST_NAME, reference_to
from .pieces import Case, Piece
from .proposal import LIKELY
from .rewordings import Rewording

_PLURAL = re.compile(r"(?<=[A-Z0-9]{2})s$")
_GLOSS = re.compile(r" ?\(([\w-]{2,8})[);,]")
_CACHED = 10_000
_MOST_NAMES = 40  # of an entity, that are read
_MOST_BEARERS = 4
_STEM = cython.declare(int64, 4)  # letters
_POSSIBLE = 0.1


@cython.final
@cython.cclass
class _Meaning:
    """Of a short form, in one document."""

    long_form: str
    naming: Naming  # None if the long form holds no name
    agreements: dict  # the evidence for each naming that the KB gives the short form


class Definitions:
    def __init__(self, lexicon: Lexicon, weigher: Weigher) -> None:
        self._index, self._known, self._weigher = lexicon.index, lexicon.vocabulary, weigher
        self._long_names = lru_cache(maxsize=_CACHED)(self._long_names_of)
        self._opening_name = lru_cache(maxsize=_CACHED)(self._opening_name_of)

    def uses(self, page: Page, proposals: list, abbreviations: Sequence[Abbreviation]) -> tuple[list, list, list]:
        """The short forms as proposals and as rewordings, and the features that they give the other proposals."""
        defining = {each.short_start for each in abbreviations}
        glosses = _glosses(page, proposals, defining)
        if not (abbreviations or glosses):
            return [], [], []
        starting: dict = {}
        ending: dict = {}
        meanings = {}
        own: Proposal
        for own in proposals:
            starting.setdefault(own.first, []).append(own)
            ending.setdefault(own.last, []).append(own)
        for each in (*abbreviations, *glosses):
            written = page.text[each.short_start : each.short_end]
            if (short_form := _PLURAL.sub("", written) if written.endswith("s") else written) not in meanings:
                meanings[short_form] = _meaning(page, starting, each, self._weigher, each.short_start not in defining)
        added, rewordings, evidence = [], [], []
        for start, end, short_form in ShortForms(meanings).uses(page.text):
            first, last = page.within(start, end)
            if first > last:
                continue
            meaning: _Meaning = meanings[short_form]
            for own in ending.get(last, ()):
                if own.first == first:
                    if own.naming not in meaning.agreements:
                        meaning.agreements[own.naming] = self._agreement(own.naming, meaning)
                    evidence.append((own, meaning.agreements[own.naming]))
                elif own.first < first and start in defining:
                    evidence.append((own, {"holds_its_abbreviation": 1.0}))
            if meaning.naming is not None:
                added.append(Proposal(first, last, start, end, meaning.naming))
            if start not in defining and len(short_form) > 1 and page.starts[first] == start and page.ends[last] == end:
                rewordings.append((first, last, meaning.long_form, "abbreviation_spelled_out"))
        return added, rewordings, evidence

    def _agreement(self, naming: Naming, meaning: _Meaning) -> dict:
        """Whether the document's definition fits the entity that the KB gives the short form to."""
        if meaning.naming is not None and not set(meaning.naming.entities).isdisjoint(naming.entities):
            return {"defined_as_it": 1.0}
        stems = _stems(name_words(meaning.long_form))
        names = [words for entity in naming.entities[:_MOST_BEARERS] for words in self._long_names(entity)]
        shares = [float(len(stems & _stems(words))) / max(len(stems), len(words)) for words in names]
        return {
            "defined_alike": max(shares, default=0.0),
            "defined_otherwise": bool(names) and not any(shares),
            "defined_as_another": meaning.naming is not None and not meaning.naming.features["long_form_says_more"],
        }

    def spelled_out(self, page: Page, pieces: list[Piece], proposals: list) -> list[Rewording]:
        """A symbol as another name of its entity, where that opens a longer name: "IL-6 receptor"."""
        rewordings = []
        each: Proposal
        for each in proposals:
            if each.naming.is_symbol and each.probability > _POSSIBLE and page.gaps[each.last + 1] == SPACE:
                following = pieces[each.last + 1]
                if following.is_known and (name := self._opening_name(each.naming.entities[0], following.keys)):
                    rewordings.append((each.first, each.last, name, "symbol_spelled_out"))
        return rewordings

    def _opening_name_of(self, entity: int, following: tuple[str, ...]) -> str:
        for words in self._long_names(entity):
            if self._known.is_name(words + following):
                return " ".join(words)
        return ""

    def _long_names_of(self, entity: int) -> list[tuple[str, ...]]:
        first, end = self._index.entity_names[entity : entity + 2].tolist()
        names = self._index.names[first : min(end, first + _MOST_NAMES)]
        return [name_words(name) for name in names if not is_acronym(name)]


@cython.cfunc
def _stems(words: tuple) -> set:
    return {word[:_STEM] for word in words}


@cython.cfunc
def _meaning(page: Page, starting: dict, definition: Any, weigher: Weigher, is_gloss: cython.bint) -> _Meaning:
    short_start, short_end, start, end = definition
    meaning: _Meaning = _Meaning.__new__(_Meaning)
    meaning.long_form, meaning.agreements = " ".join(page.text[start:end].split()), {}
    first, last = page.within(start, end)
    best: Proposal = None
    each: Proposal
    highest: float = -1.0
    for at in range(first, last + 1):
        for each in starting.get(at, ()):
            if each.last <= last and (standing := (each.end - each.start) * sqrt(each.probability)) > highest:
                best, highest = each, standing
    if best is not None:
        left_over: float = 1 - float(best.end - best.start) / (end - start)
        features = {
            "short_form": 1.0,
            "short_form_not_spelled": float(is_gloss),
            "short_form_of_one_letter": float(short_end - short_start == 1),
            "long_form_is_mention": logit_of(best.probability, SUREST_NAME),
            "long_form_says_more": float(left_over > 0.05),
            "long_form_left_over": max(left_over, 0.0),
        }
        meaning.naming = reference_to(best.naming, features, Case.UPPER, weigher)
    return meaning


@cython.cfunc
def _glosses(page: Page, proposals: list, defining: set) -> list:
    """Acronyms in brackets after a name that has their letters in another order: "myotonic dystrophy (DM)"."""
    names: list = []
    glosses = {}
    each: Proposal
    for each in proposals:
        if page.gaps[each.last + 1] == BRACKET and not each.naming.is_symbol and each.probability > LIKELY:
            names.append((each.start, len(names), each.end))
    for start, _, end in sorted(names):
        found = _GLOSS.match(page.text, end)
        if found and found.start(1) not in defining and found.start(1) not in glosses and is_acronym(found[1]):
            letters = set(filter(str.isalpha, found[1].lower()))
            if len(letters) > 1 and 2 * len(letters - set(page.text[start:end].lower())) < len(letters):
                glosses[found.start(1)] = Abbreviation(*found.span(1), start, end)
    return list(glosses.values())
