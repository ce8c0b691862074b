"""What one piece of a text is, wherever it stands, and which words of the KB it may stand for."""

import struct
from collections.abc import Sequence
from enum import IntEnum
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ...batch_cache import BatchCache
from ...kb.search.language_rules import AS_THE_SAME, LanguageRules
from ...kb.search.lexicon import Lexicon
from ...kb.storage import offsets_of
from ...kernels.records import RELATED, Relation
from ...text.names.words import CLIPPED
from ...text.normalize import FUNCTION_WORDS, is_marker, plain, spelled_words_of_each, word_key
from ...text.opposites import is_listed_opposite
from .openings import Openings

# This list is model-written.
CONJUNCTIONS = frozenset("and or nor und oder et ou och eller og oder ja tai ve veya и или".split())  # noqa: SIM905

_CACHED_PIECES = 50_000
_LEAST_CLOSENESS = 0.25
_SHORTEST_COMPOUND = 8
_SAME_OPENING = 0.75  # of the closeness of a word that a rule derives
_TOKEN = struct.Struct("=Qi???x")
_CLIPPINGS = {word_key(a): word_key(b) for pair in CLIPPED.items() for a, b in (pair, pair[::-1])}


class Case(IntEnum):
    NONE = 0  # a number, or a script without capitals
    LOWER = 1
    TITLE = 2
    UPPER = 3  # or any capital after the first letter


class Piece(NamedTuple):
    tokens: bytes  # `TOKEN`s
    related: bytes  # `RELATED` words of the index, for each token
    keys: tuple[str, ...]  # of its words, without function words
    case: Case
    zipf: float
    is_stop_word: bool
    is_known: bool  # whether names hold all its words
    is_marker: bool


def case_of(word: str) -> Case:
    if word.islower():
        return Case.LOWER
    return Case.UPPER if word[1:] != word[1:].lower() else Case.TITLE if word[:1].isupper() else Case.NONE


def _short_derivations(key: str) -> list[str]:
    """Those that the rules of suffixes miss: "scar" and "scarring", and "long" for "longer"."""
    if len(key) == 4 and key[-2] in "aeiou" and key[-1] in "bgmnprt":
        return [f"{key}{key[-1]}ing"]
    return [key[:-2], key[:-1]] if key.endswith("er") and any(map(is_listed_opposite, (key[:-2], key[:-1]))) else []


