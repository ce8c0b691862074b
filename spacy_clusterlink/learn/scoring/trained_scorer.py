"""The cross-encoders and their recipe as a stage of the linker, with their training."""

import json
from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass

from thinc.api import Model

from ...errors import ClusterlinkError
from ...linking.affinities import Affinities
from ...linking.graph import Graph
from ...linking.scorers import entities_of
from ...linking.sources import merged
from ...types import Mention
from ..labels import GoldDocument, Labelled
from ..neural import cross_encoder_model
from ..progress import tracked
from .affinities import Scale, Scales, affinities_of, answered, calibrated
from .graph import LogitGraph
from .recipe import Recipe, Sources

_SCALES = "scales.json"


class ScoringModel:
    """All that is trained: the cross-encoders, what the recipe fits before them, and the scales of ψ and φ."""

    def __init__(self, encoders: Model, recipe: Recipe) -> None:
        self.encoders, self.recipe = encoders, recipe
        self._scales, self._is_calibrated = Scales(), True
        # Only for training, and not saved. A graph does not depend on the cross-encoders, so it is made once.
        self.training_graphs: dict[GoldDocument, LogitGraph] = {}
        self._dev_graphs: list[LogitGraph] = []

    def affinities(self, document: Labelled, sources: Sources) -> Affinities:
        """One document at a time, so that no score depends on the batch."""
        from ..neural.threads import one_thread

        index = sources.searcher.index
        with one_thread():
            graph = self.recipe.graph(sources, document)
        with one_thread() if cross_encoder_model.is_tiny(self.encoders) else nullcontext():
            graph = answered(graph, index, self.encoders.predict)
        return affinities_of(graph, index, self._current_scales(sources))

    def initialize(self, training: Mapping[GoldDocument, Labelled], sources: Sources) -> None:
        self.encoders.initialize()
        if self.recipe.corrects:
            cross_encoder_model.silence(self.encoders)
        self.training_graphs = dict(zip(training, self.recipe.fit(sources, list(training.values())), strict=True))
        self._scales, self._dev_graphs = Scales(), []

    def calibrate_on(self, dev: Sequence[Labelled], sources: Sources) -> None:
        """From now on, whenever the weights have changed."""
        self._dev_graphs = [self.recipe.graph(sources, document) for document in tracked(dev, "Reading dev")]
        self.note_update()

    def note_update(self) -> None:
        self._is_calibrated = False

    def backpropagate(self, graph: LogitGraph, sources: Sources) -> float:
        """Add the gradients for a training graph, and return its loss."""
        total = 0.0
        for lesson in self.recipe.lessons(graph, sources.searcher.index, self.encoders.predict):
            logits, backprop = self.encoders.begin_update(lesson.batch)
            loss, gradient = lesson.loss(logits)
            if gradient.any():
                backprop(gradient)
            total += loss
        return total

    def _current_scales(self, sources: Sources) -> Scales:
        if self._dev_graphs and not self._is_calibrated:
            index = sources.searcher.index
            self._scales = calibrated([answered(graph, index, self.encoders.predict) for graph in self._dev_graphs])
        self._is_calibrated = True
        return self._scales

    def files(self, sources: Sources) -> dict[str, bytes]:
        scales = json.dumps({"recipe": self.recipe.name, "scales": self._current_scales(sources)})
        return cross_encoder_model.files_of(self.encoders) | self.recipe.files() | {_SCALES: scales.encode()}

    def load(self, files: Mapping[str, bytes], sources: Sources) -> None:
        saved = json.loads(files[_SCALES])
        if saved["recipe"] != self.recipe.name:
            raise ClusterlinkError(f"The scorer was trained with the recipe {saved['recipe']}. Keep that recipe.")
        cross_encoder_model.load_files(self.encoders, files)
        self.recipe.load(sources, files)
        self._scales, self._dev_graphs = Scales(*(Scale(*scale) for scale in saved["scales"])), []


@dataclass(frozen=True)
class TrainedScorer:
    model: ScoringModel
    sources: Sources

    def score(self, graphs: Sequence[Graph]) -> None:
        for graph in graphs:
            self.affinities(graph).apply_to(graph)
            for node in graph.nodes:  # a labelled name may propose entities that no source did
                node.candidates = merged(node.candidates, [(id_, 0.0) for id_, _ in node.ranking.scores])

    def affinities(self, graph: Graph) -> Affinities:
        index = self.sources.searcher.index
        if graph.index is None or graph.index.fingerprint != index.fingerprint:
            raise ClusterlinkError("The scorer was trained for another KB. Use that KB, or train it again.")
        placed = sorted(((place, node.query) for node in graph.nodes for place in node.places), key=lambda p: p[0])
        mentions, queries = [Mention(*place) for place, _ in placed], [query for _, query in placed]
        supplied = {
            node.query: entities_of([id_ for id_, _ in node.candidates], node.query, index)
            for node in reversed(graph.nodes)
            if node.candidates is not None
        }
        document = Labelled(graph.text, mentions, queries, [None] * len(queries))
        return self.model.affinities(document, self.sources._replace(supplied=supplied))
