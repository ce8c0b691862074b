"""Fit the second opinion's few weights to held-out text, and keep them only if they help there."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ...evaluation.metrics.raw_text import RawTextScores
from ...linking.finding.finder import NameFinder
from ...linking.linker import Linker
from ...linking.queries import TypeFilter
from ...text.abbreviations import find_abbreviations
from ...types import Document
from ..from_labels.finder import verdicts
from ..from_labels.gold_text import GoldText
from ..from_labels.regression import Examples, Option, Weights
from ..labels import GoldDocument, Labeller
from ..progress import say, tracked
from .second_opinion import SecondOpinion

_PRECISION = 3.0  # of each weight before any label
_REPEATS = -0.35  # the power of a name's uses in a document, by which each of them counts


def calibrated(opinion: SecondOpinion, finder: NameFinder, dev: Sequence[GoldDocument]) -> dict[str, float] | None:
    """None if the finder does as well alone."""
    weights = _fitted(opinion, finder, dev)
    alone = _f1(finder, opinion, dev, "Linking dev without the tagger")
    helped = _f1(replace(finder, reviser=replace(opinion, weights=weights)), opinion, dev, "Linking dev with it")
    verdict = "" if helped > alone else " So the tagger stays silent."
    say(f"F1 on dev's raw text: {alone:.1f} without the tagger, and {helped:.1f} with it.{verdict}")
    return weights if helped > alone else None


def _fitted(opinion: SecondOpinion, finder: NameFinder, dev: Sequence[GoldDocument]) -> dict[str, float]:
    labeller, examples = Labeller(finder.kb.searcher(lang=finder.lang).lexicon, TypeFilter(None)), Examples()
    for each in tracked(dev, "Calibrating the tagger on dev"):
        abbreviations = find_abbreviations(each.text)
        evidence = opinion.evidence(
            Document(each.text, None, abbreviations), *finder.proposals(each.text, abbreviations)
        )
        proposals = [proposal for proposal, _ in evidence]
        judged = list(verdicts(proposals, GoldText(labeller(each), each.ignored), nested=finder.nested))
        uses = Counter(proposals[at].naming.name for at, _ in judged)
        for at, is_right in judged:
            proposal, features = evidence[at]
            examples.add([Option(features, proposal.logit, is_right)], uses[proposal.naming.name] ** _REPEATS)
    return dict(examples.fitted(Weights(), lambda _: _PRECISION).values)


def _f1(finder: NameFinder, opinion: SecondOpinion, dev: Sequence[GoldDocument], description: str) -> float:
    linker, scores = (
        Linker(finder.kb, finder=finder, scorer=opinion.scorer, lang=finder.lang),
        RawTextScores(finder.kb.index),
    )
    linker.source = None  # the scorer has its own
    for each, linked in zip(
        tracked(dev, description), linker.link((each.text for each in dev), batch_size=1), strict=True
    ):
        spans = [{"start": s.start, "end": s.end, "kb_ids": None if s.ids is None else list(s.ids)} for s in each.spans]
        scores.add({"spans": spans, "ignore": [{"start": start, "end": end} for start, end in each.ignored]}, linked)
    f1: float = scores.summary()["mentions"]["f1"]
    return f1
