"""Evidence from the words beside a proposal, and from how its document writes the same words elsewhere."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property

from ...kernels.records import Gap
from ...text.names.people import is_title
from ...text.names.words import PLACES, REGIONS, STREETS
from .page import Page
from .pieces import Case, Piece
from .proposal import Proposal
from .weights import Features

_NEAR = 4  # pieces on each side that show whether a line is a heading
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]+@[\w-]+\.\S+")
_ARTICLES = frozenset({"a", "an"})
_PLACING = frozenset({"in", "of", "at", "from", "near", "to"})


class Surroundings:
    def __init__(self, page: Page, pieces: Sequence[Piece]) -> None:
        self._page, self._pieces = page, pieces
        self._is_uncased = page.text.islower()
        self._counts = Counter(page.pieces)
        self._in_longer_names: dict[str, float] = {}

    def tells_case(self, first: int, last: int) -> bool:
        """Whether a capital there says anything: not at a sentence's start, nor in a heading."""
        return not (first == last and self._page.gaps[first] >= Gap.COLON) and not self._is_among(first, last, Case.TITLE)

    def _is_among(self, first: int, last: int, case: Case) -> bool:
        """Whether the words around, within its sentence, are all at least in this case."""
        pieces, gaps, alike = self._pieces, self._page.gaps, 0
        for places, side in ((range(first - 1, max(first - _NEAR, 0) - 1, -1), 1), (range(last + 1, last + _NEAR + 1), 0)):
            for at in places:
                if gaps[at + side] >= Gap.STOP:
                    break
                piece = pieces[at]
                if piece.case >= case:
                    alike += piece.zipf > 4 and len(self._page.pieces[at]) > 1
                elif piece.case is not Case.NONE and (case is Case.UPPER or not piece.is_stop_word):
                    return False
        return alike > (case is Case.TITLE)

    def features(self, proposal: Proposal) -> Features:
        page, pieces, naming = self._page, self._pieces, proposal.naming
        first, last, case = proposal.first, proposal.last, naming.case
        features: Features = {}
        is_shouted = case is Case.UPPER and self._is_among(first, last, Case.UPPER)
        if case is Case.LOWER and not self._is_uncased:
            state = "lower_case"
        elif case is Case.UPPER and not is_shouted and not naming.is_symbol and not naming.is_reference:
            state = "in_capitals"
        elif case > Case.LOWER and not is_shouted and self.tells_case(first, last):
            state = "capitalised"
        else:
            state = "case_unknown"
        features[state], features[state + "_common"], features[state + "_native"] = 1.0, naming.commonness, naming.nativeness
        if naming.is_symbol:
            if is_shouted and naming.commonness:
                features["shouted_word"] = 1.0 + naming.commonness
            elif self._is_uncased:
                features["acronym_in_text_without_capitals"] = 1.0
        if case > Case.LOWER and first == last and (lower := self._counts.get(page.pieces[first].lower())):
            features["lower_case_elsewhere"] = lower / (lower + self._counts[page.pieces[first]])

        gap = page.gaps[first]
        if gap <= Gap.SPACE:
            before, word = pieces[first - 1], page.pieces[first - 1]
            lower_word = word.lower()
            if lower_word in ("non", "anti"):
                features["after_" + lower_word] = 1.0
            elif word.isdigit():
                features["after_number"] = 1.0
                features["unit_after_number"] = float(proposal.end - proposal.start < 5 and gap != Gap.HYPHEN)
            elif gap == Gap.HYPHEN or gap == Gap.DOT:
                features["joined_to_last_word"] = 1.0
            elif lower_word in _ARTICLES:
                features["after_a"] = 1.0
            elif lower_word == "the":
                features["after_the"] = 1.0
            elif lower_word in _PLACING:
                features["after_" + ("in" if lower_word in ("in", "near", "from") else "preposition")] = 1.0
            elif not before.is_stop_word:
                features["after_word_of_kb" if before.is_known else "after_other_word"] = 1.0
            if state == "capitalised" and before.case > Case.LOWER and (not before.is_stop_word or len(word) == 1):
                is_free = page.gaps[first - 1] >= Gap.COLON and before.zipf > 4.5
                features["after_opening_word" if is_free else "after_region" if lower_word in REGIONS else "after_capital"] = 1.0
        if first and gap <= Gap.STOP and case is Case.TITLE and is_title(page.pieces[first - 1]):
            features["after_title" if not naming.is_reference else "surname_after_title"] = 1.0

        gap = page.gaps[last + 1]
        if gap <= Gap.SPACE:
            after, word = pieces[last + 1], page.pieces[last + 1]
            lower_word = word.lower()
            if after.is_marker and not after.is_stop_word or (after.is_marker and word.isupper()):
                features["joined_to_number" if gap < Gap.SPACE else "before_number"] = 1.0
            elif gap < Gap.SPACE:
                features["joined_to_participle" if lower_word.endswith(("ed", "ing")) else "joined_to_next_word"] = 1.0
            elif lower_word in ("of", "to"):
                features["before_" + lower_word] = 1.0
                features["common_before_" + lower_word] = naming.commonness
            elif not after.is_stop_word:
                features["before_word_of_kb" if after.is_known else "before_other_word"] = 1.0
                if page.pieces[last] == "a":
                    features["ends_in_article"] = 1.0
                if naming.features.get("derived_word") or naming.features.get("left_one_word"):
                    features["varied_word_modifies"] = 1.0
            if case is Case.TITLE and after.case > Case.LOWER and not after.is_stop_word and not self._is_among(first, last, Case.TITLE):
                kind = "street" if lower_word in STREETS else "place_word" if lower_word in PLACES else "common_capital" if after.zipf > 4.6 else "capital"
                features["before_" + kind] = 1.0
            elif lower_word in ("said", "says", "told"):
                features["before_said"] = 1.0
        elif gap == Gap.COLON and page.gaps[first] >= Gap.STOP:
            features["field_label"] = 1.0
        if case is Case.TITLE and first == last:
            features["ends_longer_name_elsewhere"] = self._ends_of_names.get(page.pieces[first], 0) / self._counts[page.pieces[first]]
            features["ever_ends_longer_name"] = float(page.pieces[first] in self._ends_of_names and not naming.is_reference)
        if first < last and Gap.COLON in page.gaps[first + 1 : last + 1] and page.gaps[first] >= Gap.STOP:
            features["field_and_value"] = 1.0
        if first == last and pieces[first].is_split:
            features["compound"] = 1.0
        if self._addresses and first in self._addresses:
            features["in_address"] = 1.0
        return features

    @cached_property
    def _ends_of_names(self) -> Counter[str]:
        """The capitalised words that follow another, as a surname does."""
        page, pieces = self._page, self._pieces
        capitals = [at for at, piece in enumerate(pieces) if piece.case is Case.TITLE]
        return Counter(
            page.pieces[at]
            for before, at in zip(capitals, capitals[1:], strict=False)
            if at == before + 1
            and page.gaps[at] in (Gap.SPACE, Gap.DOT)
            and (len(page.pieces[before]) == 1 or not pieces[before].is_stop_word)
            and (pieces[before].zipf < 4.5 or page.gaps[before] < Gap.COLON or is_title(page.pieces[before]))
            and page.pieces[before].lower() not in REGIONS
        )

    @cached_property
    def _addresses(self) -> set[int]:
        text = self._page.text
        found = _ADDRESS.finditer(text) if "@" in text or "://" in text or "www." in text else ()
        places = (self._page.within(*address.span()) for address in found)
        return {at for first, last in places for at in range(first, last + 1)}
