"""The default finder."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from weakref import WeakKeyDictionary

from ...errors import ClusterlinkError
from ...kb.index import Index
from ...kb.knowledge_base import KnowledgeBase
from ...kb.manifest import damage_reported
from ...kb.search.searcher import Searcher
from ...text.abbreviations import find_abbreviations
from ...text.extents import Extents
from ...types import Abbreviation, Document, Mention
from ..corrections.correction import CorrectedText
from ..corrections.lookup import Corrections
from ..corrections.mentions import MentionCorrector
from .choice import Choice, chosen, mentions_of
from .ignored_names import IgnoredNames
from .nesting import with_nested
from .page import Page
from .proposal import Proposal
from .proposer import Proposer
from .weights import FinderWeights, default_weights

DEFAULT_THRESHOLD = 0.4
LOWEST_THRESHOLD = 0.05

_AT_ONCE = 250_000  # characters

Fits = Callable[[int, int], bool]
Allowed = Callable[[list[Proposal]], list[Proposal]]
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

    def find(self, document: Document, fits: Fits | None = None) -> list[Mention]:
        """The mentions around any that the document has, and with `fits`, only at the offsets that it accepts."""
        return self.find_in_each([document], [fits])[0]

    def find_in_each(self, documents: Sequence[Document], fits: Sequence[Fits | None] = ()) -> list[list[Mention]]:
        """As `find`, but faster. No document's mentions depend on the others."""
        index, mentions = self.kb.searcher(lang=self.lang).index, list[list[Mention]]()
        for group in _groups(documents):
            group = [with_abbreviations(document) for document in group]
            with damage_reported(index.path):
                proposer = self.proposer()
                for document, (page, proposals) in zip(group, self.proposals_of_each(group), strict=True):
                    if self.reviser:
                        proposals = self.reviser(document._replace(mentions=None), page, proposals)
                    allowed = partial(self._allowed, page, document, fits[len(mentions)] if fits else None)
                    choices = self._choices(document, allowed(proposals), allowed, proposer, index)
                    mentions.append(mentions_of(choices, index, proposer.weigher if self.explains else None))
        return mentions

    def _choices(
        self, document: Document, proposals: list[Proposal], allowed: Allowed, proposer: Proposer, index: Index
    ) -> list[Choice]:
        choices = chosen(proposals, self.threshold)
        if self.nested:
            choices = list(with_nested(choices, proposals, self.threshold, proposer.weigher, index))
        if self.corrections:
            corrected = CorrectedText(document.text, document.abbreviations, self.lang)
            choices = MentionCorrector(self.corrections, corrected, proposer, index, self.nested)(choices, allowed)
        return choices

    def _allowed(self, page: Page, document: Document, fits: Fits | None, proposals: list[Proposal]) -> list[Proposal]:
        if self.ignored:
            proposals = self.ignored.removed_from(proposals, page)
        if document.mentions:
            taken = Extents(mention[:2] for mention in document.mentions)
            proposals = [each for each in proposals if not taken.overlap(each.start, each.end)]
        return [each for each in proposals if fits(each.start, each.end)] if fits else proposals

    def proposals(self, text: str, abbreviations: Sequence[Abbreviation]) -> tuple[Page, list[Proposal]]:
        return self.proposals_of_each([Document(text, None, abbreviations)])[0]

    def proposals_of_each(self, documents: Sequence[Document]) -> list[tuple[Page, list[Proposal]]]:
        return self.proposer().proposals_of_each(documents)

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


def _groups(documents: Sequence[Document]) -> Iterator[Sequence[Document]]:
    start = size = 0
    for end, document in enumerate(documents, 1):
        size += len(document.text)
        if size >= _AT_ONCE or end == len(documents):
            yield documents[start:end]
            start, size = end, 0


def with_abbreviations(document: Document) -> Document:
    if document.abbreviations is not None:
        return document
    return Document(document.text, document.mentions, find_abbreviations(document.text))
