"""Put what clustering decided for a graph's nodes as the links of their mentions."""

from collections.abc import Sequence
from hashlib import blake2b

import cython
from cython.cimports.libc.math import fabs, rint

from ..kb.index import Index, kb_name
from ..types import DOCUMENT_ID_BYTES, NIL, Link, Mention, Offsets
from .calibration import Coefficients
from .clustering import Decision
from .explanation import as_nearest, explanations, given_explanation, with_finding
from .finding.scores import link_given_mention
from .graph import Graph


def links_of(
    graph: Graph, decisions: Sequence[Decision], *, shown: int, with_candidates: bool, explain: bool
) -> dict[Offsets, Link]:
    """A link for each mention that had no id. It lists up to `shown` entities, the linked one included.

    With none shown, it lacks the entity's name too.
    """
    whys = explanations(graph, decisions) if explain else [None] * len(decisions)
    index, text_digest = graph.index, None
    links: dict[Offsets, Link] = {}
    for node, decision, why in zip(graph.nodes, decisions, whys, strict=True):
        if node.kb_id:
            continue
        candidates = node.candidates if with_candidates else None
        if decision.scores:
            kb_id, score = decision.scores[0]
            runners_up = tuple([(id_, _rounded(psi)) for id_, psi in decision.scores[1:shown]])
            name = kb_name(index, kb_id, node.ranking.numbers.get(kb_id)) if shown else None
            link = _link((kb_id, name, _rounded(score), kb_id, runners_up, candidates, why))
        else:
            text_digest = text_digest or nil_digest(graph.text)
            cluster = nil_cluster(text_digest, graph.nodes[decision.first].places[0])
            link = Link(None, None, None, cluster, (), candidates, why)
        for place in node.places:
            links[place] = link
    return links


def allow_for_finding(
    links: dict[Offsets, Link], graph: Graph, mentions: Sequence[Mention], threshold: float, weights: Coefficients
) -> None:
    """Make each found mention's score the probability that it is a mention too. Below `threshold`, it is NIL."""
    found_at = {mention[:2]: mention.found for mention in mentions if mention.found}
    text_digest = None
    for node in graph.nodes if found_at else ():
        if node.kb_id or not (places := [place for place in node.places if place in found_at]):
            continue
        link, by_start = links[places[0]], {place[0]: place for place in places}
        given = link_given_mention(node, link.kb_id, link.score, weights) if link.kb_id and link.score else 0.0
        for place in places:
            found = found_at[place]
            antecedent = by_start.get(place[0] - found.antecedent) if found.antecedent else None
            score = _rounded(given * found.score)
            why = link.why and with_finding(link.why, found, graph.text, antecedent)
            if not (link.kb_id and link.score):
                links[place] = link._replace(why=why)
            elif score >= threshold:
                runners_up = tuple([(id_, min(_rounded(psi * found.score), score)) for id_, psi in link.runners_up])
                links[place] = _link((link.kb_id, link.name, score, link.cluster, runners_up, link.candidates, why))
            else:
                text_digest = text_digest or nil_digest(graph.text)
                why = why and as_nearest(why, link.kb_id, link.name, score)
                links[place] = Link(None, None, None, nil_cluster(text_digest, places[0]), (), link.candidates, why)


@cython.cfunc
def _link(fields: tuple) -> Link:
    """A named tuple's own constructor takes several times as long."""
    return tuple.__new__(Link, fields)


@cython.cfunc
def _rounded(score: float) -> float:
    """To four places. Python's `round` goes by way of a string, which only a near tie needs."""
    whole = rint(score * 10_000)
    return whole / 10_000 if fabs(score * 10_000 - whole) < 0.499 else round(cython.cast(object, score), 4)


def kept_link(written: str, kb_id: str, index: Index | None, *, explain: bool) -> Link:
    """The link of a mention that came with its id."""
    why = given_explanation(written, kb_id, 1.0) if explain else None
    return Link(kb_id, kb_name(index, kb_id), 1.0, kb_id, why=why)


def nil_digest(text: str) -> blake2b:
    return blake2b(text.encode(), digest_size=DOCUMENT_ID_BYTES)


def nil_cluster(text_digest: blake2b, first: Offsets) -> str:
    digest = text_digest.copy()
    digest.update(f"\0{first[0]}:{first[1]}".encode())
    return f"{NIL}:{digest.hexdigest()}"
