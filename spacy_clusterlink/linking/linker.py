"""The linker. The components, the command and its workers all call it."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, replace
from itertools import repeat
from os import PathLike
from typing import Any, Protocol, runtime_checkable

from ..errors import ClusterlinkError, bad_input
from ..garbage import rare_collections
from ..io.documents.batches import BATCH_SIZE
from ..io.documents.records import InputRecord
from ..io.pipelines import loaded_pipeline
from ..kb.branches import Under, roots_of
from ..kb.cache import Kb
from ..kb.index import Index
from ..kb.knowledge_base import KnowledgeBase
from ..text.language import language
from ..types import Document, LinkedDocument, Mention, Record
from .clustering import Decision, decide_each
from .corrections.lookup import Corrections
from .finding.finder import NameFinder, threshold_for, with_abbreviations
from .finding.ignored_names import IgnoredNames
from .finding.weights import default_weights
from .graph import Graph, graphs_of
from .lazy_links import LazyLinks, LinkRules
from .negation import Negation
from .queries import TypeFilter
from .records import Input, add_kb_fields, document_of, input_batches, kb_fields, linked_record
from .scispacy.candidates import ScispacyGenerator, ScispacySource
from .scispacy.filters import filtered
from .scispacy.linker_names import kb_named, located
from .scorers import CandidateScorer, WordScorer
from .settings import DEFAULT_K, LinkerSettings, check_top_k
from .sources import TfidfSource
from .stages import CandidateSource, Finder, Scorer


class RecordLinker(Protocol):
    """What a command runs: a `Linker`, or a spaCy pipeline with components that only spaCy can run."""

    kb_fields: tuple[str, ...]  # what each span is told of its entity

    def link(self, documents: Iterable[Input], *, batch_size: int = BATCH_SIZE) -> Iterator[Record]: ...

    def link_batch(self, batch: Sequence[InputRecord]) -> Iterator[Record]: ...

    def indexes(self) -> list[Index]: ...

    def set_threshold(self, nil_threshold: float) -> None: ...


@runtime_checkable
class LinkerComponent(Protocol):
    """What `cluster_linker` offers to those who run a whole pipeline."""

    settings: LinkerSettings
    lang: str

    def indexes(self) -> list[Index]: ...

    def linker_for(
        self,
        nlp: Any,
        *,
        top_k: int,
        explain: bool,
        keep_ids: bool = False,
        negation: bool | None = None,
        attributes: Iterable[str] = (),
    ) -> RecordLinker: ...


@runtime_checkable
class LanguageComponent(Protocol):
    def set_language(self, lang: str) -> None: ...


@runtime_checkable
class KbComponent(Protocol):
    """Any component that takes a KB."""

    def set_under(self, under: Under) -> None: ...


@runtime_checkable
class FinderComponent(Protocol):
    nested: bool
    threshold: float

    def ignore(self, names: Iterable[str]) -> None: ...


class Linker:
    """Links the mentions of documents to a KB. Threads may share one.

    It takes the settings of `cluster_linker`, and `lang`, `nested`, `top_k`, `explain` and the like as the command
    does. Its stages are the attributes `finder`, `source` and `scorer`, and the arguments of those names replace them.
    """

    def __init__(
        self,
        kb: Kb | KnowledgeBase | None = None,
        *,
        finder: Finder | None = None,
        source: CandidateSource | None = None,
        scorer: Scorer | None = None,
        lang: str = "en",
        under: Under = None,
        nested: bool = False,
        ignore_names: Iterable[str] = (),
        top_k: int = 0,
        explain: bool = False,
        ancestors: bool = False,
        xrefs: bool = False,
        negation: bool = False,
        linker_name: str | None = None,
        candidate_generator: Any = None,
        **settings: Any,
    ) -> None:
        check_top_k(top_k)
        self.lang, self.top_k, self.explain = language(lang).code, top_k, explain
        self.kb_fields = kb_fields(ancestors=ancestors, xrefs=xrefs)
        self.negation = Negation(self.lang) if negation else None
        self.settings = _changed(LinkerSettings(overwrite=True, k=max(top_k, DEFAULT_K)), settings)
        generator = None if candidate_generator is None else ScispacyGenerator(candidate_generator)
        self._kb = _opened(kb, generator, linker_name)
        if roots := roots_of(under):
            if self._kb is None:
                raise ClusterlinkError("'under' chooses part of a KB, and there is none. Give the Linker a KB.")
            self._kb = self._kb.under(roots)
        if generator and not source:
            source = ScispacySource(generator, self.settings.k, self.kb)
        if self.kb is None and not (source or scorer):
            raise ClusterlinkError("There is nothing to link to. Give the Linker a KB file or an index folder.")

        self.finder, self.link_weights = finder, default_weights().link
        self.corrections: Corrections | None = None
        self.source = source
        self.scorer = scorer or CandidateScorer()
        if self.kb is not None:
            TypeFilter(self.settings.types).check(self.kb.index)
            self.finder = finder or NameFinder(
                self.kb,
                self.lang,
                nested=nested,
                ignored=IgnoredNames(ignore_names),
                threshold=threshold_for(self.settings.nil_threshold if self.settings.nil else None),
                explains=explain,
            )
            self.source = source or TfidfSource(self.kb, self.settings.k, lang=self.lang)
            self.scorer = scorer or WordScorer(self.settings.k, self.settings.max_entities_per_mention)

    @property
    def kb(self) -> KnowledgeBase | None:
        return self._kb

    @staticmethod
    def load(
        folder: str | PathLike[str],
        *,
        lang: str | None = None,
        under: Under = None,
        nested: bool | None = None,
        ignore_names: Iterable[str] = (),
        top_k: int = 0,
        explain: bool = False,
        ancestors: bool = False,
        xrefs: bool = False,
        negation: bool | None = None,
        attributes: Iterable[str] = (),
        **settings: Any,
    ) -> RecordLinker:
        """Open a saved or trained pipeline. Any settings replace those of its `cluster_linker`."""
        nlp = loaded_pipeline(folder)
        if not (components := linker_components(nlp)):
            raise bad_input(folder, None, "the pipeline has no cluster_linker", "Add one, or give the Linker a KB")
        keep_ids = not settings.get("overwrite", True)
        for component in components:
            component.settings = _changed(component.settings, settings)
        configure_kb_components(nlp, lang, under)
        configure_finders(nlp, nested, ignore_names, settings.get("nil_threshold"))
        linker = components[-1].linker_for(
            nlp, top_k=top_k, explain=explain, keep_ids=keep_ids, negation=negation, attributes=attributes
        )
        linker.kb_fields = kb_fields(ancestors=ancestors, xrefs=xrefs)
        return linker

    def link(self, documents: Iterable[Input], *, batch_size: int = BATCH_SIZE) -> Iterator[Record]:
        """The output record of each text or input record, in order. It reads at most one batch ahead."""
        return (record for batch in input_batches(documents, batch_size) for record in self.link_batch(batch))

    def link_batch(self, batch: Sequence[InputRecord]) -> Iterator[Record]:
        """The output records of checked input. Those before a bad one come out before its error does."""
        try:
            with rare_collections():
                records = self._linked_records([input_.record for input_ in batch])
        except Exception:
            if len(batch) > 1:
                for input_ in batch:
                    yield from self.link_batch([input_])
            raise
        yield from records

    def _linked_records(self, records: Sequence[Record]) -> list[Record]:
        documents = [document_of(record, keep_ids=not self.settings.overwrite) for record in records]
        results = self.link_documents(documents, with_candidates=self.top_k > 0, explain=self.explain)
        outputs = [
            linked_record(record, linked, top_k=self.top_k, explain=self.explain)
            for record, linked in zip(records, results, strict=True)
        ]
        for output in outputs if self.kb_fields else ():
            add_kb_fields(output, self.kb_fields, self.indexes())
        if self.negation:
            for output in outputs:
                self.negation.add_to(output)
        return outputs

    def link_documents(
        self, documents: Sequence[Document], *, with_candidates: bool = False, explain: bool = False
    ) -> list[LinkedDocument]:
        results = self.link_lazily(documents, list_candidates=with_candidates)
        return [each.linked(with_candidates=with_candidates, explain=explain) for each in results]

    def link_lazily(self, documents: Sequence[Document], *, list_candidates: bool = False) -> list[LazyLinks]:
        """The whole algorithm: mentions, queries, candidates, scores and clusters."""
        searcher, types = None if self.kb is None else self.kb.searcher(lang=self.lang), TypeFilter(self.settings.types)
        documents = self._with_mentions(documents)
        graphs = graphs_of(documents, types, searcher, expand=self.settings.resolve_abbreviations)
        unlisted = None if list_candidates else self._unlisted_candidates()
        if unlisted is None:
            _add_candidates(graphs, self.source)
        self.scorer.score(graphs)
        rules = LinkRules(self.settings, self.link_weights, self.corrections, self.lang, unlisted)
        return list(map(LazyLinks, documents, graphs, self._decided(graphs), repeat(rules)))

    def _with_mentions(self, documents: Sequence[Document]) -> Sequence[Document]:
        if self.finder is None:
            return documents
        # The finder and the queries both need the abbreviations.
        raw = [with_abbreviations(document) for document in documents if document.mentions is None]
        found = self.finder.find_in_each(raw) if isinstance(self.finder, NameFinder) else map(self.finder.find, raw)
        filled = map(_with_found, raw, found)
        return [next(filled) if document.mentions is None else document for document in documents]

    def _unlisted_candidates(self) -> int | None:
        """How many the default source would give, if they can go unlisted. The default scorer needs far fewer."""
        source, scorer = self.source, self.scorer
        if not (type(source) is TfidfSource and isinstance(scorer, WordScorer)) or self.settings.filters_by_name:
            return None
        is_same = source.kb is self.kb and (source.k, source.vectors, source.lang) == (scorer.k, "name", self.lang)
        return source.k if is_same else None

    def _decided(self, graphs: Sequence[Graph]) -> Iterable[list[Decision]]:
        decisions = decide_each(graphs, self.settings)
        return map(filtered, graphs, decisions, repeat(self.settings)) if self.settings.filters_by_name else decisions

    def indexes(self) -> list[Index]:
        return [] if self.kb is None else [self.kb.whole_index]

    def set_threshold(self, nil_threshold: float) -> None:
        self.settings = replace(self.settings, nil=True, nil_threshold=nil_threshold)


def linker_components(nlp: Any) -> list[LinkerComponent]:
    return [pipe for _, pipe in nlp.pipeline if isinstance(pipe, LinkerComponent)]


def configure_kb_components(nlp: Any, lang: str | None, under: Under) -> None:
    """None leaves each component its own."""
    roots = None if under is None else roots_of(under)
    for _, pipe in nlp.pipeline:
        if lang is not None and isinstance(pipe, LanguageComponent):
            pipe.set_language(lang)
        if roots is not None and isinstance(pipe, KbComponent):
            pipe.set_under(roots)


def configure_finders(nlp: Any, nested: bool | None, ignore_names: Iterable[str], nil_threshold: float | None) -> None:
    """None leaves each finder its own `nested`. The names are ignored besides its own."""
    finders = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, FinderComponent)]
    ignored = IgnoredNames(ignore_names)
    if (nested or ignored) and not finders:
        raise ClusterlinkError(
            "Nested and ignored names are for mention_finder, and the pipeline has none. Add one, or leave them out."
        )
    for finder in finders:
        finder.nested = finder.nested if nested is None else nested
        finder.threshold = threshold_for(nil_threshold, finder.threshold)
        finder.ignore(ignored.names)


def _add_candidates(graphs: Sequence[Graph], source: CandidateSource | None) -> None:
    """Ask the source about the nodes that have neither candidates nor an id."""
    nodes = [node for graph in graphs for node in graph.nodes if node.candidates is None and not node.kb_id]
    if source and nodes:
        for node, candidates in zip(nodes, source.candidates([node.query for node in nodes]), strict=True):
            node.candidates = tuple(candidates)


def _changed(settings: LinkerSettings, changes: dict[str, Any]) -> LinkerSettings:
    known = [setting.name for setting in fields(settings)]
    if unknown := [name for name in changes if name not in known]:
        raise ClusterlinkError(f"The Linker has no setting '{unknown[0]}'. Its settings are {', '.join(known)}.")
    return replace(settings, **changes)


def _opened(
    kb: Kb | KnowledgeBase | None, generator: ScispacyGenerator | None, linker_name: str | None
) -> KnowledgeBase | None:
    if kb is not None:
        return kb if isinstance(kb, KnowledgeBase) else KnowledgeBase.open(kb)
    if generator:
        return generator.kb
    return None if linker_name is None else KnowledgeBase.open(located(kb_named(linker_name)))


def _with_found(document: Document, found: Iterable[Mention]) -> Document:
    text = document.text
    mentions = [  # a user's finder may count with NumPy, whose numbers JSON refuses
        each if type(each.start) is type(each.end) is int else each._replace(start=int(each.start), end=int(each.end))
        for each in found
    ]
    if outside := [mention for mention in mentions if not 0 <= mention.start < mention.end <= len(text)]:
        raise ClusterlinkError(f"The finder gave {outside[0]}, which is no stretch of the text. Mend its offsets.")
    return Document(text, mentions, document.abbreviations)
