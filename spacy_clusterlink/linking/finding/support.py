"""Evidence from a document's other proposals: the same entity by another name, or its relatives in the hierarchy."""

import math
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from ...kb.index import Index
from ...kernels.records import Gap
from .page import Page
from .proposal import Naming, Proposal
from .references import LIKELY

_MOST_BEARERS = 32
_MOST_PARENTS = 4


def add_support(page: Page, proposals: Sequence[Proposal], index: Index) -> None:
    """Give each proposal the features, from the probabilities that they have so far."""
    uses: dict[tuple[int, ...], list[Proposal]] = {}
    by_naming: dict[Naming, list[Proposal]] = {}
    for proposal in proposals:
        by_naming.setdefault(proposal.naming, []).append(proposal)
    likely = [each for each in proposals if each.probability > LIKELY]
    # Each entity and ancestor, with the first pieces of up to two mentions that give it.
    named: dict[int, set[Naming]] = {}
    parents: dict[int, set[int]] = {}
    above: dict[int, set[int]] = {}
    for naming in {each.naming: None for each in likely}:
        own, higher = _family(naming, index)
        for entity in naming.entities[:_MOST_BEARERS]:
            named.setdefault(entity, set()).add(naming)
        for table, ancestors in ((parents, own), (above, higher)):
            for entity in ancestors:
                table.setdefault(entity, set()).add(naming.entities[0])
    density = math.log1p(100 * len({each.first for each in likely}) / (len(page.pieces) + 50))
    for naming, own_uses in by_naming.items():
        own, higher = _family(naming, index)
        top, entities = naming.entities[0], naming.entities[:_MOST_BEARERS]
        has_other_name = any(
            other.name != naming.name and not other.is_reference and other.reading.casefold() != naming.reading.casefold()
            for entity in named.keys() & entities
            for other in named[entity]
        )
        has_exact = not naming.is_exact and any(other.is_exact for other in named.get(top, ()))
        share = 1 / math.sqrt(len(entities))
        is_doubtful = naming.is_symbol
        features = {
            "repeats": math.log(len(own_uses)) * (not naming.is_symbol),
            "acronym_repeats": math.log(len(own_uses)) * naming.is_symbol,
            "named_otherwise": has_other_name and not is_doubtful,
            "acronym_named_otherwise": has_other_name and is_doubtful,
            "named_exactly_elsewhere": has_exact and not naming.is_reference,
            "parent_named": any(other.entities[0] != top for each in named.keys() & own for other in named[each]),
            "child_named": any(above[each] != {top} for each in above.keys() & entities) or any(parents[each] != {top} for each in parents.keys() & entities),
            "sibling_named": share * any(parents[each] != {top} for each in parents.keys() & own),
            "mentions_around": density,
            "mentions_around_acronym": density * naming.is_symbol,
        }
        if len(own_uses) > 1:
            features["best_use"] = 0.0
            best = max(each.probability for each in own_uses)
        for each in own_uses:
            each.features |= features
            if len(own_uses) > 1:
                each.features["best_use"] = best - each.probability
    likely_at = {each.first: each for each in likely}
    ending_at = {each.last: each for each in likely}
    for each in proposals:
        if page.gaps[each.last + 1] == Gap.COMMA and (other := likely_at.get(each.last + 1)):
            own, higher = _family(each.naming, index)
            each.features["before_its_parent" if not (own.isdisjoint(other.naming.entities) and higher.isdisjoint(other.naming.entities)) else "in_a_list"] = 1.0
        if page.gaps[each.first] == Gap.COMMA and (other := ending_at.get(each.first - 1)):
            own, higher = _family(other.naming, index)
            each.features["after_its_child" if not (own.isdisjoint(each.naming.entities) and higher.isdisjoint(each.naming.entities)) else "in_a_list"] = 1.0


def _family(naming: Naming, index: Index) -> tuple[frozenset[int], frozenset[int]]:
    if naming.family is None:
        parents = _parents(naming.entities[:_MOST_BEARERS], index)
        naming.family = parents, _parents(tuple(parents), index)
    return naming.family


def _parents(entities: Sequence[int], index: Index) -> frozenset[int]:
    offsets, columns = index.parents
    if not len(columns):
        return frozenset()
    starts = [(offsets.item(entity), offsets.item(entity + 1)) for entity in entities if entity < len(index)]
    return frozenset([columns.item(at) for start, end in starts for at in range(start, min(end, start + _MOST_PARENTS))])
