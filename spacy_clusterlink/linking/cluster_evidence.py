"""The probability that a link is right, once the document's clusters are known. ψ sees only one name."""

import math
from collections.abc import Iterator, Sequence
from itertools import repeat

from .calibration import logit_of, probability
from .constrained_linkage import Assignment
from .graph import Graph, Node

_TIE_SHARPNESS = 6
_HOPELESS = 1e-30
_LARGE_KB = 1000  # entities
_UNSEEN_RIVAL = 0.1  # a ψ, so that a poor candidate does not look clear just because it stands alone


def judged(graph: Graph, assigned: Sequence[Assignment[str]]) -> dict[int, float]:
    """An id that an earlier component set has no evidence, and keeps its weight."""
    weights = {node: each.step for node, each in enumerate(assigned) if each.entity is not None and each.via is None}
    for root, features in link_evidence(graph, assigned):
        weights[root] = min(probability(graph.calibration.link, features), _ceiling(graph.nodes[root]))
    return weights


def _ceiling(node: Node) -> float:
    """Of candidates that fit equally well, only one is right. ψ knows the exception: parts of a coordination."""
    if node.confidence < _HOPELESS:
        return 0.0
    ties = sum(map(pow, node.psi.values(), repeat(_TIE_SHARPNESS))) / node.confidence**_TIE_SHARPNESS
    return max(node.confidence, 1 / ties)


def link_evidence(graph: Graph, assigned: Sequence[Assignment[str]]) -> Iterator[tuple[int, dict[str, float]]]:
    """For each node that joined its entity directly: its own evidence, and that of the nodes that it carries."""
    # In a small KB, the nearest name is often far off, and has no rival to show it.
    smallness = max(1 - math.log(len(graph.index) or 1, _LARGE_KB), 0.0) if graph.index else 0.0
    nodes = graph.nodes
    branches: dict[int, list[int]] = {}
    for member, each in enumerate(assigned):
        if each.root is not None:
            branches.setdefault(each.root, []).append(member)
    for root, members in branches.items():
        node, fit = nodes[root], nodes[root].ranking.fit
        if fit is None:
            continue
        tied = [nodes[member] for member in members if assigned[member].strength >= assigned[root].strength / 2]
        psi, weakest = logit_of(node.confidence), logit_of(min([each.psi.get(node.best or "", 0.0) for each in tied]))
        unseen = _UNSEEN_RIVAL + (not fit.exact) * smallness * (1 - node.confidence)
        share = node.confidence / (sum(node.psi.values()) + unseen)
        features = {"psi": psi, "weakest_tied": weakest - psi, "share": share}
        if fit.exact:
            yield root, features | {"exact_alias": 1 - fit.exact_canonical}
            continue
        name_is_covered = fit.name_covered > 0.95
        query_is_covered = fit.both_covered > 0.95 * fit.name_covered
        # "Merkel" is how one says "Angela Merkel", but "serotonin" is not "serotonin syndrome".
        is_common = any(each.query.name.islower() for each in tied)
        nested = float(is_common and (query_is_covered or name_is_covered))
        features |= {
            "inexact": 1.0,
            "name_says_more": nested * (not name_is_covered),
            "mention_says_more": nested * (not query_is_covered),
            "proper_names_differ": float(not (is_common or query_is_covered or name_is_covered)),
            "proper_name_says_more": float(not is_common and name_is_covered and not query_is_covered),
            "inexact_proper": float(not is_common),
            "inexact_repeats": is_common * math.log(sum(len(each.places) for each in tied)),
        }
        yield root, features
