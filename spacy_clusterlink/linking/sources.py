"""The built-in sources of candidates."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ..kb.knowledge_base import KnowledgeBase
from ..kb.manifest import damage_reported
from ..kb.search.searcher import Search, Vectors
from ..types import ScoredIds
from .queries import Query
from .stages import CandidateSource


@dataclass(frozen=True)
class TfidfSource:
    """The `k` entities whose names are spelled most like a query."""

    kb: KnowledgeBase
    k: int
    vectors: Vectors = "name"
    lang: str = "en"

    def candidates(self, queries: Sequence[Query]) -> list[ScoredIds]:
        with damage_reported(self.kb.path):
            searcher = self.kb.searcher(self.vectors, self.lang)
            return list(map(tuple, searcher.all_scored_ids(searches_for(queries, self.k))))


@dataclass(frozen=True)
class MergedSource:
    first: CandidateSource
    second: CandidateSource

    def candidates(self, queries: Sequence[Query]) -> list[ScoredIds]:
        return list(map(merged, self.first.candidates(queries), self.second.candidates(queries)))


def searches_for(queries: Iterable[Query], k: int) -> list[Search]:
    return [(query.texts, k, query.types) for query in queries]


def merged(candidates: Iterable[tuple[str, float]] | None, more: Iterable[tuple[str, float]]) -> ScoredIds:
    """Both lists as one. An entity that is in both keeps the better of its scores."""
    scores = dict(candidates or ())
    scores |= {id_: score for id_, score in more if score > scores.get(id_, -1.0)}
    return tuple(sorted(scores.items(), key=lambda candidate: -candidate[1]))
