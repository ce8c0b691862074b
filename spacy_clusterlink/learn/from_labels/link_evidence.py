"""Features of a mention's likeliest candidates that hold words. A stored model names them."""

import numpy as np

from ...kb.search.searcher import Searcher
from ...linking.entity_affinity import Shortlist
from ...linking.finding.page import pieces_in
from ...linking.finding.phrases import keys_of_piece
from ...linking.finding.weights import Features
from ...linking.graph import Node
from ...text.normalize import query_words
from ...types import Array
from ..scoring.screen_evidence import Weighed

_LIKELIEST = 8
_MOST_WORDS = 4  # that one side lacks
_REACH = 120  # characters on each side
_MOST_PLACES = 5
_OPENING = 6  # letters
_OF_CONTEXT = 3.0  # the length of the nearby words as a vector


def word_evidence(text: str, node: Node, weighed: Weighed, searcher: Searcher) -> list[Features]:
    """For each candidate: the words that only the mention or only its name has, and for namesakes those nearby."""
    (shortlist, logits), index = weighed, searcher.index
    written = set(query_words(node.query.name))
    is_bearer = bearers(shortlist)
    nearby = _nearby(text, node, searcher) if is_bearer.sum() > 1 else []
    evidence: list[Features] = [{} for _ in logits]
    for at in np.argsort(-logits, kind="stable")[:_LIKELIEST].tolist():
        named = set(query_words(index.names[shortlist.names[at]]))
        evidence[at] |= {f"dropped={word}": 1.0 for word in sorted(written - named)[:_MOST_WORDS]}
        evidence[at] |= {f"added={word}": 1.0 for word in sorted(named - written)[:_MOST_WORDS]}
        if is_bearer[at]:
            kb_id = index.ids[shortlist.entities[at]]
            evidence[at] |= {f"beside={kb_id} {word}": _OF_CONTEXT / len(nearby) ** 0.5 for word in nearby}
    return evidence


def bearers(shortlist: Shortlist) -> Array:
    """Which candidates have the mention as a name, in the KB or by the labels."""
    return shortlist.named() | (shortlist.feature("label_same") > 0)


def _nearby(text: str, node: Node, searcher: Searcher) -> list[str]:
    stop_words = searcher.lexicon.language.stop_words
    around = [f"{text[max(a - _REACH, 0) : a]} {text[b : b + _REACH]}" for a, b in node.places[:_MOST_PLACES]]
    pieces = {piece.lower() for piece in pieces_in(" ".join(around))}
    return sorted({"".join(keys_of_piece(piece))[:_OPENING] for piece in pieces - stop_words if not piece.isdigit()})
