"""The three stages of a `Linker` that can be swapped. Each must give a document the same result in any batch."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from ..types import Document, Mention, ScoredIds
from .graph import Graph
from .queries import Query


class Finder(Protocol):
    def find(self, document: Document) -> Iterable[Mention]:
        """The mentions of a document that gives none, in text order."""


class CandidateSource(Protocol):
    def candidates(self, queries: Sequence[Query]) -> list[ScoredIds]:
        """For each query, the entities that it may mean, with the similarity of their names."""


class Scorer(Protocol):
    def score(self, graphs: Sequence[Graph]) -> None:
        """Give each node its ψ with `node.rank`. A scorer with a φ of its own also sets `graph.edges`.

        A node that has a `kb_id` keeps it whatever its ψ, and has None for its candidates.
        """
