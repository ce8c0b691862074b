"""The `mention_tagger` component."""

import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from spacy.vocab import Vocab

from ..errors import ClusterlinkError
from ..extensions.storage import store_for_text, stored_for_text
from ..extras import depend_on_neural
from ..learn.from_labels.scorer import scorer_for
from ..learn.labels import GoldDocument
from ..learn.tagging.calibration import calibrated
from ..learn.tagging.second_opinion import SecondOpinion
from ..linking.settings import LinkerSettings
from ..linking.stages import Scorer
from .batch_pipe import BatchPipe
from .corpus import gold_document
from .cross_encoder_scorer import Corpus, CrossEncoderScorer, ScorerUser
from .label_learner import learned_for
from .mention_finder import MentionFinder, ReviserPipe
from .tfidf_candidates import TfidfCandidates
from .trained_pipe import TrainedPipe

if TYPE_CHECKING:
    from ..learn.neural.tagger import Tagger

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"

_HAS_RUN = "clusterlink.tagger"
_WEIGHTS = "second-opinion.json"


@Language.factory("mention_tagger", default_config={"spans_key": None})
def make_mention_tagger(nlp: Language, name: str, spans_key: str | None) -> "MentionTagger":
    depend_on_neural(nlp, name)
    return MentionTagger(nlp.vocab, name, spans_key).meet_disabled(nlp)


class MentionTagger(TrainedPipe, ReviserPipe, ScorerUser, BatchPipe):
    """Tells the `mention_finder` after it where the context says that mentions are. It is trained by `initialize`."""

    model = None
    precedes_generator = True

    def __init__(self, vocab: Vocab, name: str, spans_key: str | None) -> None:
        super().__init__(spans_key)
        self.vocab, self.name = vocab, name
        self.tagger: Tagger
        self.opinion_weights: dict[str, float] | None = None  # None if it is silent
        self._dev: list[GoldDocument] = []  # only until it is calibrated

    def annotate(self, docs: Sequence[Doc]) -> None:
        """The finder does the reading, since a document that lists its mentions needs none."""
        for doc in docs:
            store_for_text(f"{_HAS_RUN}.{self.spans_key or ''}", doc, True)

    def has_run(self, doc: Doc) -> bool:
        return bool(stored_for_text(f"{_HAS_RUN}.{self.spans_key or ''}", doc))

    def find_listeners(self, component: Any) -> None:
        super().find_listeners(component)
        is_used = isinstance(component, MentionFinder | TfidfCandidates | CrossEncoderScorer)
        if is_used and component.spans_key == self.spans_key:
            self.neighbours.meet(component, is_earlier=False)

    def reviser(self, finder: MentionFinder, doc: Doc | None) -> SecondOpinion | None:
        self.check_trained(doc)
        if self.opinion_weights is None:
            return None
        return replace(self._opinion(finder, doc), weights=self.opinion_weights)

    def _opinion(self, finder: MentionFinder, doc: Doc | None) -> SecondOpinion:
        kb, trained, generator = finder.required_kb(doc), self._trained_scorer(doc), self.generator(doc)
        scorer: Scorer
        if trained and kb.index.fingerprint == generator.kb.index.fingerprint:
            scorer = trained.scorer(doc)
        else:
            scorer = scorer_for(learned_for(finder, doc), generator.k, LinkerSettings.max_entities_per_mention)
        return SecondOpinion(self.tagger.tags, scorer, kb, finder.lang)

    def _trained_scorer(self, doc: Doc | None) -> CrossEncoderScorer | None:
        """One that reads every candidate would be too slow, and knows nothing when the tagger is calibrated."""
        scorer = self.neighbours.nearest(CrossEncoderScorer, doc)
        return scorer if scorer and scorer in self.neighbours.present and scorer.scoring.recipe.corrects else None

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        dev: Corpus | None = None,
        encoder: str = DEFAULT_ENCODER,
        layers: int = 3,
        steps: int | None = None,
    ) -> None:
        """`dev` is labelled text that is not trained on. It decides how much the finder heeds the tagger."""
        from ..learn.neural.tagger_training import trained_tagger

        validate_get_examples(get_examples, "MentionTagger.initialize")
        if layers < 1 or (steps is not None and steps < 1):
            raise ClusterlinkError(f"'{self.name}' got layers {layers} and steps {steps}. Give numbers from 1.")
        if dev is None:
            raise ClusterlinkError(f"'{self.name}' has no 'dev' in [initialize]. Give it a labelled corpus.")
        if not self.neighbours.is_present(MentionFinder) or not self.neighbours.is_present(TfidfCandidates):
            cure = "Put a mention_finder and a tfidf_candidates with the same spans_key after it"
            raise ClusterlinkError(f"'{self.name}' has no finder to advise. {cure}.")
        self._dev = self._whole_documents(dev(nlp or Language(self.vocab)))
        seed = (nlp and nlp.config.interpolate()["training"]["seed"]) or 0
        documents = self._whole_documents(get_examples())
        self.tagger = trained_tagger(documents, encoder=encoder, layers=layers, steps=steps, seed=seed)
        self.opinion_weights, self.trained_for = None, self.generator().kb.index.fingerprint
        if (scorer := self._trained_scorer(None)) is None or scorer.trained_for is not None:
            self.on_scorer_ready()

    def on_scorer_ready(self) -> None:
        if self._dev and (finder := self.neighbours.nearest(MentionFinder)):
            self.opinion_weights = calibrated(self._opinion(finder, None), finder.finder(None), self._dev)
        self._dev = []

    def _whole_documents(self, examples: Iterable[Example]) -> list[GoldDocument]:
        """A correction says nothing of the text around it, nor does a document whose spans have no ids."""
        documents = (gold_document(example.reference, self.spans_key) for example in examples)
        return [
            each
            for each in documents
            if not each.is_partial and (not each.spans or any(span.ids is not None for span in each.spans))
        ]

    def weights(self) -> dict[str, bytes]:
        return self.tagger.files() | {_WEIGHTS: json.dumps(self.opinion_weights).encode()}

    def load_weights(self, files: Mapping[str, bytes]) -> None:
        from ..learn.neural.tagger import Tagger

        self.tagger, self.opinion_weights, self._dev = Tagger.from_files(files), json.loads(files[_WEIGHTS]), []
