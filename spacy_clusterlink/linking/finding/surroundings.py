"""Evidence from a proposal's case, from the words beside it, and from how its document writes it elsewhere."""

import re
from collections import Counter

import cython
from cython.cimports.libc.math import pow
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.kernels.characters import character
from cython.cimports.spacy_clusterlink.kernels.pieces import Piece
from cython.cimports.spacy_clusterlink.linking.finding.kinds import (
    COLON,
    DOT,
    HYPHEN,
    LOWER,
    NO_CASE,
    SPACE,
    STOP,
    TITLE,
    UPPER,
)
from cython.cimports.spacy_clusterlink.linking.finding.page import Page
from cython.cimports.spacy_clusterlink.linking.finding.proposal import Proposal

from ...text.everyday import is_ordinary
from ...text.language import Language
from ...text.names.amounts import is_unit
from ...text.names.people import is_title
from ...text.names.words import PLACES, REGIONS, STREETS
from .weights import Features
from .word_edges import edge_evidence

# These speak against one use of a word, however sure its other uses are.
OF_THIS_USE = frozenset({
    "after_another_first_name", "before_place_word", "in_address", "after_non", "used_as_verb", "amount",
    "unit_after_number", "within_a_word", "shouted_word", "ordinary_before_article", "ends_in_article",
})  # fmt: skip

_NEAR = cython.declare(int64, 4)  # pieces on each side that show whether a line is a heading
_ORDINARY, _VERY_ORDINARY = 4.0, 4.5  # Zipf frequencies
_LONGEST_UNIT = cython.declare(int64, 4)
_SHORT_PAGE = 400  # pieces, among which one word is counted faster than all are
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]+@[\w-]+\.\S+")
_CAPITALISING_NOUNS = ("de", "lb")
_AFTER = {
    "non": "after_non", "anti": "after_anti", "a": "after_a", "an": "after_a", "the": "after_the",
    "in": "after_in", "near": "after_in", "from": "after_in",
}  # fmt: skip
_DETERMINERS = frozenset({"the", "a", "an", "his", "her", "its", "their", "my", "left", "right", "of", "from"})
_BY_STATE = {
    state: (f"{state}_and_common", f"{state}_and_ordinary")
    for state in ("lower_case", "in_capitals", "capitalised", "shouted", "opens_sentence", "case_unknown")
}


