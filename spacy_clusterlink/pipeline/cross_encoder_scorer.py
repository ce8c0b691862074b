"""The `cross_encoder_scorer` component."""

import json
import warnings
from collections.abc import Callable, Iterable, Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from thinc.api import Model, Optimizer

from .. import extensions
from ..errors import ClusterlinkError
from ..extras import depend_on_neural
from ..learn.gold import GoldDocument, gold_document
from ..learn.labels import Labelled, Labeller, check_labels
from ..learn.neural import cross_encoder_model
from ..learn.scoring.accuracy import accuracies
from ..learn.scoring.affinities import Affinities, Scale, Scales, affinities_of, answered, calibrated
from ..learn.scoring.graph import Graph
from ..learn.scoring.recipe import Recipe, Sources
from ..learn.scoring.recipes import SCREENED
from .affinities import store_affinities, stored_affinities
from .after_candidates import AfterCandidates, add_candidates, nearest_before
from .dense_candidates import DenseCandidates
from .mentions import DocMentions, spans_of
from .rankings import entities_of

_SCALES = "scales.json"

Corpus = Callable[[Language], Iterable[Example]]


@Language.factory(
    "cross_encoder_scorer",
    default_config={
        "model": {"@architectures": cross_encoder_model.ARCHITECTURE},
        "recipe": {"@misc": SCREENED},
        "spans_key": None,
    },
    assigns=["span._.candidates"],
    default_score_weights={"link_acc": 1.0, "link_independent_acc": 0.0},
)
def make_cross_encoder_scorer(
    nlp: Language, name: str, model: Model | str, recipe: Recipe, spans_key: str | None
) -> "CrossEncoderScorer":
    depend_on_neural(nlp, name)
    model = cross_encoder_model.cross_encoders(model) if isinstance(model, str) else model
    return CrossEncoderScorer(nlp, name, model, recipe, spans_key)


