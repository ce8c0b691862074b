"""Evidence from a name's standing in its KB."""

import math
from functools import lru_cache

import numpy as np

from ...kb.index import Index
from ...kb.storage import items_of
from ...text.morphology import GENERIC_HEADS
from ...text.normalize import query_words
from ..priors import Priors
from .weights import Features

_CACHED = 20_000
_NAMES_SAMPLED = 100
_STEM = 4  # letters


class EntityEvidence:
    def __init__(self, index: Index) -> None:
        self._index, self._priors = index, Priors(index)
        self._entities, self._first_names = items_of(index.name_entities), items_of(index.entity_names)
        self._offsets, self._words = items_of(index.name_words.offsets), items_of(index.name_words.columns)
        self._counts = items_of(index.word_entity_counts)
        self.of_name = lru_cache(maxsize=_CACHED)(self._of_name)
        self._heading = lru_cache(maxsize=_CACHED)(self._heading_share)

    def _of_name(self, name: int, likeliest: int, bearers: int, is_symbol: bool) -> Features:
        index, entity = self._index, self._entities[name]
        first, words = self._first_names[entity], self._words[self._offsets[name] : self._offsets[name + 1]]
        features: Features = {
            "namesakes": math.log(bearers),
            "names": math.log(self._first_names[entity + 1] - first) / 2,
            "has_definition": bool(index.definition(likeliest)),
        }
        if self._priors.has_popularity:
            popularity = self._priors.popularity(np.array([likeliest])).item() / 4
            features |= {"popularity": popularity, "great_popularity": max(popularity - 1, 0.0)}
        if len(index.child_counts):
            features["children"] = math.log1p(index.child_counts.item(entity)) / 3
        spread = math.log1p(min(map(self._counts.__getitem__, words)) / bearers) / 5
        if is_symbol:
            features |= {"acronym_in_many_names": spread, "acronym_alias": name != first}
        elif len(words) > 1:
            features["words_of_many_names"] = spread
        else:
            heading = self._heading(words[0])
            features |= {"word_of_many_names": spread * (1 - heading), "word_heads_many_names": spread * heading}
        main_name = index.names[first]
        if main_name.endswith("s") and main_name[-2:-1] not in ("s", "i", "u"):  # a KB names a class in the plural
            features["class_of_things" if query_words(main_name)[-1] not in GENERIC_HEADS else "class_of_disorders"] = (
                1.0
            )
        if name != first:
            own, main = query_words(index.names[name]), query_words(main_name)
            features |= {
                "alias": 1.0,
                "one_word_alias": len(own) == 1,
                "unlike_main_name": {word[:_STEM] for word in own}.isdisjoint(word[:_STEM] for word in main),
                "part_of_main_name": set(own) < set(main),
            }
        return features

    def _heading_share(self, word: int) -> float:
        """Of the names with the word, about how many end in it, as "lung cancer" does and "lead poisoning" does not."""
        names = self._index.word_names.row(word)[0]
        ends = [
            self._words[self._offsets[name + 1] - 1] for name in names[:: len(names) // _NAMES_SAMPLED + 1].tolist()
        ]
        return max(ends.count(word) - 1, 0) / (len(ends) + 2)
