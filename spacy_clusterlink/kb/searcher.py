"""Candidate search over one index, with either kind of vector."""

from functools import lru_cache
from typing import Any, Literal

from .entity_search import EntitySearch
from .index import Index
from .lexicon import Lexicon
from .name_search import NameSearch
from .storage import Array

Vectors = Literal["name", "entity"]

_CACHED_SEARCHES = 10_000


class Searcher:
    def __init__(self, index: Index, vectors: Vectors = "name") -> None:
        self.index, self.vectors = index, vectors
        self.lexicon = Lexicon(index)
        self._method = NameSearch(self.lexicon) if vectors == "name" else EntitySearch(index)
        self.search = lru_cache(maxsize=_CACHED_SEARCHES)(self._search)

    def __reduce__(self) -> tuple[Any, ...]:
        return Searcher, (self.index, self.vectors)

    def _search(self, texts: tuple[str, ...], k: int, types: frozenset[str] | None) -> tuple[Array, Array]:
        """The best `k` entities that have one of the types, and their scores."""
        return self._method.search(texts, k, None if types is None else self.index.entities_of_types(types))

    def scored_ids(self, texts: tuple[str, ...], k: int, types: frozenset[str] | None) -> list[tuple[str, float]]:
        entities, scores = self.search(texts, k, types)
        return list(zip(self.index.ids.take(entities), scores.astype(float).round(4).tolist(), strict=True))