class CrossEncoderScorer(AfterCandidates, TrainablePipe):
    """Scores mention–entity and mention–mention pairs, for the `cluster_linker` after it."""

    def __init__(self, nlp: Language, name: str, model: Model, recipe: Recipe, spans_key: str | None) -> None:
        TrainablePipe.__init__(self, nlp.vocab, model, name)
        self._nlp, self._recipe, self._spans_key = nlp, recipe, spans_key
        self._scales = Scales()
        self._is_calibrated = True
        # Only for training, and not saved. A graph does not depend on the cross-encoders, so it is made once.
        self._labeller: Labeller | None = None
        self._training_graphs: dict[GoldDocument, Graph] = {}
        self._dev_graphs: list[Graph] = []

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        dev: Corpus | None = None,
    ) -> None:
        """`dev` is labelled text that is not trained on. Whenever the weights have changed, it calibrates ψ and φ."""
        validate_get_examples(get_examples, "CrossEncoderScorer.initialize")
        training = self._labelled(get_examples())
        check_labels(training.values(), "training")
        held_out = list(self._labelled(dev(self._nlp)).values()) if dev else []
        if dev:
            check_labels(held_out, "dev")
        elif not self._recipe.corrects:
            message = (
                f"'{self.name}' has no 'dev' in [initialize], so ψ and φ are not calibrated and clustering may harm."
            )
            warnings.warn(message, stacklevel=1)
        self.model.initialize()
        if self._recipe.corrects:
            cross_encoder_model.silence(self.model)
        graphs = self._recipe.fit(self._sources(for_training=True), list(training.values()))
        self._training_graphs = dict(zip(training, graphs, strict=True))
        self._dev_graphs = [self._recipe.graph(self._sources(), document) for document in held_out]
        self._scales, self._is_calibrated = Scales(), False

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """The encoder's own configuration sets the dropout."""
        validate_examples(examples, "CrossEncoderScorer.update")
        self._check_trained()
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        for example in examples:
            for lesson in self._recipe.lessons(self._training_graph(example), self._index(), self.model.predict):
                logits, backprop = self.model.begin_update(lesson.batch)
                loss, gradient = lesson.loss(logits)
                if gradient.any():
                    backprop(gradient)
                losses[self.name] += loss
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        self.model.finish_update(sgd)
        self._is_calibrated = False

    def predict(self, docs: Iterable[Doc]) -> list[Affinities]:
        """One document at a time, so that no score depends on the batch."""
        predictions = []
        for doc in docs:
            found = self._mentions(doc)
            document = Labelled(found.text, found.mentions, found.queries, [None] * len(found.queries))
            predictions.append(self._affinities(document, self._sources()._replace(supplied=self._supplied(found))))
        return predictions

    def set_annotations(self, docs: Iterable[Doc], scores: list[Affinities]) -> None:
        for doc, affinities in zip(docs, scores, strict=True):
            store_affinities(doc, self._index(), self._spans_key, affinities)
            spans = {(span.start_char, span.end_char): span for span in spans_of(doc, self._spans_key)}
            for places, ranking in zip(affinities.places, affinities.rankings, strict=True):
                # Those that only a labelled name proposed. The generators did not score them.
                add_candidates([spans[place] for place in places], [(id_, 0.0) for id_, _ in ranking.scores])

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Accuracy on the gold spans. If the pipeline was not given those, they are scored now."""
        scored = []
        for example in examples:
            document = self._label(gold_document(example.reference, self._spans_key))
            found = stored_affinities(example.predicted, self._index(), self._spans_key)
            places = {place for node in found.places for place in node} if found else set()
            if found is None or places != {mention[:2] for mention in document.mentions}:
                found = self._affinities(document, self._sources())
            scored.append((document, found))
        return dict(zip(("link_acc", "link_independent_acc"), accuracies(scored, self._index()), strict=True))

    def _mentions(self, doc: Doc) -> DocMentions:
        return DocMentions(doc, spans_of(doc, self._spans_key), self._generator()._types)

    def _supplied(self, found: DocMentions) -> dict[Any, np.ndarray]:
        """The candidates that a component of the user's own has set, in place of ours."""
        return {
            query: entities_of([id_ for id_, _ in extensions.scored_ids("candidates", span)], query, self._index())
            for query, (span, *_) in found.by_query().items()
            if extensions.stored("candidates", span) is not None
            and extensions.stored(extensions.CANDIDATES_SOURCE, span) is None
        }

    def _sources(self, *, for_training: bool = False) -> Sources:
        generator, dense = self._generator(), nearest_before(self._nlp, self, DenseCandidates, self._spans_key)
        return Sources(generator._searcher(), generator._k, dense._space(for_training=for_training) if dense else None)

    def _affinities(self, document: Labelled, sources: Sources) -> Affinities:
        from ..learn.neural.threads import one_thread

        self._check_trained()
        with one_thread():
            graph = self._recipe.graph(sources, document)
        with one_thread() if cross_encoder_model.is_tiny(self.model) else nullcontext():
            graph = answered(graph, self._index(), self.model.predict)
        return affinities_of(graph, self._index(), self._current_scales())

    def _current_scales(self) -> Scales:
        if self._dev_graphs and not self._is_calibrated:
            self._scales = calibrated([answered(g, self._index(), self.model.predict) for g in self._dev_graphs])
        self._is_calibrated = True
        return self._scales

    def _label(self, document: GoldDocument) -> Labelled:
        self._labeller = self._labeller or Labeller(self._index(), self._generator()._types)
        return self._labeller(document)

    def _labelled(self, examples: Iterable[Example]) -> dict[GoldDocument, Labelled]:
        """A repeated document counts once, or it would see its own labels in its twin."""
        documents = (gold_document(example.reference, self._spans_key) for example in examples)
        return {document: self._label(document) for document in documents}

    def _training_graph(self, example: Example) -> Graph:
        document = gold_document(example.reference, self._spans_key)
        known = self._training_graphs.get(document)
        return known or self._recipe.graph(self._sources(for_training=True), self._label(document), for_training=True)

    def _check_trained(self) -> None:
        if not self.model.shims:
            raise self._untrained()

    def _files(self) -> dict[str, bytes]:
        if not self.model.shims:
            return {}
        scales = {_SCALES: json.dumps({"recipe": self._recipe.name, "scales": self._current_scales()}).encode()}
        return cross_encoder_model.files_of(self.model) | self._recipe.files() | scales | self._kb_file()

    def _load(self, files: Mapping[str, bytes]) -> None:
        self._check_kb(files)
        stored = json.loads(files[_SCALES])
        if stored["recipe"] != self._recipe.name:
            raise ClusterlinkError(f"'{self.name}' was trained with the recipe {stored['recipe']}. Keep that recipe.")
        cross_encoder_model.load_files(self.model, files)
        self._recipe.load(self._sources(), files)
        self._scales, self._dev_graphs = Scales(*(Scale(*each) for each in stored["scales"])), []
