"""A KB's names as dense vectors: search them with FAISS, and weigh a mention's candidates by them."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

import numpy as np
import safetensors.numpy

from ...batch_cache import BatchCache
from ...kb.citations import citation_counts
from ...kb.index import Index
from ...kb.storage import row_items
from ...linking.entity_affinity import Shortlist
from ...linking.queries import Query
from ...types import Array
from .name_embedder import NameEmbedder, unit
from .name_index import NameIndex

_NAMES_FOR_AN_ENTITY = 8  # how many are fetched for each entity asked for
_NEIGHBOURS = 16  # on each side: the document's other names that are a name's context
_CACHED_QUERIES = 10_000
_CACHED_FILTERS = 64
_VECTORS, _CITATIONS = "names.faiss", "citations.safetensors"


class NameSpace:
    def __init__(self, index: Index, embedder: NameEmbedder, vectors: NameIndex, citations: Array, k: int) -> None:
        self.index, self.embedder, self._vectors, self._citations, self._k = index, embedder, vectors, citations, k
        self.nearest = BatchCache(self._nearest, _CACHED_QUERIES)
        self.encoded = BatchCache(self._encoded, _CACHED_QUERIES)
        self._allowed = lru_cache(maxsize=_CACHED_FILTERS)(self._names_of_types)

    def __reduce__(self) -> tuple[Any, ...]:
        return NameSpace, (self.index, self.embedder, self._vectors, self._citations, self._k)

    @classmethod
    def build(cls, index: Index, embedder: NameEmbedder, k: int) -> Self:
        return cls(index, embedder, NameIndex.build(index.names, embedder), citation_counts(index), k)

    def _encoded(self, queries: list[tuple[str, ...]]) -> list[Array]:
        """The vectors of each query's texts. They are copies, or one in the cache would hold its whole batch."""
        vectors = self.embedder([text for texts in queries for text in texts])
        return [each.copy() for each in np.split(vectors, np.cumsum([len(texts) for texts in queries[:-1]], dtype=int))]

    def _nearest(self, queries: list[Query]) -> list[tuple[Array, Array]]:
        """The `k` entities of each query's types that have the nearest names, and those names' cosines."""
        vectors, nearest = self._names(queries), {}
        for types in {query.types for query in queries}:
            chosen = [position for position, query in enumerate(queries) if query.types == types]
            hits = self._vectors.search(vectors[chosen], self._k * _NAMES_FOR_AN_ENTITY, self._allowed(types))
            for position, cosines, names in zip(chosen, *hits, strict=True):
                entities = self.index.name_entities[names[names >= 0]]
                first = np.sort(np.unique(entities, return_index=True)[1])[: self._k]
                nearest[position] = entities[first], cosines[first]
        return [nearest[position] for position in range(len(queries))]

    def _names(self, queries: Sequence[Query]) -> Array:
        return np.array([forms[0] for forms in self.encoded.many([query.texts for query in queries])])

    def _names_of_types(self, types: frozenset[str] | None) -> Array | None:
        if types is None:
            return None
        return np.packbits(self.index.entities_of_types(types)[self.index.name_entities], bitorder="little")

    def evidence(self, queries: Sequence[Query], shortlists: Sequence[Shortlist | None]) -> list[dict[str, Array]]:
        """More features for one document's shortlists."""
        names = self._names(queries)
        evidence = []
        for position, (query, shortlist) in enumerate(zip(queries, shortlists, strict=True)):
            others = names[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS + 1]
            others = others[others @ names[position] < 0.999]
            evidence.append(self._features(self.encoded(query.texts), shortlist, others) if shortlist else {})
        return evidence

    def _features(self, forms: Array, shortlist: Shortlist, others: Array) -> dict[str, Array]:
        names, offsets = row_items(self.index.entity_names, shortlist.entities)
        vectors, starts = self._vectors.vectors(names), offsets[:-1]
        cosines = vectors @ forms.T
        best = np.maximum.reduceat(cosines, starts)
        centres = unit(np.add.reduceat(vectors, starts))
        in_document = centres @ others.T if len(others) else np.zeros((len(centres), 1))
        citations = np.log1p(self._citations[shortlist.entities])
        # Scaled so that each spreads about as widely as a lexical feature, since one penalty weighs on them all.
        return {
            "dense_best_name": 5 * best[:, 0],
            "dense_best_form": 5 * best[np.arange(len(best)), shortlist.forms],
            "dense_canonical": 5 * cosines[starts, 0],
            "dense_centre": 5 * centres @ forms[0],
            "dense_nearest_in_document": 5 * in_document.max(axis=1),
            "dense_mean_in_document": 5 * in_document.mean(axis=1),
            "citations": citations,
            "cited": citations > 0,
        }

    def files(self) -> dict[str, bytes]:
        citations = safetensors.numpy.save({"citations": self._citations})
        return self.embedder.files() | {_VECTORS: self._vectors.to_bytes(), _CITATIONS: citations}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], index: Index, k: int) -> Self:
        vectors = NameIndex.from_bytes(files[_VECTORS])
        citations = safetensors.numpy.load(files[_CITATIONS])["citations"]
        return cls(index, NameEmbedder.from_files(files), vectors, citations, k)
