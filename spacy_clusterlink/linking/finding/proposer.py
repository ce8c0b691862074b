"""Gather a text's proposals, and give each its probability."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import chain, islice

from ...kb.search.lexicon import Lexicon
from ...text.normalize import plain
from ...types import Abbreviation
from .back_references import POSSESSIVES, back_references
from .definitions import Definitions
from .kb_style import NEVER
from .namings import Namings
from .page import Page, pieces_in, read_page
from .pieces import Case, Piece, Pieces
from .proposal import Naming, Proposal
from .respellings import Respellings
from .rewordings import joined_words, reworded
from .run_on_scripts import run_on_names
from .stretches import Stretches
from .support import Support
from .surroundings import OF_THIS_USE, Surroundings
from .weights import Features, FinderWeights, blend, sigmoid

_EXPECTED_PIECES = 20_000
_HOPELESS = -6.0  # a logit that no other evidence makes up for
# Log-odds for the KB's names being proper ones.
_CAPITALS_KEPT, _CAPITALS_LOST, _ORDINARY_WORD, _MOST_VOTES, _SETTLED = 4.5, -3.5, -0.3, 5.0, 6.0
_UNCOMMON = 0.7
_NOT_TELLING = frozenset({"alias", "reordered", "turned"})
_GENITIVE_IN_S = ("da", "de", "nb", "nl", "nn", "sv")

# It may change the proposals that it is given, and returns others. Abbreviations and later parts then follow both.
FurtherNames = Callable[[Page, list[Proposal]], list[Proposal]]


class Proposer:
    """With `keeps_all`, even hopeless proposals are kept, as a fit needs them."""

    def __init__(self, lexicon: Lexicon, stop_words: Iterable[str], weights: FinderWeights, *, keeps_all: bool = False):
        stop_words = frozenset(form.casefold() for word in stop_words for form in (word, plain(word)))
        self._index, self._weights, self._least = lexicon.index, weights, -math.inf if keeps_all else _HOPELESS
        self._pieces, self._namings = Pieces(lexicon, stop_words), Namings(lexicon, stop_words, weights)
        self._stretches, self._respellings = Stretches(lexicon, self._namings), Respellings(lexicon, self._namings)
        self._definitions = Definitions(lexicon, weights)
        self._endings = (*POSSESSIVES, "s") if lexicon.language.code in _GENITIVE_IN_S else POSSESSIVES
        self._language = lexicon.language

    def expect(self, texts: Iterable[str]) -> None:
        """New words are read faster all at once than text by text."""
        self._pieces(list(islice(dict.fromkeys(chain.from_iterable(map(pieces_in, texts))), _EXPECTED_PIECES)))

    def page(self, text: str) -> Page:
        return read_page(text, self._pieces.is_word)

    def surroundings(self, page: Page) -> Surroundings:
        return Surroundings(page, self._pieces(page.pieces), self._language)

    def proposals(
        self, text: str, abbreviations: Sequence[Abbreviation], further: FurtherNames | None = None
    ) -> tuple[Page, list[Proposal]]:
        page = self.page(text)
        pieces = self._pieces(page.pieces)
        surroundings, proposals = Surroundings(page, pieces, self._language), self._names(page, pieces)
        votes = 0.0 if surroundings.capitalises_nouns else _votes(proposals, surroundings)
        proposals = self._placed(proposals, surroundings, votes)
        if further:
            proposals += self._placed(further(page, proposals), surroundings, votes)

        references, rewordings, evidence = self._definitions.uses(page, proposals, abbreviations)
        rewordings += self._definitions.spelled_out(page, pieces, proposals)
        references += reworded(page, pieces, rewordings, self._pieces, self._stretches)
        later = list(back_references(page, pieces, proposals, self._weights, self._endings))
        for proposal, features in evidence:
            self._add(proposal, features)
        # The document says better than the KB whose surname a word is.
        settled = {(each.last, each.last) for each in later if each.naming.case is Case.TITLE}
        proposals = [
            each
            for each in proposals
            if each.logit > self._least + 1 and (each.naming.is_exact or (each.first, each.last) not in settled)
        ]
        proposals += self._placed(references + later, surroundings, votes)
        self._add_support(page, proposals)
        return page, proposals

    def _names(self, page: Page, pieces: Sequence[Piece]) -> list[Proposal]:
        """Those that need nothing from the rest of the document."""
        proposals = list(self._stretches(page, pieces))
        exact = {(each.first, each.last) for each in proposals if each.naming.is_exact and not each.features}
        proposals += self._respellings(page, pieces, exact)
        proposals += reworded(
            page, pieces, list(joined_words(page, pieces, self._pieces)), self._pieces, self._stretches
        )
        if not page.text.isascii():
            proposals += run_on_names(page, self._index, self._namings)
        return proposals

    def _placed(self, proposals: list[Proposal], surroundings: Surroundings, votes: float) -> list[Proposal]:
        kept = []
        for each in proposals:
            naming = each.naming
            each.properness = properness = _properness(naming.proper, votes)
            if (logit := blend(naming.logits, properness)) > self._least:
                each.features |= surroundings.features(each)
                each.logit = logit + self._weights.logit(each.features, properness)
                each.probability = sigmoid(each.logit)
                kept.append(each)
        return kept

    def _add_support(self, page: Page, proposals: list[Proposal]) -> None:
        support = Support(page, proposals, self._index)
        for uses, features in list(support.shared()):
            logit = self._weights.logit(features, uses[0].properness)
            best = max([each.probability for each in uses])
            for each in uses:
                each.features |= features
                each.logit += logit
                own = support.in_list(each)
                if best > each.probability and not any(map(each.features.get, OF_THIS_USE)):
                    own["surer_elsewhere"] = best - each.probability
                self._add(each, own)

    def _add(self, proposal: Proposal, features: Features) -> None:
        proposal.features |= features
        proposal.logit += self._weights.logit(features, proposal.properness)
        proposal.probability = sigmoid(proposal.logit)


def _properness(odds: float, votes: float) -> float:
    """The text has a say only where the KB leaves doubt."""
    return 0.0 if odds <= NEVER else 1.0 if odds >= _SETTLED else round(sigmoid(odds + votes), 2)


def _is_rare_variant(naming: Naming) -> bool:
    """Ordinary words resemble proper names by chance, and rare ones seldom do."""
    features = naming.features
    is_rare = naming.commonness + features.get("common_words", 0.0) < _UNCOMMON
    return is_rare and (
        "derived" in features or "misspelt" in features or {"words", "word_left_out"} <= features.keys()
    )


def _votes(proposals: list[Proposal], surroundings: Surroundings) -> float:
    """How the text writes the KB's main names: with their capitals, as it would proper names, or without."""
    votes = {}
    for each in proposals:
        naming = each.naming
        is_telling = NEVER < naming.proper < _SETTLED and not (naming.is_symbol or each.features)
        if not (is_telling and _NOT_TELLING.isdisjoint(naming.features)):
            continue
        if naming.case is Case.LOWER and not surroundings.is_uncased:
            if naming.is_exact or _is_rare_variant(naming):
                is_ordinary = "ordinary_word" in naming.features or "everyday_words" in naming.features
                votes[naming] = _ORDINARY_WORD if is_ordinary else _CAPITALS_LOST / (1 + naming.commonness / 2)
        elif naming.is_exact and naming.case is Case.TITLE and surroundings.tells_case(each.first, each.last):
            votes[naming] = _CAPITALS_KEPT
    return min(max(sum(votes.values()), -_MOST_VOTES), _MOST_VOTES)
