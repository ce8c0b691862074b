"""The candidate generator of Angell et al.: one TF-IDF vector for each entity.

An entity's text is its name, types and aliases together. Its features are the 200,000 most frequent
character 2- to 5-grams and the 200,000 most frequent words.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_matrix, diags, hstack, identity

from ...text.normalize import spelled_words
from ...types import Array
from ..entity_table import EntityTable
from ..grown import GrownIndex
from ..index import Index
from ..ngrams import count_matrix, idf, ngram_keys, row_norms
from ..storage import Folder, SparseRows, hashes, numbered, positions, top

_SIZES = range(2, 6)
_FEATURES_OF_A_KIND = 200_000


def _word_counts(table: EntityTable) -> tuple[csr_matrix, list[str]]:
    """How often each entity's text holds each word, and the words."""

    def words_of(entity: int) -> list[str]:
        names = table.names[table.entity_names[entity] : table.entity_names[entity + 1]]
        return _words(" ".join(names + table.types(entity)))

    numbers: dict[str, int] = {}
    columns, offsets = numbered(map(words_of, range(len(table))), numbers)
    return csr_matrix((np.ones(len(columns), np.float32), columns, offsets), (len(table), len(numbers))), list(numbers)


def write_entity_vectors(folder: Folder, type_names: list[str]) -> None:
    word_counts, words = _word_counts(EntityTable(folder, type_names))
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
        self._size = len(index.base if isinstance(index, GrownIndex) else index)
        self._features = index.folder.array("features")
        self._weights = index.folder.array("feature_weights")
        self._postings = index.folder.rows("feature_entities")
        self._added = (index.entity_splice, *self._vectors_of(index.added)) if isinstance(index, GrownIndex) else None

    def _vectors_of(self, added: EntityTable) -> tuple[Array, SparseRows]:
        """The features of the entities added to an index, and their postings. The weights are the base's."""
        word_counts, words = _word_counts(added)
        rows, keys = ngram_keys(words, _SIZES)
        rows, keys = np.append(rows, np.arange(len(words))), np.append(keys, hashes(words))
        counts, features = count_matrix(rows, keys, len(words))
        vectors = word_counts @ counts @ diags(self._weights_of(positions(self._features, features)))
        postings = (diags(1 / row_norms(vectors)) @ vectors).T.tocsr()
        return features, SparseRows(postings.indptr, postings.indices, postings.data)

    def _weights_of(self, features: Array) -> Array:
        # Features that the index lacks still count in the norm, or junk would match perfectly.
        return np.where(features >= 0, self._weights[features], idf(np.zeros(1), self._size))

    def search(self, texts: Sequence[str], k: int, allowed: Array | None) -> tuple[Array, Array]:
        """The `k` allowed entities with the highest cosine to any of the texts, and those cosines."""
        scores = np.maximum.reduce([self._cosines(text) for text in texts])
        matched = np.flatnonzero(scores > 0 if allowed is None else (scores > 0) & allowed)
        best = matched[top(scores[matched], k)]
        return best, np.minimum(scores[best], 1)

    def _cosines(self, text: str) -> Array:
        words = _words(text)
        keys, counts = np.unique(np.concatenate([ngram_keys(words, _SIZES)[1], hashes(words)]), return_counts=True)
        features = positions(self._features, keys)
        query = counts * self._weights_of(features)
        query /= np.linalg.norm(query)
        cosines = self._postings.weighted_sum(features[features >= 0], query[features >= 0], self._size)
        if self._added is None:
            return cosines
        splice, added_features, postings = self._added
        rows = positions(added_features, keys)
        return splice.joined(
            cosines, postings.weighted_sum(rows[rows >= 0], query[rows >= 0], len(splice.added_numbers))
        )
