"""Weigh the finder's proposals again, by what the tagger marks and by how the scorer links the words as written.

A stored pipeline names the features, so a changed one needs a new name.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple, TypeVar

from ...kb.index import Index
from ...kb.knowledge_base import KnowledgeBase
from ...linking.calibration import logit_of, weighed
from ...linking.entity_affinity import Ranking
from ...linking.finding.kb_style import NEVER
from ...linking.finding.page import Page
from ...linking.finding.pieces import case_of
from ...linking.finding.proposal import LIKELY, Naming, Proposal
from ...linking.finding.weights import Features, sigmoid
from ...linking.graph import graph_of
from ...linking.queries import TypeFilter
from ...linking.stages import Scorer
from ...types import Document, Mention, Offsets
from .tags import Tags

ItemT = TypeVar("ItemT")

_REASON = "tagger"
_POSSIBLE = 0.05  # a proposal or a link below this is not worth reading
_SUREST, _SUREST_LOGIT = 0.98, 6.0


class Stretch(NamedTuple):
    """One that the tagger marks."""

    start: int
    end: int
    probability: float
    ranking: Ranking


@dataclass(frozen=True)
class SecondOpinion:
    tagger: Callable[[str], Tags]
    scorer: Scorer
    kb: KnowledgeBase  # the finder's and the scorer's
    lang: str
    weights: Mapping[str, float] = field(default_factory=dict)

    def __call__(self, document: Document, page: Page, proposals: list[Proposal]) -> list[Proposal]:
        revised = [each for each in proposals if each.probability <= _POSSIBLE]
        for each, features in self.evidence(document, page, proposals):
            change, learned = weighed(self.weights, features), each.learned or {}
            each.learned = learned | {_REASON: learned.get(_REASON, 0.0) + change}
            each.logit += change
            each.probability = sigmoid(each.logit)
            revised.append(each)
        return _with_own_edges(revised, proposals, page)

    def evidence(self, document: Document, page: Page, proposals: list[Proposal]) -> list[tuple[Proposal, Features]]:
        """The features of the proposals that are worth reading, and of new ones for what only the tagger marks."""
        tags, index = self.tagger(document.text), self.kb.index
        starts, ends = set(page.starts), set(page.ends)
        tagged = {place: share for place, share in tags.stretches() if place[0] in starts and place[1] in ends}
        possible = [each for each in proposals if each.probability > _POSSIBLE]
        rankings = self._rankings(document, {*tagged, *((each.start, each.end) for each in possible)})
        stretches = [Stretch(*place, share, rankings[place]) for place, share in tagged.items()]
        stretches_at = _ByPiece(page, [(each.start, each.end, each) for each in stretches])
        proposals_at = _ByPiece(page, [(each.start, each.end, each) for each in proposals])
        evidence = [
            (each, _of_proposal(each, tags, rankings[each.start, each.end], stretches_at(each.start, each.end), index))
            for each in possible
        ]
        for stretch in stretches:
            evidence += _new_proposal(stretch, proposals_at(stretch.start, stretch.end), page, index)
        return evidence

    def _rankings(self, document: Document, places: Iterable[Offsets]) -> dict[Offsets, Ranking]:
        """ψ of the words as they are written. The linker will see only the name that the finder took them for."""
        document = document._replace(mentions=[Mention(*place) for place in sorted(places)])
        graph = graph_of(document, TypeFilter(None), self.kb.searcher(lang=self.lang))
        self.scorer.score([graph])
        return {place: node.ranking for node in graph.nodes for place in node.places}


class _ByPiece(Generic[ItemT]):
    """Finds the items that overlap a stretch, in a time that does not grow with the text."""

    def __init__(self, page: Page, items: Iterable[tuple[int, int, ItemT]]) -> None:
        self._page, self._items = page, dict[int, list[ItemT]]()
        for start, end, item in items:
            for piece in self._pieces(start, end):
                self._items.setdefault(piece, []).append(item)

    def __call__(self, start: int, end: int) -> list[ItemT]:
        """An item may come several times."""
        return [item for piece in self._pieces(start, end) for item in self._items.get(piece, ())]

    def _pieces(self, start: int, end: int) -> range:
        first, last = self._page.within(start, end)
        return range(first, last + 1)


def _with_own_edges(revised: Sequence[Proposal], own: Sequence[Proposal], page: Page) -> list[Proposal]:
    """Where the finder has the entity too, its name shows the mention's edges better than the tagger does."""
    likely_at, known = _ByPiece(page, [(p.start, p.end, p) for p in own if p.probability > LIKELY]), set(own)
    return [
        each
        for each in revised
        if each in known
        or all(each.naming.entities[0] not in p.naming.entities for p in likely_at(each.start, each.end))
    ]


def _of_proposal(each: Proposal, tags: Tags, own: Ranking, stretches: Sequence[Stretch], index: Index) -> Features:
    ids = set(map(index.ids.__getitem__, each.naming.entities))

    def psi(ranking: Ranking) -> float:
        return min(sum(score for id_, score in ranking.scores if id_ in ids), 1.0)

    place, inside = (each.start, each.end), tags.inside(each.start, each.end).clip(-_SUREST_LOGIT, _SUREST_LOGIT)
    longer = [s for s in stretches if s.start <= each.start and each.end <= s.end and s[:2] != place]
    # Each spreads about as widely as the others, since one penalty weighs on them all.
    return {
        "bias": 1.0,
        "logit": max(min(each.logit, _SUREST_LOGIT), -_SUREST_LOGIT) / 2,
        "inside": float(inside.mean()) / 2 if len(inside) else 0.0,
        "psi_as_written": logit_of(psi(own), _SUREST) / 2,
        "tagged_as_it": 2 * max((s.probability * psi(s.ranking) for s in stretches), default=0.0),
        "part_of_another": 2 * max((s.probability * (1 - psi(s.ranking)) for s in longer), default=0.0),
    }


def _new_proposal(
    stretch: Stretch, overlapping: Sequence[Proposal], page: Page, index: Index
) -> Iterator[tuple[Proposal, Features]]:
    """The stretch as the name that it is most like, unless the finder proposes that entity just there."""
    start, end, probability, ranking = stretch
    if ranking.confidence < _POSSIBLE or (entity := index.number(ranking.scores[0][0])) is None:
        return
    same = [each for each in overlapping if entity in each.naming.entities]
    if any((each.start, each.end) == (start, end) and each.probability > _POSSIBLE for each in same):
        return
    name = index.canonical_name(entity) if ranking.name is None else index.names[ranking.name]
    logit = logit_of(probability * ranking.confidence, _SUREST)
    naming = Naming(name, name, (entity,), {}, (logit, logit), NEVER, case_of(name.partition(" ")[0]))
    features = {
        "new": 1.0,
        "new_logit": logit / 2,
        "new_beside_same": 2 * max((each.probability for each in same), default=0.0),
        "new_beside_other": 2 * max((each.probability for each in overlapping if each not in same), default=0.0),
    }
    yield Proposal(*page.within(start, end), start, end, naming, logit=logit, learned={_REASON: logit}), features
