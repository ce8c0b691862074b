"""The scorers that need no training."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from ..kb.index import Index
from ..kb.manifest import damage_reported
from ..kb.search.name_search import SHORTLIST_SIZE
from ..kb.search.searcher import Search, Searcher
from ..types import Array
from .calibration import Calibration, default_calibration
from .entity_affinity import DenseNames, EntityAffinity, Ranking
from .further_candidates import FurtherCandidates
from .graph import Graph, Node
from .queries import Query
from .sources import searches_for

_REACH = 3.0  # log-odds. On train and dev splits, weighing the entities further behind gains nothing.

# These hold caches, which last as long as the KB stays as it is, and are not sent to workers.
_AFFINITIES: WeakKeyDictionary[Searcher, dict[tuple[int, float], EntityAffinity]] = WeakKeyDictionary()
_FURTHER: WeakKeyDictionary[Searcher, FurtherCandidates] = WeakKeyDictionary()


@dataclass(frozen=True)
class WordScorer:
    """The default ψ: how a mention's words fit an entity's names, and how the document's words fit the entity.

    For a node without candidates it searches the KB for `k` of its own. `shown` is how many entities each link will
    list, and `dense` adds the evidence of a name encoder.
    """

    k: int
    shown: int
    dense: DenseNames | None = None
    calibration: Calibration | None = None  # in place of the package's

    @property
    def _needs_few(self) -> bool:
        """Whether only entities with a chance by their words need be weighed."""
        return self.dense is None and self.shown <= SHORTLIST_SIZE

    def score(self, graphs: Sequence[Graph]) -> None:
        # A name encoder's evidence takes in a mention's neighbours, which must be of its own document.
        for together in [[graph] for graph in graphs] if self.dense else [graphs]:
            if together and together[0].searcher:
                self._score(together, together[0].searcher)

    def _score(self, graphs: Sequence[Graph], searcher: Searcher) -> None:
        nodes = [node for graph in graphs for node in graph.nodes]
        texts, queries = [(graph.text, len(graph.nodes)) for graph in graphs], [node.query for node in nodes]
        calibration = self.calibration or default_calibration(self.dense is not None)
        affinity = _affinity(searcher, calibration, _REACH if self._needs_few else math.inf)
        with damage_reported(searcher.index.path):
            candidates, favoured = self.candidates(graphs, searcher)
            rankings = affinity.rankings(texts, queries, candidates, self.dense, favoured)
        for node, ranking in zip(nodes, rankings, strict=True):
            node.rank(ranking)
        for graph in graphs:
            graph.calibration = calibration

    def candidates(self, graphs: Sequence[Graph], searcher: Searcher) -> tuple[list[Array], list[tuple[int, ...]]]:
        """The numbers of the entities to weigh for each node, and of those that its name abbreviates."""
        nodes = [node for graph in graphs for node in graph.nodes]
        searched, further = self._searched(nodes, searcher), further_candidates(searcher)
        candidates: list[Array] = []
        abbreviated: list[tuple[int, ...]] = []
        for graph in graphs:
            found = [searched[n] if n in searched else _given_entities(n, searcher.index) for n in graph.nodes]
            queries, is_searched = [node.query for node in graph.nodes], [node in searched for node in graph.nodes]
            entities, short = further.widened(queries, found, is_searched, self.k)
            candidates += entities
            abbreviated += short
        return candidates, abbreviated

    def _searched(self, nodes: Sequence[Node], searcher: Searcher) -> dict[Node, Array]:
        """The search's entities, for the nodes that came with no others."""
        to_search = [node for node in nodes if node.candidates is None and not node.kb_id]
        to_search += self._with_own_candidates(nodes, searcher)
        if self._needs_few:
            # An exact name needs only a few candidates, whether the search is run here or has been run for the node.
            entities = searcher.shortlists.many(self._searches(to_search))
        else:
            entities = [numbers for numbers, _ in searcher.searches.many(self._searches(to_search))]
        return dict(zip(to_search, entities, strict=True))

    def _with_own_candidates(self, nodes: Sequence[Node], searcher: Searcher) -> list[Node]:
        """The nodes whose candidates are just what the search gives."""
        supplied = [node for node in nodes if node.candidates is not None and not node.kb_id]
        own = searcher.all_scored_ids(self._searches(supplied))
        return [node for node, candidates in zip(supplied, own, strict=True) if node.candidates == tuple(candidates)]

    def _searches(self, nodes: Sequence[Node]) -> list[Search]:
        return searches_for((node.query for node in nodes), self.k)


class CandidateScorer:
    """With no KB there are no names to compare, so the candidates' own scores stand for ψ."""

    def score(self, graphs: Sequence[Graph]) -> None:
        for node in (node for graph in graphs for node in graph.nodes):
            best_first = sorted(node.candidates or (), key=lambda candidate: -candidate[1])
            node.rank(Ranking([(id_, min(max(float(score), 0.0), 1.0)) for id_, score in best_first]))


def entities_of(ids: Sequence[str], query: Query, index: Index) -> Array:
    """The numbers of the entities that the KB has, and that the query's types allow."""
    entities = np.array([number for number in map(index.number, ids) if number is not None], np.int32)
    return entities if query.types is None else entities[index.entities_of_types(query.types)[entities]]


def _given_entities(node: Node, index: Index) -> Array:
    return entities_of([node.kb_id] if node.kb_id else [id_ for id_, _ in node.candidates or ()], node.query, index)


def _affinity(searcher: Searcher, calibration: Calibration, reach: float) -> EntityAffinity:
    affinities = _AFFINITIES.setdefault(searcher, {})
    if (key := (id(calibration), reach)) not in affinities:  # the affinity keeps that calibration alive
        affinities[key] = EntityAffinity(searcher.lexicon, calibration, reach)
    return affinities[key]


def further_candidates(searcher: Searcher) -> FurtherCandidates:
    if searcher not in _FURTHER:
        _FURTHER[searcher] = FurtherCandidates(searcher.lexicon)
    return _FURTHER[searcher]
