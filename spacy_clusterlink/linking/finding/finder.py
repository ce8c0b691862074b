"""The default finder."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

from ...errors import ClusterlinkError
from ...kb.knowledge_base import KnowledgeBase
from ...kb.manifest import damage_reported
from ...kb.search.searcher import Searcher
from ...text.abbreviations import find_abbreviations
from ...text.extents import Extents
from ...types import Abbreviation, Document, Mention
from ..corrections.correction import CorrectedText
from ..corrections.lookup import Corrections
from ..corrections.mentions import MentionCorrector
from .choice import chosen, mentions_of
from .ignored_names import IgnoredNames
from .nesting import with_nested
from .page import Page
from .proposal import Proposal
from .proposer import Proposer
from .weights import FinderWeights, default_weights

DEFAULT_THRESHOLD = 0.4
LOWEST_THRESHOLD = 0.05

# A second opinion on a document's proposals. It may change them, and returns them with any of its own.
Reviser = Callable[[Document, Page, list[Proposal]], list[Proposal]]

# These hold caches, which last as long as the KB stays as it is, and are not sent to workers.
_PROPOSERS: WeakKeyDictionary[Searcher, dict[tuple[frozenset[str], int], Proposer]] = WeakKeyDictionary()


@dataclass(frozen=True)
class NameFinder:
    """Finds the stretches of a text that are at least as likely as `threshold` to mention an entity of the KB."""

    kb: KnowledgeBase
    lang: str = "en"
    stop_words: frozenset[str] | None = None  # by default, the language's
    nested: bool = False
    ignored: IgnoredNames | None = None
    threshold: float = DEFAULT_THRESHOLD
    explains: bool = True
    weights: FinderWeights | None = None  # in place of the package's
    corrections: Corrections | None = None
    reviser: Reviser | None = None

    def __post_init__(self) -> None:
        check_threshold(self.threshold)

    @property
    def _weights(self) -> FinderWeights:
        return self.weights or default_weights()

    def find(self, document: Document, fits: Callable[[int, int], bool] | None = None) -> list[Mention]:
        """The mentions around any that the document has, and with `fits`, only at the offsets that it accepts."""
        text, searcher = document.text, self.kb.searcher(lang=self.lang)
        abbreviations = find_abbreviations(text) if document.abbreviations is None else document.abbreviations
        with damage_reported(searcher.index.path):
            page, proposals = self.proposals(text, abbreviations)
            if self.reviser:
                proposals = self.reviser(Document(text, None, abbreviations), page, proposals)
        searcher.index.folder.pages.trim()
        allowed = partial(self._allowed, page, document, fits)
        choices = chosen(proposals := allowed(proposals), self.threshold)
        if self.nested:
            choices = list(with_nested(choices, proposals, self.threshold, self.proposer().weigher, searcher.index))
        if self.corrections:
            corrected = CorrectedText(text, abbreviations, self.lang)
            corrector = MentionCorrector(self.corrections, corrected, self.proposer(), searcher.index, self.nested)
            choices = corrector(choices, allowed)
        return mentions_of(choices, searcher.index, self.proposer().weigher if self.explains else None)

    def _allowed(
        self, page: Page, document: Document, fits: Callable[[int, int], bool] | None, proposals: list[Proposal]
    ) -> list[Proposal]:
        if self.ignored:
            proposals = self.ignored.removed_from(proposals, page)
        if document.mentions:
            taken = Extents(mention[:2] for mention in document.mentions)
            proposals = [each for each in proposals if not taken.overlap(each.start, each.end)]
        return [each for each in proposals if fits(each.start, each.end)] if fits else proposals

    def proposals(self, text: str, abbreviations: Sequence[Abbreviation]) -> tuple[Page, list[Proposal]]:
        return self.proposer().proposals(text, abbreviations)

    def proposer(self) -> Proposer:
        searcher = self.kb.searcher(lang=self.lang)
        proposers, weights = _PROPOSERS.setdefault(searcher, {}), self._weights
        stop_words = searcher.lexicon.language.stop_words if self.stop_words is None else self.stop_words
        if (key := (stop_words, id(weights))) not in proposers:  # the proposer keeps those weights alive
            proposers[key] = Proposer(searcher.lexicon, stop_words, weights)
        return proposers[key]


def threshold_for(nil_threshold: float | None, own: float = DEFAULT_THRESHOLD) -> float:
    """Whoever lowers the NIL threshold wants doubtful mentions too."""
    return own if nil_threshold is None else min(max(nil_threshold, LOWEST_THRESHOLD), own)


def check_threshold(threshold: float) -> None:
    if not LOWEST_THRESHOLD <= threshold <= 1:
        raise ClusterlinkError(
            f"The finder's threshold is {threshold}. Give a probability from {LOWEST_THRESHOLD} to 1."
        )
