"""Why a mention has its link: the edges that joined it to its entity, and the entities that lost."""

from collections.abc import Sequence
from typing import Any

from ..kb.index import Index, kb_name
from .document import Link
from .mention_affinity import Node

_RUNNERS_UP = 4


def explanations(text: str, nodes: Sequence[Node], links: Sequence[Link], index: Index | None) -> list[dict[str, Any]]:
    steps = [
        _first_step(text, node, link, nodes, index) if link.scores else {}
        for node, link in zip(nodes, links, strict=True)
    ]
    explained = []
    for position, (node, link) in enumerate(zip(nodes, links, strict=True)):
        path, at = [], position if link.scores else None
        while at is not None:
            path.append(steps[at])
            at = links[at].via
        others = link.scores[1:] if link.scores else node.ranking.scores
        runners_up = [
            _entity(id_, kb_name(index, id_, node.ranking.numbers.get(id_)), score)
            for id_, score in others[:_RUNNERS_UP]
        ]
        explained.append({"read_as": node.query.name, "path": path, "runners_up": runners_up})
    return explained


def _first_step(text: str, node: Node, link: Link, nodes: Sequence[Node], index: Index | None) -> dict[str, Any]:
    if link.via is not None:
        start, end, _ = nodes[link.via].mentions[0]
        return {"start": start, "end": end, "text": text[start:end], "score": round(link.step, 4)}
    id_, number = link.scores[0][0], node.ranking.name
    return _entity(id_, index.names[number] if index and number is not None else kb_name(index, id_), link.step)


def _entity(id_: str, name: str | None, score: float) -> dict[str, Any]:
    return {"kb_id": id_, "name": name, "score": round(score, 4)}
