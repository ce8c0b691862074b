"""Choose the best set of proposals, and make mentions of them."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import NamedTuple

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.linking.finding.proposal import Proposal
from cython.cimports.spacy_clusterlink.linking.finding.weights import Weigher, rounded

from ...kb.index import Index
from ...types import Found, Mention

_OUTWEIGHED = cython.declare(cython.double, 1.5)  # how much likelier than its entity's longer name a part must be
_TIE = cython.declare(cython.double, 1e-9)
_LABEL = "ENTITY"


class Choice(NamedTuple):
    proposal: Proposal
    probability: float  # that it is a mention, now that longer proposals are allowed for


def chosen(proposals: Iterable[Proposal], threshold: float) -> list[Choice]:
    """In text order, those that do not overlap and that lead the threshold by the most in all."""
    options = _allowing_for_longer(likeliest_by_place(proposals), threshold)
    each: Proposal
    end: int64 = 0
    for option in options:
        each = option[0]
        if each.start < end:
            return best_without_overlaps(options, threshold)
        end = each.end
    return options


@cython.ccall
def likeliest_by_place(proposals: Iterable[Proposal]) -> list:
    """One for each stretch, by their starts, and the longer first."""
    best: dict = {}
    each: Proposal
    rival: Proposal
    for each in proposals:
        place: object = (each.start << 32) - each.end  # sorts as the pair of its start and its negated end
        if (rival := best.get(place)) is None or each.probability > rival.probability:
            best[place] = each
    return [best[place] for place in sorted(best)]


@cython.cfunc
def _allowing_for_longer(ordered: list, threshold: float) -> list:
    """A part of another entity's mention is none itself, and of two names of one entity the longer is wanted."""
    options = []
    around: list = []
    each: Proposal
    outer: Proposal
    for each in ordered:
        probability, earlier, around = each.probability, around, []
        for outer in earlier:
            if outer.end > each.start:
                around.append(outer)
            if outer.end < each.end or outer.end <= each.start or probability < threshold:
                continue
            if outer.naming.entities[0] not in each.naming.entities:
                probability = min(probability, each.probability * (1 - outer.probability))
            elif outer.probability >= max(threshold, each.probability / _OUTWEIGHED):
                probability = 0.0
        if probability >= threshold:
            options.append(tuple.__new__(Choice, (each, probability)))  # its own constructor is several times slower
        around.append(each)
    return options


@cython.ccall
def best_without_overlaps(options: list, threshold: float) -> list:
    """Weighted interval scheduling."""
    options = sorted(options, key=_end)
    ends, totals, earlier = [_end(option) for option in options], [0.0], []
    proposal: Proposal
    for at in range(len(options)):
        proposal, probability = options[at]
        earlier.append(bisect_right(ends, proposal.start))
        totals.append(max(float(totals[at]), float(totals[earlier[at]]) + float(probability) - threshold + _TIE))
    kept = []
    count: int64 = len(options)
    while count:
        if totals[count] == totals[count - 1]:
            count -= 1
        else:
            kept.append(options[count - 1])
            count = earlier[count - 1]
    kept.reverse()
    return kept


@cython.ccall
def _end(option: Choice) -> int:
    return option[0].end


def mentions_of(choices: list[Choice], index: Index, weigher: Weigher | None) -> list[Mention]:
    """With a weigher, each says which features weighed most."""
    mentions = []
    proposal: Proposal
    for proposal, probability in choices:
        naming, reasons = proposal.naming, ()
        if naming.label is None:
            naming.label = _label(index, naming.entities)
        if weigher is not None:
            reasons = weigher.reasons(naming.features | proposal.features, proposal.properness, proposal.learned)
        # A named tuple's own constructor takes several times as long.
        found = tuple.__new__(
            Found, (naming.name, naming.reading, rounded(probability, 4), reasons, proposal.antecedent)
        )
        mentions.append(tuple.__new__(Mention, (proposal.start, proposal.end, naming.label, None, None, found)))
    return mentions


@cython.cfunc
def _label(index: Index, entities: tuple) -> str:
    """A type that all the namesakes have. Choosing among them is the scorer's job."""
    shared = index.types(entities[0])
    for entity in entities[1:]:
        others = index.types(entity) if shared else ()
        shared = [type_ for type_ in shared if type_ in others]
    return shared[0] if shared else _LABEL
