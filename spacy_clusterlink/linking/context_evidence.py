"""How well a document's words fit an entity's names, types and definition."""

from collections.abc import Sequence
from itertools import accumulate, chain, filterfalse
from struct import Struct
from typing import NamedTuple

import numpy as np

from ..compiled import compiled
from ..kb.index import Index
from ..kb.search.scratch import slot, table_size
from ..kb.storage import hashes
from ..text.normalize import FUNCTION_WORDS, LINE_BREAK, plain, split_plain, word_key
from ..types import Array

_CACHED_TOKENS = 60_000
_PACKED = Struct("i").pack


class Profiles(NamedTuple):
    offsets: Array
    words: Array
    weights: Array


class ContextWords:
    """Numbers texts' words, but for function words and those that the index lacks."""

    def __init__(self, index: Index) -> None:
        self._index = index
        # Numbers as bytes, which join fast. A token is what stands between spaces, and no word spans two.
        self._known: tuple[dict[str, bytes], dict[str, bytes]] | None = None  # of tokens, and of words

    def __call__(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Where each text's numbers start, and the numbers."""
        if (known := self._known) is None or len(known[0]) > _CACHED_TOKENS:
            known = self._known = {}, dict.fromkeys(FUNCTION_WORDS, b"")  # not cleared, as another thread may read it
        (of_tokens, of_words), each_ones = known, list(map(str.split, texts))
        if new := list(set(filterfalse(of_tokens.__contains__, chain.from_iterable(each_ones)))):
            of_tokens.update(zip(new, self._numbered(new, of_words), strict=True))
        numbers = [b"".join(map(of_tokens.__getitem__, tokens)) for tokens in each_ones]
        return np.array([0, *accumulate(map(len, numbers))]) // 4, np.frombuffer(b"".join(numbers), np.int32)

    def _numbered(self, tokens: list[str], of_words: dict[str, bytes]) -> list[bytes]:
        lines = " ".join(split_plain("\n".join(map(plain, tokens)))).split(LINE_BREAK)
        spelled = list(map(str.split, lines))
        new = list(set(chain.from_iterable(spelled)).difference(of_words))
        numbers = self._index.word_numbers(hashes(map(word_key, new))).tolist()
        of_words.update(zip(new, [_PACKED(number) if number >= 0 else b"" for number in numbers], strict=True))
        return [b"".join(map(of_words.__getitem__, words)) for words in spelled]


@compiled
def add_context(
    profiles: Profiles, documents: Array, offsets: Array, finalists: Array, rows: Array, starts: Array, words: Array
) -> None:
    """Fill in the finalists' context features. A mention's own words, and an entity's own mentions, do not count.

    `documents` holds where each one's queries start, and `offsets` where each query's finalists do. `words` holds
    the numbers of each query's words and then of each document's, from their places in `starts`.
    """
    is_namesake = np.zeros(len(rows), np.bool_)
    for document in range(len(documents) - 1):
        first, end, own = documents[document], documents[document + 1] + 1, len(offsets) - 1 + document
        text = words[starts[own] : starts[own + 1]]
        _add_to_document(profiles, offsets[first:end], finalists, rows, is_namesake, starts[first:end], words, text)


@compiled
def _add_to_document(
    profiles: Profiles,
    offsets: Array,
    finalists: Array,
    rows: Array,
    is_namesake: Array,
    starts: Array,
    words: Array,
    text: Array,
) -> None:
    queries = len(offsets) - 1
    namesakes = np.zeros(queries, np.int64)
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

    keys = np.zeros(table_size(len(text) + clear_words), np.int32)
    in_text, topic, owner = np.zeros(len(keys), np.bool_), np.zeros(len(keys)), np.zeros(len(keys), np.int32)
    for word in text:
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
