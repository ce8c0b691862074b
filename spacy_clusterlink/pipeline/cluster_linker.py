"""The `cluster_linker` component."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import groupby
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..evaluation.metrics.confidence import outcomes, tuned
from ..evaluation.metrics.nel import nel_scores
from ..garbage import rare_collections
from ..kb.branches import Under
from ..kb.index import Index
from ..kb.knowledge_base import KnowledgeBase
from ..learn.from_labels.scorer import scorer_for
from ..linking.affinities import ScoredEarlier
from ..linking.linker import Linker, RecordLinker
from ..linking.queries import TypesSetting
from ..linking.scispacy.candidates import ScispacyGenerator, ScispacySource
from ..linking.scispacy.linker_names import kb_named
from ..linking.scorers import CandidateScorer
from ..linking.settings import LinkerSettings
from ..linking.stages import Scorer
from ..types import Document
from .corpus import example_of, labelled_record
from .dense_candidates import DenseCandidates
from .kb_pipe import UnderSetting
from .label_learner import learned_for
from .mentions import (
    document_of,
    earlier_candidates,
    given_id,
    has_users_candidates,
    mention_of,
    plain_mentions,
    spans_of,
    store_links,
    stored_affinities,
)
from .pipeline_linker import PipelineLinker
from .stages import linker_of_stages
from .tfidf_candidates import BorrowingPipe, TfidfCandidates
from .trained_pipe import TrainedPipe

_PROPOSERS = (TfidfCandidates, TrainedPipe)  # the stages that give mentions their candidates


@Language.factory(
    "cluster_linker",
    default_config={
        "kb": None,
        "under": None,
        "linker_name": None,
        "candidate_generator": None,
        **asdict(LinkerSettings()),
    },
    requires=["doc.ents"],
    assigns=["token.ent_kb_id", "span._.cluster", "span._.kb_ents", "span._.candidates", "span._.why"],
    default_score_weights={"nel_micro_f": 0.0, "nel_micro_p": None, "nel_micro_r": None},
)
def make_cluster_linker(
    nlp: Language,
    name: str,
    kb: str | None,
    under: UnderSetting,
    linker_name: str | None,
    candidate_generator: Any,
    types: dict[str, str | list[str]] | None,
    nil: bool,
    nil_threshold: float | None,
    independent: bool,
    overwrite: bool,
    k: int,
    spans_key: str | None,
    resolve_abbreviations: bool,
    threshold: float | None,
    filter_for_definitions: bool | None,
    no_definition_threshold: float | None,
    max_entities_per_mention: int,
) -> "ClusterLinker":
    if linker_name is not None and kb is None and candidate_generator is None:
        kb = kb_named(linker_name)
    settings = LinkerSettings(
        types=types,
        nil=nil,
        nil_threshold=nil_threshold,
        independent=independent,
        overwrite=overwrite,
        k=k,
        spans_key=spans_key,
        resolve_abbreviations=resolve_abbreviations,
        threshold=threshold,
        filter_for_definitions=filter_for_definitions,
        no_definition_threshold=no_definition_threshold,
        max_entities_per_mention=max_entities_per_mention,
    )
    return ClusterLinker(nlp, name, kb, under, settings, candidate_generator).meet_disabled(nlp)


def _setting(name: str) -> Any:
    """An attribute that stands for a setting, since scispaCy's users write `linker.threshold = 0.9`."""

    def change(linker: "ClusterLinker", value: Any) -> None:
        linker.settings = replace(linker.settings, **{name: value})

    return property(lambda linker: getattr(linker.settings, name), change)


