"""Cluster the nodes of a scored graph with their candidates, at most one entity to a cluster."""

from collections.abc import Callable, Sequence
from functools import partial

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import untracked

from ..kb.index import Index
from .cluster_evidence import judged
from .constrained_linkage import Assignment, constrained_linkage
from .entity_affinity import Ranking
from .graph import Edge, Graph
from .mention_affinity import LIKELY, mention_edges
from .queries import Query
from .settings import LinkerSettings

# For each node that joined its entity directly, the probability of that link, given the whole clustering.
Judge = Callable[[Sequence[Assignment]], dict[int, float]]


@cython.final
@cython.no_gc
@cython.cclass
class Decision:
    """What clustering makes of a node."""

    scores = cython.declare(list, visibility="readonly")  # the linked entity, then the runners-up; empty for NIL
    first = cython.declare(object, visibility="readonly")  # the first node of the cluster
    via = cython.declare(object, visibility="readonly")  # the next node on the way to the entity
    step = cython.declare(object, visibility="readonly")  # the weight of the edge to that node, or else to the entity

    def __init__(self, scores: list, first: object, via: object = None, step: object = 0.0) -> None:
        self.scores, self.first, self.via, self.step = scores, first, via, step


def decide_each(graphs: Sequence[Graph], settings: LinkerSettings) -> list[list[Decision]]:
    """Step by step for all, as in `graphs_of`."""
    threshold = settings.least_score
    for graph in graphs:
        _rank_the_rest(graph, threshold)
    all_edges, decisions = [_edges(graph, settings) for graph in graphs], []
    for graph, edges in zip(graphs, all_edges, strict=True):
        # A scorer with its own edges has been calibrated on the user's own text.
        judge = None if settings.independent or graph.edges is not None else partial(judged, graph)
        decisions.append(link_nodes([node.ranking for node in graph.nodes], edges, threshold, judge))
    return decisions


def _rank_the_rest(graph: Graph, threshold: float) -> None:
    for node in graph.nodes:
        if node.kb_id:
            node.rank(Ranking([(node.kb_id, 1.0)], frozenset([node.kb_id])))
        elif not (threshold or node.ranking.scores) and graph.index is not None:
            node.rank(_any_entity(node.query, graph.index))


def _edges(graph: Graph, settings: LinkerSettings) -> Sequence[Edge]:
    if settings.independent:
        return []
    if graph.edges is not None:
        return graph.edges
    nodes = graph.nodes
    edges = mention_edges(graph.text, nodes, graph.calibration.coreference)
    if settings.resolve_abbreviations:
        return edges
    # Clustering would resolve them otherwise.
    return [edge for edge in edges if nodes[edge.vague].acronym == nodes[edge.clear].acronym]


def assignments(nodes: Sequence[Ranking], phi: Sequence[Edge]) -> list[Assignment]:
    """Algorithm 1. With no φ edges, each node takes its own best candidate."""
    # Only a node's best ψ edge can ever be used: after it, the node has an entity.
    psi = [(i, *node.scores[0]) for i, node in enumerate(nodes) if node.scores]
    return constrained_linkage(len(nodes), [(edge.vague, edge.clear, edge.carries) for edge in phi], psi)


def link_nodes(
    nodes: Sequence[Ranking], phi: Sequence[Edge], threshold: float, judge: Judge | None = None
) -> list[Decision]:
    """A node's score is the weakest edge on its best path to its entity. Below `threshold`, it is NIL."""
    assigned = assignments(nodes, phi)
    if judge:
        within = [(a, b, carries) for a, b, _, carries in phi if assigned[a].entity == assigned[b].entity]
        to_entities = [(node, assigned[node].entity or "", weight) for node, weight in judge(assigned).items()]
        assigned = constrained_linkage(len(nodes), within, to_entities)
    entities = [assignment.entity if assignment.strength >= threshold else None for assignment in assigned]
    unlinked = [(a, b, w) for a, b, w, _ in phi if w >= LIKELY and entities[a] is entities[b] is None]
    clusters: list[Assignment] = constrained_linkage(len(nodes), unlinked, ()) if unlinked else []
    firsts = [cluster.first for cluster in clusters] or range(len(nodes))
    decisions = []
    for node, entity, assignment, first in zip(nodes, entities, assigned, firsts, strict=True):
        if entity is None:
            decisions.append(Decision([], first))
        else:
            cap = assignment.strength
            scores = [untracked((entity, cap))]
            for pair in node.scores:
                if pair[0] != entity:
                    scores.append(pair if float(pair[1]) <= float(cap) else untracked((pair[0], cap)))
            decisions.append(Decision(scores, assignment.first, assignment.via, assignment.step))
    return decisions


def _any_entity(query: Query, index: Index) -> Ranking:
    """ψ for a mention that must link although it shares nothing with any name."""
    allowed = [0] if query.types is None else np.flatnonzero(index.entities_of_types(query.types))[:1].tolist()
    return Ranking([(index.ids[entity], 0.0) for entity in allowed])
