"""The forms of a word that an index holds, and the names that a text is an inflected form of."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import compress, islice, product

import numpy as np

from ...text.inflection import MIN_STEM, inflection
from ...text.language import Language
from ...text.normalize import spelled_words, word_key
from ..storage import hashes
from .vocabulary import CACHED_WORDS, Vocabulary

_LONGEST_ENDING = 10
_TELLING_STEM = 5  # a shorter one opens many words by chance
_MOST_COMBINATIONS = 512
_NAMES_READ = 8
_LONGEST_RESPELLED = 100  # letters. Each may cost a look-up, and no real word is longer.
# Letters that lose their mark in an index, and that people also write as two letters: "Müller", "Mueller".
_DIGRAPHS = {"de": "ae oe ue", "sv": "ae oe aa", "da": "oe aa", "nb": "oe aa", "nn": "oe aa"}
_PREFIXING = frozenset({"ar", "id", "ms"})  # languages in which a stem need not open its word


class WordForms:
    def __init__(self, vocabulary: Vocabulary, language: Language) -> None:
        self._known, self.inflection = vocabulary, inflection(language)
        self._edge = "" if language.code in _PREFIXING else " "
        self._digraphs = _DIGRAPHS.get(language.code, "").split()
        self._function_words = language.function_words
        self._joiners = sorted(word for word in language.function_words if word in vocabulary)
        self._joiner_hashes = hashes(self._joiners)
        self.with_stem = lru_cache(maxsize=CACHED_WORDS)(self._with_stem)
        self.of = lru_cache(maxsize=CACHED_WORDS)(self._of)
        self.key = lru_cache(maxsize=CACHED_WORDS)(self._key)

    def names(self, words: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """The words of the names that have a form of each of these words, and no other."""
        return filter(self._known.is_name, islice(product(*map(self.of, words)), _MOST_COMBINATIONS))

    def names_with_function_word(self, words: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """As `names`, but with one function word more: "Banco España" gives "Banco de España"."""
        for forms in islice(product(*map(self.of, words)), _MOST_COMBINATIONS // 8) if len(words) > 1 else ():
            keys = self._joiner_hashes + np.uint64(sum(self._known.look_up(form)[0] for form in forms) % 2**64)
            for joiner in compress(self._joiners, self._known.index.by_words.has(keys)):
                yield (forms[0], joiner, *forms[1:])

    def _of(self, word: str) -> tuple[str, ...]:
        """The word itself comes first, if the index has it."""
        return tuple(other for other in self.with_stem(word) if self.inflection.are_forms(word, other))

    def _with_stem(self, word: str) -> tuple[str, ...]:
        near = {word: None} if word in self._known else {}
        if word in self._function_words:
            return tuple(near)
        stems = self.inflection.stems(word) if len(word) >= MIN_STEM and word.isalpha() else ()
        searched = " "
        for stem in sorted({earlier for each in stems for earlier in self.inflection.before_changes(each)}):
            if not stem.startswith(searched) or len(searched) < _TELLING_STEM:
                searched = stem
                longest = len(stem) + (_LONGEST_ENDING if len(stem) >= _TELLING_STEM else _LONGEST_ENDING // 2)
                near |= dict.fromkeys(self._known.holding(self._edge + stem, longest))
            # A key need not start with its stem: "haus" is "hai".
            near |= dict.fromkeys(key for end in ("", "e", "s") if (key := word_key(stem + end)) in self._known)
        return tuple(
            other
            for other in near
            if other == word or (other not in self._function_words and self.inflection.share_a_stem(word, other))
        )

    def _key(self, spelled: str, may_be_marked: bool = True) -> str:
        """The word's key; or if the index has no form of that, the key of another spelling that it has."""
        key = word_key(spelled)
        if self.of(key) or not spelled.isalpha():
            return key
        # English's rules make "stelen" of Dutch "stoelen", and leave "stoel".
        if spelled[:-2] != key[: len(spelled) - 2] and (bare := word_key(self.inflection.stem(spelled))) in self._known:
            return bare
        if not self._digraphs or len(spelled) > _LONGEST_RESPELLED:
            return key
        short = re.sub("|".join(self._digraphs), lambda digraph: digraph[0][0], spelled)
        if short != spelled and self.of(word_key(short)):
            return word_key(short)
        for at, digraph in product(range(len(spelled)), self._digraphs) if may_be_marked else ():
            if spelled[at] == digraph[0]:
                long = spelled[:at] + digraph + spelled[at + 1 :]
                for other in self.of(word_key(long)):
                    if self._is_written_with(other, long[: at + 2]):  # "Bäcker" is "Baecker", but no "Becker"
                        return other
        return key

    def _is_written_with(self, word: str, start: str) -> bool:
        index = self._known.index
        names = index.names.take(index.word_names.row(self._known.look_up(word)[1])[0][:_NAMES_READ])
        return any(spelled.startswith(start) for name in names for spelled in spelled_words(name))
