"""Read a query's texts as words, each with the words of the index that could stand for it."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks

from ...batch_cache import BATCH
from ...kernels.initials import Initials
from ...kernels.name_evidence import MOST_WORDS
from ...kernels.name_search import NamePostings
from ...kernels.records import READING, RELATED, TRIGRAM, WORD
from ...kernels.related_words import RelatedWords, TrigramTables
from ...kernels.tables import NameTables, Readings, WordTables
from ...kernels.word_facts import WordFacts
from ...text.language import language
from ...text.morphology import GENERIC_HEADS
from ...text.normalize import is_marker
from ...types import Array
from ..index import Index
from ..manifest import damage_reported
from ..storage import lists_of
from .english_rules import EnglishRules
from .language_rules import LanguageRules
from .vocabulary import CACHED_WORDS, Vocabulary

NEIGHBOURS = 32  # words spelled like each word of a query
BUDGET = 5  # trigram postings that bring them in, for each square root of the number of words

_READING_FIELDS = cython.declare(int64, len(READING.names or ()))
_RELATED_SIZE = cython.declare(int64, RELATED.itemsize)


@cython.final
@cython.no_gc
@cython.cclass
class Word:
    """A word of a query: a `WORD`, its `TRIGRAM`s and its `RELATED` words. They are bytes, which join faster."""

    record = cython.declare(bytes, visibility="readonly")
    trigrams = cython.declare(bytes, visibility="readonly")
    related = cython.declare(bytes, visibility="readonly")
    has_alike: cython.bint  # whether those include the words that are only spelled alike

    def __init__(self, parts: tuple, has_alike: cython.bint) -> None:
        self.record, self.trigrams, self.related = parts
        self.has_alike = has_alike


class Lexicon:
    def __init__(self, index: Index, lang: str = "en") -> None:
        self.index, self.language = index, language(lang)
        self.vocabulary = known = Vocabulary(index)
        self._is_english = self.language.reads_as_english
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
        trigrams = TrigramTables(
            index.trigrams, index.trigram_weights, lists_of(index.trigram_words), np.log(1 + len(index.names)) + 1
        )
        with damage_reported(index.path):
            self.related_words = RelatedWords(
                self.words,
                known,
                trigrams,
                lists_of(index.substitutes),
                is_english=self._is_english,
                budget=int(BUDGET * len(index.word_hashes) ** 0.5),
                neighbours=NEIGHBOURS,
            )
        self.rules = (
            EnglishRules(known, self.related_words) if self._is_english else LanguageRules(known, self.language)
        )
        self.names_with_letters = lru_cache(maxsize=2 * BATCH)(index.names_with_letters)
        self.split = lru_cache(maxsize=CACHED_WORDS)(partial(self.rules.readings, most_words=MOST_WORDS))
        self._words: dict[str, Word] = {}
        self.generic_heads, self.negations = (
            np.array(sorted(known.numbers(words)), np.int32) for words in (self._generic_heads, self.language.negations)
        )

    def __reduce__(self) -> tuple[Any, ...]:
        return Lexicon, (self.index, self.language.code)

    @cached_property
    def word_facts(self) -> WordFacts:
        return WordFacts(self.words, self.generic_heads, self.negations)

    @cached_property
    def postings(self) -> NamePostings:
        return NamePostings(lists_of(self.index.word_names), self.index.by_words.keys, self.index.by_words.rows)

    @cached_property
    def initials(self) -> Initials:
        return Initials(self.words, self.names)

    def readings(self, queries: Sequence[Sequence[str]], effort: int64 = 1) -> Readings:
        """More `effort` finds more words that are spelled alike. With none, any that come are to be ignored."""
        self.index.folder.pages.trim(len(queries))
        all_readings = [[self.split(text) for text in texts] for texts in queries]
        offsets, starts, analysed = [0], Ranks(), []
        position: int64 = 0
        trigrams: int64 = 0
        related: int64 = 0
        for own in all_readings:
            for readings in own:
                is_guess: cython.bint = False
                for words in readings:
                    _add_start(starts, position, is_guess, len(analysed), trigrams, related)
                    for word in words:
                        analysis = _analysed(self, word, effort)
                        analysed.append(analysis)
                        trigrams += len(word)
                        related += len(analysis.related) // _RELATED_SIZE
                    is_guess = self._is_english  # in other languages, a later reading is as sure as the first
                position += 1
            offsets.append(starts.size // _READING_FIELDS)
        _add_start(starts, 0, False, len(analysed), trigrams, related)
        return Readings(
            np.array(offsets, np.int64),
            np.asarray(starts.values[: starts.size], np.int32).view(READING),
            np.frombuffer(b"".join([analysis.record for analysis in analysed]), WORD),
            np.frombuffer(b"".join([analysis.trigrams for analysis in analysed]), TRIGRAM),
            np.frombuffer(b"".join([analysis.related for analysis in analysed]), RELATED),
        )

    def analysed(self, words: Sequence[str], effort: int = 1) -> list[Word]:
        return [_analysed(self, word, effort) for word in words]

    def trigram_vector(self, text: str) -> tuple[Array, Array]:
        """The keys and the weights of the text's unit vector."""
        trigrams = np.frombuffer(b"".join(word.trigrams for word in self.analysed(self.split(text)[0], 0)), TRIGRAM)
        keys, inverse = np.unique(trigrams["key"], return_inverse=True)
        weights = np.bincount(inverse, trigrams["weight"])
        return keys, weights / np.linalg.norm(weights)


@cython.cfunc
def _add_start(
    starts: Ranks, text: int64, is_split: int64, words: int64, trigrams: int64, related: int64
) -> cython.void:
    """The fields of a `READING`."""
    for field in (text, is_split, words, trigrams, related):
        starts.append(field)


@cython.cfunc
def _analysed(lexicon: Any, word: Any, effort: int64) -> Word:
    known: dict = lexicon._words
    analysis: Word = known.get(word)
    if analysis is not None and effort <= analysis.has_alike:
        return analysis
    language = lexicon.language
    kinds = (
        is_marker(word) and word not in language.function_words,
        word in lexicon._generic_heads,
        word in language.negations,
    )
    analysis = Word(lexicon.related_words.analysis(word, lexicon.rules.related(word), effort, kinds), effort > 0)
    if effort <= 1:
        if len(known) > CACHED_WORDS:
            known.clear()
        known[word] = analysis
    return analysis
