"""scispaCy's thresholds, which are on the similarity of names.

They veto links after clustering. Thinning the candidates beforehand would distort the probabilities of the rest,
and take away the evidence by which a vague mention is carried.
"""

from collections.abc import Sequence

from ...errors import ClusterlinkError
from ...kb.index import Index
from ..clustering import Decision
from ..graph import Graph, Node
from ..settings import LinkerSettings


def filtered(graph: Graph, decisions: Sequence[Decision], settings: LinkerSettings) -> list[Decision]:
    """A node and those that it carries keep their entity if it passes for any of them.

    Otherwise each takes its best candidate that passes, if that scores enough, or else they are NIL together.
    """
    passed = [_passing(node, settings, graph.index) for node in graph.nodes]
    roots = [_root(position, decisions) for position in range(len(decisions))]
    upheld = {root for root, decision, ids in zip(roots, decisions, passed, strict=True) if _entity(decision) in ids}
    result = []
    for root, decision, node, ids in zip(roots, decisions, graph.nodes, passed, strict=True):
        runners_up = [(id_, score) for id_, score in decision.scores[1:] if id_ in ids]
        if not decision.scores or root in upheld:
            result.append(Decision(decision.scores[:1] + runners_up, decision.first, decision.via, decision.step))
        elif runners_up and runners_up[0][1] >= settings.least_score:
            node.rank(node.ranking._replace(name=None))  # that name is the vetoed entity's
            result.append(Decision(runners_up, root, None, runners_up[0][1]))
        else:
            result.append(Decision([], root))
    return result


def _passing(node: Node, settings: LinkerSettings, index: Index | None) -> set[str]:
    """The ids whose names are similar enough. An exact name passes any threshold."""
    if node.kb_id:
        return {node.kb_id}
    least = settings.threshold
    kept = {id_: score for id_, score in node.candidates or () if least is None or score > least or score >= 1}
    if (without_definition := settings.least_without_definition) is None:
        return set(kept)
    if index is None:
        raise ClusterlinkError("The definition filter needs a KB. Set 'kb', or set 'filter_for_definitions' to false.")
    return {id_ for id_, score in kept.items() if score >= without_definition or _is_defined(id_, index)}


def _entity(decision: Decision) -> str | None:
    return decision.scores[0][0] if decision.scores else None


def _root(position: int, decisions: Sequence[Decision]) -> int:
    while (via := decisions[position].via) is not None:
        position = via
    return position


def _is_defined(id_: str, index: Index) -> bool:
    return (number := index.number(id_)) is not None and bool(index.definition(number))
