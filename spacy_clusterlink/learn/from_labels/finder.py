"""The default finder, with what the labels have taught."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ...linking.calibration import weighed
from ...linking.finding.finder import NameFinder
from ...linking.finding.page import Page
from ...linking.finding.proposal import Proposal
from ...linking.finding.weights import sigmoid
from ...text.extents import Extents
from ...types import Document
from .gold_text import GoldText
from .labelled_proposals import Proposed, proposed
from .mention_evidence import Evidence, evidence_of
from .model import LearnedModel
from .regression import Examples, Option

_REPEATS = -0.35  # the power of a name's uses in a document, by which each of them counts


@dataclass(frozen=True, kw_only=True)
class LearnedFinder(NameFinder):
    model: LearnedModel

    def proposals_of_each(self, documents: Sequence[Document]) -> list[tuple[Page, list[Proposal]]]:
        names = self.model.bound_to(self.kb.searcher(lang=self.lang)).names
        return [self._weighed(found) for found in proposed(self.proposer(), names, documents)]

    def _weighed(self, found: Proposed) -> tuple[Page, list[Proposal]]:
        searcher, changes = self.kb.searcher(lang=self.lang), self.model.finder_weights.values
        evidence, of_names = evidence_of(found, searcher.index, searcher.lexicon.language), dict[int, float]()
        for each, (of_name, of_place) in zip(found.proposals, evidence, strict=True):
            if id(of_name) not in of_names:
                of_names[id(of_name)] = weighed(changes, of_name)
            learned = {"learned_of_name": of_names[id(of_name)], "learned_of_place": weighed(changes, of_place)}
            each.learned = (each.learned or {}) | learned
            each.logit += sum(learned.values())
            each.probability = sigmoid(each.logit)
        return found.page, found.proposals


def add_mention_examples(
    examples: Examples, proposals: Sequence[Proposal], evidence: Sequence[Evidence], gold: GoldText, *, nested: bool
) -> None:
    judged = list(verdicts(proposals, gold, nested=nested))
    uses = Counter(proposals[at].naming.name for at, _ in judged)
    for at, is_right in judged:
        option = Option(evidence[at].of_name | evidence[at].of_place, proposals[at].logit, is_right)
        examples.add([option], uses[proposals[at].naming.name] ** _REPEATS)


def verdicts(proposals: Sequence[Proposal], gold: GoldText, *, nested: bool) -> Iterator[tuple[int, bool]]:
    """The positions of the proposals that the labels judge. One within a right one is left to the choice."""
    right = [gold.overlaps_mention_of(each.naming.entities, each.start, each.end) for each in proposals]
    in_right = Extents((each.start, each.end) for each, is_right in zip(proposals, right, strict=True) if is_right)
    for at, (each, is_right) in enumerate(zip(proposals, right, strict=True)):
        place, is_exact = (each.start, each.end), each.naming.is_exact
        if is_right:
            if place in gold.entities or not in_right.exceed(*place):
                yield at, True
            continue
        is_unknown = gold.unknown.hold(*place) if is_exact else gold.unknown.exceed(*place)
        is_passed_over = in_right.exceed(*place) and not (nested and is_exact)
        if not (is_unknown or is_passed_over or gold.ignored.hold(*place)):
            yield at, False
