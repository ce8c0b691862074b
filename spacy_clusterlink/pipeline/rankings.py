"""ψ for a Doc's mentions, from whatever candidates earlier components left."""

from collections.abc import Sequence
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Span

from .. import extensions
from ..kb.searcher import Searcher
from ..kb.storage import Array
from ..linking.calibration import default_calibration
from ..linking.entity_affinity import EntityAffinity, Ranking
from ..linking.queries import Query

# Kept outside the components, which are pickled for worker processes, because these hold caches.
_AFFINITIES: WeakKeyDictionary[Searcher, EntityAffinity] = WeakKeyDictionary()

ScoredIds = tuple[tuple[str, float], ...]


class Group(NamedTuple):
    """What the mentions of one node of the graph have in common."""

    query: Query
    supplied: ScoredIds | None = None  # an earlier component's candidates
    linked: str | None = None  # an earlier component's id, which stays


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


def rank(text: str, groups: Sequence[Group], searcher: Searcher | None, *, k: int, must_link: bool) -> list[Ranking]:
    if searcher is None:
        rankings = [_as_supplied(group.supplied or ()) for group in groups]
    else:
        if searcher not in _AFFINITIES:
            _AFFINITIES[searcher] = EntityAffinity(searcher.lexicon, default_calibration())
        candidates = [_candidates(group, searcher, k) for group in groups]
        rankings = _AFFINITIES[searcher].rankings(text, [group.query for group in groups], candidates)
    for position, group in enumerate(groups):
        if group.linked:
            rankings[position] = Ranking([(group.linked, 1.0)], frozenset([group.linked]))
        elif searcher and must_link and not rankings[position].scores:
            rankings[position] = _any_entity(group.query, searcher)
    return rankings


def _candidates(group: Group, searcher: Searcher, k: int) -> Array:
    index, types = searcher.index, group.query.types
    if group.linked:
        ids = [group.linked]
    elif group.supplied is not None:
        ids = [id_ for id_, _ in group.supplied]
    else:
        return searcher.search(group.query.texts, k, types)[0]
    entities = np.array([number for number in map(index.number, ids) if number is not None], np.int32)
    return entities if types is None else entities[index.entities_of_types(types)[entities]]


def _as_supplied(candidates: ScoredIds) -> Ranking:
    """With no names to compare, the candidates' own scores stand for ψ."""
    best_first = sorted(candidates, key=lambda candidate: -candidate[1])
    return Ranking([(id_, min(max(float(score), 0.0), 1.0)) for id_, score in best_first])


def _any_entity(query: Query, searcher: Searcher) -> Ranking:
    """For a mention that must link although it shares nothing with any name."""
    index = searcher.index
    allowed = [0] if query.types is None else np.flatnonzero(index.entities_of_types(query.types))[:1].tolist()
    return Ranking([(index.ids[entity], 0.0) for entity in allowed])