class ClusterLinker(BorrowingPipe):
    """Clusters a document's mentions with their candidates, at most one entity to a cluster."""

    k = _setting("k")
    resolve_abbreviations = _setting("resolve_abbreviations")
    threshold = _setting("threshold")
    filter_for_definitions = _setting("filter_for_definitions")
    no_definition_threshold = _setting("no_definition_threshold")
    max_entities_per_mention = _setting("max_entities_per_mention")

    def __init__(
        self, nlp: Language, name: str, kb: str | None, under: Under, settings: LinkerSettings, generator: Any
    ) -> None:
        super().__init__(nlp, name, kb, under, settings.spans_key)
        self.settings, self.candidate_generator = settings, generator
        self._configured_nil = [settings.nil, settings.nil_threshold]
        self._tuned_threshold: float | None = None
        self._saved_types: TypesSetting = None  # a generator's, if it was saved without that generator
        self._has_warned = False

    def annotate(self, docs: Sequence[Doc]) -> None:
        for _, group in groupby(docs, self._earlier_stages):
            with rare_collections():
                self._link(list(group))

    def _link(self, docs: Sequence[Doc]) -> None:
        linker, spans = self._linker(docs), [spans_of(doc, self.spans_key) for doc in docs]
        results = linker.link_lazily(list(map(partial(self._document, linker), docs, spans)))
        for doc, own, linked in zip(docs, spans, results, strict=True):
            store_links(doc, self.spans_key, own, linked, overwrite=self.settings.overwrite)

    def _earlier_stages(self, doc: Doc) -> tuple[TfidfCandidates | None, DenseCandidates | None, bool]:
        """The generator and any name encoder whose work the Doc holds, and whether the user's takes their place."""
        generator, dense = self.lender(doc), self.neighbours.nearest(DenseCandidates, doc)
        is_alone = not (self._present_stages() or (generator and generator.has_run(doc)))
        is_borrowing = not (self.has_kb_setting or self._scispacy or self.under)
        is_replaced = is_alone and is_borrowing and any(map(has_users_candidates, spans_of(doc, self.spans_key)))
        return generator, dense if dense and dense.has_run(doc) else None, is_replaced

    def _present_stages(self) -> list[Any]:
        return [stage for stage in self.neighbours.present if isinstance(stage, _PROPOSERS)]

    def _linker(self, docs: Sequence[Doc]) -> Linker:
        """A `Linker` that takes up what the earlier components have done to these Docs."""
        generator, dense, is_replaced = self._earlier_stages(docs[0])
        kb = None if is_replaced else self.kb_for(docs[0])
        settings = self.settings_after(generator)
        source = ScispacySource(self._scispacy, settings.k, kb) if self._scispacy else None
        if kb is None:
            return Linker(source=source, scorer=CandidateScorer(), lang=self.lang, under=self.under, **vars(settings))
        space = dense.space(docs[0]) if dense and dense.trained_for == kb.index.fingerprint else None
        k = generator.k if generator and generator.kb.index.fingerprint == kb.index.fingerprint else settings.k
        learned = learned_for(self, docs[0])
        scorer: Scorer = scorer_for(learned, k, settings.max_entities_per_mention, space)
        if any(affinities := [stored_affinities(doc, kb.index, self.spans_key) for doc in docs]):
            scorer = ScoredEarlier(affinities, scorer)
        linker = Linker(kb, source=source, scorer=scorer, lang=self.lang, **vars(settings))
        linker.corrections = learned.corrector
        return linker

    def _document(self, linker: Linker, doc: Doc, spans: Sequence[Span]) -> Document:
        index = None if linker.kb is None else linker.kb.index
        takes_candidates = self._scispacy is None or isinstance(linker.scorer, ScoredEarlier)
        mentions = plain_mentions(doc, spans) or [
            mention_of(
                span,
                given_id(span, index, overwrite=self.settings.overwrite),
                earlier_candidates(span, index) if takes_candidates else None,
            )
            for span in spans
        ]
        if linker.source is None and {mention.candidates for mention in mentions if not mention.kb_id} == {None}:
            self._warn_of_no_candidates()
        return document_of(doc, mentions)

    def _warn_of_no_candidates(self) -> None:
        if not self._has_warned:
            self._has_warned = True
            warnings.warn(
                f"'{self.name}' has no candidates, so it only clusters mentions with each other. "
                "To link them, set its 'kb' to a KB file or an index folder.",
                stacklevel=1,
            )

    def linker_for(
        self,
        nlp: Language,
        *,
        top_k: int,
        explain: bool,
        keep_ids: bool = False,
        negation: bool | None = None,
        attributes: Iterable[str] = (),
    ) -> RecordLinker:
        """What links records as the whole pipeline would."""
        kb, settings = self.kb_for(None), replace(self.settings_after(self.lender(None)), overwrite=not keep_ids)
        plain = None
        if kb is not None and self._scispacy is None and not attributes:
            plain = linker_of_stages(nlp, self, kb, settings, top_k=top_k, explain=explain, negation=negation)
        return plain or PipelineLinker(
            nlp, top_k=top_k, explain=explain, keep_ids=keep_ids, negation=negation, attributes=attributes
        )

    def tune(self, examples: Iterable[Example], *, precision: float | None = None) -> float:
        """Set and return the `nil_threshold` with the best F1 on the gold spans, or the lowest with that precision."""
        before, self.settings = self.settings, replace(self.settings, nil=False)
        try:
            linked, doc = [], None
            for reference in (example.reference for example in examples):
                doc = (example := example_of(reference, self.spans_key)).predicted
                for pipe in (*self._stages_for(doc), self):
                    pipe(doc)
                linked.append(labelled_record(example, self.spans_key))
            best = tuned(outcomes(linked, [self.required_kb(doc).index]), precision).threshold
        finally:
            self.settings = before
        self._use_tuned(best)
        return best

    def _stages_for(self, doc: Doc) -> list[Any]:
        """The stages before it in the pipeline that made the Doc."""
        if (generator := self.lender(doc)) is None or generator in self.neighbours.present:
            return self._present_stages()
        return [stage for stage in self.neighbours.met if stage.vocab is doc.vocab and isinstance(stage, _PROPOSERS)]

    def _use_tuned(self, threshold: float) -> None:
        self._tuned_threshold, self.settings = threshold, replace(self.settings, nil=True, nil_threshold=threshold)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        return nel_scores([labelled_record(example, self.spans_key) for example in examples], self.indexes())

    @property
    def candidate_generator(self) -> Any:
        """scispaCy's generator, if it is the source of candidates."""
        return self._scispacy and self._scispacy.generate

    @candidate_generator.setter
    def candidate_generator(self, generator: Any) -> None:
        self._scispacy = None if generator is None else ScispacyGenerator(generator)

    def given_kb(self, doc: Doc | None) -> KnowledgeBase | None:
        if self.own_kb is None and self._scispacy and self._scispacy.kb is not None:
            return self._scispacy.kb
        return super().given_kb(doc)

    def settings_after(self, generator: TfidfCandidates | None) -> LinkerSettings:
        """A linker that borrows a generator's KB borrows its types too."""
        if self.has_kb_setting or self.settings.types:
            return self.settings
        return replace(self.settings, types=generator.types if generator else self._saved_types)

    def indexes(self) -> list[Index]:
        return [] if (kb := self.kb_for(None)) is None else [kb.whole_index]

    def state(self) -> dict[str, Any]:
        state: dict[str, Any] = {}
        if self._tuned_threshold is not None:
            state["tuned"] = {"nil_threshold": self._tuned_threshold, "in_place_of": self._configured_nil}
        if not self.has_kb_setting and (types := self.settings_after(self.lender(None)).types):
            state["types"] = types
        return state

    def load_state(self, state: dict[str, Any]) -> None:
        """A threshold that has been put in the config since tuning wins."""
        self._saved_types = state.get("types")
        if "tuned" in state and list(state["tuned"]["in_place_of"]) == self._configured_nil:
            self._use_tuned(state["tuned"]["nil_threshold"])
