"""Gather a text's proposals, and give each its probability."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import cython
from cython.cimports.libc.math import INFINITY
from cython.cimports.spacy_clusterlink.linking.finding.kinds import LOWER, TITLE
from cython.cimports.spacy_clusterlink.linking.finding.page import Page
from cython.cimports.spacy_clusterlink.linking.finding.proposal import Naming, Proposal
from cython.cimports.spacy_clusterlink.linking.finding.support import Families, Support
from cython.cimports.spacy_clusterlink.linking.finding.surroundings import Surroundings
from cython.cimports.spacy_clusterlink.linking.finding.weights import Weigher, blend, rounded, sigmoid

from ...kb.search.lexicon import Lexicon
from ...text.normalize import plain
from ...types import Abbreviation, Document
from .back_references import POSSESSIVES, back_references
from .definitions import Definitions
from .kb_style import NEVER
from .namings import Namings
from .page import read_page
from .pieces import Pieces
from .respellings import Respellings
from .rewordings import joined_words, reworded
from .run_on_scripts import run_on_names
from .stretches import Stretches
from .surroundings import OF_THIS_USE
from .weights import FinderWeights

_HOPELESS = -6.0  # a logit that no other evidence makes up for
# Log-odds for the KB's names being proper ones.
_CAPITALS_KEPT, _CAPITALS_LOST, _ORDINARY_WORD, _MOST_VOTES = 4.5, -3.5, -0.3, 5.0
_NEVER = cython.declare(cython.double, NEVER)
_SETTLED = cython.declare(cython.double, 6.0)
_UNCOMMON = 0.7
_NOT_TELLING = frozenset({"alias", "reordered", "turned"})
_GENITIVE_IN_S = ("da", "de", "nb", "nl", "nn", "sv")

# It may change the proposals that it is given, and returns others. Abbreviations and later parts then follow both.
FurtherNames = Callable[..., list[Any]]  # of each `Page` and its `Proposal`s, in the documents' order


@cython.final
@cython.cclass
class _Draft:
    """A document on its way through the steps."""

    page = cython.declare(Page, visibility="readonly")
    proposals = cython.declare(list, visibility="readonly")
    abbreviations: Any
    further: Any
    pieces: list
    fits: dict
    surroundings: Surroundings
    votes: float

    def __init__(
        self, page: Page, pieces: list, abbreviations: Sequence[Abbreviation], further: FurtherNames | None
    ) -> None:
        self.page, self.pieces, self.abbreviations, self.further = page, pieces, abbreviations, further


@cython.final
@cython.cclass
class Proposer:
    """With `keeps_all`, even hopeless proposals are kept, as a fit needs them."""

    weigher = cython.declare(Weigher, visibility="readonly")
    _weights: FinderWeights  # kept, so that no others get their id
    _least: float
    _lexicon: Lexicon
    _pieces: Pieces
    _namings: Namings
    _stretches: Stretches
    _respellings: Respellings
    _definitions: Definitions
    _families: Families
    _endings: tuple

    def __init__(self, lexicon: Lexicon, stop_words: Iterable[str], weights: FinderWeights, *, keeps_all: bool = False):
        stop_words = frozenset([form.casefold() for word in stop_words for form in (word, plain(word))])
        self._lexicon, self._weights, self.weigher = lexicon, weights, Weigher(weights)
        self._least = -INFINITY if keeps_all else _HOPELESS
        self._pieces, self._namings = Pieces(lexicon, stop_words), Namings(lexicon, stop_words, self.weigher)
        self._stretches, self._respellings = Stretches(lexicon, self._namings), Respellings(lexicon, self._namings)
        self._definitions, self._families = Definitions(lexicon, self.weigher), Families(lexicon.index)
        self._endings = (*POSSESSIVES, "s") if lexicon.language.code in _GENITIVE_IN_S else POSSESSIVES

    def page(self, text: Any) -> Page:
        return read_page(text, self._pieces.is_word, self._pieces)

    def surroundings(self, page: Page) -> Surroundings:
        return Surroundings(page, self._pieces_of(page), self._lexicon.language)

    @cython.cfunc
    def _pieces_of(self, page: Page) -> list:
        return self._pieces(page.pieces) if page.read is None else page.read

    def proposals(self, text: Any, abbreviations: Sequence[Abbreviation]) -> tuple[Page, list[Proposal]]:
        return self.proposals_of_each([Document(text, None, abbreviations)])[0]

    def proposals_of_each(
        self, documents: Sequence[Document], further: FurtherNames | None = None
    ) -> list[tuple[Page, list[Proposal]]]:
        """All take each step together, so that its code and its tables stay in the processor's cache."""
        drafts, trim = [], self._lexicon.index.folder.pages.trim
        for document in documents:
            page = self.page(document.text)
            drafts.append(_Draft(page, self._pieces_of(page), document.abbreviations or (), further))
            trim()
        of_names = self._align, self._name, self._add_respelled
        of_document = self._place, self._add_references, self._add_support
        for step in of_names + of_document:
            for each in drafts:
                step(each)
                trim()
        return [(each.page, each.proposals) for each in drafts]

    def _align(self, draft: _Draft) -> None:
        draft.fits = self._stretches.aligned(draft.page, draft.pieces)

    def _name(self, draft: _Draft) -> None:
        draft.proposals = self._stretches.named(draft.page, draft.pieces, draft.fits)

    def _add_respelled(self, draft: _Draft) -> None:
        page, pieces, proposals, exact = draft.page, draft.pieces, draft.proposals, set()
        each: Proposal
        for each in proposals:
            if each.naming.is_exact and not each.features:
                exact.add((each.first, each.last))
        proposals += self._respellings(page, pieces, exact)
        proposals += reworded(page, pieces, joined_words(page, pieces, self._pieces), self._pieces, self._stretches)
        if not page.text.isascii():
            proposals += run_on_names(page, self._lexicon.index, self._namings)

    def _place(self, draft: _Draft) -> None:
        draft.surroundings = Surroundings(draft.page, draft.pieces, self._lexicon.language)
        draft.votes = 0.0 if draft.surroundings.capitalises_nouns else _votes(draft.proposals, draft.surroundings)
        draft.proposals = self._placed(draft.proposals, draft)
        if draft.further:
            draft.proposals += self._placed(draft.further(draft.page, draft.proposals), draft)

    def _add_references(self, draft: _Draft) -> None:
        """Abbreviations, and later parts of names."""
        page, pieces, proposals = draft.page, draft.pieces, draft.proposals
        references, rewordings, evidence = self._definitions.uses(page, proposals, draft.abbreviations)
        rewordings += self._definitions.spelled_out(page, pieces, proposals)
        references += reworded(page, pieces, rewordings, self._pieces, self._stretches)
        later: list = back_references(page, pieces, proposals, self.weigher, self._endings)
        for proposal, features in evidence:
            self._add(proposal, features)
        # The document says better than the KB whose surname a word is.
        each: Proposal
        settled, kept = set(), []
        for each in later:
            if each.naming.case_number == TITLE:
                settled.add(each.last)
        for each in proposals:
            is_settled: cython.bint = each.first == each.last and not each.naming.is_exact and each.last in settled
            if each.logit > self._least + 1 and not is_settled:
                kept.append(each)
        draft.proposals = kept + self._placed(references + later, draft)

    @cython.cfunc
    def _placed(self, proposals: list, draft: _Draft) -> list:
        kept = []
        each: Proposal
        for each in proposals:
            each.properness = _properness(each.naming.proper, draft.votes)
            if (logit := blend(each.naming.logits, each.properness)) > self._least:
                draft.surroundings.add_features(each, each.features)
                each.logit = logit + self.weigher.logit(each.features, each.properness)
                each.probability = sigmoid(each.logit)
                kept.append(each)
        return kept

    def _add_support(self, draft: _Draft) -> None:
        support = Support(draft.page, draft.proposals, self._families)
        by_naming: dict = {}
        each: Proposal
        for each in draft.proposals:
            by_naming.setdefault(each.naming, []).append(each)
        uses: list
        for naming, uses in by_naming.items():
            each, shared = uses[0], support.of_naming(naming, len(uses))
            logit = self.weigher.logit(shared, each.properness)
            best: float = 0.0
            for each in uses:
                best = max(best, each.probability)
            for each in uses:
                own = support.in_list(each)
                if best > each.probability and not _is_doubted_here(each):
                    own["surer_elsewhere"] = best - each.probability
                each.features.update(shared)
                each.logit += logit
                self._add(each, own)

    @cython.cfunc
    def _add(self, proposal: Proposal, features: dict) -> cython.void:
        if features:
            proposal.features.update(features)
            proposal.logit += self.weigher.logit(features, proposal.properness)
        proposal.probability = sigmoid(proposal.logit)


