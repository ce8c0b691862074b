"""Overrule the linker's links. They have been made already, so no other link changes."""

from collections.abc import Sequence

from ...kb.index import Index
from ...types import Link, Mention, Offsets
from ..clustering import Decision
from ..explanation import given_explanation
from ..finding.proposal import LIKELY
from ..graph import Graph, Node
from ..links import nil_cluster, nil_digest
from .correction import CorrectedText
from .lookup import Corrections, Ruling


def correct_links(
    links: dict[Offsets, Link],
    corrections: Corrections,
    text: CorrectedText,
    mentions: Sequence[Mention],
    graph: Graph,
    decisions: Sequence[Decision],
    threshold: float,
) -> None:
    if (index := graph.index) is None:
        return
    psi_at = {place: node.psi for node in graph.nodes for place in node.places}
    rulings: dict[Offsets, Ruling] = {}
    for start, end, _, kb_id, _, found in mentions:
        psi = psi_at.get(place := (start, end))
        ruling = None if kb_id else corrections.ruling(text, place, index, psi)
        if found and not (ruling or kb_id):
            variant = corrections.ruling_of_variant(text, place, found.reading, index, psi)
            ruling = variant and variant._replace(score=round(variant.score * found.score, 4))
        if ruling:
            rulings[place] = ruling
    if not rulings:
        return
    digest, firsts = nil_digest(text.text), dict[str, Offsets]()
    for place, ruling in sorted((_carried(rulings, links, graph.nodes, decisions) | rulings).items()):
        if ruling.entity is not None and ruling.score >= threshold:
            links[place] = _corrected(links[place], text.name(*place), ruling, ruling.entity, index)
        else:
            cluster = nil_cluster(digest, firsts.setdefault(ruling.correction.name, place))
            candidates, why = links[place].candidates, links[place].why
            why = why and why | {"path": [], "corrected": ruling.correction.name}
            links[place] = Link(None, None, None, cluster, (), candidates, why)


def _carried(
    rulings: dict[Offsets, Ruling], links: dict[Offsets, Link], nodes: Sequence[Node], decisions: Sequence[Decision]
) -> dict[Offsets, Ruling]:
    """A vague mention that owes its entity to a corrected one follows that."""
    carried: dict[Offsets, Ruling] = {}
    for node, decision in zip(nodes, decisions, strict=True):
        if decision.via is None or not decision.scores or node.psi.get(decision.scores[0][0], 0.0) > LIKELY:
            continue
        carrier: int | None = decision.via
        while carrier is not None and nodes[carrier].places[0] not in rulings:
            carrier = decisions[carrier].via
        if carrier is not None:
            ruling = rulings[nodes[carrier].places[0]]
            carried |= {place: ruling._replace(score=score) for place in node.places if (score := links[place].score)}
    return carried


def _corrected(link: Link, written: str, ruling: Ruling, entity: int, index: Index) -> Link:
    kb_id, name, score = index.ids[entity], index.canonical_name(entity), ruling.score
    earlier = [(link.kb_id, link.score), *link.runners_up] if link.kb_id and link.score else []
    others = [(id_, min(psi, round(1 - score, 4))) for id_, psi in earlier if id_ != kb_id][: len(link.runners_up)]
    why = link.why and link.why | given_explanation(written, kb_id, score, name) | {"corrected": ruling.correction.name}
    return Link(kb_id, name, score, kb_id, tuple(others) if score < 1 else (), link.candidates, why)
