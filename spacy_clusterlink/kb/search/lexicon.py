"""Read a query's texts as words, each with the words of the index that could stand for it."""

from collections.abc import Iterable, Sequence
from functools import cache, cached_property, lru_cache
from itertools import accumulate, chain, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from ...batch_cache import BATCH
from ...kernels.name_evidence import MOST_WORDS
from ...kernels.name_search import NamePostings
from ...kernels.records import CLOSENESS, READING, RELATED, TRIGRAM, WORD, Relation
from ...kernels.related_words import TrigramTables, find_related
from ...kernels.tables import Lists, NameTables, Readings, WordTables
from ...text.language import language
from ...text.morphology import GENERIC_HEADS, ROOTS, compound_splits, derivations
from ...text.normalize import NEGATIONS, is_marker, query_words
from ...types import Array
from ..index import Index
from ..storage import SparseRows, hash_of, hashes

_CACHED_WORDS = 20_000
_MAX_WORDS = MOST_WORDS // 2  # since each may be split in two
NEIGHBOURS = 32  # words spelled like each word of a query
BUDGET = 5  # trigram postings that bring them in, for each square root of the number of words

_GENERIC_HEAD_ENDINGS = tuple(GENERIC_HEADS)


class Word(NamedTuple):
    """A word of a query: a `WORD`, its `TRIGRAM`s and its `RELATED` words. They are bytes, which join faster."""

    record: bytes
    trigrams: bytes
    related: bytes
    has_alike: bool  # whether those include the words that are only spelled alike


def lists_of(rows: SparseRows) -> Lists:
    return Lists(rows.offsets, rows.columns, rows.values)