class Pieces:
    def __init__(self, lexicon: Lexicon, stop_words: frozenset[str]) -> None:
        self._lexicon, self._known, self._language = lexicon, lexicon.vocabulary, lexicon.language
        self._rules = lexicon.rules if isinstance(lexicon.rules, LanguageRules) else None
        self._stop_words = stop_words
        self._cache, self._related = BatchCache(self._read, _CACHED_PIECES), BatchCache(self._relate, _CACHED_PIECES)
        self._openings = Openings(lexicon.index)

    def __call__(self, pieces: Sequence[str]) -> list[Piece]:
        return self._cache.many(pieces)

    def is_word(self, word: str) -> bool:
        return self._language.zipf(word) > 0 or all(key in self._known for key in self([word])[0].keys)

    @property
    def has_compounds(self) -> bool:
        return bool(self._rules and self._rules.compounds)

    def is_known(self, word: str) -> bool:
        return word_key(plain(word).casefold()) in self._known

    def _read(self, pieces: list[str]) -> list[Piece]:
        spelled = spelled_words_of_each(pieces)
        keys = [self._keys(piece, words) for piece, words in zip(pieces, spelled, strict=True)]
        parts = [tuple(chain.from_iterable(map(self._parts, own))) for own in keys]
        distinct = list(dict.fromkeys(chain.from_iterable(parts)))
        related = dict(zip(distinct, self._related.many(distinct), strict=True))
        return [self._piece(*each, related) for each in zip(pieces, spelled, keys, parts, strict=True)]

    def _keys(self, piece: str, words: list[str]) -> tuple[str, ...]:
        content = (word for word in words if word not in FUNCTION_WORDS)
        if self._rules is None:
            return tuple(map(self._english_key, content))
        keys = (self._rules.forms.key(word, not piece.isascii()) for word in content)
        return tuple(key for key in keys if key not in self._language.function_words)

    def _english_key(self, word: str) -> str:
        """An index's keys miss the plurals of "tomato", "leaf" and "knife"."""
        key = word_key(word)
        if word.endswith(("oes", "ves")) and key not in self._known:
            singulars = [word[:-2]] if word.endswith("oes") else [word[:-3] + "f", word[:-3] + "fe"]
            return next((singular for singular in singulars if singular in self._known and len(singular) > 3), key)
        return key

    def _parts(self, key: str) -> tuple[str, ...]:
        if len(key) < _SHORTEST_COMPOUND or key in self._known:
            return (key,)
        if self._rules is None:
            if self._language.zipf(key):  # its classical compounds are all rare
                return (key,)
            return self._lexicon.rules.parts(key)  # type: ignore[union-attr]
        if self._rules.compounds is None or self._rules.forms.of(key):
            return (key,)
        parts = self._rules.compounds.parts(key)
        return parts if all(map(self._rules.forms.of, parts)) else (key,)

    def _relate(self, keys: list[str]) -> list[bytes]:
        """A word of the language is no misspelling, and a stop word stands only for itself."""
        listed: dict[str, bytes] = {}
        for is_word in (True, False):
            if batch := [key for key in keys if (self._language.zipf(key) > 0) == is_word]:
                analysed = self._lexicon.analyse(batch, 0, self._rule, misspelt=not is_word)
                listed |= {key: word.related for key, word in zip(batch, analysed, strict=True)}
        related = np.frombuffer(b"".join(map(listed.__getitem__, keys)), RELATED)
        owner = np.arange(len(keys)).repeat([len(listed[key]) // RELATED.itemsize for key in keys])
        is_fixed = np.array([key in self._stop_words or is_marker(key) for key in keys], bool)
        is_kept = related["closeness"] >= np.where(is_fixed, 1, _LEAST_CLOSENESS)[owner]
        content = related[is_kept].tobytes()
        ends = offsets_of(np.bincount(owner[is_kept], minlength=len(keys))) * RELATED.itemsize
        return [content[start:end] for start, end in pairwise(ends.tolist())]

    def _rule(self, key: str) -> list[tuple[int, Relation, float]]:
        if self._rules is None:
            forms, listed = [_CLIPPINGS[key]] if key in _CLIPPINGS else [], self._lexicon.rules.related(key)
            listed += [(number, Relation.DERIVED, 1.0) for number in self._known.numbers(_short_derivations(key))]
            listed = [*listed, *((number, Relation.DERIVED, _SAME_OPENING) for number in self._openings.alike(key))]
        else:
            forms, listed = list(self._rules.forms.of(key)), []
        return [*listed, *((number, Relation.DERIVED, AS_THE_SAME) for number in self._known.numbers(forms))]

    def _piece(
        self, piece: str, words: list[str], keys: tuple[str, ...], parts: tuple[str, ...], related: dict[str, bytes]
    ) -> Piece:
        word = words[0] if len(words) == 1 else piece.casefold()
        tokens = [
            _TOKEN.pack(self._known.look_up(part)[0], len(related[part]) // RELATED.itemsize, not at, False, False)
            for at, part in enumerate(parts)
        ] or [_TOKEN.pack(0, 0, True, True, word in CONJUNCTIONS)]
        return Piece(
            tokens=b"".join(tokens),
            related=b"".join([related[part] for part in parts]),
            keys=keys,
            case=case_of(piece),
            zipf=self._language.zipf(piece) or (self._language.zipf(word) if piece.isascii() else 0.0),
            is_stop_word=not keys or word in self._stop_words or piece.casefold() in self._stop_words,
            is_known=bool(keys) and all(key in self._known for key in keys),
            is_marker=bool(keys) and all(map(is_marker, keys)),
        )
