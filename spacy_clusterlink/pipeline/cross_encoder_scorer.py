"""The `cross_encoder_scorer` component."""

import warnings
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..extensions.storage import store, stored
from ..extras import depend_on_neural
from ..learn.labels import GoldDocument, Labelled, Labeller, check_labels
from ..learn.neural import cross_encoder_model
from ..learn.scoring.accuracy import accuracies
from ..learn.scoring.recipe import Recipe, Sources
from ..learn.scoring.recipes import SCREENED
from ..learn.scoring.trained_scorer import ScoringModel, TrainedScorer
from ..linking.affinities import Affinities
from ..linking.graph import graph_of
from ..linking.queries import TypeFilter
from ..linking.sources import merged
from .corpus import gold_document
from .dense_candidates import DenseCandidates
from .mentions import document_of, earlier_candidates, mention_of, spans_of, store_affinities, stored_affinities
from .trained_pipe import TrainedPipe

Corpus = Callable[[Language], Iterable[Example]]


@Language.factory(
    "cross_encoder_scorer",
    default_config={
        "model": {"@architectures": cross_encoder_model.ARCHITECTURE},
        "recipe": {"@misc": SCREENED},
        "spans_key": None,
    },
    requires=["doc.ents"],
    assigns=["span._.candidates"],
    default_score_weights={"link_acc": 1.0, "link_independent_acc": 0.0},
)
def make_cross_encoder_scorer(
    nlp: Language, name: str, model: Model | str, recipe: Recipe, spans_key: str | None
) -> "CrossEncoderScorer":
    depend_on_neural(nlp, name)
    model = cross_encoder_model.cross_encoders(model) if isinstance(model, str) else model
    return CrossEncoderScorer(nlp.vocab, name, model, recipe, spans_key).meet_disabled(nlp)


class ScorerUser:
    """An earlier component that can finish its own training only once the scorer is initialised."""

    def on_scorer_ready(self) -> None:
        raise NotImplementedError


class CrossEncoderScorer(TrainedPipe, TrainablePipe):
    """Scores mention–entity and mention–mention pairs, for the `cluster_linker` after it."""

    def __init__(self, vocab: Vocab, name: str, model: Model, recipe: Recipe, spans_key: str | None) -> None:
        TrainablePipe.__init__(self, vocab, model, name)
        TrainedPipe.__init__(self, spans_key)
        self.scoring = ScoringModel(model, recipe)
        self._labeller: Labeller | None = None

    def scorer(self, doc: Doc | None = None) -> TrainedScorer:
        self.check_trained(doc)
        return TrainedScorer(self.scoring, self._sources(doc))

    def _sources(self, doc: Doc | None = None, *, for_training: bool = False) -> Sources:
        generator, dense = self.generator(doc), self.neighbours.nearest(DenseCandidates, doc)
        space = None if dense is None else dense.space(doc, for_training=for_training)
        return Sources(generator.searcher, generator.k, space)

    def predict(self, docs: Iterable[Doc]) -> list[Affinities]:
        predictions = []
        for doc in docs:
            scorer, spans = self.scorer(doc), spans_of(doc, self.spans_key)
            searcher, types = scorer.sources.searcher, TypeFilter(self.generator(doc).types)
            mentions = [mention_of(span, candidates=earlier_candidates(span, searcher.index)) for span in spans]
            predictions.append(scorer.affinities(graph_of(document_of(doc, mentions), types, searcher)))
        return predictions

    def set_annotations(self, docs: Iterable[Doc], scores: list[Affinities]) -> None:
        for doc, affinities in zip(docs, scores, strict=True):
            store_affinities(doc, self.generator(doc).kb.index, self.spans_key, affinities)
            spans = {(span.start_char, span.end_char): span for span in spans_of(doc, self.spans_key)}
            for places, ranking in zip(affinities.places, affinities.rankings, strict=True):
                ranked = [(id_, 0.0) for id_, _ in ranking.scores]  # a labelled name may propose new candidates
                for span in map(spans.__getitem__, places):
                    store("candidates", span, list(merged(stored("candidates", span), ranked)))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        dev: Corpus | None = None,
    ) -> None:
        """`dev` is labelled text that is not trained on. Whenever the weights have changed, it calibrates ψ and φ."""
        validate_get_examples(get_examples, "CrossEncoderScorer.initialize")
        self._labeller = None
        training = self._labelled(get_examples())
        check_labels(training.values(), "training")
        held_out = self._labelled(dev(nlp or Language(self.vocab)) if dev else ())
        if dev:
            check_labels(held_out.values(), "dev")
        elif not self.scoring.recipe.corrects:
            fault = (
                f"'{self.name}' has no 'dev' in [initialize], so ψ and φ are not calibrated and clustering may harm."
            )
            warnings.warn(fault, stacklevel=1)
        self.scoring.initialize(training, self._sources(for_training=True))
        self.scoring.calibrate_on(list(held_out.values()), self._sources())
        self.trained_for = self.generator().kb.index.fingerprint
        for stage in self.neighbours.present:
            if isinstance(stage, ScorerUser):
                stage.on_scorer_ready()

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
        self.check_trained()
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        sources = self._sources(for_training=True)
        for example in examples:
            document = gold_document(example.reference, self.spans_key)
            if (graph := self.scoring.training_graphs.get(document)) is None:
                graph = self.scoring.recipe.graph(sources, self._label(document), for_training=True)
            losses[self.name] += self.scoring.backpropagate(graph, sources)
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        self.model.finish_update(sgd)
        self.scoring.note_update()

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """Accuracy on the gold spans. If the pipeline was not given those, they are scored now."""
        sources, scored = self.scorer().sources, []
        for example in examples:
            document = self._label(gold_document(example.reference, self.spans_key))
            affinities = stored_affinities(example.predicted, sources.searcher.index, self.spans_key)
            places = {place for node in affinities.places for place in node} if affinities else set()
            if affinities is None or places != {mention[:2] for mention in document.mentions}:
                affinities = self.scoring.affinities(document, sources)
            scored.append((document, affinities))
        return dict(zip(("link_acc", "link_independent_acc"), accuracies(scored, sources.searcher.index), strict=True))

    def _label(self, document: GoldDocument) -> Labelled:
        if self._labeller is None:
            self._labeller = Labeller(self.generator().searcher.lexicon, TypeFilter(self.generator().types))
        return self._labeller(document)

    def _labelled(self, examples: Iterable[Example]) -> dict[GoldDocument, Labelled]:
        """A repeated document counts once, or it would see its own labels in its twin."""
        documents = (gold_document(example.reference, self.spans_key) for example in examples)
        return {document: self._label(document) for document in documents}

    def weights(self) -> dict[str, bytes]:
        return self.scoring.files(self._sources())

    def load_weights(self, files: Mapping[str, bytes]) -> None:
        self.scoring.load(files, self._sources())
