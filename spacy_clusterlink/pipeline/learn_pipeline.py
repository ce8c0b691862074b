"""Make a pipeline from labelled documents and corrections, or teach an earlier one more."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from os import PathLike, fspath
from typing import Any

import spacy
from spacy.language import Language

from ..errors import ClusterlinkError, bad_input
from ..io.documents.readers import read_documents
from ..io.documents.records import InputRecord
from ..io.pipelines import loaded_pipeline
from ..kb.branches import Under, roots_of
from ..kb.cache import Kb
from ..kb.knowledge_base import KnowledgeBase
from ..learn.gold_records import gold_of_record, teaches
from ..learn.labels import GoldDocument
from ..linking.finding.ignored_names import IgnoredNames
from ..linking.queries import TypesSetting
from ..linking.records import checked_input
from ..text.language import language
from .cluster_linker import ClusterLinker
from .kb_pipe import KbPipe
from .label_learner import LabelLearner
from .mention_finder import MentionFinder
from .negation_detector import NegationDetector
from .neighbours import Stage
from .tfidf_candidates import TfidfCandidates
from .trained_pipe import TrainedPipe

logger = logging.getLogger(__name__)

NESTED_SPANS_KEY = "mentions"

Source = str | PathLike[str] | Mapping[str, object] | InputRecord  # a file, a folder or a record


def learn_pipeline(
    labelled: Source | Iterable[Source],
    *,
    kb: Kb | KnowledgeBase | None = None,
    model: str | PathLike[str] | Language | None = None,
    lang: str | None = None,
    under: Under = None,
    nested: bool = False,
    ignore_names: Iterable[str] = (),
    types: TypesSetting = None,
    negation: bool = False,
) -> Language:
    """A pipeline that has learned from some labelled documents and corrections. `nlp.to_disk` saves it.

    It goes on from any `model`, and then a `kb` takes the place of that pipeline's own.
    """
    if kb is None and model is None:
        raise ClusterlinkError("There is nothing to learn for. Give a KB, an earlier pipeline or both.")
    documents = _gold_documents(labelled, are_needed=kb is None or model is None)
    nlp = _blank(lang or "en") if model is None else model if isinstance(model, Language) else loaded_pipeline(model)
    if kb is not None:
        use_kb(nlp, kb, finds=model is None)
    if not _pipes(nlp, ClusterLinker):
        raise bad_input(model, None, "the pipeline has no cluster_linker", "Give a KB as well")
    if _pipes(nlp, TrainedPipe) and any(each.entities or not each.is_partial for each in documents):
        cure = "Train it again with these documents, or give the KB too, which leaves out its neural parts"
        raise bad_input(model, None, "a trained pipeline can take corrections, but no labels or new entities", cure)
    learner = _learner(nlp)
    _configure(nlp, lang, under, nested, ignore_names, types)
    if negation and not _pipes(nlp, NegationDetector):
        name, linker = [*_pipes(nlp, ClusterLinker).items()][-1]
        nlp.add_pipe("negation_detector", after=name, config={"spans_key": linker.spans_key})
    learner.learn(documents, learner.learned)
    return nlp


def use_kb(nlp: Language, kb: Kb | KnowledgeBase, *, finds: bool = False) -> None:
    """Put the KB in place of the pipeline's own. What was trained for that one goes, and what was learned stays."""
    opened = kb if isinstance(kb, KnowledgeBase) else KnowledgeBase.open(kb)
    for name in _pipes(nlp, TrainedPipe):
        logger.warning("'%s' was trained for the pipeline's own KB, so it is left out.", name)
        nlp.remove_pipe(name)
    if not _pipes(nlp, ClusterLinker):
        for factory in ["mention_finder"] * finds + ["tfidf_candidates"] * (not _pipes(nlp, TfidfCandidates)):
            nlp.add_pipe(factory)
        nlp.add_pipe("cluster_linker")
    for name, pipe in _pipes(nlp, KbPipe).items():
        if pipe.own_kb is not None or isinstance(pipe, TfidfCandidates):
            pipe.own_kb = opened
            pipe.has_kb_setting = True
            nlp.get_pipe_config(name)["kb"] = fspath(kb if isinstance(kb, str | PathLike) else opened.path)
    for learner in _pipes(nlp, LabelLearner).values():
        learner.extend_kbs(learner.learned.entities)


