"""Read a query's texts as words, each with the words of the index that could stand for it."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property, lru_cache, partial
from itertools import accumulate, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np

from ...batch_cache import BATCH
from ...kernels.name_evidence import MOST_WORDS
from ...kernels.name_search import NamePostings
from ...kernels.records import READING, RELATED, TRIGRAM, WORD, Relation
from ...kernels.related_words import TrigramTables, find_related
from ...kernels.tables import Lists, NameTables, Readings, WordTables
from ...text.language import language
from ...text.morphology import GENERIC_HEADS
from ...text.normalize import is_marker
from ...types import Array
from ..index import Index
from ..storage import SparseRows
from .english_rules import EnglishRules
from .language_rules import LanguageRules
from .vocabulary import CACHED_WORDS, Vocabulary

NEIGHBOURS = 32  # words spelled like each word of a query
BUDGET = 5  # trigram postings that bring them in, for each square root of the number of words

RelatingRule = Callable[[str], list[tuple[int, Relation, float]]]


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
        self.vocabulary = known = Vocabulary(index)
        self._is_english = self.language.reads_as_english
        self.rules = EnglishRules(known) if self._is_english else LanguageRules(known, self.language)
        self._generic_heads = GENERIC_HEADS if self._is_english else {}
        entity_counts, optional, markers = index.word_entity_counts, index.word_optional, index.word_is_marker
        if function_words := known.numbers(self.language.function_words):  # they weigh as if every name had them
            entity_counts, optional, markers = entity_counts.copy(), optional.copy(), markers.copy()
            entity_counts[function_words], optional[function_words], markers[function_words] = len(index), 1, False
        self.words = WordTables(
            text=np.asarray(index.words.data),
            text_offsets=index.words.offsets,
            hashes=index.word_hashes,
            norms=index.word_norms,
            entity_counts=entity_counts,
            optional=optional,
            is_marker=markers,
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
        self.split = lru_cache(maxsize=CACHED_WORDS)(partial(self.rules.readings, most_words=MOST_WORDS))
        self._words: dict[str, Word] = {}
        self.generic_heads, self.negations = (
            np.array(sorted(known.numbers(words)), np.int32) for words in (self._generic_heads, self.language.negations)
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
                for number, words in enumerate(self.split(text)):
                    # In other languages, a later reading is no more of a guess than the first.
                    readings.append((position, number > 0 and self._is_english, words))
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
            return self.analyse(words, effort, self.rules.related)
        if len(self._words) > CACHED_WORDS:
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
            for word, analysis in zip(batch, self.analyse(batch, effort, self.rules.related), strict=True):
                analysed[word] = self._words[word] = analysis
        return list(map(analysed.__getitem__, words))

    def trigram_vector(self, text: str) -> tuple[Array, Array]:
        """The keys and the weights of the text's unit vector."""
        trigrams = np.frombuffer(b"".join(word.trigrams for word in self.analysed(self.split(text)[0], 0)), TRIGRAM)
        keys, inverse = np.unique(trigrams["key"], return_inverse=True)
        weights = np.bincount(inverse, trigrams["weight"])
        return keys, weights / np.linalg.norm(weights)

    def analyse(self, words: Sequence[str], effort: int, rule: RelatingRule, *, misspelt: bool = True) -> list[Word]:
        """`analysed`, with no cache, and with any rule in place of the language's."""
        records, listed = [], []
        for word in words:
            own = [(*other, 0.0) for other in rule(word)]
            listed += own
            flags = (
                self._is_english and word.isalpha() and word.isascii(),
                word.isdigit(),
                is_marker(word) and word not in self.language.function_words,
                word in self._generic_heads,
                word in self.language.negations,
            )
            records.append((*self.vocabulary.look_up(word), len(word), len(own), *flags, 0, 0.0))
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
            wants_misspelt=misspelt,
        )
        parts = _cut(asked, [1] * len(words)), _cut(trigrams, map(len, words)), _cut(related, asked["related"].tolist())
        return list(map(Word, *parts, repeat(effort > 0)))


def _cut(array: Array, lengths: Iterable[int]) -> list[bytes]:
    ends = list(accumulate(lengths, initial=0))
    content, size = array[: ends[-1]].view(np.uint8).tobytes(), array.itemsize
    return [content[start * size : end * size] for start, end in pairwise(ends)]
