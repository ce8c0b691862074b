"""Algorithm 1 of Angell et al.: single linkage that never puts two entities in one cluster."""

from collections.abc import Hashable, Iterable
from operator import itemgetter

import cython

_WEIGHT = itemgetter(2)


@cython.final
@cython.no_gc
@cython.cclass
class Assignment:
    """Where a mention ends up."""

    entity = cython.declare(object, visibility="readonly")  # or None
    first = cython.declare(cython.Py_ssize_t, visibility="readonly")  # the first mention of the cluster
    # The mention's path to its entity:
    strength = cython.declare(cython.double, visibility="readonly")  # its weakest edge
    step = cython.declare(cython.double, visibility="readonly")  # its first edge
    via = cython.declare(object, visibility="readonly")  # the mention that this leads to, or None for the entity
    root = cython.declare(object, visibility="readonly")  # its last mention


def constrained_linkage(
    mentions: cython.Py_ssize_t,
    mention_edges: Iterable[tuple[int, int, float]],
    entity_edges: Iterable[tuple[int, Hashable, float]],
) -> list[Assignment]:
    """Kruskal's algorithm over φ edges (mention, mention, weight) and ψ edges (mention, entity, weight).

    Of equal weights, ψ edges come before φ edges, and otherwise the order given decides.
    """
    clusters = _Clusters(mentions)
    phi: list = sorted(mention_edges, key=_WEIGHT, reverse=True)
    taken: cython.Py_ssize_t = 0
    for mention, entity, weight in sorted(entity_edges, key=_WEIGHT, reverse=True):
        while taken < len(phi) and phi[taken][2] > weight:
            clusters.join(phi[taken][0], phi[taken][1], phi[taken][2])
            taken += 1
        if not clusters.is_linked(mention):
            clusters.link(mention, entity, weight, None)
    for one, other, weight in phi[taken:]:
        clusters.join(one, other, weight)
    return clusters.numbered()


@cython.final
@cython.cclass
class _Clusters:
    assignments: list
    # A linked cluster can only take in unlinked ones, so only those need their edges and their members.
    edges: dict
    members: dict

    def __init__(self, mentions: cython.Py_ssize_t) -> None:
        self.assignments = [Assignment.__new__(Assignment) for _ in range(mentions)]
        self.edges, self.members = {}, {}

    @cython.cfunc
    def of(self, mention: cython.Py_ssize_t) -> Assignment:
        return self.assignments[mention]

    @cython.cfunc
    def is_linked(self, mention: cython.Py_ssize_t) -> cython.bint:
        return self.of(mention).root is not None

    @cython.cfunc
    def join(self, one: object, other: object, weight: float) -> cython.void:
        if self.is_linked(one):
            one, other = other, one
        if self.is_linked(one):
            return
        if self.is_linked(other):
            self.link(one, self.of(other).entity, weight, other)
            return
        smaller: list = self.members.setdefault(one, [one])
        larger: list = self.members.setdefault(other, [other])
        if smaller is not larger:
            self.edges.setdefault(one, []).append((other, weight))
            self.edges.setdefault(other, []).append((one, weight))
            if len(smaller) > len(larger):
                smaller, larger = larger, smaller
            larger += smaller
            for mention in smaller:
                self.members[mention] = larger

    @cython.cfunc
    def link(self, start: object, entity: object, weight: float, via: object) -> cython.void:
        """Give a mention's whole cluster the entity."""
        root = start if via is None else self.of(via).root
        waiting = [(start, weight, via)]
        for mention, step, towards in waiting:
            own = self.of(mention)
            own.entity, own.strength, own.step, own.via, own.root = entity, weight, step, towards, root
            for other, edge in self.edges.get(mention, ()):
                if other != towards:
                    waiting.append((other, edge, mention))

    @cython.cfunc
    def numbered(self) -> list:
        """The assignments, each with the first mention of its cluster."""
        of_entities: dict = {}
        of_unlinked: dict = {}
        for mention in range(len(self.assignments)):
            own = self.of(mention)
            if own.root is not None:
                own.first = of_entities.setdefault(own.entity, mention)
            else:
                own.first = of_unlinked.setdefault(self.members.get(mention, (mention,))[0], mention)
        return self.assignments
