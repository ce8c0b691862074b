"""Why a mention has its link: the edges that joined it to its entity, and the entities that lost."""

from collections.abc import Sequence

from ..kb.index import kb_name
from ..types import Found, Offsets, Record
from .clustering import Decision
from .graph import Graph, Node

_RUNNERS_UP = 4


def explanations(graph: Graph, decisions: Sequence[Decision]) -> list[Record]:
    """The `why` of each node."""
    pairs, index = list(zip(graph.nodes, decisions, strict=True)), graph.index
    steps = [_first_step(graph, node, decision) if decision.scores else {} for node, decision in pairs]
    explained = []
    for position, (node, decision) in enumerate(pairs):
        path, at = [], position if decision.scores else None
        while at is not None:
            path.append(steps[at])
            at = decisions[at].via
        others = decision.scores[1:] if decision.scores else node.ranking.scores
        runners_up = [
            _entity(id_, kb_name(index, id_, node.ranking.numbers.get(id_)), score)
            for id_, score in others[:_RUNNERS_UP]
        ]
        explained.append({"read_as": node.query.name, "path": path, "runners_up": runners_up})
    return explained


def given_explanation(written: str, kb_id: str, score: float, name: str | None = None) -> Record:
    """The `why` of a mention that came with its id, or was given it."""
    return {"read_as": written, "path": [{"kb_id": kb_id, "name": name, "score": score}], "runners_up": []}


def with_finding(why: Record, found: Found, text: str, antecedent: Offsets | None) -> Record:
    """The `why` of a mention that the finder gave. A later part of a name is carried by the full one."""
    why = why | {"found": {"name": found.name, "score": found.score, "evidence": dict(found.reasons)}}
    if antecedent and why["path"]:
        start, end = antecedent
        why["path"] = [{"start": start, "end": end, "text": text[start:end], "score": found.score}, *why["path"]]
    return why


def as_nearest(why: Record, kb_id: str, name: str | None, score: float) -> Record:
    """The `why` of a link that has become NIL."""
    return why | {"path": [], "runners_up": [_entity(kb_id, name, score), *why["runners_up"][: _RUNNERS_UP - 1]]}


def _first_step(graph: Graph, node: Node, decision: Decision) -> Record:
    if decision.via is not None:
        start, end = graph.nodes[decision.via].places[0]
        return {"start": start, "end": end, "text": graph.text[start:end], "score": round(float(decision.step), 4)}
    id_, name, index = decision.scores[0][0], node.ranking.name, graph.index
    return _entity(id_, index.names[name] if index and name is not None else kb_name(index, id_), decision.step)


def _entity(id_: str, name: str | None, score: float) -> Record:
    return {"kb_id": id_, "name": name, "score": round(float(score), 4)}
