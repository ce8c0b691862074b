"""Overrule the finder's choice. It has been made already, so no other mention is gained or lost."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...kb.index import Index
from ...text.extents import Extents
from ...text.normalize import is_acronym
from ...text.short_forms import ShortForms
from ...types import Offsets
from ..finding.choice import Choice
from ..finding.kb_style import NEVER
from ..finding.pieces import case_of
from ..finding.proposal import Naming, Proposal
from ..finding.proposer import Proposer
from ..finding.surroundings import Surroundings
from .correction import CorrectedText
from .lookup import Corrections, Ruling

# Where one of these holds, the words are not the name, unless the correction was made beside the same word.
_VETOES = frozenset({"after_non", "before_place_word", "in_address", "joined_to_number", "within_a_word"})
_CORRECTED = {"corrected": 10.0}


@dataclass
class MentionCorrector:
    corrections: Corrections
    text: CorrectedText
    proposer: Proposer
    index: Index
    nested: bool

    def __call__(self, choices: Sequence[Choice], allowed: Callable[[list[Proposal]], list[Proposal]]) -> list[Choice]:
        """In text order. A name within a longer mention is left to that one, except where it was corrected itself."""
        kept = [each for each in choices if not self._is_blocked(each.proposal)]
        chosen = {(each.proposal.start, each.proposal.end) for each in choices}
        own, longer = list(self.corrections.made_in(self.text)), Extents(_places(kept))
        elsewhere = {place for place in self._uses() if self.nested or not longer.exceed(*place)}.difference(own)
        # In the order in which they give way to each other.
        places = [*reversed(own), *sorted(elsewhere, key=lambda place: (place[0] - place[1], place[0]))]
        rulings = [(place, self.corrections.ruling(self.text, place, self.index)) for place in places]
        blocked = Extents(place for place, ruling in rulings if ruling and ruling.entity is None and not self.nested)
        proposals = []
        for place, ruling in rulings:
            if ruling and ruling.entity is not None:
                proposal = self._proposal(place, ruling.entity, ruling.correction.name)
                if place in elsewhere and blocked.exceed(*place):
                    continue
                if place in chosen or place not in elsewhere or not self._is_vetoed(proposal, ruling):
                    proposals.append(proposal)
        added = [Choice(each, 1.0) for each in self._without_overlaps(allowed(proposals))]
        places_added = _places(added)
        taken = Extents(() if self.nested else places_added)
        kept = [
            each
            for each, place in zip(kept, _places(kept), strict=True)
            if not (place in places_added or taken.overlap(*place) or blocked.exceed(*place))
        ]
        return sorted(kept + added, key=lambda each: (each.proposal.start, -each.proposal.end))

    def _is_blocked(self, proposal: Proposal) -> bool:
        place, corrections = (proposal.start, proposal.end), self.corrections
        ruling = corrections.ruling(self.text, place, self.index)
        ruling = ruling or corrections.ruling_of_variant(self.text, place, proposal.naming.reading, self.index)
        return ruling is not None and ruling.entity is None

    def _uses(self) -> Iterator[Offsets]:
        """Of the corrected names, and of the document's abbreviations for them."""
        text = self.text.text
        yield from self.corrections.uses(self.text.page)
        shorts = [
            text[each.short_start : each.short_end]
            for each in self.text.abbreviations
            if self.corrections.has_name(text[each.long_start : each.long_end])
        ]
        yield from (use[:2] for use in ShortForms(shorts).uses(text))

    def _proposal(self, place: Offsets, entity: int, name: str) -> Proposal:
        written, (first, last) = self.text.name(*place), self.text.page.touched(*place)
        case = case_of(written.partition(" ")[0])
        naming = Naming(name, written, (entity,), {}, (0.0, 0.0), NEVER, case, is_symbol=is_acronym(written))
        return Proposal(first, last, *place, naming, learned=_CORRECTED)

    def _is_vetoed(self, proposal: Proposal, ruling: Ruling) -> bool:
        features = self._surroundings.features(proposal)
        if not any(map(features.get, _VETOES)):
            return False
        before, after = self.text.neighbours(proposal.start, proposal.end)
        return (before if features.get("after_non") else after) not in ruling.correction.context

    @cached_property
    def _surroundings(self) -> Surroundings:
        return self.proposer.surroundings(self.text.page)

    def _without_overlaps(self, proposals: list[Proposal]) -> Iterator[Proposal]:
        taken = bytearray(len(self.text.text))
        for each in proposals:
            if self.nested or taken.find(1, each.start, each.end) < 0:
                taken[each.start : each.end] = b"\1" * (each.end - each.start)
                yield each


def _places(choices: Sequence[Choice]) -> dict[Offsets, None]:
    return dict.fromkeys((each.proposal.start, each.proposal.end) for each in choices)
