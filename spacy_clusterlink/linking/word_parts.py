"""Evidence from the parts of words: "Flachglas" in "Flachglasschleifer", "nephro" in "nephrotoxicity"."""

import string
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..kb.index import Index
from ..text.normalize import plain
from ..types import Array

PART_FEATURES = ("shared_parts", "shared_starts")

_BREAKS = str.maketrans(dict.fromkeys(string.punctuation, " "))
_PART, _LONG_WORD = 4, 10  # letters
_NAMES_READ = 50  # of an entity
_UNITS = np.array([20, 3], np.float32)  # about the weight of a word that only one entity has


class WordParts:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._text_of = lru_cache(maxsize=10_000)(self._names_joined)

    def shared(self, mentions: Sequence[str], offsets: Array, entities: Array, is_exact: Array) -> Array:
        """For each shortlisted entity, the weight of the mention's parts that its names hold.

        A part weighs the more, the fewer on the shortlist have it. A mention that is a name needs no parts.
        """
        weights = np.zeros((len(entities), len(PART_FEATURES)), np.float32)
        for mention, (start, end) in zip(mentions, pairwise(offsets.tolist()), strict=True):
            if end - start > 1 and not is_exact[start:end].any() and any(kinds := _parts(mention)):
                texts = list(map(self._text_of, entities[start:end].tolist()))
                for column, parts in enumerate(kinds):
                    if parts:
                        holds = np.array([list(map(text.__contains__, parts)) for text in texts])
                        rarity = np.log((len(holds) + 1) / np.maximum(holds.sum(axis=0), 1))
                        weights[start:end, column] = (holds * rarity).sum(axis=1)
        return weights / _UNITS

    def _names_joined(self, entity: int) -> str:
        first, end = self._index.entity_names[entity : entity + 2].tolist()
        return _folded(" ".join(map(self._index.names.__getitem__, range(first, min(end, first + _NAMES_READ)))))


def _parts(mention: str) -> tuple[list[str], list[str]]:
    """Any part of a long word, and the start of any word. One at a word's end takes in the space beside it."""
    words = _folded(mention).split()
    long = [f" {word} " for word in words if len(word) >= _LONG_WORD]
    parts = {word[at : at + _PART] for word in long for at in range(len(word) - _PART + 1)}
    return sorted(parts), sorted({f" {word[:_PART]}" for word in words if len(word) >= _PART})


def _folded(text: str) -> str:
    return f" {plain(text).lower().translate(_BREAKS)} "
