"""Evidence from a proposal's case, from the words beside it, and from how its document writes it elsewhere."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from ...kernels.records import Gap
from ...text.everyday import is_ordinary
from ...text.language import Language
from ...text.names.amounts import is_unit
from ...text.names.people import is_title
from ...text.names.words import PLACES, REGIONS, STREETS
from .page import Page
from .pieces import Case, Piece
from .proposal import Proposal
from .weights import Features
from .word_edges import edge_evidence

# These speak against one use of a word, however sure its other uses are.
OF_THIS_USE = frozenset({
    "after_another_first_name", "before_place_word", "in_address", "after_non", "used_as_verb", "amount",
    "unit_after_number", "within_a_word", "shouted_word", "ordinary_before_article", "ends_in_article",
})  # fmt: skip

_NEAR = 4  # pieces on each side that show whether a line is a heading
_ORDINARY, _VERY_ORDINARY = 4.0, 4.5  # Zipf frequencies
_LONGEST_UNIT = 4
_ADDRESS = re.compile(r"(?:https?://|www\.)\S+|(?<![\w.+-])[\w.+-]+@[\w-]+\.\S+")
_CAPITALISING_NOUNS = ("de", "lb")
_CURRENCIES = tuple("$€£¥")
_AFTER = {
    "non": "after_non", "anti": "after_anti", "a": "after_a", "an": "after_a", "the": "after_the",
    "in": "after_in", "near": "after_in", "from": "after_in",
}  # fmt: skip
_DETERMINERS = frozenset({"the", "a", "an", "his", "her", "its", "their", "my", "left", "right", "of", "from"})
_BEFORE = {"of": "before_of", "to": "before_to"}


class Surroundings:
    def __init__(self, page: Page, pieces: Sequence[Piece], language: Language) -> None:
        self._page, self._pieces, self._language = page, pieces, language
        self.capitalises_nouns = language.code in _CAPITALISING_NOUNS
        self.is_uncased = page.text.islower()

    def tells_case(self, first: int, last: int) -> bool:
        """Whether a capital there says anything: not at a sentence's start, nor in a heading."""
        opens_sentence = first == last and self._page.gaps[first] >= Gap.COLON
        return not (opens_sentence or self._is_among(first, last, Case.TITLE))

    def features(self, proposal: Proposal) -> Features:
        page, first, last = self._page, proposal.first, proposal.last
        features = self._of_case(proposal)
        if page.gaps[first] <= Gap.SPACE:
            self._add_word_before(proposal, features)
        if page.gaps[last + 1] <= Gap.SPACE:
            self._add_word_after(proposal, features)
        if page.gaps[first] >= Gap.STOP and Gap.COLON in page.gaps[first + 1 : last + 2]:
            features["field_label" if page.gaps[last + 1] == Gap.COLON else "field_and_value"] = 1.0
        if proposal.naming.case is Case.TITLE and proposal.naming.is_exact:
            if first == last and page.gaps[first] <= Gap.STOP and is_title(page.pieces[first - 1]):
                features["after_title"] = 1.0
            if first == last and page.pieces[first] in self._surnames:
                features["ends_longer_name"] = self._surnames[page.pieces[first]] ** 0.5
        if proposal.naming.case is Case.NONE:
            features |= edge_evidence(page.text, proposal.start, proposal.end)
        if page.pieces[first][0].isdigit() and page.text.endswith(_CURRENCIES, 0, proposal.start):
            features["amount"] = 1.0
        if first in self._addresses:
            features["in_address"] = 1.0
        return features

    def _of_case(self, proposal: Proposal) -> Features:
        naming, first, last = proposal.naming, proposal.first, proposal.last
        case = naming.case
        is_shouted = case is Case.UPPER and self._is_among(first, last, Case.UPPER)
        if case is Case.LOWER and not self.is_uncased:
            state = "lower_case"
        elif case is Case.UPPER and not (is_shouted or naming.is_symbol or naming.is_reference):
            state = "in_capitals"
        elif case > Case.LOWER and not is_shouted and self.tells_case(first, last):
            state = "capitalised"
        elif is_shouted:
            state = "shouted"
        else:
            is_opening = case is Case.TITLE and first == last and self._page.gaps[first] >= Gap.COLON
            state = "opens_sentence" if is_opening else "case_unknown"
        features = {state: 1.0}
        if naming.commonness and (is_shouted or not (naming.is_symbol and case is Case.UPPER)):
            features[f"{state}_and_common"] = naming.commonness
            if "ordinary_word" in naming.features:
                features[f"{state}_and_ordinary"] = naming.commonness
            if is_shouted and naming.is_symbol:
                features["shouted_word"] = 1.0 + naming.commonness
            if case > Case.LOWER and (lower := self._counts[self._page.pieces[first].lower()]):
                features["lower_case_elsewhere"] = lower / (lower + self._counts[self._page.pieces[first]])
        if naming.is_symbol and self.is_uncased:
            features["acronym_in_text_without_capitals"] = 1.0
        return features

    def _add_word_before(self, proposal: Proposal, features: Features) -> None:
        page, at = self._page, proposal.first - 1
        piece, word, gap = self._pieces[at], page.pieces[at].lower(), page.gaps[at + 1]
        is_short = proposal.end - proposal.start <= _LONGEST_UNIT and gap != Gap.HYPHEN
        if word in _AFTER:
            features[_AFTER[word]] = 1.0
        elif word.isdigit():
            features["unit_after_number" if is_short else "after_number"] = 1.0
        elif is_short and is_unit(page.pieces[at]):  # "mm Hg"
            features["unit_after_number"] = 1.0
        elif gap in (Gap.HYPHEN, Gap.DOT):
            features["joined_to_last_word"] = 1.0
        elif not piece.is_stop_word:
            features["after_word_of_kb" if piece.is_known else "after_other_word"] = 1.0
        if "capitalised" in features and self._opens_name(at):
            if not (proposal.naming.is_reference or "last_word_of_name" in proposal.naming.features):
                features["after_capital"] = 1.0
            elif not is_title(page.pieces[at]):
                features["after_another_first_name"] = 1.0

    def _add_word_after(self, proposal: Proposal, features: Features) -> None:
        page, at, naming = self._page, proposal.last + 1, proposal.naming
        piece, word, is_joined = self._pieces[at], page.pieces[at].lower(), page.gaps[at] in (Gap.HYPHEN, Gap.DOT)
        if piece.is_marker and (piece.case is not Case.LOWER or not piece.is_stop_word):
            features["joined_to_number" if page.gaps[at] < Gap.SPACE else "before_number"] = 1.0
        elif is_joined:
            features["joined_to_participle" if word.endswith(("ed", "ing")) else "joined_to_next_word"] = 1.0
        elif word in _BEFORE:
            features[_BEFORE[word]] = 1.0
            features[f"common_{_BEFORE[word]}"] = naming.commonness
            features["used_as_verb"] = (
                word == "to" and "everyday_thing" in naming.features and self._may_be_verb(proposal)
            )
        elif word in ("the", "a", "an"):
            features["ordinary_before_article"] = (
                "ordinary_word" in naming.features and page.gaps[proposal.first] >= Gap.STOP
            )
        elif not piece.is_stop_word:
            features["before_word_of_kb" if piece.is_known else "before_other_word"] = 1.0
            if page.pieces[at - 1] == "a":  # "had hepatitis a year ago"
                features["ends_in_article"] = 1.0
            if "turned" in naming.features:  # "loss of the hearing aid"
                features["turned_and_cut_short"] = 1.0
            if "derived_word" in naming.features:
                features["state_modifies" if "derived_from_state" in naming.features else "derived_word_modifies"] = 1.0
        is_capital = naming.case is Case.TITLE and piece.case > Case.LOWER and not piece.is_stop_word
        if is_capital and not self.capitalises_nouns and not self._is_among(proposal.first, proposal.last, Case.TITLE):
            if word in STREETS or word in PLACES:
                features["before_place_word"] = 1.0
            else:
                features["before_common_capital" if piece.zipf > _VERY_ORDINARY else "before_capital"] = 1.0

    def _may_be_verb(self, proposal: Proposal) -> bool:
        """ "may lead to", but not "from the head to"."""
        return self._page.pieces[proposal.first - 1].lower() not in _DETERMINERS

    def _opens_name(self, at: int) -> bool:
        """Whether a piece is capitalised as the start of a longer name is, and not as that of a sentence."""
        piece, word = self._pieces[at], self._page.pieces[at]
        if piece.case <= Case.LOWER or (piece.is_stop_word and len(word) > 1):
            return False
        if self.capitalises_nouns and piece.zipf > _ORDINARY:  # "die Hauptstadt Berlin"
            return False
        if self._page.gaps[at] < Gap.COLON or is_title(word) or word.lower() in REGIONS:
            return True
        if not self._language.reads_as_english:
            return not piece.zipf
        return piece.zipf < _VERY_ORDINARY and not is_ordinary(word, self._language)

    def _is_among(self, first: int, last: int, case: Case) -> bool:
        """Whether the words around, within its sentence, are all at least in this case, and some are ordinary."""
        pieces, gaps, ordinary = self._pieces, self._page.gaps, 0
        for places, side in ((range(first - 1, first - _NEAR - 1, -1), 1), (range(last + 1, last + _NEAR + 1), 0)):
            for at in places:
                if gaps[at + side] >= Gap.STOP:
                    break
                piece = pieces[at]
                if len(self._page.pieces[at]) == 1:
                    continue
                if piece.case >= case:
                    ordinary += piece.zipf > _ORDINARY and (case is Case.UPPER or self._is_styled(at))
                elif piece.case is not Case.NONE and (case is Case.UPPER or not piece.is_stop_word):
                    return False
        return ordinary > (case is Case.TITLE)

    def _is_styled(self, at: int) -> bool:
        """Whether a word has a capital that it would not have in a plain sentence."""
        return self._page.gaps[at] < Gap.STOP and is_ordinary(self._page.pieces[at], self._language)

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self._page.pieces)

    @cached_property
    def _surnames(self) -> dict[str, float]:
        """For each capitalised word, the share of its uses that end a longer run of capitals."""
        page, pieces = self._page, self._pieces
        capitals = [at for at, piece in enumerate(pieces) if piece.case is Case.TITLE]
        ends = Counter(
            page.pieces[at]
            for before, at in pairwise(capitals)
            if at == before + 1 and page.gaps[at] in (Gap.SPACE, Gap.DOT) and self._opens_name(before)
            if page.pieces[before].lower() not in REGIONS
        )
        return {word: count / self._counts[word] for word, count in ends.items()}

    @cached_property
    def _addresses(self) -> set[int]:
        """The pieces of web and e-mail addresses."""
        text = self._page.text
        found = _ADDRESS.finditer(text) if "@" in text or "://" in text or "www." in text else ()
        places = (self._page.within(*address.span()) for address in found)
        return {at for first, last in places for at in range(first, last + 1)}
