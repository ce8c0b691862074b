"""Choose the best set of proposals."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from .proposal import Proposal

_OUTWEIGHED = 1.5  # how much likelier a part must be than a longer name of its own entity, to win
_TIE = 1e-9


class Choice(NamedTuple):
    proposal: Proposal
    probability: float  # that it is a mention, now that longer proposals are allowed for


def chosen(proposals: Iterable[Proposal], threshold: float) -> list[Choice]:
    """In text order, those that do not overlap and that lead the threshold by the most in all."""
    return best_without_overlaps(list(_allowing_for_longer(_likeliest_by_place(proposals), threshold)), threshold)


def with_nested(
    choices: Sequence[Choice], proposals: Iterable[Proposal], threshold: float, as_part: Callable[[Proposal], float]
) -> Iterator[Choice]:
    """Also the names that lie within those, if they are of other entities. `as_part` gives their probabilities."""
    outer, around = {choice.proposal: choice for choice in choices}, list[Proposal]()
    for each in _likeliest_by_place(proposals):
        around = [other for other in around if other.end > each.start]
        if each in outer:
            around = [each]
            yield outer[each]
        elif around and each.end <= around[0].end and not (each.naming.is_reference or "interrupted" in each.features):
            is_new = all(each.naming.entities[0] not in other.naming.entities for other in around)
            if is_new and (probability := as_part(each)) >= threshold:
                around.append(each)
                yield Choice(each, probability)


def _likeliest_by_place(proposals: Iterable[Proposal]) -> list[Proposal]:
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
