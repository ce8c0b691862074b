"""Candidates that a search by spelling misses: names with a mention's initials, and the best of many namesakes."""

import re
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from ..kb.search.lexicon import Lexicon
from ..kernels.initials import MOST_INITIALS
from ..text.names import compare
from ..text.normalize import is_acronym
from ..types import Array
from .lineage import has_hierarchy, lineage
from .priors import Priors
from .queries import Query

_ABBREVIATED = 6  # entities that are added for a short form
_CLIPPINGS_TRIED = 400
_DOTTED = re.compile(r"(?:[A-Z][a-z]{0,5}\. ?)+[A-Z]?")
_INITIAL = re.compile(r"[A-Z]|(?<!\d)\d")
_NONE = np.zeros(0, np.int32)


class FurtherCandidates:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._index, self._priors = lexicon, lexicon.index, Priors(lexicon.index)
        self.abbreviated = lru_cache(maxsize=10_000)(self._abbreviated)
        self._namesakes = lru_cache(maxsize=256)(self._namesakes_of)

    def widened(
        self, queries: Sequence[Query], found: Sequence[Array], searched: Sequence[bool], k: int
    ) -> tuple[list[Array], list[tuple[int, ...]]]:
        """One document's candidates, and of them those that each query abbreviates.

        Only the `searched` get more, since other candidates are the user's choice.
        """
        abbreviated = [self.abbreviated(query) if own else () for query, own in zip(queries, searched, strict=True)]
        more = zip(found, self.with_namesakes(queries, found, k), searched, strict=True)
        pairs = zip((wider if own else given for given, wider, own in more), abbreviated, strict=True)
        return [np.append(entities, short) if short else entities for entities, short in pairs], abbreviated

    def with_namesakes(self, queries: Sequence[Query], candidates: Sequence[Array], k: int) -> list[Array]:
        """One document's candidates. Where over `k` entities bear a name, the search has given any `k` of them.

        Add the `k` most popular, and as many that are related to its place, or else to the other queries' candidates.
        """
        result = list(candidates)
        for position, (query, found) in enumerate(zip(queries, candidates, strict=True)):
            if len(found) >= k and len(self._lexicon.names_with_letters(query.name)) > k:
                bearers = self._namesakes(query)
                if query.within:
                    others = self._index.name_entities[self._lexicon.names_with_letters(query.within)]
                else:
                    others = np.concatenate([_NONE, *candidates[:position], *candidates[position + 1 :]])
                chosen = [bearers[:k], self._related(bearers, others[~np.isin(others, bearers)])[:k]]
                result[position] = np.concatenate([*chosen, found[~np.isin(found, bearers)]])
        return result

    def _namesakes_of(self, query: Query) -> Array:
        """Best first."""
        bearers = self._allowed(
            np.unique(self._index.name_entities[self._lexicon.names_with_letters(query.name)]), query
        )
        return self._priors.ranked(bearers)

    def _related(self, bearers: Array, others: Array) -> Array:
        """Those below one of the others, and then those that share a parent with one."""
        if not (len(others) and has_hierarchy(self._index)):
            return _NONE
        rows, ancestors, depths = lineage(self._index, bearers)
        _, their_ancestors, their_depths = lineage(self._index, others)
        is_near = depths == 1
        chosen = [
            rows[is_near & np.isin(ancestors, others)],
            rows[is_near & np.isin(ancestors, their_ancestors[their_depths == 1])],
            np.sort(rows[np.isin(ancestors, others)]),
        ]
        return bearers[list(dict.fromkeys(np.concatenate(chosen).tolist()))]

    def _abbreviated(self, query: Query) -> tuple[int, ...]:
        """Entities whose main name the query could be short for: "HIV-1", "U.S.", "Ky."."""
        name = query.name
        is_dotted = bool(_DOTTED.fullmatch(name))
        if not (is_dotted or (is_acronym(name) and name.rstrip("s").isupper())):
            return ()
        # A KB that lists the short form has said what it means, unless it says that another is far likelier.
        if not (is_dotted or self._priors.has_popularity) and self._lexicon.names_with_letters(name):
            return ()
        initials = "".join(_INITIAL.findall(name)).lower().encode()
        if not 1 - is_dotted < len(initials) <= MOST_INITIALS:
            return ()
        alike = self._lexicon.initials.bearers(initials)
        entities = self._priors.ranked(self._allowed(alike, query))[:_CLIPPINGS_TRIED].tolist()
        if is_dotted:
            entities = [each for each in entities if compare(name, self._index.canonical_name(each)).abbreviated]
        return tuple(entities[:_ABBREVIATED])

    def _allowed(self, entities: Array, query: Query) -> Array:
        return entities if query.types is None else entities[self._index.entities_of_types(query.types)[entities]]
