"""What an index knows about one word of a query, and about the words that could stand for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from typing import Any

import numpy as np
from rapidfuzz.distance import OSA

from ..text.morphology import AILMENTS, ROOTS, compound_splits, derivations
from ..text.normalize import NEGATIONS, name_words
from .index import Index
from .ngrams import idf, ngram_keys
from .storage import Array, hashes, positions, top

_CACHED_WORDS = 20_000
_MAX_WORDS = 200
_SPELLING_NEIGHBOURS = 12


class Kinship(IntEnum):
    """How a word of a name relates to a word of a query. The closest kind comes first."""

    SAME = 0
    DERIVED = 1
    MISSPELT = 2
    SYNONYM = 3
    AILMENT = 4


_CLOSENESS = {Kinship.SAME: 1.0, Kinship.DERIVED: 0.9, Kinship.MISSPELT: 0.85, Kinship.SYNONYM: 0.8}
_CLOSENESS[Kinship.AILMENT] = 0.5


@dataclass(frozen=True, slots=True)
class Word:
    text: str
    hash: np.uint64
    number: int  # -1 if no name holds the word
    weight: float
    optional: float
    trigram_keys: Array
    trigram_weights: Array
    relatives: Array  # word numbers, sorted; the word itself is one
    closeness: Array
    kinships: Array


def key_of(words: Sequence[Word]) -> np.uint64:
    """The same for the same words in any order."""
    return np.sum([word.hash for word in words], dtype=np.uint64)


class Lexicon:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.word = lru_cache(maxsize=_CACHED_WORDS)(self._word)
        self._halves = lru_cache(maxsize=_CACHED_WORDS)(self._find_halves)
        self.ailments = np.array(sorted(self._known(tuple(AILMENTS))), np.int64)
        self.negations = np.array(sorted(self._known(tuple(NEGATIONS))), np.int64)
        self._unseen_trigram = idf(np.zeros(1), len(index.names))[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.index,)

    def readings(self, text: str) -> list[list[Word]]:
        """The text's words; and if some are compounds, the words with those split."""
        whole = name_words(text)[:_MAX_WORDS]
        split = tuple(half for word in whole for half in self._halves(word) or (word,))
        return [list(map(self.word, words)) for words in dict.fromkeys([whole, split]) if words]

    def weights(self, numbers: Array) -> Array:
        """How much each word says, from near 0 for a word in every entity's names to 1 for a word in none."""
        counts = np.where(numbers < 0, 0, self.index.word_entity_counts[numbers])
        return idf(counts, len(self.index)) / idf(np.zeros(1), len(self.index))

    def trigram_products(self, keys: Array, weights: Array) -> Array:
        """The dot product of a trigram vector with each word's."""
        rows = positions(self.index.trigrams, keys)
        return self.index.trigram_words.weighted_sum(rows[rows >= 0], weights[rows >= 0], len(self.index.words))

    def _numbers(self, words: list[str]) -> Array:
        numbers = self.index.word_numbers(hashes(words))
        return np.where(self.index.word_entity_counts[numbers] > 0, numbers, -1)

    def _known(self, words: set[str] | tuple[str, ...]) -> list[int]:
        return [number for number in self._numbers(sorted(words)).tolist() if number >= 0]

    def _word(self, text: str) -> Word:
        numbers = self._numbers([text])
        number = int(numbers[0])
        keys = ngram_keys([text], [3])[1]
        rows = positions(self.index.trigrams, keys)
        # Trigrams that the index lacks still count in the norm, or junk would match perfectly.
        weights = np.where(rows >= 0, self.index.trigram_weights[rows], self._unseen_trigram)
        relatives = sorted(self._relatives(text, number, keys, weights).items())
        return Word(
            text,
            hashes([text])[0],
            number,
            float(self.weights(numbers)[0]),
            float(self.index.word_optional[number]) if number >= 0 else 0.0,
            keys,
            weights,
            np.array([relative for relative, _ in relatives], np.int64),
            np.array([closeness for _, (closeness, _) in relatives], np.float32),
            np.array([kinship for _, (_, kinship) in relatives], np.int8),
        )

    def _relatives(self, text: str, number: int, keys: Array, weights: Array) -> dict[int, tuple[float, Kinship]]:
        found: dict[int, tuple[float, Kinship]] = {}

        def add(numbers: list[int], kinship: Kinship, factor: float = 1.0) -> None:
            for relative in numbers:
                if factor * _CLOSENESS[kinship] > found.get(relative, (0.0,))[0]:
                    found[relative] = (factor * _CLOSENESS[kinship], kinship)

        derived = derivations(text)
        add([number] if number >= 0 else [], Kinship.SAME)
        add(self._known(derived), Kinship.DERIVED)
        if number < 0 and len(text) >= 6:
            add(self._misspellings(text, keys, weights), Kinship.MISSPELT)
        for source, (factor, _) in list(found.items()):
            if not text.isdigit() and len(text) > 2:
                for substitute, strength in zip(*self.index.substitutes.row(source), strict=True):
                    add([int(substitute)], Kinship.SYNONYM, factor * min(1.0, 2 * float(strength) ** 0.5))
        for table, kinship in ((ROOTS, Kinship.SYNONYM), (AILMENTS, Kinship.AILMENT)):
            for form in [text, *sorted(derived & table.keys())]:
                if form in table:
                    add(
                        self._known(table[form]),
                        kinship,
                        1.0 if form == text else _CLOSENESS[Kinship.DERIVED],
                    )
        return found

    def _misspellings(self, text: str, keys: Array, weights: Array) -> list[int]:
        products = self.trigram_products(keys, weights)
        sharing = np.flatnonzero(products)
        nearest = sharing[top(products[sharing] / self.index.word_norms[sharing], _SPELLING_NEIGHBOURS)]
        # One edit only, and not at the start: "prednisolone" is no "prednisone", nor "micro-" "macro-".
        words = zip(nearest.tolist(), self.index.words.take(nearest), strict=True)
        return [number for number, word in words if word[:2] == text[:2] and OSA.distance(text, word) <= 1]

    def _find_halves(self, text: str) -> tuple[str, str] | None:
        """The two known words that a word is made of. A word of the KB is split only as organ and ailment."""
        splits = list(compound_splits(text))
        if self.word(text).number >= 0:
            return next((split for split in splits if split[0] in ROOTS and split[1] in AILMENTS), None)
        numbers = self._numbers([half for split in splits for half in split]).reshape(-1, 2)
        for (first, second), (first_number, second_number) in zip(splits, numbers, strict=True):
            if (second_number >= 0 or second in ROOTS or second in AILMENTS) and (
                first in ROOTS
                or (len(first) > 3 and (first_number >= 0 or (first[-1] == "o" and self._known(derivations(first)))))
            ):
                return first, second
        return None