class Lexicon:
    def __init__(self, index: Index, lang: str = "en") -> None:
        self.index, self.language = index, language(lang)
        self.words = WordTables(
            text=np.asarray(index.words.data),
            text_offsets=index.words.offsets,
            hashes=index.word_hashes,
            norms=index.word_norms,
            entity_counts=index.word_entity_counts,
            optional=index.word_optional,
            is_marker=index.word_is_marker,
            highest_idf=np.log(1 + len(index)) + 1,
        )
        self.names = NameTables(
            word_offsets=index.name_words.offsets,
            words=index.name_words.columns,
            norms=index.name_norms,
            entities=index.name_entities,
            spellings=index.name_spellings,
            of_entities=index.entity_names,
        )
        self._trigrams = TrigramTables(
            index.trigrams, index.trigram_weights, lists_of(index.trigram_words), np.log(1 + len(index.names)) + 1
        )
        self._substitutes = lists_of(index.substitutes)
        self.names_with_letters = lru_cache(maxsize=2 * BATCH)(index.names_with_letters)
        self._known = lru_cache(maxsize=_CACHED_WORDS)(self._look_up)
        self._parts = lru_cache(maxsize=_CACHED_WORDS)(lambda word: self._halves(word) or (word,))
        self.split = lru_cache(maxsize=_CACHED_WORDS)(self._split_text)
        self._words: dict[str, Word] = {}
        self.generic_heads, self.negations = (
            np.array(sorted(self._numbers(words)), np.int32) for words in (GENERIC_HEADS, NEGATIONS)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.index, self.language.code)

    @cached_property
    def postings(self) -> NamePostings:
        return NamePostings(lists_of(self.index.word_names), self.index.by_words.keys, self.index.by_words.rows)

    def readings(self, queries: Iterable[Sequence[str]], effort: int = 1) -> Readings:
        """More `effort` finds more words that are spelled alike. With none, any that come are to be ignored."""
        offsets, readings, position = [0], [], 0
        for texts in queries:
            for text in texts:
                for is_split, words in enumerate(self.split(text)):
                    readings.append((position, is_split, words))
                position += 1
            offsets.append(len(readings))
        analysed = self.analysed([word for _, _, words in readings for word in words], effort)
        starts, first, trigram_bytes, related_bytes = [], 0, 0, 0
        for position, is_split, words in [*readings, (0, 0, ())]:
            starts.append(
                (position, is_split, first, trigram_bytes // TRIGRAM.itemsize, related_bytes // RELATED.itemsize)
            )
            for word in analysed[first : first + len(words)]:
                trigram_bytes += len(word.trigrams)
                related_bytes += len(word.related)
            first += len(words)
        records, trigrams, related, _ = zip(*analysed, strict=True) if analysed else ((),) * 4
        return Readings(
            np.array(offsets, np.int64),
            np.array(starts, READING),
            np.frombuffer(b"".join(records), WORD),
            np.frombuffer(b"".join(trigrams), TRIGRAM),
            np.frombuffer(b"".join(related), RELATED),
        )

    def analysed(self, words: Sequence[str], effort: int = 1) -> list[Word]:
        if effort > 1:
            return self._analyse(words, effort)
        if len(self._words) > _CACHED_WORDS:
            self._words = {}
        # Each word is read from the cache once, since another thread may replace it with one made with less effort.
        analysed, new = {}, []
        for word in dict.fromkeys(words):
            if (cached := self._words.get(word)) and effort <= cached.has_alike:
                analysed[word] = cached
            else:
                new.append(word)
        for start in range(0, len(new), BATCH):
            batch = new[start : start + BATCH]
            for word, analysis in zip(batch, self._analyse(batch, effort), strict=True):
                analysed[word] = self._words[word] = analysis
        return list(map(analysed.__getitem__, words))

    def trigram_vector(self, text: str) -> tuple[Array, Array]:
        """The keys and the weights of the text's unit vector."""
        trigrams = np.frombuffer(b"".join(word.trigrams for word in self.analysed(self.split(text)[0], 0)), TRIGRAM)
        keys, inverse = np.unique(trigrams["key"], return_inverse=True)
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
        return key, number if number >= 0 and self.index.word_entity_counts.item(number) else -1

    def _numbers(self, words: Iterable[str]) -> list[int]:
        return [number for word in words if (number := self._known(word)[1]) >= 0]

    def _halves(self, text: str) -> tuple[str, str] | None:
        """The two known words that a word is made of. A word of the KB is split only as an organ and a generic head."""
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
        return bool(self.index.word_entity_counts[numbers[numbers >= 0]].any())

    def _analyse(self, words: Sequence[str], effort: int) -> list[Word]:
        records, listed = [], []
        for word in words:
            own = [
                (number, relation, factor, 0.0)
                for others, relation, factor in _listed_words().get(word, ())
                for number in self._numbers(others)
            ]
            listed += own
            flags = word.isalpha() and word.isascii(), word.isdigit(), is_marker(word), word in GENERIC_HEADS
            records.append((*self._known(word), len(word), len(own), *flags, word in NEGATIONS, 0, 0.0))
        asked = np.array(records, WORD)
        trigrams, related = find_related(
            self.words,
            self._trigrams,
            self._substitutes,
            asked,
            np.frombuffer("".join(words).encode("utf-32-le"), "<i4"),
            np.array(listed, RELATED),
            budget=max(effort, 1) * int(BUDGET * len(self.index.word_hashes) ** 0.5),
            neighbours=max(effort, 1) * NEIGHBOURS,
            wants_alike=effort > 0,
        )
        parts = _cut(asked, [1] * len(words)), _cut(trigrams, map(len, words)), _cut(related, asked["related"].tolist())
        return list(map(Word, *parts, repeat(effort > 0)))


def _cut(array: Array, lengths: Iterable[int]) -> list[bytes]:
    ends = list(accumulate(lengths, initial=0))
    content, size = array[: ends[-1]].view(np.uint8).tobytes(), array.itemsize
    return [content[start * size : end * size] for start, end in pairwise(ends)]


@cache
def _listed_words() -> dict[str, list[tuple[tuple[str, ...], Relation, float]]]:
    """For the words on English's own lists, and those derived from them: related words, and how closely."""
    listed: dict[str, list[tuple[tuple[str, ...], Relation, float]]] = {}
    for table, relation in ((ROOTS, Relation.SYNONYM), (GENERIC_HEADS, Relation.GENERIC_HEAD)):
        for word, others in table.items():
            listed.setdefault(word, []).append((others, relation, 1.0))
            for derived in derivations(word):
                listed.setdefault(derived, []).append((others, relation, CLOSENESS[Relation.DERIVED]))
    return listed
