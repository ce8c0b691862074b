"""Candidate search over one index, with either kind of vector."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, Literal

from ..batch_cache import BatchCache
from .entity_search import EntitySearch
from .index import Index
from .lexicon import Lexicon
from .manifest import damage_reported
from .name_search import Found, NameSearch

Vectors = Literal["name", "entity"]
Search = tuple[tuple[str, ...], int, frozenset[str] | None]  # texts, k and types

_CACHED_SEARCHES = 10_000


class Searcher:
    def __init__(self, index: Index, vectors: Vectors = "name") -> None:
        self.index, self.vectors = index, vectors
        self.searches = BatchCache(self._search_all, _CACHED_SEARCHES)
        self._with_ids = BatchCache(self._scored_ids, _CACHED_SEARCHES // 5)

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self.index, self.vectors)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.index)

    @cached_property
    def _method(self) -> NameSearch | EntitySearch:
        return NameSearch(self.lexicon) if self.vectors == "name" else EntitySearch(self.index)

    def search(self, texts: tuple[str, ...], k: int, types: frozenset[str] | None) -> Found:
        """The best `k` entities that have one of the types, and their scores."""
        return self.searches((texts, k, types))

    def scored_ids(self, texts: tuple[str, ...], k: int, types: frozenset[str] | None) -> list[tuple[str, float]]:
        return self.all_scored_ids([(texts, k, types)])[0]

    def all_scored_ids(self, searches: Sequence[Search]) -> list[list[tuple[str, float]]]:
        return list(map(list, self._with_ids.many(searches)))

    def _scored_ids(self, searches: Sequence[Search]) -> list[list[tuple[str, float]]]:
        return [
            list(zip(self.index.ids.take(entities), scores.astype(float).round(4).tolist(), strict=True))
            for entities, scores in self.searches.many(searches)
        ]

    def _search_all(self, searches: Sequence[Search]) -> list[Found]:
        if isinstance(self._method, EntitySearch):
            allowed = [None if types is None else self.index.entities_of_types(types) for _, _, types in searches]
            return [self._method.search(texts, k, mask) for (texts, k, _), mask in zip(searches, allowed, strict=True)]
        found: dict[Search, Found] = {}
        for settings in {search[1:] for search in searches}:
            alike = [search for search in searches if search[1:] == settings]
            with damage_reported(self.index.path):
                found.update(zip(alike, self._method.search([search[0] for search in alike], *settings), strict=True))
        return [found[search] for search in searches]
