"""Candidate search over one index, with either kind of vector."""

from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Literal, TypeVar

import numpy as np

from ...batch_cache import BatchCache
from ...text.language import language
from ...types import Array
from ..index import Index
from ..manifest import damage_reported
from .entity_search import EntitySearch
from .lexicon import Lexicon
from .name_search import NameSearch, ScoredEntities, near_best

Vectors = Literal["name", "entity"]
Search = tuple[tuple[str, ...], int, frozenset[str] | None]  # texts, k and types

ResultT = TypeVar("ResultT")

_CACHED_SEARCHES = 10_000


class Searcher:
    def __init__(self, index: Index, vectors: Vectors = "name", lang: str = "en") -> None:
        self.index, self.vectors, self.lang = index, vectors, language(lang).code
        self.searches = BatchCache(self._search_all, _CACHED_SEARCHES)
        self.shortlists = BatchCache(self._shortlists, _CACHED_SEARCHES)
        self._with_ids = BatchCache(self._scored_ids, _CACHED_SEARCHES // 5)

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self.index, self.vectors, self.lang)

    @cached_property
    def lexicon(self) -> Lexicon:
        return Lexicon(self.index, self.lang)

    @cached_property
    def _method(self) -> NameSearch | EntitySearch:
        return NameSearch(self.lexicon) if self.vectors == "name" else EntitySearch(self.index)

    def search(self, texts: tuple[str, ...], k: int, types: frozenset[str] | None) -> ScoredEntities:
        """The best `k` entities that have one of the types, and their scores."""
        return self.searches((texts, k, types))

    def scored_ids(self, texts: tuple[str, ...], k: int, types: frozenset[str] | None) -> list[tuple[str, float]]:
        return self.all_scored_ids([(texts, k, types)])[0]

    def all_scored_ids(self, searches: Sequence[Search]) -> list[list[tuple[str, float]]]:
        return list(map(list, self._with_ids.many(searches)))

    def _scored_ids(self, searches: Sequence[Search]) -> list[list[tuple[str, float]]]:
        results = self.searches.many(searches)
        entities, scores = map(np.concatenate, zip(*results, strict=True))
        pairs = zip(self.index.ids.take(entities), scores.astype(float).round(4).tolist(), strict=True)
        return [list(islice(pairs, len(own_entities))) for own_entities, _ in results]

    def _search_all(self, searches: Sequence[Search]) -> list[ScoredEntities]:
        if isinstance(self._method, EntitySearch):
            allowed = [None if types is None else self.index.entities_of_types(types) for _, _, types in searches]
            return [self._method.search(texts, k, mask) for (texts, k, _), mask in zip(searches, allowed, strict=True)]
        return self._by_settings(self._method.search, searches)

    def _shortlists(self, searches: Sequence[Search]) -> list[Array]:
        """The entities that are worth weighing against a document, if only words are compared."""
        if isinstance(self._method, EntitySearch):
            return [entities for entities, _ in self.searches.many(searches)]
        quick = self._by_settings(self._method.shortlists, searches)
        rest = iter(self.searches.many([search for search, few in zip(searches, quick, strict=True) if not few]))
        return [few[0] if few else near_best(*next(rest)) for few in quick]

    def _by_settings(self, method: Callable[..., list[ResultT]], searches: Sequence[Search]) -> list[ResultT]:
        """One call for all the searches with the same `k` and types."""
        places: dict[tuple[int, frozenset[str] | None], list[int]] = {}
        for place, (_, k, types) in enumerate(searches):
            places.setdefault((k, types), []).append(place)
        results: dict[int, ResultT] = {}
        with damage_reported(self.index.path):
            for settings, alike in places.items():
                results.update(zip(alike, method([searches[place][0] for place in alike], *settings), strict=True))
        return [results[place] for place in range(len(searches))]
