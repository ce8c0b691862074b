"""The per-name candidate generator: an entity scores as its best name does.

A name's score is the cosine of TF-IDF vectors over character trigrams, in which a word that can stand
for a word of the query ("kidney" for "renal") earns a share of a perfect match. A name's vector is the sum
of its words', so the search starts from the words related to the query's, shortlists names from their
posting lists, and scores only those in full. The budget of postings grows with `k` and with the number of names,
and a query that finds too few entities runs again with more.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, compress

import numpy as np

from ...kernels.lookups import key_of_words
from ...kernels.name_search import USUAL_K, NameScorer
from ...text.normalize import query_words
from ...types import Array
from .lexicon import Lexicon

ScoredEntities = tuple[Array, Array]  # numbers, and scores

BUDGET = 400  # postings that bring names to a shortlist, for each fourth root of the number of names
_FEW_NAMES = 1536  # all are scored
_RARE_TYPE_NAMES = 50_000  # all are scored, if the shortlist holds too few entities
_ENOUGH = 8  # with fewer entities, the search runs again
_MORE_EFFORT = 8
SHORTLIST_SIZE = 5  # entities that are weighed after an exact name. The rest hold about 1% of ψ.
_SHORTLIST_BUDGET = 50
# After an inexact name. On train and dev splits, weighing the rest changes accuracy by less than 0.05.
_ALWAYS_WEIGHED, _NEAR_BEST = 16, 0.6
_ALL_NAMES = np.zeros(0, np.bool_)

MOST_NAMES = 1000  # of one entity that are all weighed against a query
_SAMPLED_NAMES, _LIKELY_NAMES, _LIKELY_BUDGET = 256, 32, 8192  # for an entity with more


class NameSearch:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon, self._index = lexicon, lexicon.index
        self._allowed = lru_cache(maxsize=16)(self._allowed_names)

    def search(self, queries: Sequence[Sequence[str]], k: int, types: frozenset[str] | None) -> list[ScoredEntities]:
        """For each query, the `k` entities of these types with the best score for any of its texts, and the scores."""
        effort, count = -(-k // USUAL_K), self._allowed(types)[1]
        if count <= effort * _FEW_NAMES:
            return self.exact(queries, k, types)
        results, enough = self._search(queries, k, types, effort, effort * BUDGET), _ENOUGH if types is None else k
        if short := [at for at, (entities, _) in enumerate(results) if len(entities) < min(k, enough)]:
            again, is_rare = [queries[at] for at in short], types is not None and count <= _RARE_TYPE_NAMES
            effort *= _MORE_EFFORT
            better = self.exact(again, k, types) if is_rare else self._search(again, k, types, effort, effort * BUDGET)
            for at, result in zip(short, better, strict=True):
                results[at] = result
        return results

    def shortlists(
        self, queries: Sequence[Sequence[str]], k: int, types: frozenset[str] | None
    ) -> list[ScoredEntities | None]:
        """For a query whose first text is a name, a quick search, among the names that share a word or a related one.

        It gives the entities with that name, and enough others to make `SHORTLIST_SIZE`. It gives None for any other
        query, and where the full search is small too.
        """
        allowed, count = self._allowed(types)
        if count <= _FEW_NAMES or k < USUAL_K:
            return [None] * len(queries)
        named = [self._names_of(texts[0]) for texts in queries]
        is_named = [bool(names) and (types is None or bool(allowed[names].any())) for names in named]
        results = iter(self._search(list(compress(queries, is_named)), k, types, 0, _SHORTLIST_BUDGET, SHORTLIST_SIZE))
        return [next(results) if has_name else None for has_name in is_named]

    def _names_of(self, text: str) -> list[int]:
        """Those with its letters, or else with its words."""
        return self._lexicon.names_with_letters(text) or self._index.by_words.hashes.rows_of(
            key_of_words(query_words(text))
        )

    def exact(self, queries: Sequence[Sequence[str]], k: int, types: frozenset[str] | None) -> list[ScoredEntities]:
        """Scores every name."""
        return self._search(queries, k, types, 1, 0)

    def _allowed_names(self, types: frozenset[str] | None) -> tuple[Array, int]:
        """A mask over the names, which is empty if all are allowed, and how many are."""
        if types is None:
            return _ALL_NAMES, len(self._index.names)
        mask = self._index.entities_of_types(types)[self._index.name_entities]
        return mask, int(np.count_nonzero(mask))

    def _search(
        self,
        queries: Sequence[Sequence[str]],
        k: int,
        types: frozenset[str] | None,
        effort: int,
        budget: int,
        shortlist_size: int = 0,
    ) -> list[ScoredEntities]:
        lexicon = self._lexicon
        exact_names = [[name for text in texts for name in lexicon.names_with_letters(text)] for texts in queries]
        readings, allowed = lexicon.readings(queries, effort), self._allowed(types)[0]
        scorer = NameScorer(lexicon.word_facts, lexicon.names, lexicon.postings, readings, allowed)
        entities, scores, counts = scorer.best_entities(
            np.array([0, *accumulate(map(len, exact_names))], np.int64),
            np.array([name for names in exact_names for name in names], np.int32),
            min(k, len(self._index)),
            int(budget * len(self._index.names) ** 0.25),
            shortlist_size,
        )
        return [(entities[at, :count].copy(), scores[at, :count].copy()) for at, count in enumerate(counts.tolist())]


def near_best(entities: Array, scores: Array) -> Array:
    """Those of a search's entities that are worth weighing."""
    if len(entities) <= _ALWAYS_WEIGHED:
        return entities
    return entities[: max(_ALWAYS_WEIGHED, np.count_nonzero(scores >= _NEAR_BEST * scores[0]))]


def likely_names(lexicon: Lexicon, texts: Sequence[str], entity: int) -> Array:
    """The names to weigh, of an entity that has over `MOST_NAMES`.

    They are those that match a text exactly, those that a search finds most like one, and an even sample that starts
    with the main name.
    """
    first, end = lexicon.index.entity_names[entity : entity + 2].tolist()
    scorer = NameScorer(lexicon.word_facts, lexicon.names, lexicon.postings, lexicon.readings([texts]), _ALL_NAMES)
    names = scorer.best_names(first, end, _LIKELY_BUDGET, _LIKELY_NAMES)
    names += [name for text in texts for name in lexicon.names_with_letters(text) if first <= name < end]
    names += range(first, end, (end - first) // _SAMPLED_NAMES)
    return np.array(sorted(set(names)), np.int32)
