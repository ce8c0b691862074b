"""Evidence from a document's other proposals: the same entity by another name, or its relatives in the hierarchy."""

from collections.abc import Iterable

import cython
import numpy as np
from cython.cimports.libc.math import log, log1p, pow
from cython.cimports.spacy_clusterlink.kernels.arrays import PyObject_GC_UnTrack, int64, untracked
from cython.cimports.spacy_clusterlink.linking.finding.kinds import COMMA
from cython.cimports.spacy_clusterlink.linking.finding.page import Page
from cython.cimports.spacy_clusterlink.linking.finding.proposal import Naming, Proposal

from ...kb.index import Index
from .proposal import LIKELY

_MOST_BEARERS = cython.declare(int64, 32)
_MOST_PARENTS = cython.declare(int64, 4)
_USUAL_DENSITY = cython.declare(cython.double, 1.5)  # the logarithm of the mentions in a hundred words
_LEAST_LENGTH = cython.declare(int64, 50)  # words that are added to a document's, so one mention does not make it dense
_SEVERAL = -1


@cython.final
@cython.cclass
class Families:
    def __init__(self, index: Index) -> None:
        self._offsets = np.ascontiguousarray(index.parents.offsets, np.int64)
        self._parents = np.ascontiguousarray(index.parents.columns, np.int32)

    def of(self, naming: Naming) -> tuple:
        """Its bearers' parents and grandparents."""
        if naming.family is None:
            parents = self._parents_of(naming.entities[:_MOST_BEARERS])
            naming.family = untracked((parents, self._parents_of(parents)))
        return naming.family

    def _parents_of(self, entities: Iterable[int]) -> frozenset:
        parents = []
        entity: int64
        for entity in entities:
            if entity + 1 < len(self._offsets):
                start = self._offsets[entity]
                for at in range(start, min(self._offsets[entity + 1], start + _MOST_PARENTS)):
                    parents.append(self._parents[at])
        distinct = frozenset(parents)
        PyObject_GC_UnTrack(cython.cast(cython.p_void, distinct))  # numbers make no cycle
        return distinct


@cython.final
@cython.cclass
class Support:
    """What the likely proposals name."""

    def __init__(self, page: Page, proposals: list, families: Families) -> None:
        self._page, self._families, self._starting, self._ending = page, families, {}, {}
        namings: dict = {}
        likely: float = LIKELY
        each: Proposal
        for each in proposals:
            if each.probability > likely:
                self._starting[each.first] = self._ending[each.last] = each
                namings[each.naming] = None
        self._density = log1p(100.0 * len(self._starting) / (len(page.pieces) + _LEAST_LENGTH))
        self._named: dict = {}  # by entity, its namings
        self._children: dict = {}  # by entity, the child that is named, or `_SEVERAL`
        self._descendants: dict = {}  # the same, of its children and grandchildren
        naming: Naming
        for naming in namings:
            for entity in naming.entities[:_MOST_BEARERS]:
                self._named.setdefault(entity, []).append(naming)
            parents, grandparents = families.of(naming)
            _put_below(self._children, parents, naming.entities[0])
            _put_below(self._descendants, parents, naming.entities[0])
            _put_below(self._descendants, grandparents, naming.entities[0])

    def of_naming(self, naming: Naming, uses: cython.Py_ssize_t) -> dict:
        """The evidence that its uses share."""
        top, entities, is_symbol = naming.entities[0], naming.entities[:_MOST_BEARERS], naming.is_symbol
        features = {
            "acronym_repeats" if is_symbol else "repeats": log(uses),
            "acronym_among_mentions" if is_symbol else "among_mentions": self._density - _USUAL_DENSITY,
        }
        is_named_otherwise: cython.bint = False
        is_named_exactly: cython.bint = False
        other: Naming
        for entity in () if naming.is_reference else entities:
            for other in self._named.get(entity, ()):
                if other is not naming:
                    is_named_exactly |= other.is_exact
                    if not (is_named_otherwise or other.is_reference):
                        is_named_otherwise = other.reading.casefold() != naming.reading.casefold()
        if is_named_otherwise:
            features["acronym_named_otherwise" if is_symbol else "named_otherwise"] = 1.0
        if is_named_exactly and not naming.is_exact:
            features["named_exactly_elsewhere"] = 1.0
        if self._children:
            parents: frozenset = self._families.of(naming)[0]
            for parent in parents:
                for other in self._named.get(parent, ()):
                    if other.entities[0] != top:
                        features["parent_named"] = 1.0
            for entity in entities:
                if self._descendants.get(entity, top) != top:
                    features["child_named"] = 1.0
            for parent in parents:
                if self._children.get(parent, top) != top:
                    features["sibling_named"] = pow(len(entities), -0.5)
        return features

    def in_list(self, proposal: Proposal) -> dict:
        """Whether a comma joins it to a likely mention, and that is of its parent or child: "Paris, Texas"."""
        features, gaps = {}, self._page.gaps
        other: Proposal
        if gaps[proposal.last + 1] == COMMA and (other := self._starting.get(proposal.last + 1)) is not None:
            features["beside_relative" if self._lies_in(proposal.naming, other.naming) else "in_a_list"] = 1.0
        if gaps[proposal.first] == COMMA and (other := self._ending.get(proposal.first - 1)) is not None:
            features["beside_relative" if self._lies_in(other.naming, proposal.naming) else "in_a_list"] = 1.0
        return features

    def _lies_in(self, inner: Naming, outer: Naming) -> cython.bint:
        parents, grandparents = self._families.of(inner)
        return not (parents.isdisjoint(outer.entities) and grandparents.isdisjoint(outer.entities))


@cython.cfunc
def _put_below(table: dict, ancestors: frozenset, entity: int) -> cython.void:
    for ancestor in ancestors:
        if table.setdefault(ancestor, entity) != entity:
            table[ancestor] = _SEVERAL
