"""Link the mentions of one document together."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from .constrained_linkage import Assignment, constrained_linkage
from .entity_affinity import Ranking
from .mention_affinity import Edge

_LIKELY = 0.5  # unlinked mentions share a cluster only if they probably corefer

# For each node that joined its entity directly, the probability of that link, given the whole clustering.
Judge = Callable[[Sequence[Assignment[str]]], dict[int, float]]


class Link(NamedTuple):
    scores: list[tuple[str, float]]  # the linked entity, then the runners-up; empty for NIL
    first: int  # the first node of the cluster
    via: int | None = None  # the next node on the way to the entity
    step: float = 0.0  # the weight of the edge to that node, or else to the entity


def assignments(nodes: Sequence[Ranking], phi: Sequence[Edge]) -> list[Assignment[str]]:
    """Algorithm 1. With no φ edges, each node takes its own best candidate."""
    # Only a node's best ψ edge can ever be used: after it, the node has an entity.
    psi = [(i, *node.scores[0]) for i, node in enumerate(nodes) if node.scores]
    return constrained_linkage(len(nodes), [(edge.vague, edge.clear, edge.carries) for edge in phi], psi)


def link_nodes(
    nodes: Sequence[Ranking], phi: Sequence[Edge], threshold: float, judge: Judge | None = None
) -> list[Link]:
    """A node's score is the weakest edge on its best path to its entity. Below `threshold`, it is NIL."""
    found = assignments(nodes, phi)
    if judge:
        within = [(a, b, carries) for a, b, _, carries in phi if found[a].entity == found[b].entity]
        found = constrained_linkage(
            len(nodes), within, [(i, found[i].entity or "", p) for i, p in judge(found).items()]
        )
    entities = [each.entity if each.strength >= threshold else None for each in found]
    unlinked = [(a, b, w) for a, b, w, _ in phi if w >= _LIKELY and entities[a] is entities[b] is None]
    clusters: list[Assignment[str]] = constrained_linkage(len(nodes), unlinked, ()) if unlinked else []
    firsts = [each.first for each in clusters] or range(len(nodes))
    links = []
    for node, entity, link, first in zip(nodes, entities, found, firsts, strict=True):
        if entity is None:
            links.append(Link([], first))
        else:
            cap = link.strength
            runners_up = [each if each[1] <= cap else (each[0], cap) for each in node.scores if each[0] != entity]
            links.append(Link([(entity, cap), *runners_up], link.first, link.via, link.step))
    return links
