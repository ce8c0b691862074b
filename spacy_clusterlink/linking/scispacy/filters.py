"""scispaCy's thresholds, which are on the similarity of names.

They veto links after clustering. Thinning the candidates beforehand would distort the probabilities of the rest,
and take away the evidence by which a vague mention is carried.
"""

from collections.abc import Iterable, Sequence

from ...errors import ClusterlinkError
from ...kb.index import Index
from ..document import Link
from ..mention_affinity import Node
from .settings import ScispacySettings


def passing(candidates: Iterable[tuple[str, float]], settings: ScispacySettings, index: Index | None) -> set[str]:
    """The ids whose names are similar enough. An exact name passes any threshold."""
    least = settings.threshold
    kept = {id_: score for id_, score in candidates if least is None or score > least or score >= 1}
    if (without_definition := settings.least_without_definition) is None:
        return set(kept)
    if index is None:
        raise ClusterlinkError("The definition filter needs a KB. Set 'kb', or set 'filter_for_definitions' to false.")
    return {id_ for id_, score in kept.items() if score >= without_definition or _is_defined(id_, index)}


def filtered(
    links: Sequence[Link], nodes: Sequence[Node], passed: Sequence[set[str]], least_score: float
) -> list[Link]:
    """A node and those that it carries keep their entity if it passes for any of them.

    Otherwise each takes its best candidate that passes, if that scores enough, or else they are NIL together.
    """
    roots = [_root(position, links) for position in range(len(links))]
    upheld = {root for root, link, ids in zip(roots, links, passed, strict=True) if _entity(link) in ids}
    result = []
    for root, link, node, ids in zip(roots, links, nodes, passed, strict=True):
        runners_up = [(id_, score) for id_, score in link.scores[1:] if id_ in ids]
        if not link.scores or root in upheld:
            result.append(link._replace(scores=link.scores[:1] + runners_up))
        elif runners_up and runners_up[0][1] >= least_score:
            node.ranking = node.ranking._replace(name=None)  # that name is the vetoed entity's
            result.append(Link(runners_up, root, None, runners_up[0][1]))
        else:
            result.append(Link([], root))
    return result


def _entity(link: Link) -> str | None:
    return link.scores[0][0] if link.scores else None


def _root(position: int, links: Sequence[Link]) -> int:
    while (via := links[position].via) is not None:
        position = via
    return position


def _is_defined(id_: str, index: Index) -> bool:
    return (number := index.number(id_)) is not None and bool(index.definition(number))
