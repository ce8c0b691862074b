"""Add labelled documents and corrections to a model."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from ...errors import ClusterlinkError
from ...kb.gold_ids import entity_of_gold_id
from ...linking.corrections.correction import corrections_in, text_digest, with_kept_capitals
from ...linking.corrections.disagreements import report_cut_words, report_disagreements, report_overlaps, with_later
from ...linking.finding.finder import NameFinder
from ...linking.finding.kb_style import KbStyle
from ...linking.graph import graph_of
from ...linking.queries import TypeFilter
from ...linking.settings import DEFAULT_K, LinkerSettings
from ...text.abbreviations import find_abbreviations
from ...types import Document
from ..labelled_names import labels_of
from ..labels import GoldDocument, Labeller
from ..progress import ItemT, tracked
from .finder import add_mention_examples
from .gold_text import GoldText
from .labelled_proposals import proposed
from .mention_evidence import evidence_of
from .model import LearnedModel, summed
from .name_uses import NamePlaces, Uses, labelled_pieces, uses_in, written_name
from .penalties import OF_LINKS, OF_MENTIONS, Penalties
from .regression import Examples, Weights
from .scorer import LearnedScorer, add_link_examples

logger = logging.getLogger(__name__)

_IDS_SHOWN = 10
_QUIET_SECONDS = 2.0


@dataclass(frozen=True)
class Learner:
    finder: NameFinder  # the default one, with the KB and the language
    types: TypeFilter

    def learned(self, model: LearnedModel, documents: Sequence[GoldDocument]) -> LearnedModel:
        """Corrections change no weight, so that they change no other link."""
        self._report_unknown_ids(documents)
        if labelled := _unseen([each for each in documents if not each.is_partial], model):
            model = self._with_labels(model, labelled)
        if corrected := [each for each in documents if each.is_partial]:
            model = self._with_corrections(model, corrected)
        return model

    def _report_unknown_ids(self, documents: Sequence[GoldDocument]) -> None:
        """A correction to an entity outside the branch still says that those within it are wrong."""
        kb = self.finder.kb
        labels = [
            (span.ids, kb.whole_index if document.is_partial else kb.index)
            for document in documents
            for span in document.spans
            if span.ids
        ]
        unknown = [ids for ids, index in labels if all(entity_of_gold_id(index, id_) is None for id_ in ids)]
        subject = "The KB" if kb.index is kb.whole_index else "The chosen branch of the KB"
        counts = Counter(id_ for ids in unknown for id_ in ids)
        shown = ", ".join(f"{id_} ({count:,})" for id_, count in counts.most_common(_IDS_SHOWN))
        shown += f" and {len(counts) - _IDS_SHOWN:,} more" if len(counts) > _IDS_SHOWN else ""
        blocks = any(each.is_partial and span.ids == () for each in documents for span in each.spans)
        if labels and len(unknown) == len(labels) and not blocks:
            cure = "Spell them as the KB spells its ids or alt_ids"
            raise ClusterlinkError(f"{subject} has none of the labels' ids: {shown}. {cure}.")
        if unknown:
            fault = "%s lacks the ids of %s of the %s labelled mentions, so those teach no name: %s."
            logger.warning(fault, subject, f"{len(unknown):,}", f"{len(labels):,}", shown)

    def _with_corrections(self, model: LearnedModel, documents: Sequence[GoldDocument]) -> LearnedModel:
        index, corrections = self.finder.kb.whole_index, list(model.corrections)
        lexicon = self.finder.kb.searcher(lang=self.finder.lang).lexicon
        style = KbStyle(lexicon)

        def own_id(id_: str) -> str:
            return id_ if (entity := entity_of_gold_id(index, id_)) is None else index.ids[entity]

        for document in documents:
            spans = [(s.start, s.end, tuple(map(own_id, s.ids))) for s in document.spans if s.ids is not None]
            made = corrections_in(document.text, spans, self.finder.lang)
            corrections += [with_kept_capitals(each, lexicon, style) for each in made]
        report_cut_words((each.text, s.start, s.end) for each in documents for s in each.spans if s.ids is not None)
        kept = with_later(corrections)
        report_disagreements(kept, corrections[len(model.corrections) :])
        if not self.finder.nested:
            report_overlaps(kept, corrections[len(model.corrections) :])
        return replace(model, corrections=kept)

    def _with_labels(self, model: LearnedModel, documents: Sequence[GoldDocument]) -> LearnedModel:
        searcher = self.finder.kb.searcher(lang=self.finder.lang)
        labeller = Labeller(searcher.lexicon, self.types)
        golds = [GoldText(labeller(each), each.ignored) for each in _shown(documents, "Reading the labels")]
        uses = self._uses(model, golds)
        counted = replace(
            _with_readings(_with_uses(model, uses, searcher.index.ids), golds, searcher.index.ids),
            documents={**model.documents, **{text_digest(each.text): _digest_of_labels(each) for each in documents}},
        )
        # An earlier labelling of a text cannot be hidden from it, so such a text adds only to the counts.
        fresh = [pair for pair in zip(golds, uses, strict=True) if text_digest(pair[0].text) not in model.documents]
        return replace(
            counted,
            finder_weights=self._finder_weights(counted, fresh),
            scorer_weights=self._scorer_weights(counted, [gold for gold, _ in fresh]),
        )

    def _uses(self, model: LearnedModel, golds: Sequence[GoldText]) -> list[dict[str, Uses]]:
        """Those of the names that are labelled here or were before, in each document."""
        page_of = self.finder.proposer().page
        names = {name for name, (_, mentions, _) in model.uses.items() if mentions}
        for gold in golds:
            page = page_of(gold.text)
            names.update(written_name(page, *pieces) for pieces in labelled_pieces(page, gold))
        places = NamePlaces(names, self.finder.kb.searcher(lang=self.finder.lang).lexicon.language)
        return [uses_in(page_of(gold.text), gold, places) for gold in golds]

    def _finder_weights(self, model: LearnedModel, documents: Sequence[tuple[GoldText, dict[str, Uses]]]) -> Weights:
        searcher, proposer = self.finder.kb.searcher(lang=self.finder.lang), self.finder.proposer()
        names, examples = model.bound_to(searcher).names, Examples()
        for gold, own in _shown(documents, "Learning the mentions"):
            [found] = proposed(proposer, names, [Document(gold.text, None, find_abbreviations(gold.text))], hidden=own)
            evidence = list(evidence_of(found, searcher.index, searcher.lexicon.language))
            add_mention_examples(examples, found.proposals, evidence, gold, nested=self.finder.nested)
            examples.end_document()
        return examples.fitted(
            model.finder_weights, Penalties(OF_MENTIONS, examples, model.finder_weights, len(model.documents))
        )

    def _scorer_weights(self, model: LearnedModel, golds: Sequence[GoldText]) -> Weights:
        searcher, examples = self.finder.kb.searcher(lang=self.finder.lang), Examples()
        gatherer = model.bound_to(searcher).gatherer
        scorer = LearnedScorer(DEFAULT_K, LinkerSettings.max_entities_per_mention, model=model)
        for document in _shown([gold.document for gold in golds if gold.document.mentions], "Learning the links"):
            graph = graph_of(Document(document.text, document.mentions), self.types, searcher)
            evidence = scorer.evidence(graph, searcher, gatherer, gatherer.names.counts_without(document))
            add_link_examples(examples, graph, searcher, evidence, document)
            examples.end_document()
        return examples.fitted(
            model.scorer_weights, Penalties(OF_LINKS, examples, model.scorer_weights, len(model.documents))
        )


def _shown(items: Sequence[ItemT], description: str) -> Iterable[ItemT]:
    return tracked(items, description, delay=_QUIET_SECONDS)


def _unseen(documents: Sequence[GoldDocument], model: LearnedModel) -> list[GoldDocument]:
    """A text counts once, with its last labels, or it would see its own labels in its twin."""
    latest = {text_digest(each.text): each for each in documents}
    unseen = {key: each for key, each in latest.items() if model.documents.get(key) != _digest_of_labels(each)}
    if relabelled := len(unseen.keys() & model.documents):
        fault = "%s of the documents were learned before with other labels, and both sets now count. %s."
        logger.warning(fault, f"{relabelled:,}", "To drop the earlier ones, learn afresh from all the documents")
    return list(unseen.values())


def _digest_of_labels(document: GoldDocument) -> str:
    return text_digest(repr((sorted(repr((*span[:2], span.ids)) for span in document.spans), sorted(document.ignored))))


def _with_uses(model: LearnedModel, uses: Iterable[dict[str, Uses]], ids: Sequence[str]) -> LearnedModel:
    added: dict[str, Uses] = {}
    for name, own in (pair for each in uses for pair in each.items()):
        added.setdefault(name, Uses()).add(own)
    table = dict(model.uses)
    for name, own in added.items():
        total, mentions, counts = table.get(name, (0.0, 0.0, {}))
        more = {ids[entity]: count for entity, count in own.by_entity.items()}
        table[name] = total + own.total, mentions + own.mentions, summed([counts, more])
    return replace(model, uses=dict(sorted(table.items())))


def _with_readings(model: LearnedModel, golds: Iterable[GoldText], ids: Sequence[str]) -> LearnedModel:
    readings = {name: Counter(counts) for name, counts in model.readings.items()}
    documents = Counter(model.entity_documents)
    for labels in (labels_of(gold.document) for gold in golds):
        documents.update({ids[entity] for _, entity in labels})
        for name, entity in labels:
            readings.setdefault(name, Counter())[ids[entity]] += 1
    ordered = {name: summed([readings[name]]) for name in sorted(readings)}
    return replace(model, readings=ordered, entity_documents=summed([documents]))
