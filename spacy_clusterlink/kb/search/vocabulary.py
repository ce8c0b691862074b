"""The words of an index's names, looked up whole or by a piece."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from ...kernels.lookups import KnownWords, key_of_words
from ...types import Array
from ..index import Index
from ..ngrams import ngram_keys
from ..storage import positions

CACHED_WORDS = 20_000
_LISTS_READ = 4
_NAMES_READ = 2000
_NO_NAMES = np.zeros(0, np.int32)


class Vocabulary(KnownWords):
    def __init__(self, index: Index) -> None:
        super().__init__(*index.words_by_hash, index.word_entity_counts)
        self.index = index
        self.holding = lru_cache(maxsize=CACHED_WORDS // 4)(self._holding)

    def is_name(self, words: Iterable[str]) -> bool:
        """Whether some name has just these words, in any order."""
        return self.index.by_words.hashes.find(key_of_words(words)) >= 0

    def names_with_all(self, words: Sequence[str]) -> Array:
        """The names that hold all the words, as far as the first names of the rarest go."""
        numbers = self.numbers(words)
        if not words or len(numbers) < len(words):
            return _NO_NAMES
        names, *others = sorted((self.index.word_names.row(number)[0] for number in numbers), key=len)
        names = names[:_NAMES_READ]
        for other in others:
            names = names[positions(other, names) >= 0]
        return names

    def _holding(self, piece: str, longest: int) -> tuple[str, ...]:
        """The words of up to `longest` characters that hold a piece of three or more, in which a space marks an edge.

        They are on the list of each of its trigrams, so there is no pass over the vocabulary.
        """
        index = self.index
        rows = positions(index.trigrams, ngram_keys([piece], [3])[1][1:-1])
        if not len(rows) or rows.min() < 0:
            return ()
        rarest, *others = rows[np.argsort(index.trigram_words.lengths(rows))[:_LISTS_READ]].tolist()
        numbers = index.trigram_words.row(rarest)[0]
        for row in others:
            numbers = numbers[positions(index.trigram_words.row(row)[0], numbers) >= 0]
        words = index.words.take(numbers[index.word_entity_counts[numbers] > 0])
        return tuple(sorted(word for word in words if len(word) <= longest and piece in f" {word} "))
