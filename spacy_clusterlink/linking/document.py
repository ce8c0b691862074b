"""Link the mentions of one document together."""

from collections.abc import Sequence
from typing import NamedTuple

from ..clustering.constrained_linkage import Assignment, constrained_linkage
from .entity_affinity import Ranking
from .mention_affinity import Edge

_LIKELY = 0.5  # unlinked mentions share a cluster only if they probably corefer


class Link(NamedTuple):
    scores: list[tuple[str, float]]  # the linked entity, then the runners-up; empty for NIL
    first: int  # the first node of the cluster


def link_nodes(nodes: Sequence[Ranking], phi: Sequence[Edge], threshold: float) -> list[Link]:
    """Cluster the nodes with their candidates, using no edge below `threshold`.

    With no φ edges, each node takes its own best candidate.
    """
    # Only a node's best ψ edge can ever be used: after it, the node has an entity.
    psi = [(i, *node.scores[0]) for i, node in enumerate(nodes) if node.scores and node.confidence >= threshold]
    carrying = [(edge.vague, edge.clear, edge.carries) for edge in phi if edge.carries >= threshold]
    linked = constrained_linkage(len(nodes), carrying, psi)
    unlinked = [(a, b, w) for a, b, w, _ in phi if w >= _LIKELY and linked[a].entity is linked[b].entity is None]
    clusters: list[Assignment[str]] = constrained_linkage(len(nodes), unlinked, ())
    links = []
    for node, link, cluster in zip(nodes, linked, clusters, strict=True):
        if link.entity is None:
            links.append(Link([], cluster.first))
        else:
            runners_up = [(id_, score) for id_, score in node.scores if id_ != link.entity]
            links.append(Link([(link.entity, link.strength), *runners_up], link.first))
    return links
