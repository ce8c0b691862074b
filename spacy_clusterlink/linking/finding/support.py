"""Evidence from a document's other proposals: the same entity by another name, or its relatives in the hierarchy."""

import math
from collections.abc import Iterable, Iterator, Sequence

from ...kb.index import Index
from ...kernels.records import Gap
from .page import Page
from .proposal import LIKELY, Naming, Proposal
from .weights import Features

_MOST_BEARERS = 32
_MOST_PARENTS = 4
_USUAL_DENSITY = 1.5  # the logarithm of the mentions in a hundred words
_LEAST_LENGTH = 50  # words that are added to a document's, so that one mention does not make it dense
_NO_ONE: frozenset[int] = frozenset()


class Support:
    """What the likely proposals name."""

    def __init__(self, page: Page, proposals: Sequence[Proposal], index: Index) -> None:
        self._page, self._proposals, self._index = page, proposals, index
        likely = [each for each in proposals if each.probability > LIKELY]
        self._starting, self._ending = {each.first: each for each in likely}, {each.last: each for each in likely}
        self._density = math.log1p(100 * len(self._starting) / (len(page.pieces) + _LEAST_LENGTH))
        self._named: dict[int, list[Naming]] = {}
        # For an entity, two of its children that are named, and two of those or of its grandchildren.
        self._children: dict[int, set[int]] = {}
        self._descendants: dict[int, set[int]] = {}
        for naming in {each.naming: None for each in likely}:
            for entity in naming.entities[:_MOST_BEARERS]:
                self._named.setdefault(entity, []).append(naming)
            parents, grandparents = self._family(naming)
            for table, ancestors in ((self._children, parents), (self._descendants, parents | grandparents)):
                for ancestor in ancestors:
                    if len(below := table.setdefault(ancestor, set())) < 2:
                        below.add(naming.entities[0])

    def shared(self) -> Iterator[tuple[list[Proposal], Features]]:
        """The uses of each naming, with the evidence that they share."""
        uses: dict[Naming, list[Proposal]] = {}
        for proposal in self._proposals:
            uses.setdefault(proposal.naming, []).append(proposal)
        return ((own, self._features(naming, len(own))) for naming, own in uses.items())

    def _features(self, naming: Naming, uses: int) -> Features:
        top, entities, kind = naming.entities[0], naming.entities[:_MOST_BEARERS], "acronym_" * naming.is_symbol
        features = {
            f"{kind}repeats": math.log(uses),
            f"{kind}among_mentions": self._density - _USUAL_DENSITY,
        }
        others = [other for each in self._named.keys() & entities for other in self._named[each] if other is not naming]
        if others and not naming.is_reference:
            reading = naming.reading.casefold()
            if any(not other.is_reference and other.reading.casefold() != reading for other in others):
                features[f"{kind}named_otherwise"] = 1.0
            if not naming.is_exact and any(other.is_exact for other in others):
                features["named_exactly_elsewhere"] = 1.0
        if self._children:
            parents = self._family(naming)[0]
            if any(other.entities[0] != top for each in self._named.keys() & parents for other in self._named[each]):
                features["parent_named"] = 1.0
            if any(self._descendants[each] != {top} for each in self._descendants.keys() & entities):
                features["child_named"] = 1.0
            if any(self._children[each] != {top} for each in self._children.keys() & parents):
                features["sibling_named"] = len(entities) ** -0.5
        return features

    def in_list(self, proposal: Proposal) -> Features:
        """Whether a comma joins it to a likely mention, and that is of its parent or child: "Paris, Texas"."""
        features, gaps = {}, self._page.gaps
        if gaps[proposal.last + 1] == Gap.COMMA and (other := self._starting.get(proposal.last + 1)):
            features["beside_relative" if self._lies_in(proposal.naming, other.naming) else "in_a_list"] = 1.0
        if gaps[proposal.first] == Gap.COMMA and (other := self._ending.get(proposal.first - 1)):
            features["beside_relative" if self._lies_in(other.naming, proposal.naming) else "in_a_list"] = 1.0
        return features

    def _lies_in(self, inner: Naming, outer: Naming) -> bool:
        return not all(ancestors.isdisjoint(outer.entities) for ancestors in self._family(inner))

    def _family(self, naming: Naming) -> tuple[frozenset[int], frozenset[int]]:
        if naming.family is None:
            parents = self._parents(naming.entities[:_MOST_BEARERS])
            naming.family = parents, self._parents(parents)
        return naming.family

    def _parents(self, entities: Iterable[int]) -> frozenset[int]:
        offsets, columns = self._index.parents
        if not len(columns):
            return _NO_ONE
        rows = [(offsets.item(entity), offsets.item(entity + 1)) for entity in entities if entity + 1 < len(offsets)]
        return frozenset(
            [columns.item(at) for start, end in rows for at in range(start, min(end, start + _MOST_PARENTS))]
        )
