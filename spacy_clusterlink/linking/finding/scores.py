"""The score of a link from raw text: that its span is a mention, and that the linker chose the right bearer."""

from collections.abc import Mapping

from ..calibration import logit_of, probability
from ..graph import Node

_SUREST_SHARE = 0.95


def link_given_mention(node: Node, kb_id: str, score: float, weights: Mapping[str, float]) -> float:
    """The linker's own `score` allows for a KB that lacks the entity, which the finder has weighed already."""
    share = _share(node, kb_id)
    return min(probability(weights, _features(node, kb_id, score, share)), max(score, share))


def link_features(node: Node, kb_id: str, score: float) -> dict[str, float]:
    return _features(node, kb_id, score, _share(node, kb_id))


def _features(node: Node, kb_id: str, score: float, share: float) -> dict[str, float]:
    named = node.ranking.named
    return {
        "score": logit_of(score),
        "share_among_bearers": logit_of(share, _SUREST_SHARE),
        "bears_another_name": 1.0 if named and kb_id not in named else 0.0,
    }


def _share(node: Node, kb_id: str) -> float:
    bearers = node.ranking.named if kb_id in node.ranking.named else node.psi
    return node.psi.get(kb_id, 0.0) / (sum([node.psi.get(id_, 0.0) for id_ in bearers]) or 1)
