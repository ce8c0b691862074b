"""Put what clustering decided for a graph's nodes as the links of their mentions."""

from collections.abc import Sequence
from hashlib import blake2b

from ..kb.index import Index, kb_name
from ..types import DOCUMENT_ID_BYTES, NIL, Link, Offsets
from .clustering import Decision
from .explanation import explanations, given_explanation
from .graph import Graph


def links_of(
    graph: Graph, decisions: Sequence[Decision], *, shown: int, with_candidates: bool, explain: bool
) -> dict[Offsets, Link]:
    """A link for each mention that had no id. It lists up to `shown` entities, the linked one included."""
    whys = explanations(graph, decisions) if explain else [None] * len(decisions)
    index, text_digest = graph.index, None
    links: dict[Offsets, Link] = {}
    for node, decision, why in zip(graph.nodes, decisions, whys, strict=True):
        if node.kb_id:
            continue
        candidates = node.candidates if with_candidates else None
        if decision.scores:
            scores = tuple([(id_, round(float(score), 4)) for id_, score in decision.scores[:shown]])
            kb_id, score = scores[0]
            name = kb_name(index, kb_id, node.ranking.numbers.get(kb_id))
            link = Link(kb_id, name, score, kb_id, scores[1:], candidates, why)
        else:
            text_digest = text_digest or blake2b(graph.text.encode(), digest_size=DOCUMENT_ID_BYTES)
            cluster = _nil_cluster(text_digest, graph.nodes[decision.first].places[0])
            link = Link(None, None, None, cluster, (), candidates, why)
        for place in node.places:
            links[place] = link
    return links


def kept_link(written: str, kb_id: str, index: Index | None, *, explain: bool) -> Link:
    """The link of a mention that came with its id."""
    why = given_explanation(written, kb_id, 1.0) if explain else None
    return Link(kb_id, kb_name(index, kb_id), 1.0, kb_id, why=why)


def _nil_cluster(text_digest: blake2b, first: Offsets) -> str:
    digest = text_digest.copy()
    digest.update(f"\0{first[0]}:{first[1]}".encode())
    return f"{NIL}:{digest.hexdigest()}"
