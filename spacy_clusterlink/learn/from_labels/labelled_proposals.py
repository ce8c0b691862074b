"""Weigh the default finder's proposals by their names' labels, and add the labelled names that it misses."""

from collections.abc import Sequence
from typing import NamedTuple

from ...linking.calibration import logit_of
from ...linking.finding.back_references import without_possessive
from ...linking.finding.kb_style import NEVER
from ...linking.finding.page import Page
from ...linking.finding.pieces import case_of
from ...linking.finding.proposal import Naming, Proposal
from ...linking.finding.proposer import Proposer
from ...linking.finding.weights import blend, sigmoid
from ...text.normalize import is_acronym
from ...types import Document
from .name_uses import Match, NameUses, Pieces, Uses, UsesByName

LABELLED_NAME = "labelled_name"

_PRIOR_USES = 1.0  # what the opinion of a name before its labels is worth
_NEW_NAME = -1.0  # that opinion, in log-odds, of one that the default finder does not propose
_SUREST = 0.995


class Proposed(NamedTuple):
    page: Page
    proposals: list[Proposal]
    matches: dict[Pieces, Match]


def proposed(
    proposer: Proposer, names: NameUses, documents: Sequence[Document], hidden: UsesByName | None = None
) -> list[Proposed]:
    """The documents must have their abbreviations."""
    matches: list[dict[Pieces, Match]] = []

    def labelled_names(page: Page, proposals: list[Proposal]) -> list[Proposal]:
        matches.append({(match.first, match.last): match for match in names.matches(page, hidden)})
        return _new_proposals(page, _unproposed(proposals, matches[-1]))

    found = proposer.proposals_of_each(documents, labelled_names)
    return [Proposed(page, proposals, own) for (page, proposals), own in zip(found, matches, strict=True)]


def _unproposed(proposals: list[Proposal], matches: dict[Pieces, Match]) -> list[Match]:
    """Weigh the proposals by the matches, and give those whose entity is not proposed at their place."""
    unproposed = dict(matches)
    for each in proposals:
        if match := matches.get(place := (each.first, each.last)):
            before = blend(each.naming.logits, each.properness)
            each.learned = {LABELLED_NAME: _given_uses(before, match.uses, each.naming.entities) - before}
            each.logit += each.learned[LABELLED_NAME]
            each.probability = sigmoid(each.logit)
            if _entities(match.uses)[0] in each.naming.entities:
                unproposed.pop(place, None)
    return list(unproposed.values())


def _new_proposals(page: Page, matches: list[Match]) -> list[Proposal]:
    namings = {written: _naming(match) for written, match in {each.written: each for each in matches}.items()}
    return [
        Proposal(
            first,
            last,
            page.starts[first],
            without_possessive(page, last, name),
            namings[written],
            learned={LABELLED_NAME: namings[written].logits[0]},
        )
        for first, last, written, name, _ in matches
    ]


def _naming(match: Match) -> Naming:
    _, _, written, name, uses = match
    entities = _entities(uses)
    logit, case = _given_uses(_NEW_NAME, uses, entities), case_of(written.partition(" ")[0])
    is_exact = bool(uses[1].by_entity)
    return Naming(name, name, entities, {}, (logit, logit), NEVER, case, is_exact=is_exact, is_symbol=is_acronym(name))


def _entities(uses: list[Uses]) -> tuple[int, ...]:
    """Those of the closest level that has any, the commonest first."""
    counts = next(each.by_entity for each in reversed(uses) if each.by_entity)
    return tuple(sorted(counts, key=lambda entity: (-counts[entity], entity)))


def _given_uses(logit: float, uses: list[Uses], entities: Sequence[int]) -> float:
    """Each level's share of mentions, smoothed towards that of the looser level."""
    share = sigmoid(logit)
    for each in uses:
        share = (each.of(entities) + _PRIOR_USES * share) / (each.total + _PRIOR_USES)
    return logit_of(share, _SUREST)
