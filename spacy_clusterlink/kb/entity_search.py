"""The candidate generator of Angell et al.: one TF-IDF vector for each entity.

An entity's text is its name, types and aliases together. Its features are the 200,000 most frequent
character 2- to 5-grams and the 200,000 most frequent words.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix, diags, hstack, identity

from ..text.normalize import spelled_words
from .index import Index
from .ngrams import count_matrix, idf, ngram_keys, row_norms
from .storage import Array, Folder, hashes, numbered, positions, top

_SIZES = range(2, 6)
_FEATURES_OF_A_KIND = 200_000


def write_entity_vectors(folder: Folder, type_names: list[str]) -> None:
    names, entity_names = folder.strings("names"), folder.array("entity_names")
    types, entity_types = folder.array("types"), folder.array("entity_types")

    def words_of(entity: int) -> list[str]:
        texts = names[entity_names[entity] : entity_names[entity + 1]]
        texts += [type_names[code] for code in types[entity_types[entity] : entity_types[entity + 1]]]
        return _words(" ".join(texts))

    numbers: dict[str, int] = {}
    columns, offsets = numbered(map(words_of, range(len(entity_names) - 1)), numbers)
    words = list(numbers)
    word_counts = csr_matrix((np.ones(len(columns), np.float32), columns, offsets), (len(offsets) - 1, len(words)))
    uses = np.asarray(word_counts.sum(axis=0)).ravel()
    blocks, keys = [], []
    for block, block_keys in (
        count_matrix(*ngram_keys(words, _SIZES), len(words)),
        (identity(len(words), np.float32, "csr"), hashes(words)),
    ):
        frequent = top(block.T @ uses, _FEATURES_OF_A_KIND)
        blocks.append(block[:, frequent])
        keys.append(block_keys[frequent])
    order = np.argsort(np.concatenate(keys))
    vectors = word_counts @ hstack(blocks, "csr")[:, order]
    weights = idf(vectors.getnnz(axis=0), vectors.shape[0])
    vectors.data *= weights[vectors.indices]
    folder.put_array("features", np.concatenate(keys)[order])
    folder.put_array("feature_weights", weights)
    folder.put_rows("feature_entities", (diags(1 / row_norms(vectors)) @ vectors).T.tocsr())


def _words(text: str) -> list[str]:
    return spelled_words(text) or text.split()


class EntitySearch:
    def __init__(self, index: Index) -> None:
        self._size = len(index)
        self._features = index.folder.array("features")
        self._weights = index.folder.array("feature_weights")
        self._postings = index.folder.rows("feature_entities")

    def search(self, texts: Sequence[str], k: int, allowed: Array | None) -> tuple[Array, Array]:
        """The `k` allowed entities with the highest cosine to any of the texts, and those cosines."""
        scores = np.maximum.reduce([self._cosines(text) for text in texts])
        found = np.flatnonzero(scores > 0 if allowed is None else (scores > 0) & allowed)
        best = found[top(scores[found], k)]
        return best, np.minimum(scores[best], 1)

    def _cosines(self, text: str) -> Array:
        words = _words(text)
        keys, counts = np.unique(np.concatenate([ngram_keys(words, _SIZES)[1], hashes(words)]), return_counts=True)
        features = positions(self._features, keys)
        known = features >= 0
        # Features that the index lacks still count in the norm, or junk would match perfectly.
        query = counts * np.where(known, self._weights[features], idf(np.zeros(1), self._size))
        return self._postings.weighted_sum(features[known], query[known] / np.linalg.norm(query), self._size)