@cython.cfunc
def _is_doubted_here(proposal: Proposal) -> cython.bint:
    doubts: frozenset = OF_THIS_USE
    return bool([name for name, value in proposal.features.items() if name in doubts and value])


@cython.cfunc
def _properness(odds: float, votes: float) -> float:
    """The text has a say only where the KB leaves doubt."""
    return 0.0 if odds <= _NEVER else 1.0 if odds >= _SETTLED else rounded(sigmoid(odds + votes), 2)


@cython.cfunc
def _is_rare_variant(naming: Naming) -> cython.bint:
    """Ordinary words resemble proper names by chance, and rare ones seldom do."""
    features = naming.features
    is_rare: cython.bint = naming.commonness + features.get("common_words", 0.0) < _UNCOMMON
    return is_rare and (
        "derived" in features or "misspelt" in features or ("words" in features and "word_left_out" in features)
    )


@cython.cfunc
def _votes(proposals: list, surroundings: Surroundings) -> float:
    """How the text writes the KB's main names: with their capitals, as it would proper names, or without."""
    votes = {}
    each: Proposal
    for each in proposals:
        naming = each.naming
        is_telling: cython.bint = _NEVER < naming.proper < _SETTLED and not (naming.is_symbol or each.features)
        if not (is_telling and _NOT_TELLING.isdisjoint(naming.features)):
            continue
        if naming.case_number == LOWER and not surroundings.is_uncased:
            if naming.is_exact or _is_rare_variant(naming):
                is_ordinary: cython.bint = "ordinary_word" in naming.features or "everyday_words" in naming.features
                votes[naming] = _ORDINARY_WORD if is_ordinary else _CAPITALS_LOST / (1 + naming.commonness / 2)
        elif naming.is_exact and naming.case_number == TITLE and surroundings.tells_case(each.first, each.last):
            votes[naming] = _CAPITALS_KEPT
    return min(max(sum(votes.values()), -_MOST_VOTES), _MOST_VOTES) if votes else 0.0
