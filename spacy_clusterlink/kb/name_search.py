"""The per-name candidate generator: an entity scores as its best name does.

A name's score is the cosine of TF-IDF vectors over character trigrams, in which a word that can stand
for a word of the query ("kidney" for "renal") earns a share of a perfect match. A name's vector is the sum
of its words', so the search first scores words, and then only the names that hold the best of them.
"""

from collections.abc import Sequence

import numpy as np

from .lexicon import Kinship, Lexicon, Word, key_of
from .storage import Array, row_items, top

_BELOW_EXACT = np.float32(0.99)
_BEST_WORDS = 256
_POSTINGS_BUDGET = 40_000
_NAMES_FOR_AN_ENTITY = 24  # how many names are scored in full for each entity asked for


def trigram_vector(words: Sequence[Word]) -> tuple[Array, Array]:
    """The keys and the weights of the unit vector of some words."""
    keys, inverse = np.unique(np.concatenate([word.trigram_keys for word in words]), return_inverse=True)
    weights = np.bincount(inverse, np.concatenate([word.trigram_weights for word in words]))
    return keys, weights / np.linalg.norm(weights)


class NameSearch:
    def __init__(self, lexicon: Lexicon) -> None:
        self._lexicon = lexicon
        self._index = lexicon.index

    def search(self, texts: Sequence[str], k: int, allowed: Array | None) -> tuple[Array, Array]:
        """The `k` allowed entities with the best score for any of the texts, and those scores."""
        found = [self._scored_names(words, k, allowed) for text in texts for words in self._lexicon.readings(text)]
        same = self._allowed(
            np.array([n for text in texts for n in self._index.names_with_letters(text)], int), allowed
        )
        found.append((same, np.ones(len(same), np.float32)))
        names, scores = map(np.concatenate, zip(*found, strict=True))
        order = np.argsort(-scores)[: np.count_nonzero(scores)]
        entities, first = np.unique(self._index.name_entities[names[order]], return_index=True)
        best = top(scores[order[first]], k)
        return entities[best], scores[order[first[best]]]

    def _scored_names(self, words: Sequence[Word], k: int, allowed: Array | None) -> tuple[Array, Array]:
        index = self._index
        products = self._word_products(words)
        names = self._shortlist(products, k, allowed)
        items, offsets = row_items(index.name_words.offsets, names)
        totals = np.add.reduceat(products[index.name_words.columns[items]], offsets[:-1])
        exact = self._allowed(index.by_words[key_of(words)], allowed)
        scores = np.minimum(totals / index.name_norms[names], _BELOW_EXACT)
        return np.concatenate([exact, names]), np.concatenate([np.ones(len(exact), np.float32), scores])

    def _word_products(self, words: Sequence[Word]) -> Array:
        """What each word of the index adds to the dot product of a name that holds it."""
        products = self._lexicon.trigram_products(*trigram_vector(words))
        norms = np.array([np.linalg.norm(word.trigram_weights) for word in words])
        for word, share in zip(words, norms / np.linalg.norm(norms), strict=True):
            others = word.kinships != Kinship.SAME
            relatives = word.relatives[others]
            credit = word.closeness[others] * share * self._index.word_norms[relatives]
            products[relatives] = np.maximum(products[relatives], credit)
        return products

    def _shortlist(self, products: Array, k: int, allowed: Array | None) -> Array:
        index, size = self._index, max(k, 64) * _NAMES_FOR_AN_ENTITY
        if len(index.names) <= size:
            return self._allowed(np.arange(len(index.names)), allowed)
        touched = np.flatnonzero(products > 0)
        likeness = products[touched] / index.word_norms[touched]
        names, gains = self._postings(touched[top(likeness, _BEST_WORDS)], products, _POSTINGS_BUDGET, allowed)
        best = self._best_names(names, gains, size)
        if len(np.unique(index.name_entities[best])) < k:  # a rare type, or only very common words
            best = self._best_names(*self._postings(touched, products, None, allowed), 8 * size)
        return best

    def _best_names(self, names: Array, gains: Array, size: int) -> Array:
        totals = np.zeros(len(self._index.names), np.float32)
        np.add.at(totals, names, gains)
        scores = totals[names] / self._index.name_norms[names]
        # A name is listed once for each word that it shares, so take more than are wanted.
        floor = np.partition(scores, -2 * size)[-2 * size] if len(scores) > 2 * size else 0
        return np.unique(names[scores >= floor])

    def _postings(
        self, words: Array, products: Array, budget: int | None, allowed: Array | None
    ) -> tuple[Array, Array]:
        """The names that hold the words, each with its word's product. The commonest words go over budget."""
        postings = self._index.word_names
        lengths = postings.lengths(words)
        if budget is not None and lengths.sum() > budget:
            order = np.argsort(lengths / products[words] ** 4, kind="stable")
            words = words[order[: max(1, int(lengths[order].cumsum().searchsorted(budget)))]]
        names, gains = postings.spread(words, products[words])
        if allowed is None:
            return names, gains
        kept = allowed[self._index.name_entities[names]]
        return names[kept], gains[kept]

    def _allowed(self, names: Array, allowed: Array | None) -> Array:
        return names if allowed is None else names[allowed[self._index.name_entities[names]]]
