"""Evidence from a name's standing in its KB."""

import cython
import numpy as np
from cython.cimports.libc.math import log, log1p
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.linking.finding.weights import put

from ...kb.search.lexicon import Lexicon
from ...kb.storage import lists_of
from ...text.morphology import GENERIC_HEADS
from ...text.normalize import query_words
from ..priors import Priors

_NAMES_SAMPLED = cython.declare(int64, 100)
_STEM = cython.declare(int64, 4)  # letters


@cython.final
@cython.cclass
class EntityEvidence:
    def __init__(self, lexicon: Lexicon) -> None:
        index = lexicon.index
        self._index, self._names, self._word_names = index, lexicon.names, lists_of(index.word_names)
        self._entity_counts = np.ascontiguousarray(index.word_entity_counts, np.int32)
        self._priors, self._child_counts = Priors(index), index.child_counts
        self._has_popularity = self._priors.has_popularity

    def add(self, features: dict, name: int64, likeliest: int64, bearers: int64, is_symbol: cython.bint) -> cython.int:
        names, entity = self._names, self._names.entities[name]
        first, start, end = names.of_entities[entity], names.word_offsets[name], names.word_offsets[name + 1]
        put(features, "namesakes", log(bearers))
        put(features, "names", log(names.of_entities[entity + 1] - first) / 2)
        put(features, "has_definition", bool(self._index.definition(likeliest)))
        if self._has_popularity:
            popularity: float = self._priors.popularity(np.array([likeliest])).item() / 4
            put(features, "popularity", popularity)
            put(features, "great_popularity", max(popularity - 1, 0.0))
        if len(self._child_counts):
            put(features, "children", log1p(self._child_counts[entity]) / 3)
        fewest: float = self._entity_counts[names.words[start]]
        for at in range(start + 1, end):
            fewest = min(fewest, self._entity_counts[names.words[at]])
        spread = log1p(fewest / bearers) / 5
        if is_symbol:
            put(features, "acronym_in_many_names", spread)
            put(features, "acronym_alias", name != first)
        elif end - start > 1:
            put(features, "words_of_many_names", spread)
        else:
            heading = self._heading_share(names.words[start])
            put(features, "word_of_many_names", spread * (1 - heading))
            put(features, "word_heads_many_names", spread * heading)
        main_name: str = self._index.names[first]
        if main_name.endswith("s") and not main_name.endswith(("ss", "is", "us")):  # a KB names a class in the plural
            main: tuple = query_words(main_name)
            features["class_of_disorders" if main[len(main) - 1] in GENERIC_HEADS else "class_of_things"] = 1.0
        if name != first:
            _add_of_alias(features, query_words(self._index.names[name]), query_words(main_name))
        return 0

    def _heading_share(self, word: int64) -> float:
        """Of the names with the word, about how many end in it, as "lung cancer" does and "lead poisoning" does not."""
        start: int64 = self._word_names.offsets[word]
        end: int64 = self._word_names.offsets[word + 1]
        step: int64 = (end - start) // _NAMES_SAMPLED + 1
        sampled: float = 0.0
        headed: float = 0.0
        while start < end:
            sampled += 1
            headed += self._names.words[self._names.word_offsets[self._word_names.columns[start] + 1] - 1] == word
            start += step
        return max(headed - 1, 0.0) / (sampled + 2)


@cython.cfunc
def _add_of_alias(features: dict, own: tuple, main: tuple) -> cython.void:
    features["alias"] = 1.0
    put(features, "one_word_alias", len(own) == 1)
    stems = [word[:_STEM] for word in main]
    put(features, "unlike_main_name", not [word for word in own if word[:_STEM] in stems])
    put(features, "part_of_main_name", set(own) < set(main))