def _gold_documents(labelled: Source | Iterable[Source], *, are_needed: bool) -> list[GoldDocument]:
    is_one = isinstance(labelled, str | PathLike | Mapping | InputRecord)
    sources: Any = [labelled] if is_one else labelled
    documents, unlabelled = [], []
    for document in _records(sources):
        if teaches(document):
            documents.append(gold_of_record(document))
        else:
            unlabelled.append(document)
    if (are_needed or unlabelled) and not any(span.ids is not None for each in documents for span in each.spans):
        cure = """Give spans their ids as "kb_ids": ["D001241"], or correct a report and download the corrections"""
        if unlabelled:
            raise unlabelled[0].error("no span has 'kb_ids', here or in the other documents", cure)
        if are_needed and not documents:
            raise ClusterlinkError(f"There is no document to learn from. {cure}.")
    if unlabelled:
        first = unlabelled[0].error("the first of them", "Give a document with no mentions an empty list of spans")
        logger.warning("%s of the documents have no 'kb_ids', and are left out. %s", f"{len(unlabelled):,}", first)
    return documents


def _records(sources: Iterable[Source]) -> Iterator[InputRecord]:
    for position, source in enumerate(sources, 1):
        if isinstance(source, str | PathLike):
            yield from read_documents([fspath(source)])
        else:
            yield source if isinstance(source, InputRecord) else checked_input(position, source)


def _blank(lang: str) -> Language:
    try:
        return spacy.blank(language(lang).code)
    except ImportError:  # such as Japanese, whose tokenizer is another package. The finder needs none.
        return spacy.blank(language(lang).code, config={"nlp": {"tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}})


def _learner(nlp: Language) -> LabelLearner:
    if not _pipes(nlp, LabelLearner):
        spans_key = [*_pipes(nlp, ClusterLinker).values()][-1].spans_key
        first = next(name for name, pipe in _pipes(nlp, Stage).items() if pipe.spans_key == spans_key)
        nlp.add_pipe("label_learner", before=first, config={"spans_key": spans_key})
    learner: LabelLearner = [*_pipes(nlp, LabelLearner).values()][-1]
    return learner


def _configure(
    nlp: Language, lang: str | None, under: Under, nested: bool, ignore_names: Iterable[str], types: TypesSetting
) -> None:
    """Change the components and their config alike, so that a saved pipeline remembers."""
    finders, ignored = _pipes(nlp, MentionFinder), IgnoredNames(ignore_names).names
    if (nested or ignored) and not finders:
        raise ClusterlinkError("Nested and ignored names are for mention_finder, and the pipeline has none.")
    for name, pipe in _pipes(nlp, KbPipe).items():
        if lang is not None and language(lang).code != pipe.lang:
            raise ClusterlinkError(f"The pipeline's language is {pipe.lang}. To learn for {lang}, start from the KB.")
        if (roots := roots_of(under)) and (pipe.under or pipe.own_kb is not None):
            pipe.set_under(roots)
            nlp.get_pipe_config(name)["under"] = list(roots)
        if types and isinstance(pipe, TfidfCandidates):
            pipe.types = nlp.get_pipe_config(name)["types"] = dict(types)
        elif types and isinstance(pipe, ClusterLinker):
            pipe.settings = replace(pipe.settings, types=types)
            nlp.get_pipe_config(name)["types"] = dict(types)
    for name, finder in finders.items():
        finder.ignore(ignored)
        config = nlp.get_pipe_config(name)
        config["ignore_names"] = list(dict.fromkeys([*config["ignore_names"], *ignored]))
        finder.nested = config["nested"] = nested or finder.nested
        if finder.nested and finder.spans_key is None:
            _leave_ents(nlp)


def _leave_ents(nlp: Language) -> None:
    """Nested names overlap, and `doc.ents` cannot hold those."""
    for name, pipe in (_pipes(nlp, Stage) | _pipes(nlp, NegationDetector)).items():
        if pipe.spans_key is None:
            pipe.spans_key = nlp.get_pipe_config(name)["spans_key"] = NESTED_SPANS_KEY
            if isinstance(pipe, ClusterLinker):
                pipe.settings = replace(pipe.settings, spans_key=NESTED_SPANS_KEY)


def _pipes(nlp: Language, kind: type) -> dict[str, Any]:
    return {name: pipe for name, pipe in nlp.components if isinstance(pipe, kind)}
