"""Make one `Linker` of a pipeline's components, so that it can link records with no `Doc`."""

from typing import Any

from spacy.language import Language

from ..kb.knowledge_base import KnowledgeBase
from ..learn.dense_source import DenseSource
from ..learn.from_labels.scorer import scorer_for
from ..linking.linker import Linker
from ..linking.settings import LinkerSettings
from ..linking.sources import MergedSource
from .abbreviation_finder import AbbreviationFinder
from .cross_encoder_scorer import CrossEncoderScorer
from .dense_candidates import DenseCandidates
from .kb_pipe import KbPipe
from .label_learner import LabelLearner, learned_for
from .mention_encoder import MentionEncoder
from .mention_finder import MentionFinder
from .mention_tagger import MentionTagger
from .negation_detector import NegationDetector, negation_for
from .pipeline_linker import open_kbs, stream_pipe_of
from .tfidf_candidates import TfidfCandidates

# In their order.
_STAGES = (LabelLearner, MentionTagger, MentionFinder, TfidfCandidates, DenseCandidates, CrossEncoderScorer)
_ASIDE = (AbbreviationFinder, MentionEncoder, NegationDetector)  # the `Linker` needs no stage of theirs


def linker_of_stages(
    nlp: Language,
    last: KbPipe,
    kb: KnowledgeBase,
    settings: LinkerSettings,
    *,
    top_k: int,
    explain: bool,
    negation: bool | None,
) -> Linker | None:
    """For the `cluster_linker` that is `last`. None unless the pipeline is just its stages, and they agree with it."""
    pipes: list[Any] = [pipe for _, pipe in nlp.pipeline if not isinstance(pipe, _ASIDE)]
    if stream := stream_pipe_of(nlp):
        if stream.spans_key != settings.spans_key or stream.stream.encoder.needs_spans:
            return None
        pipes.remove(stream)
    stages: list[Any] = [next((pipe for pipe in pipes if type(pipe) is kind), None) for kind in _STAGES]
    if pipes != [*filter(None, stages), last] or any(s.spans_key != settings.spans_key for s in filter(None, stages)):
        return None
    _, _, finder, generator, dense, scorer = stages
    if not (_agrees(generator, kb, settings) if generator else dense is scorer is None):
        return None

    open_kbs(nlp)
    linker = Linker(kb, lang=last.lang, top_k=top_k, explain=explain, **vars(settings))
    linker.negation = negation_for(nlp, last.lang, negation)
    linker.finder = finder and finder.finder(None)
    learned = learned_for(last, None)
    linker.corrections = learned.corrector
    k, shown = generator.k if generator else settings.k, settings.max_entities_per_mention
    linker.scorer = scorer_for(learned, k, shown, dense and dense.space())
    if generator:
        linker.source = MergedSource(generator.source, DenseSource(dense.space())) if dense else generator.source
    if scorer:
        linker.scorer = scorer.scorer()
    return linker


def _agrees(generator: TfidfCandidates, kb: KnowledgeBase, settings: LinkerSettings) -> bool:
    """Whether the generator asks the same KB the same questions as the linker does."""
    has_same_types = (generator.types or None) == (settings.types or None)
    return has_same_types and settings.resolve_abbreviations and generator.kb.index.fingerprint == kb.index.fingerprint
