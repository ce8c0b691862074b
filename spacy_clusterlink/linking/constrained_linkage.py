"""Algorithm 1 of Angell et al.: single linkage that never puts two entities in one cluster."""

from collections.abc import Hashable, Iterable
from operator import itemgetter
from typing import Generic, NamedTuple, TypeVar

EntityT = TypeVar("EntityT", bound=Hashable)


class Assignment(NamedTuple, Generic[EntityT]):
    entity: EntityT | None
    first: int  # the first mention of the cluster
    # The mention's path to its entity:
    strength: float = 0.0  # its weakest edge
    step: float = 0.0  # its first edge
    via: int | None = None  # the mention that this edge leads to, unless it leads to the entity
    root: int | None = None  # its last mention


def constrained_linkage(
    mentions: int,
    mention_edges: Iterable[tuple[int, int, float]],
    entity_edges: Iterable[tuple[int, EntityT, float]],
) -> list[Assignment[EntityT]]:
    """Kruskal's algorithm over φ edges (mention, mention, weight) and ψ edges (mention, entity, weight).

    Of equal weights, ψ edges come before φ edges, and otherwise the order given decides.
    """
    joined: dict[int, list[tuple[int, float]]] = {}
    edges: list[tuple[float, int, int, EntityT | None]] = [(w, a, b, None) for a, b, w in mention_edges]
    for _, a, b, _ in edges:
        joined[a], joined[b] = [], []
    edges[:0] = [(w, a, a, entity) for a, entity, w in entity_edges]
    edges.sort(key=itemgetter(0), reverse=True)
    # A linked cluster can only take in unlinked ones, so only those need a list of members.
    members = {mention: [mention] for mention in joined}
    links: dict[int, tuple[EntityT | None, float, float, int | None, int]] = {}  # an assignment, less `first`

    def link(start: int, entity: EntityT | None, weight: float, via: int | None) -> None:
        root, waiting = start if via is None else links[via][-1], [(start, weight, via)]
        for mention, step, towards in waiting:
            links[mention] = entity, weight, step, towards, root
            waiting += [(other, w, mention) for other, w in joined[mention] if other != towards]

    for weight, a, b, entity in edges:
        if a in links:
            a, b = b, a
        if a in links:
            continue
        if b in links:
            link(a, links[b][0], weight, b)
        elif entity is not None and not joined.get(a):
            links[a] = entity, weight, weight, None, a
        elif entity is not None:
            link(a, entity, weight, None)
        elif members[a] is not members[b]:
            joined[a].append((b, weight))
            joined[b].append((a, weight))
            smaller, larger = sorted((members[a], members[b]), key=len)
            larger += smaller
            for mention in smaller:
                members[mention] = larger
    of_entities: dict[EntityT | None, int] = {}
    of_unlinked: dict[int, int] = {}
    assignments: list[Assignment[EntityT]] = []
    for mention in range(mentions):
        if mention in links:
            entity, strength, step, via, root = links[mention]
            assignments.append(Assignment(entity, of_entities.setdefault(entity, mention), strength, step, via, root))
        else:
            cluster = members[mention][0] if mention in members else mention
            assignments.append(Assignment(None, of_unlinked.setdefault(cluster, mention)))
    return assignments
