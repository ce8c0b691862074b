"""What the scorer asks of a recipe."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...kb.index import Index
from ...kb.search.searcher import Searcher
from ...linking.queries import Query
from ...linking.scorers import further_candidates
from ...types import Array
from ..labels import Labelled
from ..progress import tracked
from .affinities import Predict
from .graph import Batch, LogitGraph

if TYPE_CHECKING:
    from ..neural.name_space import NameSpace


class Sources(NamedTuple):
    """Where candidates come from."""

    searcher: Searcher
    k: int
    dense: "NameSpace | None"
    supplied: Mapping[Query, Array] = {}  # in place of the search's

    def candidates(self, query: Query) -> Array:
        if query in self.supplied:
            return self.supplied[query]
        entities = self.searcher.search(query.texts, self.k, query.types)[0]
        return entities if self.dense is None else np.union1d(entities, self.dense.nearest(query)[0])

    def widened(self, queries: Sequence[Query]) -> tuple[list[Array], list[tuple[int, ...]]]:
        """One document's candidates with the further ones, and those that each query abbreviates."""
        found = list(map(self.candidates, queries))
        searched = [
            bool(np.isin(self.searcher.search(query.texts, self.k, query.types)[0], entities).all())
            for query, entities in zip(queries, found, strict=True)
        ]
        return further_candidates(self.searcher).widened(queries, found, searched, self.k)


class Lesson(NamedTuple):
    """One pass through the cross-encoders, and the loss of its logits."""

    batch: Batch
    loss: Callable[[Array], tuple[float, Array]]


class Recipe:
    name: str
    corrects: bool  # whether the cross-encoders correct other scores, and so should start by saying nothing

    def fit(self, sources: Sources, documents: Sequence[Labelled]) -> list[LogitGraph]:
        """Learn whatever comes before the cross-encoders, and give the documents' training graphs."""
        return [
            self.graph(sources, document, for_training=True) for document in tracked(documents, "Finding candidates")
        ]

    def graph(self, sources: Sources, document: Labelled, *, for_training: bool = False) -> LogitGraph:
        """A graph for training owes nothing to its own document's labels."""
        raise NotImplementedError

    def lessons(self, graph: LogitGraph, index: Index, predict: Predict) -> Iterator[Lesson]:
        raise NotImplementedError

    def files(self) -> dict[str, bytes]:
        return {}

    def load(self, sources: Sources, files: Mapping[str, bytes]) -> None:
        """Take the result of `files`."""
