"""A KB's names as dense vectors: search them with FAISS, and weigh a mention's candidates by them."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, Self

import faiss
import numpy as np
import safetensors.numpy

from ..kb.citations import citation_counts
from ..kb.index import Index
from ..kb.storage import Array, row_items
from ..linking.entity_affinity import Finalists
from ..linking.queries import Query
from .name_embedder import NameEmbedder, unit

_EXACT_UP_TO = 5_000  # names
_PROBES = 24
_NAMES_FOR_AN_ENTITY = 8  # how many are fetched for each entity asked for
_NAMES_AT_ONCE = 100_000
_NEIGHBOURS = 16  # on each side: the document's other names that are a name's context
_CACHED_QUERIES = 10_000
_VECTORS, _CITATIONS = "names.faiss", "citations.safetensors"


class NameSpace:
    def __init__(self, index: Index, embedder: NameEmbedder, vectors: Any, citations: Array, k: int) -> None:
        self.index, self.embedder, self._vectors, self._citations, self._k = index, embedder, vectors, citations, k
        self.nearest = lru_cache(maxsize=_CACHED_QUERIES)(self._nearest)
        self.encoded = lru_cache(maxsize=_CACHED_QUERIES)(lambda texts: embedder(list(texts)))

    def __reduce__(self) -> tuple[Any, ...]:
        return NameSpace, (self.index, self.embedder, self._vectors, self._citations, self._k)

    @classmethod
    def build(cls, index: Index, embedder: NameEmbedder, k: int) -> Self:
        count = len(index.names)
        lists = 1 if count <= _EXACT_UP_TO else int(2 * count**0.5)
        vectors: Any = faiss.index_factory(
            embedder.table.shape[1], "SQfp16" if lists == 1 else f"IVF{lists},SQ8", faiss.METRIC_INNER_PRODUCT
        )
        if lists > 1:
            vectors.by_residual, vectors.cp.niter, vectors.cp.min_points_per_centroid = False, 5, 1
            vectors.train(embedder(index.names[:: max(1, count // (40 * lists))]))
            vectors.make_direct_map()
        for start in range(0, count, _NAMES_AT_ONCE):
            vectors.add(embedder(index.names[start : start + _NAMES_AT_ONCE]))
        return cls(index, embedder, vectors, citation_counts(index), k)

    def _nearest(self, query: Query) -> tuple[Array, Array]:
        """The `k` entities of the query's types that have the nearest names, and those names' cosines."""
        is_exact = not isinstance(self._vectors, faiss.IndexIVF)
        settings = faiss.SearchParameters() if is_exact else faiss.SearchParametersIVF(nprobe=_PROBES)
        if query.types is not None:
            allowed = np.packbits(
                self.index.entities_of_types(query.types)[self.index.name_entities], bitorder="little"
            )
            settings.sel = selector = faiss.IDSelectorBitmap(allowed)  # noqa: F841 (FAISS holds no reference)
        wanted = self._k * _NAMES_FOR_AN_ENTITY
        (cosines,), (names,) = self._vectors.search(self.encoded(query.texts)[:1], wanted, params=settings)
        entities = self.index.name_entities[names[names >= 0]]
        first = np.sort(np.unique(entities, return_index=True)[1])[: self._k]
        return entities[first], cosines[first]

    def evidence(self, queries: Sequence[Query], finalists: Sequence[Finalists | None]) -> list[dict[str, Array]]:
        """More features for one document's finalists."""
        names = np.array([self.encoded(query.texts)[0] for query in queries])
        evidence = []
        for position, (query, found) in enumerate(zip(queries, finalists, strict=True)):
            others = names[max(0, position - _NEIGHBOURS) : position + _NEIGHBOURS + 1]
            others = others[others @ names[position] < 0.999]
            evidence.append(self._features(self.encoded(query.texts), found, others) if found else {})
        return evidence

    def _features(self, forms: Array, found: Finalists, others: Array) -> dict[str, Array]:
        names, offsets = row_items(self.index.entity_names, found.entities)
        vectors, starts = self._vectors.reconstruct_batch(names), offsets[:-1]
        cosines = vectors @ forms.T
        best = np.maximum.reduceat(cosines, starts)
        centres = unit(np.add.reduceat(vectors, starts))
        in_document = centres @ others.T if len(others) else np.zeros((len(centres), 1))
        citations = np.log1p(self._citations[found.entities])
        # Scaled so that each spreads about as widely as a lexical feature, since one penalty weighs on them all.
        return {
            "dense_best_name": 5 * best[:, 0],
            "dense_best_form": 5 * best[np.arange(len(best)), found.forms],
            "dense_canonical": 5 * cosines[starts, 0],
            "dense_centre": 5 * centres @ forms[0],
            "dense_nearest_in_document": 5 * in_document.max(axis=1),
            "dense_mean_in_document": 5 * in_document.mean(axis=1),
            "citations": citations,
            "cited": citations > 0,
        }

    def files(self) -> dict[str, bytes]:
        citations = safetensors.numpy.save({"citations": self._citations})
        return self.embedder.files() | {_VECTORS: faiss.serialize_index(self._vectors).tobytes(), _CITATIONS: citations}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes], index: Index, k: int) -> Self:
        vectors = faiss.deserialize_index(np.frombuffer(files[_VECTORS], np.uint8))
        citations = safetensors.numpy.load(files[_CITATIONS])["citations"]
        return cls(index, NameEmbedder.from_files(files), vectors, citations, k)
