"""The forms of a word that an index holds, and the names that a text is an inflected form of."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, product

from ...text.inflection import MIN_STEM, inflection
from ...text.language import Language
from ...text.normalize import spelled_words, word_key
from .vocabulary import CACHED_WORDS, Vocabulary

_LONGEST_ENDING = 8
_MOST_COMBINATIONS = 512
_NAMES_READ = 8
# Letters that lose their mark in an index, and that people also write as two letters: "Müller", "Mueller".
_DIGRAPHS = {"de": "ae oe ue", "sv": "ae oe aa", "da": "oe aa", "nb": "oe aa", "nn": "oe aa", "fi": "ae oe"}
_PREFIXING = frozenset({"ar", "id", "ms"})  # languages in which a stem need not open its word


class WordForms:
    def __init__(self, vocabulary: Vocabulary, language: Language) -> None:
        self._known, self.inflection = vocabulary, inflection(language)
        self._edge = "" if language.code in _PREFIXING else " "
        self._digraphs = _DIGRAPHS.get(language.code, "").split()
        self.with_stem = lru_cache(maxsize=CACHED_WORDS)(self._with_stem)
        self.of = lru_cache(maxsize=CACHED_WORDS)(self._of)
        self.key = lru_cache(maxsize=CACHED_WORDS)(self._key)

    def names(self, words: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """The words of the names that have a form of each of these words, and no other."""
        return filter(self._known.is_name, islice(product(*map(self.of, words)), _MOST_COMBINATIONS))

    def _of(self, word: str) -> tuple[str, ...]:
        """The word itself comes first, if the index has it."""
        return tuple(other for other in self.with_stem(word) if self.inflection.are_forms(word, other))

    def _with_stem(self, word: str) -> tuple[str, ...]:
        near = {word: None} if word in self._known else {}
        for stem in sorted(self.inflection.stems(word)) if len(word) >= MIN_STEM and word.isalpha() else ():
            # A stem's last letter may change, and so may more of a key's: "haus" is "hai".
            start = stem[: max(MIN_STEM, len(stem) - 1)]
            near |= dict.fromkeys(self._known.holding(self._edge + start, len(stem) + _LONGEST_ENDING))
            near |= dict.fromkeys(key for end in ("", "e", "s") if (key := word_key(stem + end)) in self._known)
        return tuple(other for other in near if self.inflection.share_a_stem(word, other))

    def _key(self, spelled: str) -> str:
        """The word's key; or if the index has no form of that, the key of another spelling that it has."""
        key = word_key(spelled)
        if self.of(key) or not spelled.isalpha():
            return key
        # English's rules make "stelen" of Dutch "stoelen", and leave "stoel".
        if spelled[:-2] != key[: len(spelled) - 2] and (bare := word_key(self.inflection.stem(spelled))) in self._known:
            return bare
        if not self._digraphs:
            return key
        short = re.sub("|".join(self._digraphs), lambda digraph: digraph[0][0], spelled)
        if short != spelled and self.of(word_key(short)):
            return word_key(short)
        for at, digraph in product(range(len(spelled)), self._digraphs):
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
