"""The default finder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from ..kb.index import Index
from ..kb.knowledge_base import KnowledgeBase
from ..kb.search.searcher import Searcher
from ..text.abbreviations import find_abbreviations
from ..tokens import TokenStarts
from ..types import Document, Mention
from .name_matcher import Match, NameMatcher

_LABEL = "ENTITY"

# These hold caches, which last as long as the KB stays as it is, and are not sent to workers.
_MATCHERS: WeakKeyDictionary[Searcher, dict[frozenset[str], NameMatcher]] = WeakKeyDictionary()


@dataclass(frozen=True)
class NameFinder:
    """Finds a KB's names in text, longest first. `token_starts` splits words in scripts without spaces."""

    kb: KnowledgeBase
    stop_words: frozenset[str] | None = None  # by default, the language's
    token_starts: Callable[[str], Iterable[int]] = TokenStarts()  # noqa: RUF009 (shared, and so its cache is)
    lang: str = "en"

    def find(self, document: Document, fits: Callable[[int, int], bool] | None = None) -> list[Mention]:
        """The mentions around any that the document has, and with `fits`, only at the offsets that it accepts."""
        text, searcher = document.text, self.kb.searcher(lang=self.lang)
        abbreviations = find_abbreviations(text) if document.abbreviations is None else document.abbreviations
        matches = self._matcher(searcher).find(text, self.token_starts(text), abbreviations)
        fitting = [match for match in matches if fits is None or fits(match.start, match.end)]
        chosen = _without_overlaps(fitting, document.mentions or (), len(text))
        return [Mention(start, end, _label(searcher.index, entities)) for start, end, entities in sorted(chosen)]

    def _matcher(self, searcher: Searcher) -> NameMatcher:
        matchers = _MATCHERS.setdefault(searcher, {})
        stop_words = searcher.lexicon.language.stop_words if self.stop_words is None else self.stop_words
        if stop_words not in matchers:
            matchers[stop_words] = NameMatcher(searcher.lexicon, stop_words)
        return matchers[stop_words]


def _without_overlaps(matches: Iterable[Match], mentions: Sequence[Mention], length: int) -> list[Match]:
    """The matches that overlap no mention, and no earlier match that is kept."""
    taken, chosen = bytearray(length), []

    def take(start: int, end: int) -> None:
        taken[start:end] = b"\1" * (end - start)

    for mention in mentions:
        take(mention.start, mention.end)
    for match in matches:
        if not any(taken[match.start : match.end]):
            take(match.start, match.end)
            chosen.append(match)
    return chosen


def _label(index: Index, entities: tuple[int, ...]) -> str:
    """A type that all the namesakes have. Choosing among them is the scorer's job."""
    first, *others = map(index.types, entities)
    return next((type_ for type_ in first if all(type_ in other for other in others)), _LABEL)
