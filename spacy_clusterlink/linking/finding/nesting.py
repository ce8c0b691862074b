"""Add the names that lie within the chosen ones."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence

from ...kb.hierarchy import reached
from ...kb.index import Index
from .choice import Choice, likeliest_by_place
from .proposal import Proposal
from .weights import Weigher, sigmoid

# These say only that a stretch may be part of something longer.
_SIGNS_OF_A_PART = (
    "after_word_of_kb", "after_other_word", "after_capital", "ends_longer_name", "before_word_of_kb",
    "before_other_word", "before_capital", "before_common_capital", "before_place_word", "before_of",
)  # fmt: skip


def with_nested(
    choices: Sequence[Choice], proposals: Iterable[Proposal], threshold: float, weigher: Weigher, index: Index
) -> Iterator[Choice]:
    """In text order. An inner name must be of another entity than those around it.

    It is wanted whether or not a longer name holds it, so one that lost only to a doubtful longer name comes too.
    """
    outer, around = {choice.proposal: choice for choice in choices}, list[Proposal]()
    starts = [choice.proposal.start for choice in choices]
    for each in likeliest_by_place(proposals):
        around = [other for other in around if other.end > each.start]
        if each in outer:
            around = [each]
            yield outer[each]
        elif not around:
            is_clear = bisect_left(starts, each.start) == bisect_left(starts, each.end)
            if is_clear and each.probability >= threshold and _may_be_nested(each, ()):
                around = [each]
                yield Choice(each, each.probability)
        elif each.end <= around[0].end and _may_be_nested(each, around):
            signs = {name: each.features.pop(name) for name in _SIGNS_OF_A_PART if name in each.features}
            doubt = {"head_is_no_ancestor": float(_is_unrelated_head(each, around[0], index))}
            each.features |= doubt
            logit = each.logit - weigher.logit(signs, each.properness) + weigher.logit(doubt, each.properness)
            if (probability := sigmoid(logit)) >= threshold:
                around.append(each)
                yield Choice(each, probability)


def _may_be_nested(inner: Proposal, around: Sequence[Proposal]) -> bool:
    """Part of a name is like many other names, so an inner one must be exact."""
    if not inner.naming.is_exact or inner.features.get("interrupted") or inner.features.get("conjunct_without_twin"):
        return False
    return all(inner.naming.entities[0] not in other.naming.entities for other in around)


def _is_unrelated_head(inner: Proposal, outer: Proposal, index: Index) -> bool:
    """A term's last word says what kind of thing it is. If the hierarchy disagrees, that word has another sense."""
    if not (inner.first == inner.last == outer.last and len(index.parents.columns)) or inner.properness > 0.5:
        return False
    if not {"turned", "light_word_added"}.isdisjoint(outer.naming.features) or " of " in outer.naming.reading:
        return False
    above = reached(index.parents, outer.naming.entities[:1])
    is_placed = len(above) > 1 and len(reached(index.parents, inner.naming.entities[:1])) > 1
    return is_placed and set(inner.naming.entities).isdisjoint(above)
