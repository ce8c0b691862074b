"""Choose the best set of proposals."""

from bisect import bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from .proposal import Proposal


class Choice(NamedTuple):
    proposal: Proposal
    probability: float  # that it is a mention, now that longer proposals are allowed for


def chosen(proposals: Sequence[Proposal], threshold: float, *, nested: bool = False) -> list[Choice]:
    """In text order: those that do not overlap and lead the threshold by the most, and with `nested` any within them."""
    best: dict[tuple[int, int], Proposal] = {}
    for each in proposals:
        if (rival := best.get((each.start, each.end))) is None or each.probability > rival.probability:
            best[each.start, each.end] = each
    ordered = sorted(best.values(), key=lambda each: (each.start, -each.end))
    options = _allowing_for_longer(ordered, threshold)
    outer = best_without_overlaps(options, threshold)
    return _with_inner(outer, ordered, threshold) if nested else [choice for choice, _ in outer]


def _allowing_for_longer(ordered: Sequence[Proposal], threshold: float) -> list[tuple[Choice, float]]:
    """A part of a mention is none itself. Each comes with its worth, which is lower within a name of its own entity."""
    options, around = [], list[Proposal]()
    for each in ordered:
        if around:
            around = [outer for outer in around if outer.end > each.start]
        if each.probability >= threshold:
            probability = worth = each.probability
            for outer in around:
                if outer.end >= each.end:
                    if outer.naming.entities[0] not in each.naming.entities:
                        probability = min(probability, each.probability * (1 - outer.probability))
                    elif outer.probability >= max(threshold, each.probability / 1.5):
                        worth = 0.0
            if min(probability, worth) >= threshold:
                options.append((Choice(each, probability), probability))
        around.append(each)
    return options


def best_without_overlaps(options: Sequence[tuple[Choice, float]], threshold: float) -> list[tuple[Choice, float]]:
    """Weighted interval scheduling."""
    options = sorted(options, key=lambda option: option[0].proposal.end)
    ends, totals, earlier = [choice.proposal.end for choice, _ in options], [0.0], []
    for choice, worth in options:
        earlier.append(bisect_right(ends, choice.proposal.start))
        totals.append(max(totals[-1], totals[earlier[-1]] + worth - threshold + 1e-9))
    kept, count = [], len(options)
    while count:
        if totals[count] == totals[count - 1]:
            count -= 1
        else:
            kept.append(options[count - 1])
            count = earlier[count - 1]
    return kept[::-1]


def _with_inner(outer: Sequence[tuple[Choice, float]], ordered: Sequence[Proposal], threshold: float) -> list[Choice]:
    choices = {choice.proposal: choice for choice, _ in outer}
    result: list[Choice] = []
    around: list[Proposal] = []
    for each in ordered:
        around = [other for other in around if other.end > each.start]
        if each in choices:
            result.append(choices[each])
        elif each.probability >= threshold and not (each.naming.is_reference or "interrupted" in each.features):
            holders = [other for other in around if other.end >= each.end]
            if not holders or any(each.naming.entities[0] in other.naming.entities for other in around):
                continue
            result.append(Choice(each, each.probability))
        else:
            continue
        around.append(each)
    return result
