"""ψ for a Doc's mentions, from whatever candidates earlier components left."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Span

from .. import extensions
from ..kb.index import Index
from ..kb.manifest import damage_reported
from ..kb.search.name_search import RIVALS
from ..kb.search.searcher import Searcher
from ..learn.scoring.affinities import Affinities
from ..linking.calibration import default_calibration
from ..linking.entity_affinity import DenseNames, EntityAffinity, Ranking
from ..linking.mention_affinity import Edge
from ..linking.queries import Query
from ..types import Array

# Kept outside the components, which are pickled for worker processes, because these hold caches.
_AFFINITIES: WeakKeyDictionary[Searcher, dict[bool, EntityAffinity]] = WeakKeyDictionary()

ScoredIds = tuple[tuple[str, float], ...]


class Group(NamedTuple):
    """What the mentions of one node of the graph have in common."""

    query: Query
    supplied: ScoredIds | None = None  # an earlier component's candidates
    linked: str | None = None  # an earlier component's id, which stays
    scored: int | None = None  # the node that a scorer gave them
    searched: int = 0  # the `k` with which a search by name gives exactly `supplied`, if that is known


def supplied_candidates(span: Span, searcher: Searcher | None) -> ScoredIds | None:
    """The candidates that an earlier component gave the span, unless they belong to another KB."""
    source = extensions.stored(extensions.CANDIDATES_SOURCE, span)
    if source == extensions.FROM_LINKER or extensions.stored("candidates", span) is None:
        return None
    candidates = tuple(extensions.scored_ids("candidates", span))
    if searcher is None:
        return candidates
    if source is None:
        return candidates if any(searcher.index.number(id_) is not None for id_, _ in candidates) else None
    return candidates if source == searcher.index.fingerprint else None


def rank(
    documents: Sequence[tuple[str, Sequence[Group]]],
    searcher: Searcher | None,
    dense: DenseNames | None,
    k: int,
    most: int,
) -> list[list[Ranking]]:
    """For each text and its groups, of which the best `most` entities will be shown. With `dense`, give one text."""
    if searcher is None:
        return [[_as_supplied(group.supplied or ()) for group in groups] for _, groups in documents]
    texts, groups = [(text, len(its)) for text, its in documents], [group for _, its in documents for group in its]
    queries, candidates = (
        [group.query for group in groups],
        _candidates(groups, searcher, k, dense is None and most <= RIVALS),
    )
    with damage_reported(searcher.index.path):
        rankings = iter(_affinity(searcher, dense is not None).rankings(texts, queries, candidates, dense))
    return [list(islice(rankings, count)) for _, count in texts]


def _affinity(searcher: Searcher, is_dense: bool) -> EntityAffinity:
    affinities = _AFFINITIES.setdefault(searcher, {})
    if is_dense not in affinities:
        affinities[is_dense] = EntityAffinity(searcher.lexicon, default_calibration(is_dense))
    return affinities[is_dense]


def _candidates(groups: Sequence[Group], searcher: Searcher, k: int, few_suffice: bool) -> list[Array]:
    # A generator's own list, untouched, leads to the entities that the linker would weigh alone.
    own = [(g.query.texts, g.searched or k, g.query.types) for g in groups if _is_searched(g, few_suffice)]
    searched = iter(
        searcher.contenders.many(own) if few_suffice else [found[0] for found in searcher.searches.many(own)]
    )
    return [
        next(searched)
        if _is_searched(group, few_suffice)
        else entities_of(
            [group.linked] if group.linked else [id_ for id_, _ in group.supplied or ()], group.query, searcher.index
        )
        for group in groups
    ]


def _is_searched(group: Group, few_suffice: bool) -> bool:
    return not group.linked and (group.supplied is None or (few_suffice and group.searched > 0))


def scored_graph(groups: Sequence[Group], affinities: Affinities, index: Index) -> tuple[list[Ranking], list[Edge]]:
    """A scorer's ψ and φ for the linker's groups, which may have other types, or split a node that is partly linked."""
    rankings, edges = [], []
    first: dict[int | None, int] = {}
    for position, group in enumerate(groups):
        ranking = Ranking([]) if group.scored is None else affinities.rankings[group.scored]
        scores = ranking.scores
        if group.query.types is not None:
            allowed = index.ids.take(entities_of([id_ for id_, _ in scores], group.query, index))
            scores = [(id_, psi) for id_, psi in scores if id_ in allowed]
        rankings.append(Ranking(scores, name=ranking.name if scores[:1] == ranking.scores[:1] else None))
        edges.append(Edge(first.setdefault(group.scored, position), position, 1.0, 1.0))
    edges += [Edge(first[a], first[b], *rest) for a, b, *rest in affinities.edges if a in first and b in first]
    return rankings, [
        e for e in edges if e.vague != e.clear and groups[e.vague].query.types == groups[e.clear].query.types
    ]


def completed(
    rankings: list[Ranking], groups: Sequence[Group], searcher: Searcher | None, must_link: bool
) -> list[Ranking]:
    """With the ids that stay, and if every mention must link, with an entity for those that have none."""
    for position, group in enumerate(groups):
        if group.linked:
            rankings[position] = Ranking([(group.linked, 1.0)], frozenset([group.linked]))
        elif searcher and must_link and not rankings[position].scores:
            rankings[position] = _any_entity(group.query, searcher)
    return rankings


def entities_of(ids: Sequence[str], query: Query, index: Index) -> Array:
    """Those that the KB has, and that the query's types allow."""
    entities = np.array([number for number in map(index.number, ids) if number is not None], np.int32)
    return entities if query.types is None else entities[index.entities_of_types(query.types)[entities]]


def _as_supplied(candidates: ScoredIds) -> Ranking:
    """With no names to compare, the candidates' own scores stand for ψ."""
    best_first = sorted(candidates, key=lambda candidate: -candidate[1])
    return Ranking([(id_, min(max(float(score), 0.0), 1.0)) for id_, score in best_first])


def _any_entity(query: Query, searcher: Searcher) -> Ranking:
    """For a mention that must link although it shares nothing with any name."""
    index = searcher.index
    allowed = [0] if query.types is None else np.flatnonzero(index.entities_of_types(query.types))[:1].tolist()
    return Ranking([(index.ids[entity], 0.0) for entity in allowed])
