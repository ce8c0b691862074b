"""The probability that a link is right, once the document's clusters are known. ψ sees only one name."""

from collections.abc import Sequence

import cython
from cython.cimports.libc.math import log

from .calibration import logit_of, probability
from .constrained_linkage import Assignment
from .graph import Graph, Node

_HOPELESS = cython.declare(cython.double, 1e-30)
_LARGE_KB = cython.declare(cython.double, 1000)  # entities
# A ψ, so that a poor candidate does not look clear just because it stands alone.
_UNSEEN_RIVAL = cython.declare(cython.double, 0.1)


def judged(graph: Graph, assigned: Sequence[Assignment]) -> dict[int, float]:
    """An id that an earlier component set has no evidence, and keeps its weight."""
    weights = {node: each.step for node, each in enumerate(assigned) if each.entity is not None and each.via is None}
    coefficients, nodes = graph.calibration.link, graph.nodes
    for root, features in link_evidence(graph, assigned):
        weight: float = probability(coefficients, features)
        weights[root] = min(weight, _ceiling(nodes[root]))
    return weights


@cython.cfunc
def _ceiling(node: Node) -> float:
    """Of candidates that fit equally well, only one is right. ψ knows the exception: parts of a coordination."""
    best: float = node.confidence
    if best < _HOPELESS:
        return 0.0
    ties: float = 0.0
    psi: float
    for psi in cython.cast(dict, node.psi).values():
        cube = (psi / best) * (psi / best) * (psi / best)
        ties += cube * cube
    return max(best, 1 / ties)


def link_evidence(graph: Graph, assigned: Sequence[Assignment]) -> list[tuple[int, dict[str, float]]]:
    """For each node that joined its entity directly: its own evidence, and that of the nodes that it carries."""
    # In a small KB, the nearest name is often far off, and has no rival to show it.
    size: float = 0 if graph.index is None else len(graph.index)
    smallness = max(1 - log(size) / log(_LARGE_KB), 0.0) if size else 0.0
    nodes = graph.nodes
    tied: dict = {}
    for node, each in zip(nodes, assigned, strict=True):
        if (root := each.root) is not None:
            if root not in tied:
                tied[root] = []
            if float(each.strength) >= float(assigned[root].strength) / 2:
                tied[root].append(node)
    return [(root, _features(nodes[root], own, smallness)) for root, own in tied.items() if nodes[root].ranking.fit]


@cython.cfunc
def _features(node: Node, tied: list, smallness: float) -> dict:
    fit, best = node.ranking.fit, node.best or ""
    confidence: float = node.confidence
    weakest: float = min([each.psi.get(best, 0.0) for each in tied])
    psi: float = logit_of(confidence)
    total: float = 0.0
    for share in cython.cast(dict, node.psi).values():
        total += float(share)
    is_exact: cython.bint = fit.exact
    features = {
        "psi": psi,
        "weakest_tied": 0.0 if weakest == confidence else logit_of(weakest) - psi,
        "share": confidence / (total + (_UNSEEN_RIVAL + (not is_exact) * smallness * (1 - confidence))),
    }
    if is_exact:
        features["exact_alias"] = 1 - fit.exact_canonical
        return features
    name_is_covered: cython.bint = fit.name_covered > 0.95
    query_is_covered: cython.bint = fit.both_covered > 0.95 * fit.name_covered
    # "Merkel" is how one says "Angela Merkel", but "serotonin" is not "serotonin syndrome".
    is_common: cython.bint = any([each.query.name.islower() for each in tied])  # noqa: C419
    nested: float = is_common and (query_is_covered or name_is_covered)
    return features | {
        "inexact": 1.0,
        "name_says_more": nested * (not name_is_covered),
        "mention_says_more": nested * (not query_is_covered),
        "proper_names_differ": 1.0 * (not (is_common or query_is_covered or name_is_covered)),
        "proper_name_says_more": 1.0 * (not is_common and name_is_covered and not query_is_covered),
        "inexact_proper": 1.0 * (not is_common),
        "inexact_repeats": is_common * log(sum([len(each.places) for each in tied])),
    }