@cython.final
@cython.cclass
class Surroundings:
    def __init__(self, page: Page, pieces: list[Piece], language: Language) -> None:
        self._page, self._pieces, self._language, self._addresses = page, pieces, language, _in_addresses(page)
        self.capitalises_nouns = language.code in _CAPITALISING_NOUNS
        self.is_uncased = page.text.islower()
        self._counts: dict | None = None
        self._surnames: dict | None = None

    def tells_case(self, first: int64, last: int64) -> cython.bint:
        """Whether a capital there says anything: not at a sentence's start, nor in a heading."""
        opens_sentence: cython.bint = first == last and self._page.gaps[first] >= COLON
        return not (opens_sentence or self._is_among(first, last, TITLE))

    def features(self, proposal: Proposal) -> Features:
        features: dict = {}
        self.add_features(proposal, features)
        return features

    def add_features(self, proposal: Proposal, features: dict) -> cython.int:
        page, first, last, naming = self._page, proposal.first, proposal.last, proposal.naming
        self._add_case(proposal, features)
        if page.gaps[first] <= SPACE:
            self._add_word_before(proposal, features)
        if page.gaps[last + 1] <= SPACE:
            self._add_word_after(proposal, features)
        for at in range(last + 1 if page.gaps[first] >= STOP else first, first, -1):
            if page.gaps[at] == COLON:
                features["field_label" if at > last else "field_and_value"] = 1.0
                break
        if naming.case_number == TITLE and naming.is_exact and first == last:
            if page.gaps[first] <= STOP and is_title(page.word(first - 1)):
                features["after_title"] = 1.0
            if share := self._share_as_surname(page.word(first)):
                features["ends_longer_name"] = pow(share, 0.5)
        if naming.case_number == NO_CASE:
            features.update(edge_evidence(page.text, proposal.start, proposal.end))
        if character(page.text, proposal.start - 1) in "$€£¥" and page.word(first)[0].isdigit():
            features["amount"] = 1.0
        if self._addresses and first in self._addresses:
            features["in_address"] = 1.0
        return 0

    def _add_case(self, proposal: Proposal, features: dict) -> cython.int:
        naming, first, last = proposal.naming, proposal.first, proposal.last
        case = naming.case_number
        is_shouted: cython.bint = case == UPPER and self._is_among(first, last, UPPER)
        if case == LOWER and not self.is_uncased:
            state = "lower_case"
        elif case == UPPER and not (is_shouted or naming.is_symbol or naming.is_reference):
            state = "in_capitals"
        elif case > LOWER and not is_shouted and self.tells_case(first, last):
            state = "capitalised"
        elif is_shouted:
            state = "shouted"
        else:
            is_opening: cython.bint = case == TITLE and first == last and self._page.gaps[first] >= COLON
            state = "opens_sentence" if is_opening else "case_unknown"
        features[state] = 1.0
        if naming.commonness and (is_shouted or not (naming.is_symbol and case == UPPER)):
            if_common, if_ordinary = _BY_STATE[state]
            features[if_common] = naming.commonness
            if "ordinary_word" in naming.features:
                features[if_ordinary] = naming.commonness
            if is_shouted and naming.is_symbol:
                features["shouted_word"] = 1.0 + naming.commonness
            if case > LOWER and (lower := self._count(self._page.word(first).lower())):
                features["lower_case_elsewhere"] = float(lower) / (lower + self._count(self._page.word(first)))
        if naming.is_symbol and self.is_uncased:
            features["acronym_in_text_without_capitals"] = 1.0
        return 0

    def _add_word_before(self, proposal: Proposal, features: dict) -> cython.int:
        page, gap = self._page, self._page.gaps[proposal.first]
        at: int64 = proposal.first - 1
        piece: Piece = self._pieces[at]
        word = page.word(at)
        is_short: cython.bint = proposal.end - proposal.start <= _LONGEST_UNIT and gap != HYPHEN
        if len(word) <= 4 and (feature := _AFTER.get(word.lower())):
            features[feature] = 1.0
        elif word[0].isdigit() and word.isdigit():
            features["unit_after_number" if is_short else "after_number"] = 1.0
        elif is_short and is_unit(word):  # "mm Hg"
            features["unit_after_number"] = 1.0
        elif gap in (HYPHEN, DOT):
            features["joined_to_last_word"] = 1.0
        elif not piece.is_stop_word:
            features["after_word_of_kb" if piece.is_known else "after_other_word"] = 1.0
        if proposal.naming.case_number > LOWER and "capitalised" in features and self._opens_name(at):
            if not (proposal.naming.is_reference or "last_word_of_name" in proposal.naming.features):
                features["after_capital"] = 1.0
            elif not is_title(word):
                features["after_another_first_name"] = 1.0
        return 0

    def _add_word_after(self, proposal: Proposal, features: dict) -> cython.int:
        page, naming, first = self._page, proposal.naming, proposal.first
        at: int64 = proposal.last + 1
        piece: Piece = self._pieces[at]
        case: int64 = piece.case
        word: str = page.word(at) if case == LOWER else page.word(at).lower()
        if piece.is_marker and (case != LOWER or not piece.is_stop_word):
            features["joined_to_number" if page.gaps[at] < SPACE else "before_number"] = 1.0
        elif page.gaps[at] in (HYPHEN, DOT):
            features["joined_to_participle" if word.endswith(("ed", "ing")) else "joined_to_next_word"] = 1.0
        elif word == "of":
            features["before_of"], features["common_before_of"], features["used_as_verb"] = 1.0, naming.commonness, 0.0
        elif word == "to":
            features["before_to"], features["common_before_to"] = 1.0, naming.commonness
            # "may lead to", but not "from the head to"
            features["used_as_verb"] = "everyday_thing" in naming.features and not (
                first and page.word(first - 1).lower() in _DETERMINERS
            )
        elif word in ("the", "a", "an"):
            features["ordinary_before_article"] = "ordinary_word" in naming.features and page.gaps[first] >= STOP
        elif not piece.is_stop_word:
            features["before_word_of_kb" if piece.is_known else "before_other_word"] = 1.0
            if page.word(at - 1) == "a":  # "had hepatitis a year ago"
                features["ends_in_article"] = 1.0
            if "turned" in naming.features:  # "loss of the hearing aid"
                features["turned_and_cut_short"] = 1.0
            if "derived_word" in naming.features:
                features["state_modifies" if "derived_from_state" in naming.features else "derived_word_modifies"] = 1.0
        is_capital: cython.bint = naming.case_number == TITLE and case > LOWER and not piece.is_stop_word
        if is_capital and not self.capitalises_nouns and not self._is_among(first, proposal.last, TITLE):
            if word in STREETS or word in PLACES:
                features["before_place_word"] = 1.0
            else:
                features["before_common_capital" if piece.zipf > _VERY_ORDINARY else "before_capital"] = 1.0
        return 0

    def _opens_name(self, at: int64) -> cython.bint:
        """Whether a piece is capitalised as the start of a longer name is, and not as that of a sentence."""
        piece: Piece = self._pieces[at]
        word = self._page.word(at)
        if piece.case <= LOWER or (piece.is_stop_word and len(word) > 1):
            return False
        if self.capitalises_nouns and piece.zipf > _ORDINARY:  # "die Hauptstadt Berlin"
            return False
        if self._page.gaps[at] < COLON or is_title(word) or word.lower() in REGIONS:
            return True
        if not self._language.reads_as_english:
            return not piece.zipf
        return piece.zipf < _VERY_ORDINARY and not is_ordinary(word, self._language)

    def _is_among(self, first: int64, last: int64, case: int64) -> cython.bint:
        """Whether the words around, within its sentence, are all at least in this case, and some are ordinary."""
        page = self._page
        ordinary: int64 = 0
        for is_after in range(2):
            for step in range(1, _NEAR + 1):
                at: int64 = last + step if is_after else first - step
                if page.gaps[at if is_after else at + 1] >= STOP:
                    break
                if len(word := page.word(at)) == 1:
                    continue
                piece: Piece = self._pieces[at]
                own: int64 = piece.case
                if own >= case and piece.zipf > _ORDINARY:
                    # A capital counts only if the word would not have it in a plain sentence.
                    ordinary += case == UPPER or (page.gaps[at] < STOP and bool(is_ordinary(word, self._language)))
                elif NO_CASE < own < case and (case == UPPER or not piece.is_stop_word):
                    return False
        return ordinary > (case == TITLE)

    def _count(self, word: str) -> int64:
        if len(self._pieces) < _SHORT_PAGE:
            return self._page.pieces.count(word)
        if self._counts is None:
            self._counts = dict(Counter(self._page.pieces))
        return self._counts.get(word, 0)

    def _share_as_surname(self, word: str) -> float:
        """Of a capitalised word's uses, those that end a longer run of capitals."""
        page = self._page
        if self._surnames is None:
            self._surnames = {}
            for at in range(1, len(self._pieces)):
                if (
                    page.gaps[at] in (SPACE, DOT)
                    and page.word(at)[0].isupper()
                    and self._pieces[at].case == self._pieces[at - 1].case == TITLE
                    and self._opens_name(at - 1)
                    and page.word(at - 1).lower() not in REGIONS
                ):
                    self._surnames[page.word(at)] = self._surnames.get(page.word(at), 0) + 1
        return float(self._surnames[word]) / self._count(word) if word in self._surnames else 0.0


@cython.cfunc
def _in_addresses(page: Page) -> set:
    """The pieces of web and e-mail addresses."""
    text = page.text
    pieces: set = set()
    if "@" in text or "://" in text or "www." in text:
        for address in _ADDRESS.finditer(text):
            pieces.update(range(page.first_from(address.start()), page.first_from(address.end())))
    return pieces
