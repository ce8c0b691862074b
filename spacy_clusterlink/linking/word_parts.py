"""Evidence from the parts of long words: "Flachglas" in "Flachglasschleifer", "nephro" in "nephrotoxicity"."""

import re
import string
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np

from ..kb.index import Index
from ..text.normalize import plain
from ..types import Array

_LONG_WORD = re.compile(r"\w{10,}")
_BREAKS = str.maketrans(dict.fromkeys(string.punctuation, " "))
_PART = 4  # letters
_NAMES_READ = 50  # of an entity
_UNIT = 20.0  # about the weight of two words' parts that only one entity has


class WordParts:
    def __init__(self, index: Index) -> None:
        self._index = index
        self._text_of = lru_cache(maxsize=10_000)(self._names_joined)

    def shared(self, mentions: Sequence[str], offsets: Array, entities: Array, is_exact: Array) -> Array:
        """For each shortlisted entity, the weight of the parts of the mention's long words that its names hold.

        A part weighs the more, the fewer on the shortlist have it. A mention that is a name needs no parts.
        """
        weights = np.zeros(len(entities), np.float32)
        for mention, (start, end) in zip(mentions, pairwise(offsets.tolist()), strict=True):
            if end - start > 1 and (parts := _parts(mention)) and not is_exact[start:end].any():
                texts = map(self._text_of, entities[start:end].tolist())
                holds = np.array([list(map(text.__contains__, parts)) for text in texts])
                rarity = np.log((len(holds) + 1) / np.maximum(holds.sum(axis=0), 1))
                weights[start:end] = (holds * rarity).sum(axis=1) / _UNIT
        return weights

    def _names_joined(self, entity: int) -> str:
        first, end = self._index.entity_names[entity : entity + 2].tolist()
        return _folded(" ".join(map(self._index.names.__getitem__, range(first, min(end, first + _NAMES_READ)))))


def _parts(mention: str) -> list[str]:
    """Those at a word's ends take in the space beside it."""
    words = [f" {word} " for word in _LONG_WORD.findall(_folded(mention))]
    return sorted({word[at : at + _PART] for word in words for at in range(len(word) - _PART + 1)})


def _folded(text: str) -> str:
    return f" {plain(text).lower().translate(_BREAKS)} "
