"""Read a query's texts as words, each with the words of the index that could stand for it."""

from collections.abc import Sequence
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np

from ...batch_cache import BATCH
from ...kernels.initials import Initials
from ...kernels.name_evidence import MOST_WORDS
from ...kernels.name_search import NamePostings
from ...kernels.records import TRIGRAM
from ...kernels.related_words import RelatedWords, TrigramTables
from ...kernels.tables import NameTables, Readings, WordTables
from ...kernels.word_facts import WordFacts
from ...text.language import language
from ...text.morphology import GENERIC_HEADS
from ...types import Array
from ..index import Index
from ..manifest import damage_reported
from ..storage import lists_of
from .analyses import Analyses, Word
from .english_rules import EnglishRules
from .language_rules import LanguageRules
from .vocabulary import CACHED_WORDS, Vocabulary

NEIGHBOURS = 32  # words spelled like each word of a query
BUDGET = 5  # trigram postings that bring them in, for each square root of the number of words


class Lexicon:
    def __init__(self, index: Index, lang: str = "en") -> None:
        self.index, self.language = index, language(lang)
        self.vocabulary = known = Vocabulary(index)
        is_english = self.language.reads_as_english
        generic_heads = GENERIC_HEADS if is_english else {}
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
                is_english=is_english,
                budget=int(BUDGET * len(index.word_hashes) ** 0.5),
                neighbours=NEIGHBOURS,
            )
        self.rules = EnglishRules(known, self.related_words) if is_english else LanguageRules(known, self.language)
        self.names_with_letters = lru_cache(maxsize=2 * BATCH)(index.names_with_letters)
        self.split = lru_cache(maxsize=CACHED_WORDS)(partial(self.rules.readings, most_words=MOST_WORDS))
        self._analyses = Analyses(self.related_words, self.rules, self.language, generic_heads)
        self.generic_heads, self.negations = (
            np.array(sorted(known.numbers(words)), np.int32) for words in (generic_heads, self.language.negations)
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

    def readings(self, queries: Sequence[Sequence[str]], effort: int = 1) -> Readings:
        """`Analyses` says what `effort` does."""
        self.index.folder.pages.trim(len(queries))
        return self._analyses.readings([list(map(self.split, texts)) for texts in queries], effort)

    def analysed(self, words: Sequence[str], effort: int = 1) -> list[Word]:
        return [self._analyses.of(word, effort) for word in words]

    def trigram_vector(self, text: str) -> tuple[Array, Array]:
        """The keys and the weights of the text's unit vector."""
        trigrams = np.frombuffer(b"".join(word.trigrams for word in self.analysed(self.split(text)[0], 0)), TRIGRAM)
        keys, inverse = np.unique(trigrams["key"], return_inverse=True)
        weights = np.bincount(inverse, trigrams["weight"])
        return keys, weights / np.linalg.norm(weights)
