"""The recipe of Angell et al.: the cross-encoders score every candidate, and every pair of mentions."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np
from scipy.sparse import coo_matrix

from ...kb.index import Index
from ...kb.storage import top
from ...linking.mention_affinity import Pair
from ...types import Array
from ..labels import Labelled
from .affinities import Predict
from .graph import Batch, Choice, LogitGraph, Tie, corefer, description, marked
from .losses import triplet_loss
from .recipe import Lesson, Recipe, Sources


class Exhaustive(Recipe):
    name = "spacy_clusterlink.Exhaustive.v1"
    corrects = False

    def __init__(self, *, margin: float, negatives: int, neighbours: int) -> None:
        self._margin, self._negatives, self._neighbours = margin, negatives, neighbours

    def graph(self, sources: Sources, document: Labelled, *, for_training: bool = False) -> LogitGraph:
        queries = document.queries
        choices = [
            Choice([member], entities, np.zeros(len(entities)), np.arange(len(entities)))
            for member, entities in enumerate(map(sources.candidates, queries))
        ]
        ties = [
            Tie((first, second), 0.0, True, {})
            for first in range(len(queries))
            for second in range(first + 1, min(first + self._neighbours + 1, len(queries)))
            if queries[first].types == queries[second].types
        ]
        return LogitGraph(document, choices, ties)

    def lessons(self, graph: LogitGraph, index: Index, predict: Predict) -> Iterator[Lesson]:
        """Negatives, and the positives of φ, are mined with the cross-encoders as they are now."""
        yield from self._entity_lessons(graph, index, predict)
        yield from self._mention_lessons(graph, predict)

    def _entity_lessons(self, graph: LogitGraph, index: Index, predict: Predict) -> Iterator[Lesson]:
        for choice, gold in zip(graph.choices, graph.document.gold, strict=True):
            if gold and gold.entities and (others := sorted(set(choice.entities.tolist()) - gold.entities)):
                mention = marked(graph.document, choice.members)
                right, wrong = (
                    [(mention, description(index, e)) for e in entities] for entities in (sorted(gold.entities), others)
                )
                hardest = [wrong[position] for position in top(predict(Batch(entities=wrong)), self._negatives)]
                yield self._lesson(Batch(entities=right + hardest), len(right))

    def _mention_lessons(self, graph: LogitGraph, predict: Predict) -> Iterator[Lesson]:
        gold, mentions = graph.document.gold, [marked(graph.document, choice.members) for choice in graph.choices]
        verdicts = {tie.pair: corefer(gold[tie.pair[0]], gold[tie.pair[1]]) for tie in graph.ties}
        pairs = [pair for pair, same in verdicts.items() if same is not None]
        if any(verdicts.values()):
            logits = predict(Batch(mentions=[(mentions[first], mentions[second]) for first, second in pairs]))
            same = np.array([verdicts[pair] for pair in pairs])
            for anchor, positives, negatives in mined_triplets(pairs, same, logits, self._negatives):
                batch = Batch(mentions=[(mentions[anchor], mentions[other]) for other in positives + negatives])
                yield self._lesson(batch, len(positives))

    def _lesson(self, batch: Batch, positives: int) -> Lesson:
        return Lesson(batch, partial(triplet_loss, positives=positives, margin=self._margin))


def mined_triplets(
    pairs: Sequence[Pair], same: Array, logits: Array, negatives: int
) -> Iterator[tuple[int, list[int], list[int]]]:
    """Each anchor, its neighbours in the maximum spanning tree of its gold cluster, and its hardest negatives."""
    from scipy.sparse.csgraph import minimum_spanning_tree  # slow to import

    ends, size = np.array(pairs), int(np.max(pairs)) + 1
    lengths = (
        1.0 + logits.max() - logits[same].astype(np.float64)
    )  # SciPy finds the least tree, and takes 0 for no edge
    tree = minimum_spanning_tree(coo_matrix((lengths, tuple(ends[same].T)), (size, size)))
    neighbours = (tree + tree.T).tolil().rows
    for anchor in range(size):
        wrong_pairs = np.flatnonzero(~same & (ends == anchor).any(axis=1))
        if neighbours[anchor] and len(wrong_pairs):
            hardest = wrong_pairs[top(logits[wrong_pairs], negatives)]
            yield anchor, list(neighbours[anchor]), (ends[hardest].sum(axis=1) - anchor).tolist()
