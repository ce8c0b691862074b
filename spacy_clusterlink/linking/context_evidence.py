"""How well a document's words fit an entity's names, types and definition."""

from collections.abc import Iterable

import numpy as np

from ..kb.index import Index
from ..kb.storage import Array, hashes, positions, row_items
from ..text.normalize import content_words


class Context:
    """One document's words, and the words that describe the entities that it clearly names."""

    def __init__(self, index: Index, text: str, clear_entities: Iterable[int]) -> None:
        self._index = index
        self._words = self._numbers(text)
        self._clear = np.unique(np.fromiter(clear_entities, np.int64))
        items, _ = row_items(index.profiles.offsets, self._clear)
        self._topic_words, inverse = np.unique(index.profiles.columns[items], return_inverse=True)
        self._topic_weights = np.bincount(inverse, index.profiles.values[items])

    def _numbers(self, text: str) -> Array:
        numbers = self._index.word_numbers(hashes(set(content_words(text))))
        return np.sort(numbers[numbers >= 0])

    def features(self, name: str, entities: Array, shares_name: Array) -> dict[str, Array]:
        """Evidence for each entity. The mention's own words, and the entity's own mentions, do not count."""
        profiles = self._index.profiles
        items, offsets = row_items(profiles.offsets, entities)
        words = profiles.columns[items]
        weights = profiles.values[items] * (positions(self._numbers(name), words) < 0)
        in_text = np.add.reduceat(weights * (positions(self._words, words) >= 0), offsets[:-1])
        topic = np.append(self._topic_weights, 0)[positions(self._topic_words, words)]
        is_clear = positions(self._clear, entities) >= 0
        topic = topic - np.repeat(is_clear, np.diff(offsets)) * profiles.values[items]
        in_topic = np.add.reduceat(weights * np.clip(topic, 0, 1), offsets[:-1])
        fit = (in_text + in_topic) * shares_name
        return {
            "words_in_document": np.sqrt(in_text),
            "words_in_other_entities": np.sqrt(in_topic),
            "fit_among_namesakes": fit / (fit.sum() + 0.02) * (shares_name.sum() > 1),
        }
