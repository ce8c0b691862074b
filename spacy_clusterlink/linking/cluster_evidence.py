"""The probability that a link is right, once the document's clusters are known. ψ sees only one name."""

import math
from collections import Counter
from collections.abc import Iterator, Sequence

from ..clustering.constrained_linkage import Assignment
from .calibration import Coefficients, probability
from .mention_affinity import Node

_SUREST = 0.997
_TIE_SHARPNESS = 6
# A document with few names is taken to be about as well covered by the KB as most are.
_USUAL_CONFIDENCE, _USUAL_NODES = 0.7, 3


def judged(nodes: Sequence[Node], coefficients: Coefficients, found: Sequence[Assignment[str]]) -> dict[int, float]:
    """An id that an earlier component set has no evidence, and keeps its weight."""
    weights = {node: each.step for node, each in enumerate(found) if each.entity is not None and each.via is None}
    for root, features in link_evidence(nodes, found):
        weights[root] = min(probability(coefficients, features), _ceiling(nodes[root]))
    return weights


def _ceiling(node: Node) -> float:
    """Of candidates that fit equally well, only one is right. ψ knows the exception: parts of a coordination."""
    if not node.confidence:
        return 0.0
    return max(node.confidence, 1 / sum((psi / node.confidence) ** _TIE_SHARPNESS for psi in node.psi.values()))


def link_evidence(nodes: Sequence[Node], found: Sequence[Assignment[str]]) -> Iterator[tuple[int, dict[str, float]]]:
    """For each node that joined its entity directly: its own evidence, and that of the nodes that it carries."""
    branches: dict[int, list[int]] = {}
    for member, each in enumerate(found):
        if each.root is not None:
            branches.setdefault(each.root, []).append(member)
    branches_of = Counter(found[root].entity for root in branches)
    confidence = sum(node.confidence for node in nodes) + _USUAL_CONFIDENCE * _USUAL_NODES
    for root, members in branches.items():
        node, evidence = nodes[root], nodes[root].ranking.evidence
        if not evidence:
            continue
        tied = [nodes[member] for member in members if found[member].strength >= found[root].strength / 2]
        weakest = min(each.psi.get(node.best or "", 0.0) for each in tied)
        inexact, name_is_covered = 1 - evidence["exact"], evidence["name_covered"] > 0.95
        query_is_covered = evidence["both_covered"] > 0.95 * evidence["name_covered"]
        coverage = (confidence - node.confidence) / (len(nodes) - 1 + _USUAL_NODES) - _USUAL_CONFIDENCE
        features = {
            "psi": _logit(node.confidence),
            "name_says_more": inexact * (query_is_covered and not name_is_covered),
            "mention_says_more": inexact * (name_is_covered and not query_is_covered),
            "inexact_repeats": inexact * math.log(sum(len(each.mentions) for each in tied)),
            "weakest_tied": _logit(weakest) - _logit(node.confidence),
            # Not where each has a word of its own: "breast cancer" is no reason to take "lung cancer" for it.
            "other_branches": inexact * (query_is_covered or name_is_covered) * math.log(branches_of[node.best]),
            "document_coverage": coverage,
        }
        yield root, features


def _logit(p: float) -> float:
    p = min(max(p, 1 - _SUREST), _SUREST)
    return math.log(p / (1 - p))
