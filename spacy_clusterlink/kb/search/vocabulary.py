"""The words of an index's names, looked up whole or by a piece."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from ...kernels.lookups import KnownWords, common_columns, key_of_words
from ...types import Array
from ..index import Index
from ..ngrams import ngram_keys
from ..storage import lists_of, positions

CACHED_WORDS = 20_000
_LISTS_READ = 4
_NAMES_READ = 2000
_NO_NAMES = np.zeros(0, np.int32)


class Vocabulary(KnownWords):
    def __init__(self, index: Index) -> None:
        super().__init__(*index.words_by_hash, index.word_entity_counts)
        self.index, self._names, self._words = index, lists_of(index.word_names), lists_of(index.trigram_words)
        self.holding = lru_cache(maxsize=CACHED_WORDS // 4)(self._holding)

    def is_name(self, words: Iterable[str]) -> bool:
        """Whether some name has just these words, in any order."""
        return self.index.by_words.hashes.find(key_of_words(words)) >= 0

    def names_with_all(self, words: Sequence[str]) -> Array:
        """The names that hold all the words, as far as the first names of the rarest go."""
        numbers = self.numbers(words)
        if not words or len(numbers) < len(words):
            return _NO_NAMES
        return common_columns(self._names, numbers, len(numbers), _NAMES_READ)

    def _holding(self, piece: str, longest: int) -> tuple[str, ...]:
        """The words of up to `longest` characters that hold a piece of three or more, in which a space marks an edge.

        They are on the list of each of its trigrams, so there is no pass over the vocabulary.
        """
        index = self.index
        rows = positions(index.trigrams, ngram_keys([piece], [3])[1][1:-1])
        if not len(rows) or rows.min() < 0:
            return ()
        numbers = common_columns(self._words, rows.tolist(), _LISTS_READ, len(index.word_hashes))
        words = index.words.take(numbers[index.word_entity_counts[numbers] > 0])
        return tuple(sorted(word for word in words if len(word) <= longest and piece in f" {word} "))
