"""The `label_learner` component."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples

from ..entity import Entity, merged
from ..errors import ClusterlinkError
from ..extensions.storage import store_for_text, stored_for_text
from ..kb.extended import extended
from ..learn.from_labels.learning import Learner
from ..learn.from_labels.model import LearnedModel
from ..learn.labels import GoldDocument
from ..linking.finding.finder import NameFinder
from ..linking.linker import FinderComponent, LinkerComponent
from ..linking.queries import TypeFilter
from .batch_pipe import BatchPipe
from .corpus import gold_document
from .kb_pipe import KbPipe
from .neighbours import Stage
from .saved_files import SavedFiles
from .tfidf_candidates import TfidfCandidates

_MODEL = "learned.json"
_HAS_RUN = "clusterlink.learned"


@Language.factory("label_learner", default_config={"spans_key": None})
def make_label_learner(nlp: Language, name: str, spans_key: str | None) -> "LabelLearner":
    return LabelLearner(name, spans_key)


class LabelLearner(Stage, SavedFiles, BatchPipe):
    """Holds what labels and corrections have taught, for the `mention_finder` and the `cluster_linker` after it."""

    model = None

    def __init__(self, name: str, spans_key: str | None) -> None:
        super().__init__(spans_key)
        self.name, self.learned = name, LearnedModel()
        self._later: list[KbPipe] = []
        self._checked: str | None = None  # the fingerprint of the KB whose ids were last checked

    def annotate(self, docs: Sequence[Doc]) -> None:
        for doc in docs:
            store_for_text(f"{_HAS_RUN}.{self.spans_key or ''}", doc, True)

    def has_run(self, doc: Doc) -> bool:
        return bool(stored_for_text(f"{_HAS_RUN}.{self.spans_key or ''}", doc))

    def on_pipeline_change(self) -> None:
        super().on_pipeline_change()
        self._later = []

    def find_listeners(self, component: Any) -> None:
        super().find_listeners(component)
        if isinstance(component, KbPipe) and component.spans_key == self.spans_key:
            self._later.append(component)

    def model_for(self, pipe: KbPipe, doc: Doc | None) -> LearnedModel:
        """It says once which of its ids a component's KB lacks."""
        if (kb := pipe.kb_for(doc)) is not None and self._checked != kb.whole_index.fingerprint:
            self._checked = kb.whole_index.fingerprint
            self.learned.report_lost_ids(kb.whole_index)
        if kb is None or kb.index is kb.whole_index:
            return self.learned
        return self.learned.within(kb.index, kb.whole_index)

    def initialize(self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None) -> None:
        """Learn afresh. Examples with no gold id or NIL, such as spaCy's own stand-in, change nothing."""
        validate_get_examples(get_examples, "LabelLearner.initialize")
        documents = [gold_document(example.reference, self.spans_key) for example in get_examples()]
        if any(span.ids is not None for document in documents for span in document.spans):
            self.learn(documents, LearnedModel())

    def learn(self, documents: Sequence[GoldDocument], earlier: LearnedModel) -> None:
        if not self._later:
            raise ClusterlinkError(f"'{self.name}' has no KB. Put a cluster_linker with the same spans_key after it.")
        earlier = replace(earlier, entities=_merged(earlier.entities, documents))
        self.extend_kbs(earlier.entities)
        last = self._later[-1]
        earlier.report_lost_ids(last.kb.whole_index)
        nested = any(pipe.nested for pipe in self._later if isinstance(pipe, FinderComponent))
        finder = NameFinder(last.kb, last.lang, nested=nested)
        self.learned = Learner(finder, TypeFilter(self._types())).learned(earlier, documents)
        self._checked = last.kb.whole_index.fingerprint

    def extend_kbs(self, entities: Sequence[Entity]) -> None:
        """A discovery has no place in the hierarchy, so it goes under whatever the pipeline is held to."""
        roots = [root for pipe in self._later for root in pipe.under]
        for pipe in self._later:
            if pipe.own_kb is not None and entities:
                pipe.own_kb = extended(pipe.own_kb, [replace(each, parents=each.parents or roots) for each in entities])

    def _types(self) -> Any:
        settings = [pipe.settings.types for pipe in self._later if isinstance(pipe, LinkerComponent)]
        settings += [pipe.types for pipe in self._later if isinstance(pipe, TfidfCandidates)]
        return next(filter(None, settings), None)

    def files(self) -> dict[str, bytes]:
        return {_MODEL: self.learned.to_bytes()}

    def load_files(self, files: Mapping[str, bytes]) -> None:
        self.learned, self._checked = LearnedModel.from_bytes(files[_MODEL], self.name), None


def learned_for(pipe: KbPipe, doc: Doc | None) -> LearnedModel:
    """What the learner before a component has learned, unless that learner is disabled."""
    learner = pipe.neighbours.enabled(LabelLearner, doc)
    return learner.model_for(pipe, doc) if learner else _NOTHING


def _merged(earlier: Iterable[Entity], documents: Iterable[GoldDocument]) -> tuple[Entity, ...]:
    records: dict[str, list[Entity]] = {}
    for entity in (*earlier, *(entity for document in documents for entity in document.entities)):
        records.setdefault(entity.concept_id, []).append(entity)
    return tuple(merged(*same) for same in records.values())


_NOTHING = LearnedModel()
