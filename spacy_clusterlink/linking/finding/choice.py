"""Choose the best set of proposals."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from .proposal import Proposal

_OUTWEIGHED = 1.5  # how much likelier a part must be than a longer name of its own entity, to win
_TIE = 1e-9


class Choice(NamedTuple):
    proposal: Proposal
    probability: float  # that it is a mention, now that longer proposals are allowed for


def chosen(proposals: Iterable[Proposal], threshold: float) -> list[Choice]:
    """In text order, those that do not overlap and that lead the threshold by the most in all."""
    return best_without_overlaps(list(_allowing_for_longer(likeliest_by_place(proposals), threshold)), threshold)


def likeliest_by_place(proposals: Iterable[Proposal]) -> list[Proposal]:
    """One for each stretch, by their starts, and the longer first."""
    best: dict[tuple[int, int], Proposal] = {}
    for each in proposals:
        if (rival := best.get(place := (each.start, -each.end))) is None or each.probability > rival.probability:
            best[place] = each
    return [best[place] for place in sorted(best)]


def _allowing_for_longer(ordered: Sequence[Proposal], threshold: float) -> Iterator[Choice]:
    """A part of another entity's mention is none itself, and of two names of one entity the longer is wanted."""
    around: list[Proposal] = []
    for each in ordered:
        around = [outer for outer in around if outer.end > each.start]
        probability = each.probability
        for outer in around if probability >= threshold else ():
            if outer.end < each.end:
                continue
            if outer.naming.entities[0] not in each.naming.entities:
                probability = min(probability, each.probability * (1 - outer.probability))
            elif outer.probability >= max(threshold, each.probability / _OUTWEIGHED):
                probability = 0.0
        if probability >= threshold:
            yield Choice(each, probability)
        around.append(each)


def best_without_overlaps(options: Sequence[Choice], threshold: float) -> list[Choice]:
    """Weighted interval scheduling."""
    options = sorted(options, key=lambda option: option.proposal.end)
    ends, totals, earlier = [option.proposal.end for option in options], [0.0], []
    for proposal, probability in options:
        earlier.append(bisect_right(ends, proposal.start))
        totals.append(max(totals[-1], totals[earlier[-1]] + probability - threshold + _TIE))
    kept, count = [], len(options)
    while count:
        if totals[count] == totals[count - 1]:
            count -= 1
        else:
            kept.append(options[count - 1])
            count = earlier[count - 1]
    return kept[::-1]
