"""A text's language. It acts when a query is read, so one index serves every language."""

import re
from collections.abc import Callable
from functools import cache, cached_property
from itertools import islice
from math import log10
from typing import Any

from spacy.util import get_lang_class

from ..errors import ClusterlinkError
from ..kernels.word_keys import Zipfs
from .normalize import NEGATIONS, content_words, plain, word_key

_WORDFREQ_CODES = {"hr": "sh", "nn": "nb", "tl": "fil"}
_UNSPACED = frozenset({"ja", "zh"})  # each character is a key, and a particle's also stands in names
_COMMONEST = 80  # of a language's words, among which its stop words are function words
_LONGEST_FUNCTION_WORD = 5
_LETTERS_IN_NAMES = frozenset("abcdek")  # as in "vitamin D"

# This list is model-written. It leaves out words that are also common in names, such as Italian "no".
_NEGATIONS = {
    "ca": "no sense", "cs": "bez", "da": "ikke uden", "de": "nicht ohne", "es": "no sin", "fi": "ei ilman",
    "fr": "sans", "hr": "ne bez", "hu": "nem", "it": "senza", "nb": "ikke uten", "nl": "niet zonder", "pl": "nie bez",
    "pt": "não sem", "ro": "fără", "ru": "не без", "sk": "bez", "sv": "icke ej utan", "uk": "не без",
}  # fmt: skip


class Language:
    """Get one from `language`. Its parts load when they are first used."""

    def __init__(self, code: str) -> None:
        self.code = code
        # "xx" says nothing of the language, and English's rules do little harm to others.
        self.reads_as_english = code in ("en", "xx")

    def __reduce__(self) -> tuple[Any, ...]:
        return language, (self.code,)

    @cached_property
    def stop_words(self) -> frozenset[str]:
        """spaCy's, both as they are written and without their accents."""
        words = get_lang_class(self.code).Defaults.stop_words
        return frozenset([*words, *(plain(word).casefold() for word in words if not word.isascii())])

    @cached_property
    def negations(self) -> frozenset[str]:
        """Their keys."""
        return NEGATIONS.union(content_words(_NEGATIONS.get(self.code, "")))

    @cached_property
    def function_words(self) -> frozenset[str]:
        """The keys of articles, prepositions and the like. English's never reach an index, so it has none here.

        spaCy's stop words alone would not do, since they hold such words as "new", "year" and "state".
        """
        if self.reads_as_english or self.code in _UNSPACED:
            return frozenset()
        common = (
            islice(self.frequencies, _COMMONEST) if self.frequencies else (w for w in self.stop_words if len(w) < 4)
        )
        words = [word for word in common if word in self.stop_words and len(word) <= _LONGEST_FUNCTION_WORD]
        keys = {key for word in words for key in content_words(word) if not key.isdigit()}
        return frozenset(keys - self.negations - _LETTERS_IN_NAMES)

    @cached_property
    def frequencies(self) -> dict[str, float]:
        """wordfreq's words that occur once in a million or more, the commonest first. Some languages have none."""
        import wordfreq

        code = _WORDFREQ_CODES.get(self.code, self.code)
        return wordfreq.get_frequency_dict(code, "small") if code in wordfreq.available_languages("small") else {}

    @cached_property
    def key_zipfs(self) -> dict[str, float]:
        """`zipf` for keys: that of the commonest word with each."""
        words = reversed(self.frequencies)
        return {word_key(plain(word)): log10(self.frequencies[word]) + 9 for word in words}

    @cached_property
    def zipf(self) -> Callable[[str], float]:
        """The logarithm of a word's uses in a billion: 7.7 for "the", and 4.1 for "kidney". Under 3, it gives 0."""
        return self.zipfs.of

    @cached_property
    def zipfs(self) -> Zipfs:
        """`zipf`, as kernels take it."""
        return Zipfs(self.frequencies)


@cache
def language(code: str) -> Language:
    """The language with any code that spaCy knows, in any case, and with or without a region: "de", "DEU", "de-CH"."""
    if code == "en":
        return Language(code)
    bare = re.split("[-_.]", str(code).strip().lower())[0]
    for known in (str(code), "nb" if bare == "no" else bare):
        try:
            kind = get_lang_class(known)
        except (ImportError, AttributeError):  # the second from a module of spacy.lang that is no language
            continue
        # A user's own subclass counts as the language that it extends.
        built_in = (each for each in kind.__mro__ if each.__module__.startswith("spacy.lang."))
        own = next((getattr(each, "lang", None) for each in built_in), None) or "xx"
        return Language(own) if own == code else language(own)
    raise ClusterlinkError(
        f"spaCy knows no language with the code {code!r}. Give a code such as en, de or ru "
        "(see https://spacy.io/usage/models#languages), or xx for any other language."
    )
