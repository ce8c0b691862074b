"""Gather a text's proposals, and give each its probability."""

import math
from collections.abc import Iterable, Sequence

from ...kb.search.lexicon import Lexicon
from ...text.normalize import plain
from ...types import Abbreviation
from .kb_style import NEVER
from .namings import Namings
from .page import Page, read_page
from .pieces import Case, Piece, Pieces
from .proposal import Proposal
from .references import References
from .respellings import Respellings
from .rewordings import joined_words, reworded
from .stretches import Stretches
from .support import add_support
from .surroundings import Surroundings
from .weights import FinderWeights, sigmoid

_HOPELESS = -7.0  # a logit that no surroundings could make up for
_UNLIKELY = 0.01
_CAPITALS_KEPT, _CAPITALS_LOST, _MOST_VOTES = 1.5, -2.5, 4.5  # log-odds


class Proposer:
    def __init__(self, lexicon: Lexicon, stop_words: Iterable[str], weights: FinderWeights, *, keeps_all: bool = False) -> None:
        self._hopeless, self._unlikely = (-math.inf, -1.0) if keeps_all else (_HOPELESS, _UNLIKELY)
        stop_words = frozenset(form.casefold() for word in stop_words for form in (word, plain(word)))
        namings = Namings(lexicon, stop_words, weights)
        self._index, self._weights, self._pieces = lexicon.index, weights, Pieces(lexicon, stop_words)
        self._stretches, self._respellings = Stretches(lexicon, namings), Respellings(lexicon, namings)
        self._references = References(lexicon, namings, weights)
        self._capitalises_nouns = lexicon.language.code in ("de", "lb")

    def proposals(self, text: str, abbreviations: Sequence[Abbreviation]) -> tuple[Page, list[Proposal]]:
        page = read_page(text, self._pieces.is_word)
        pieces = self._pieces(page.pieces)
        surroundings = Surroundings(page, pieces)
        proposals = list(self._stretches(page, pieces))
        proposals += self._respellings(page, pieces, {(each.first, each.last) for each in proposals if each.naming.is_exact})
        proposals += reworded(page, pieces, list(joined_words(page, self._pieces)), self._pieces, self._stretches)
        votes = 0.0 if self._capitalises_nouns else _votes(proposals, surroundings)
        proposals = self._placed(proposals, surroundings, votes)
        more, rewordings = self._references.defined(page, proposals, abbreviations) if "(" in text or abbreviations else ([], [])
        rewordings += self._references.spelled_out(page, pieces, proposals)
        more += reworded(page, pieces, rewordings, self._pieces, self._stretches)
        more += self._references.shortened(page, pieces, proposals)
        proposals = [each for each in proposals if each.probability > self._unlikely or "defined" in each.features]
        self._weigh([each for each in proposals if "defined" in each.features])
        proposals += self._placed(more, surroundings, votes)
        add_support(page, proposals, self._index)
        self._weigh(proposals)
        return page, proposals

    def _placed(self, proposals: list[Proposal], surroundings: Surroundings, votes: float) -> list[Proposal]:
        kept = []
        for each in proposals:
            each.properness = properness = sigmoid(each.naming.proper + votes)
            as_term, as_proper = each.naming.logits
            if as_term + properness * (as_proper - as_term) > self._hopeless:
                each.features |= surroundings.features(each)
                kept.append(each)
        self._weigh(kept)
        return kept

    def _weigh(self, proposals: list[Proposal]) -> None:
        for each in proposals:
            (term, proper), (more_term, more_proper) = each.naming.logits, self._weights.logits(each.features)
            term += more_term
            each.probability = sigmoid(term + each.properness * (proper + more_proper - term))


def _votes(proposals: list[Proposal], surroundings: Surroundings) -> float:
    """How the text writes the KB's telling names: with their capitals, as it would proper names, or without."""
    votes = {}
    for each in proposals:
        naming = each.naming
        if naming.proper > NEVER and naming.is_exact and naming.commonness < 1 and not naming.is_symbol:
            if naming.features.keys().isdisjoint(("alias", "inflected", "reordered", "turned", "everyday_words")) and not each.features:
                if naming.case is Case.LOWER:
                    votes[naming] = _CAPITALS_LOST
                elif naming.case is Case.TITLE and surroundings.tells_case(each.first, each.last):
                    votes[naming] = _CAPITALS_KEPT
    return min(max(sum(votes.values()), -_MOST_VOTES), _MOST_VOTES)
