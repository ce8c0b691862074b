"""A trained scorer's ψ and φ for one document. The scorer groups the mentions into nodes in its own way."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..types import Offsets
from .entity_affinity import Ranking
from .graph import Edge, Graph, Node
from .scorers import entities_of
from .stages import Scorer


class Affinities(NamedTuple):
    places: list[list[Offsets]]  # of each node's mentions
    rankings: list[Ranking]
    edges: list[Edge]

    def cover(self, graph: Graph) -> bool:
        scored = {place for places in self.places for place in places}
        return all(scored.issuperset(node.places) for node in graph.nodes)

    def apply_to(self, graph: Graph) -> None:
        """Score a graph that they cover. Its nodes may have other types, or part mentions that the scorer joined."""
        parts = self._parted(graph)
        graph.nodes = nodes = [node for node, _ in parts]
        edges, first = [], dict[int, int]()
        for position, (node, scored) in enumerate(parts):
            node.rank(_within_types(self.rankings[scored], node, graph))
            edges.append(Edge(first.setdefault(scored, position), position, 1.0, 1.0))
        edges += [Edge(first[a], first[b], *weights) for a, b, *weights in self.edges if a in first and b in first]
        graph.edges = [
            edge
            for edge in edges
            if edge.vague != edge.clear and nodes[edge.vague].query.types == nodes[edge.clear].query.types
        ]

    def _parted(self, graph: Graph) -> list[tuple[Node, int]]:
        """The graph's nodes, split wherever the scorer's are. Each comes with the scorer's node that it lies in."""
        scored_at = {place: scored for scored, places in enumerate(self.places) for place in places}
        parts: dict[tuple[Node, int], list[Offsets]] = {}
        for node in graph.nodes:
            for place in node.places:
                parts.setdefault((node, scored_at[place]), []).append(place)
        return [
            (Node(graph.text, node.query, places, node.kb_id, node.candidates), scored)
            for (node, scored), places in sorted(parts.items(), key=lambda part: part[1][0])
        ]


@dataclass(frozen=True)
class ScoredEarlier:
    """The affinities that one batch's documents came with. `otherwise` scores any whose mentions have changed."""

    affinities: Sequence[Affinities | None]
    otherwise: Scorer

    def score(self, graphs: Sequence[Graph]) -> None:
        for graph, affinities in zip(graphs, self.affinities, strict=True):
            if affinities and affinities.cover(graph):
                affinities.apply_to(graph)
            else:
                self.otherwise.score([graph])


def _within_types(ranking: Ranking, node: Node, graph: Graph) -> Ranking:
    scores, index = ranking.scores, graph.index
    if node.query.types is not None and index is not None:
        allowed = index.ids.take(entities_of([id_ for id_, _ in scores], node.query, index))
        scores = [(id_, psi) for id_, psi in scores if id_ in allowed]
    return Ranking(scores, ranking.named, ranking.name if scores[:1] == ranking.scores[:1] else None)
