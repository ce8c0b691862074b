"""The accuracies that the scorer reports to spaCy."""

from collections.abc import Iterable

from ...kb.index import Index
from ...linking.affinities import Affinities
from ...linking.clustering import link_nodes
from ..labels import Labelled


def accuracies(scored: Iterable[tuple[Labelled, Affinities]], index: Index) -> list[float | None]:
    """With clustering and without, over the mentions that have a gold id, and with no NIL."""
    hits, total = [0, 0], 0
    for document, (places, rankings, edges) in scored:
        gold = {m[:2]: each for m, each in zip(document.mentions, document.gold, strict=True) if each and each.ids}
        total += len(gold)
        for run, phi in enumerate((edges, [])):
            for node, link in zip(places, link_nodes(rankings, phi, 0.0), strict=True):
                entity = index.number(link.scores[0][0]) if link.scores else None
                hits[run] += sum(entity in gold[place].entities for place in node if place in gold)
    return [count / total if total else None for count in hits]
