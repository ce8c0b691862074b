"""The default finder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ...errors import ClusterlinkError
from ...kb.index import Index
from ...kb.knowledge_base import KnowledgeBase
from ...kb.manifest import damage_reported
from ...kb.search.searcher import Searcher
from ...text.abbreviations import find_abbreviations
from ...types import Document, Found, Mention
from .choice import Choice, chosen
from .ignored_names import IgnoredNames
from .nesting import with_nested
from .proposal import Proposal
from .proposer import Proposer
from .weights import FinderWeights, default_weights

DEFAULT_THRESHOLD = 0.4
LOWEST_THRESHOLD = 0.05

_LABEL = "ENTITY"
_REASONS = 3  # on each side
_SLIGHT = 0.15  # log-odds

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

    def __post_init__(self) -> None:
        check_threshold(self.threshold)

    @property
    def _weights(self) -> FinderWeights:
        return self.weights or default_weights()

    def expect(self, texts: Sequence[str]) -> None:
        """Say which texts are next, if there are several. It saves time, and changes no result."""
        if len(texts) > 1:
            searcher = self.kb.searcher(lang=self.lang)
            with damage_reported(searcher.index.path):
                self._proposer(searcher).expect(texts)

    def find(self, document: Document, fits: Callable[[int, int], bool] | None = None) -> list[Mention]:
        """The mentions around any that the document has, and with `fits`, only at the offsets that it accepts."""
        text, searcher = document.text, self.kb.searcher(lang=self.lang)
        abbreviations = find_abbreviations(text) if document.abbreviations is None else document.abbreviations
        with damage_reported(searcher.index.path):
            page, proposals = self._proposer(searcher).proposals(text, abbreviations)
        if self.ignored:
            proposals = self.ignored.removed_from(proposals, page)
        if document.mentions:
            proposals = _clear_of(document.mentions, proposals, len(text))
        if fits:
            proposals = [each for each in proposals if fits(each.start, each.end)]
        choices: Iterable[Choice] = chosen(proposals, self.threshold)
        if self.nested:
            choices = with_nested(list(choices), proposals, self.threshold, self._weights, searcher.index)
        return [self._mention(each, searcher.index) for each in choices]

    def _proposer(self, searcher: Searcher) -> Proposer:
        proposers, weights = _PROPOSERS.setdefault(searcher, {}), self._weights
        stop_words = searcher.lexicon.language.stop_words if self.stop_words is None else self.stop_words
        if (key := (stop_words, id(weights))) not in proposers:  # the proposer keeps those weights alive
            proposers[key] = Proposer(searcher.lexicon, stop_words, weights)
        return proposers[key]

    def _mention(self, choice: Choice, index: Index) -> Mention:
        proposal, naming = choice.proposal, choice.proposal.naming
        naming.label = naming.label or _label(index, naming.entities)
        reasons = self._reasons(proposal) if self.explains else ()
        found = Found(naming.name, naming.reading, round(choice.probability, 4), reasons, proposal.antecedent)
        return Mention(proposal.start, proposal.end, naming.label, found=found)

    def _reasons(self, proposal: Proposal) -> tuple[tuple[str, float], ...]:
        weights = self._weights.contributions(proposal.naming.features | proposal.features, proposal.properness)
        weights.pop("bias", None)
        ranked = sorted(weights, key=weights.__getitem__, reverse=True)
        strongest = dict.fromkeys(ranked[:_REASONS] + ranked[-_REASONS:])
        return tuple([(name, round(weights[name], 1)) for name in strongest if abs(weights[name]) > _SLIGHT])


def threshold_for(nil_threshold: float | None, own: float = DEFAULT_THRESHOLD) -> float:
    """Whoever lowers the NIL threshold wants doubtful mentions too."""
    return own if nil_threshold is None else min(max(nil_threshold, LOWEST_THRESHOLD), own)


def check_threshold(threshold: float) -> None:
    if not LOWEST_THRESHOLD <= threshold <= 1:
        raise ClusterlinkError(
            f"The finder's threshold is {threshold}. Give a probability from {LOWEST_THRESHOLD} to 1."
        )


def _clear_of(mentions: Sequence[Mention], proposals: Iterable[Proposal], length: int) -> list[Proposal]:
    taken = bytearray(length)
    for start, end, *_ in mentions:
        taken[start:end] = b"\1" * (end - start)
    return [each for each in proposals if taken.find(1, each.start, each.end) < 0]


def _label(index: Index, entities: tuple[int, ...]) -> str:
    """A type that all the namesakes have. Choosing among them is the scorer's job."""
    first, *others = map(index.types, entities)
    return next((type_ for type_ in first if all(type_ in other for other in others)), _LABEL)
