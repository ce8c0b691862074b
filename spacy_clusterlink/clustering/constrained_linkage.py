"""Algorithm 1 of Angell et al.: single linkage that never puts two entities in one cluster."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

EntityT = TypeVar("EntityT", bound=Hashable)


@dataclass(frozen=True, slots=True)
class Assignment(Generic[EntityT]):
    """`strength` is the weakest edge on the mention's path to its entity. `first` is its cluster's first mention."""

    entity: EntityT | None
    strength: float
    first: int


def constrained_linkage(
    mentions: int,
    mention_edges: Iterable[tuple[int, int, float]],
    entity_edges: Iterable[tuple[int, EntityT, float]],
) -> list[Assignment[EntityT]]:
    """Kruskal's algorithm over φ edges (mention, mention, weight) and ψ edges (mention, entity, weight).

    Of equal weights, ψ edges come before φ edges, and otherwise the order given decides.
    """
    edges: list[tuple[float, int, int, EntityT | None]] = [(w, a, a, entity) for a, entity, w in entity_edges]
    edges += [(w, a, b, None) for a, b, w in mention_edges]
    edges.sort(key=lambda edge: -edge[0])
    # A linked cluster can only take in unlinked ones, so only those need a list of members.
    members = [[mention] for mention in range(mentions)]
    links: dict[int, tuple[EntityT, float]] = {}
    for weight, a, b, entity in edges:
        if a in links:
            a, b = b, a
        if a in links:
            continue
        if b in links:
            entity = links[b][0]
        if entity is not None:
            links.update(dict.fromkeys(members[a], (entity, weight)))
        elif members[a] is not members[b]:
            smaller, larger = sorted((members[a], members[b]), key=len)
            larger += smaller
            for mention in smaller:
                members[mention] = larger
    firsts: dict[tuple[bool, Hashable], int] = {}
    assignments: list[Assignment[EntityT]] = []
    for mention in range(mentions):
        linked, strength = links.get(mention, (None, 0.0))
        cluster = (False, members[mention][0]) if linked is None else (True, linked)
        assignments.append(Assignment(linked, strength, firsts.setdefault(cluster, mention)))
    return assignments
