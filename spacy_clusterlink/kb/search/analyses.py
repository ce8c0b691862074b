"""Analyse the words of queries, and lay the analyses end to end for the kernels."""

from collections.abc import Sequence
from typing import Any

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks

from ...kernels.records import READING, RELATED, TRIGRAM, WORD
from ...kernels.related_words import RelatedWords
from ...kernels.tables import Readings
from ...text.language import Language
from ...text.normalize import is_marker
from .vocabulary import CACHED_WORDS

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


@cython.final
@cython.cclass
class Analyses:
    """More `effort` finds more words that are spelled alike. With none, any that come are to be ignored."""

    _related_words: Any
    _rules: Any
    _language: Any
    _generic_heads: Any
    _words: dict

    def __init__(self, related_words: RelatedWords, rules: Any, language: Language, generic_heads: Any) -> None:
        self._related_words, self._rules, self._language = related_words, rules, language
        self._generic_heads, self._words = generic_heads, {}

    @cython.ccall
    def of(self, word: Any, effort: int64) -> Word:
        cached = self._words.get(word)
        if cached is not None and effort <= cython.cast(Word, cached).has_alike:
            return cached
        kinds = (
            is_marker(word) and word not in self._language.function_words,
            word in self._generic_heads,
            word in self._language.negations,
        )
        analysis = Word(self._related_words.analysis(word, self._rules.related(word), effort, kinds), effort > 0)
        if effort <= 1:
            if len(self._words) > CACHED_WORDS:
                self._words.clear()
            self._words[word] = analysis
        return analysis

    def readings(self, queries: Sequence[Sequence[Any]], effort: int64) -> Readings:
        """A query has texts, a text has readings, and a reading has words."""
        offsets, starts = [0], Ranks()
        analysed: list = []
        position: int64 = 0
        trigrams: int64 = 0
        related: int64 = 0
        for texts in queries:
            for readings in texts:
                is_guess: cython.bint = False
                for words in readings:
                    _add_start(starts, position, is_guess, len(analysed), trigrams, related)
                    for word in words:
                        analysis = self.of(word, effort)
                        analysed.append(analysis)
                        trigrams += len(word)
                        related += len(analysis.related) // _RELATED_SIZE
                    # In other languages, a later reading is no more of a guess than the first.
                    is_guess = self._language.reads_as_english
                position += 1
            offsets.append(starts.size // _READING_FIELDS)
        _add_start(starts, 0, False, len(analysed), trigrams, related)
        return Readings(
            np.array(offsets, np.int64),
            np.asarray(starts.values[: starts.size], np.int32).view(READING),
            np.frombuffer(b"".join([each.record for each in analysed]), WORD),
            np.frombuffer(b"".join([each.trigrams for each in analysed]), TRIGRAM),
            np.frombuffer(b"".join([each.related for each in analysed]), RELATED),
        )


@cython.cfunc
def _add_start(starts: Ranks, text: int64, is_split: int64, word: int64, trigram: int64, related: int64) -> cython.void:
    """The fields of a `READING`."""
    for field in (text, is_split, word, trigram, related):
        starts.append(field)
