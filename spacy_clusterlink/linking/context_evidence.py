"""How well a document's words fit an entity's names, types and definition."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, chain, filterfalse
from typing import NamedTuple

import numpy as np

from ..compiled import compiled
from ..kb.index import Index
from ..kb.scratch import slot, table_size
from ..kb.storage import Array, hashes
from ..text.normalize import FUNCTION_WORDS, spelled_words, word_key

_CACHED_WORDS = 50_000


class Profiles(NamedTuple):
    offsets: Array
    words: Array
    weights: Array


class ContextWords:
    """Numbers texts' words. Those that the index lacks, and function words, get -1."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self._numbers: dict[str, int] = {}
        self._of_name = lru_cache(maxsize=_CACHED_WORDS // 5)(spelled_words)

    def __call__(self, names: Sequence[str], text: str) -> tuple[Array, Array]:
        """Where each name's words start, and then the text's; and their numbers."""
        of_names = list(map(self._of_name, names))
        words, numbers = [*chain.from_iterable(of_names), *spelled_words(text)], self._numbers
        if not numbers or len(numbers) > _CACHED_WORDS:
            numbers = self._numbers = dict.fromkeys(FUNCTION_WORDS, -1)
        if new := set(filterfalse(numbers.__contains__, words)):
            numbers.update(zip(new, self._index.word_numbers(hashes(map(word_key, new))).tolist(), strict=True))
        starts = np.array([0, *accumulate(map(len, of_names))])
        return starts, np.fromiter(map(numbers.__getitem__, words), np.int32, len(words))


@compiled
def add_context(profiles: Profiles, offsets: Array, finalists: Array, rows: Array, starts: Array, words: Array) -> None:
    """Fill in the finalists' context features. A mention's own words, and an entity's own mentions, do not count.

    `words` holds the numbers of each query's words, from its place in `starts`, and after them the document's.
    """
    queries = len(offsets) - 1
    is_namesake, namesakes = np.zeros(len(rows), np.bool_), np.zeros(queries, np.int64)
    clear, clear_words = np.zeros(table_size(queries), np.int32), 0  # the entities that the document clearly names
    for query in range(queries):
        # Those that bear exactly the mention's name, or if none does, that name and a qualifier.
        for qualified in (False, True):
            if not namesakes[query]:
                for at in range(offsets[query], offsets[query + 1]):
                    is_namesake[at] = (
                        finalists[at].form == 0 and (rows[at].qualified if qualified else rows[at].exact) > 0
                    )
                    namesakes[query] += is_namesake[at]
        for at in range(offsets[query], offsets[query + 1]):
            if is_namesake[at] and namesakes[query] == 1:
                entity = finalists[at].entity
                clear[slot(clear, entity + 1)] = entity + 1
                clear_words += profiles.offsets[entity + 1] - profiles.offsets[entity]

    keys = np.zeros(table_size(len(words) + clear_words), np.int32)
    in_text, topic, owner = np.zeros(len(keys), np.bool_), np.zeros(len(keys)), np.zeros(len(keys), np.int32)
    for word in words[starts[queries] :]:
        if word >= 0:
            place = slot(keys, word + 1)
            keys[place], in_text[place] = word + 1, True
    for key in clear:
        for item in range(profiles.offsets[key - 1], profiles.offsets[key] if key else 0):
            place = slot(keys, profiles.words[item] + 1)
            keys[place] = profiles.words[item] + 1
            topic[place] += profiles.weights[item]

    for query in range(queries):
        for word in words[starts[query] : starts[query + 1]]:
            owner[slot(keys, word + 1)] = query + 1
        total_fit = 0.0
        for at in range(offsets[query], offsets[query + 1]):
            entity, row = finalists[at].entity, rows[at]
            is_clear, in_document, in_others = clear[slot(clear, entity + 1)] != 0, 0.0, 0.0
            for item in range(profiles.offsets[entity], profiles.offsets[entity + 1]):
                place = slot(keys, profiles.words[np.uint64(item)] + 1)
                if keys[np.uint64(place)] and owner[place] != query + 1:
                    weight = profiles.weights[item]
                    in_document += weight * in_text[place]
                    in_others += weight * min(max(topic[place] - is_clear * weight, 0.0), 1.0)
            row.words_in_document, row.words_in_other_entities = np.sqrt(in_document), np.sqrt(in_others)
            row.fit_among_namesakes = (in_document + in_others) * (is_namesake[at] and namesakes[query] > 1)
            total_fit += row.fit_among_namesakes
        for at in range(offsets[query], offsets[query + 1]):
            rows[at].fit_among_namesakes /= total_fit + 0.02
