"""Read a query's texts as words, each with the words of the index that could stand for it."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import accumulate, chain, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from ...batch_cache import BATCH
from ...text.morphology import GENERIC_HEADS, ROOTS, compound_splits, derivations
from ...text.normalize import NEGATIONS, is_marker, query_words
from ...types import Array
from ..index import Index
from ..storage import hash_of, hashes
from . import kernel_tables
from .related_words import AILMENT, CLOSENESS, DERIVED, KIN, SYNONYM, WORD, ending_keys, find_kin, room_for_kin
from .trigram_products import TRIGRAM

_CACHED_WORDS = 20_000
_MAX_WORDS = 200
NEIGHBOURS = 32  # words spelled like each word of a query
BUDGET = 5  # trigram postings that bring them in, for each square root of the number of words

_GENERIC_HEAD_ENDINGS = tuple(GENERIC_HEADS)
_READING = np.dtype([(field, np.int32) for field in ("text", "is_split", "words", "trigrams", "kin")])


class Word(NamedTuple):
    """Arrays as bytes, which join faster."""

    record: bytes
    trigrams: bytes
    kin: bytes
    has_alike: bool  # among its kin


class Readings(NamedTuple):
    """Some queries for a kernel. A query has texts, and a text has one reading, or two if it holds compounds."""

    offsets: Array  # where each query's readings start
    starts: Array  # each reading's text, and where its words, trigrams and kin start; then one more, for the ends
    words: Array
    trigrams: Array
    kin: Array


class Lexicon:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.words, self.names = kernel_tables.word_tables(index), kernel_tables.name_tables(index)
        self._trigrams, self._substitutes = kernel_tables.trigram_tables(index), kernel_tables.substitutes(index)
        self._known = lru_cache(maxsize=_CACHED_WORDS)(self._look_up)
        self._parts = lru_cache(maxsize=_CACHED_WORDS)(lambda word: self._halves(word) or (word,))
        self._split = lru_cache(maxsize=_CACHED_WORDS)(self._split_text)
        self._words: dict[str, Word] = {}
        self.generic_heads, self.negations = (
            np.array(sorted(self._numbers(words)), np.int32) for words in (GENERIC_HEADS, NEGATIONS)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.index,)

    def readings(self, queries: Iterable[Sequence[str]], effort: int = 1) -> Readings:
        """More `effort` finds more words that are spelled alike. With none, any that come are to be ignored."""
        offsets, found, position = [0], [], 0
        for texts in queries:
            for text in texts:
                for is_split, words in enumerate(self._split(text)):
                    found.append((position, is_split, words))
                position += 1
            offsets.append(len(found))
        spelled = [word for _, _, words in found for word in words]
        analysed = self._analysed(spelled, effort) if effort <= 1 else self._analyse(spelled, effort)
        starts, first, trigram, kin = [], 0, 0, 0
        for position, is_split, words in [*found, (0, 0, ())]:
            starts.append((position, is_split, first, trigram // TRIGRAM.itemsize, kin // KIN.itemsize))
            for word in analysed[first : first + len(words)]:
                trigram += len(word.trigrams)
                kin += len(word.kin)
            first += len(words)
        records, trigrams, kins, _ = zip(*analysed, strict=True) if analysed else ((),) * 4
        return Readings(
            np.array(offsets),
            np.array(starts, _READING),
            np.frombuffer(b"".join(records), WORD),
            np.frombuffer(b"".join(trigrams), TRIGRAM),
            np.frombuffer(b"".join(kins), KIN),
        )

    def trigram_vector(self, text: str) -> tuple[Array, Array]:
        """The keys and the weights of the text's unit vector."""
        trigrams = np.frombuffer(b"".join(word.trigrams for word in self._analysed(self._split(text)[0], 0)), TRIGRAM)
        keys, inverse = np.unique(trigrams["key"].view(np.uint64), return_inverse=True)
        weights = np.bincount(inverse, trigrams["weight"])
        return keys, weights / np.linalg.norm(weights)

    def _split_text(self, text: str) -> tuple[tuple[str, ...], ...]:
        """The text's words; and if some are compounds, the words with those split."""
        whole = query_words(text)[:_MAX_WORDS]
        split = tuple(chain.from_iterable(map(self._parts, whole)))
        return (whole, split) if split != whole else (whole,) if whole else ()

    def _look_up(self, word: str) -> tuple[int, int]:
        """The word's hash, and its number if some name holds it, or else -1."""
        number = self.index.word_number(key := hash_of(word))
        return key, number if number >= 0 and self.words.entity_counts.item(number) else -1

    def _numbers(self, words: Iterable[str]) -> list[int]:
        return [number for word in words if (number := self._known(word)[1]) >= 0]

    def _halves(self, text: str) -> tuple[str, str] | None:
        """The two known words that a word is made of. A word of the KB is split only as organ and ailment."""
        if self._known(text)[1] >= 0:
            splits = compound_splits(text) if text.endswith(_GENERIC_HEAD_ENDINGS) else ()
            return next((split for split in splits if split[0] in ROOTS and split[1] in GENERIC_HEADS), None)
        for first, second in compound_splits(text):
            if first in ROOTS or (len(first) > 3 and (first[-1] == "o" or self._known(first)[1] >= 0)):
                if second not in ROOTS and second not in GENERIC_HEADS and self._known(second)[1] < 0:
                    continue
                if first in ROOTS or self._known(first)[1] >= 0 or self._has_any(derivations(first)):
                    return first, second
        return None

    def _has_any(self, words: Iterable[str]) -> bool:
        numbers = self.index.word_numbers(hashes(words))
        return bool(self.words.entity_counts[numbers[numbers >= 0]].any())

    def _analysed(self, texts: Sequence[str], effort: int) -> list[Word]:
        if len(self._words) > _CACHED_WORDS:
            self._words = {}
        words = self._words
        new = [text for text in dict.fromkeys(texts) if text not in words or effort > words[text].has_alike]
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            words.update(zip(batch, self._analyse(batch, effort), strict=True))
        return list(map(words.__getitem__, texts))

    def _analyse(self, texts: list[str], effort: int) -> list[Word]:
        records, listed = [], []
        for text in texts:
            own = [
                (number, kinship, factor, 0.0)
                for relatives, kinship, factor in _listed_relatives().get(text, ())
                for number in self._numbers(relatives)
            ]
            listed += own
            flags = text.isalpha() and text.isascii(), text.isdigit(), is_marker(text), text in GENERIC_HEADS
            records.append((*self._known(text), len(text), len(own), *flags, text in NEGATIONS, 0, 0.0))
        asked = np.array(records, WORD)
        letters = np.frombuffer("".join(texts).encode("utf-32-le"), "<i4")
        budget, neighbours = (max(effort, 1) * n for n in (int(BUDGET * len(self.words.hashes) ** 0.5), NEIGHBOURS))
        trigrams, kin = np.empty(len(letters), TRIGRAM), np.empty(len(texts) * room_for_kin(neighbours), KIN)
        tables = self.words, self._trigrams, self._substitutes, _ending_keys()
        find_kin(*tables, asked, letters, np.array(listed, KIN), trigrams, kin, budget, neighbours, effort > 0)
        parts = (
            _cut(asked, [1] * len(texts)),
            _cut(trigrams, map(len, texts)),
            _cut(kin, asked["kin"].tolist()),
        )
        return list(map(Word, *parts, repeat(effort > 0)))


def _cut(array: Array, lengths: Iterable[int]) -> list[bytes]:
    ends = list(accumulate(lengths, initial=0))
    content, size = array[: ends[-1]].view(np.uint8).tobytes(), array.itemsize
    return [content[start * size : end * size] for start, end in pairwise(ends)]


_ending_keys = cache(ending_keys)


@cache
def _listed_relatives() -> dict[str, list[tuple[tuple[str, ...], int, float]]]:
    """For the words on English's own lists, and those derived from them: relatives, kinship and closeness."""
    found: dict[str, list[tuple[tuple[str, ...], int, float]]] = {}
    for table, kinship in ((ROOTS, SYNONYM), (GENERIC_HEADS, AILMENT)):
        for word, relatives in table.items():
            found.setdefault(word, []).append((relatives, kinship, 1.0))
            for derived in derivations(word):
                found.setdefault(derived, []).append((relatives, kinship, CLOSENESS[DERIVED]))
    return found
