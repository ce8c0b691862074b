"""What one piece of a text is, wherever it stands, and which words of the KB it may stand for."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any, NamedTuple

import cython
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.spacy_clusterlink.kernels.arrays import Bytes, int64, untracked
from cython.cimports.spacy_clusterlink.kernels.lookups import KnownWords, hash_of
from cython.cimports.spacy_clusterlink.kernels.tables import Related, Token
from cython.cimports.spacy_clusterlink.kernels.word_keys import Zipfs, is_marker, word_key

from ..text.names.words import CLIPPED
from ..text.normalize import FUNCTION_WORDS, spelled_words
from ..text.opposites import is_listed_opposite
from .records import AS_THE_SAME, Gap, Relation

# This list is model-written.
CONJUNCTIONS = frozenset("and or nor und oder et ou och eller og oder ja tai ve veya и или".split())  # noqa: SIM905

_CACHED = cython.declare(int64, 50_000)
_LEAST_CLOSENESS = cython.declare(cython.double, 0.25)
_SHORTEST_COMPOUND = cython.declare(int64, 8)
_DOT = cython.declare(int64, Gap.DOT)
_SPACE = cython.declare(int64, Gap.SPACE)
_CLIPPINGS = cython.declare(dict, {word_key(a): word_key(b) for pair in CLIPPED.items() for a, b in (pair, pair[::-1])})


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


_LOWER = cython.declare(object, Case.LOWER)
_TITLE = cython.declare(object, Case.TITLE)
_CASE = cython.declare(int64, Piece._fields.index("case"))
_new_tuple = cython.declare(object, tuple.__new__)  # a named tuple's own constructor is in Python


@cython.ccall
def case_of(word: Any) -> Any:
    if word.islower():
        return _LOWER
    return Case.UPPER if word[1:] != word[1:].lower() else Case.TITLE if word[:1].isupper() else Case.NONE


def title_runs(pieces: list, gaps: Bytes) -> list[tuple[int, int]]:
    """The first and last pieces of each run of capitalised words."""
    runs = []
    first: int64 = -2
    last: int64 = -2
    for at in range(len(pieces)):
        piece = pieces[at]
        if isinstance(piece, tuple) and cython.cast(tuple, piece)[_CASE] is _TITLE:
            if at != last + 1 or not _DOT <= gaps[at] <= _SPACE:
                if first < last:
                    runs.append((first, last))
                first = at
            last = at
    return [*runs, (first, last)] if first < last else runs


@cython.final
@cython.cclass
class _Part:
    """A word of a piece."""

    token: Token
    related: bytes
    is_known: cython.bint


@cython.cclass
class PieceReader:
    """`rules` has the methods of `EnglishPieces`."""

    _known: KnownWords
    _zipfs: Zipfs
    _stand_ins: Any
    _rules: object
    _stop_words: frozenset
    _pieces: dict
    _parts: dict

    def __init__(
        self, known: KnownWords, stand_ins: Callable[..., bytes], zipfs: Zipfs, rules: Any, stop_words: frozenset
    ) -> None:
        self._known, self._stand_ins, self._zipfs, self._rules = known, stand_ins, zipfs, rules
        self._stop_words, self._pieces, self._parts = stop_words, {}, {}

    def __call__(self, pieces: Iterable[str]) -> list[Piece]:
        return [piece if (piece := self._pieces.get(text)) is not None else self._read(text) for text in pieces]

    @cython.cfunc
    def _read(self, text: Any) -> Any:
        words: list = spelled_words(text)
        word = words[0] if len(words) == 1 else text.casefold()
        keys: tuple = untracked(self._rules.keys(text, words))
        tokens, related = b"", b""
        is_known: cython.bint = len(keys) > 0
        are_markers: cython.bint = is_known
        for key in keys:
            parts: tuple = (key,)
            if len(key) >= _SHORTEST_COMPOUND and self._known.number(key) < 0:
                parts = self._rules.parts(key)
            is_known &= len(parts) == 1
            are_markers &= is_marker(key)
            for each in parts:
                part = self._part(each)
                token = part.token
                token.opens = not tokens
                tokens += _bytes(token)
                related += part.related
                is_known &= part.is_known
        if not tokens:
            tokens = _bytes(Token(0, 0, True, True, word in CONJUNCTIONS))
        zipf = self._zipfs.of(text)
        is_stop_word: cython.bint = not keys or word in self._stop_words
        if word != text:
            zipf = zipf or (self._zipfs.of(word) if text.isascii() else 0.0)
            is_stop_word |= text.casefold() in self._stop_words
        piece = _new_tuple(Piece, (tokens, related, keys, case_of(text), zipf, is_stop_word, is_known, are_markers))
        untracked(cython.cast(tuple, piece))
        if len(self._pieces) >= _CACHED:
            self._pieces.clear()
        self._pieces[text] = piece
        return piece

    @cython.cfunc
    def _part(self, key: Any) -> _Part:
        """A word of the language is no misspelling, and a stop word stands only for itself."""
        part: _Part | None = self._parts.get(key)
        if part is None:
            part, hash_ = _Part.__new__(_Part), hash_of(key)
            number = self._known.number_of(hash_)
            least = 1.0 if key in self._stop_words or is_marker(key) else _LEAST_CLOSENESS
            part.related = self._stand_ins(key, number, self._rules.listed(key), self._zipfs.of(key) <= 0, least)
            part.token = Token(hash_, len(part.related) // cython.sizeof(Related), False, False, False)
            part.is_known = number >= 0
            if len(self._parts) >= _CACHED:
                self._parts.clear()
            self._parts[key] = part
        return part


@cython.cfunc
def _bytes(token: Token) -> bytes:
    return PyBytes_FromStringAndSize(cython.cast(cython.p_char, cython.address(token)), cython.sizeof(Token))


@cython.final
@cython.cclass
class EnglishPieces:
    """What running text needs beyond the `EnglishRules` of a query."""

    _known: KnownWords
    _zipfs: Zipfs
    _rules: object

    def __init__(self, known: KnownWords, zipfs: Zipfs, rules: Any) -> None:
        self._known, self._zipfs, self._rules = known, zipfs, rules

    def keys(self, piece: Any, words: list) -> tuple[str, ...]:
        """Of the piece's spelled words, without function words."""
        return tuple([self._key(word) for word in words if word not in FUNCTION_WORDS])

    def parts(self, key: Any) -> tuple[str, ...]:
        """Of a long word that no name holds. Classical compounds are all rare."""
        return (key,) if self._zipfs.of(key) else self._rules.parts(key)

    def listed(self, key: str) -> list[tuple[int, Relation, float]]:
        """Related words of the index, each with a factor for its relation's closeness."""
        listed: list = self._rules.related(key)
        if short := _short_derivations(key):
            listed += [(number, Relation.DERIVED, 1.0) for number in self._known.numbers(short)]
        if key in _CLIPPINGS:
            listed += [(number, Relation.DERIVED, AS_THE_SAME) for number in self._known.numbers([_CLIPPINGS[key]])]
        return listed

    @cython.cfunc
    def _key(self, word: str) -> Any:
        """An index's keys miss the plurals of "tomato", "leaf" and "knife"."""
        key, size = word_key(word), len(word)
        if word.endswith(("oes", "ves")) and self._known.number(key) < 0:
            stem = word[: size - 3]
            for singular in [stem + "o"] if word.endswith("oes") else [stem + "f", stem + "fe"]:
                if len(singular) > 3 and self._known.number(singular) >= 0:
                    return singular
        return key


@cython.cfunc
def _short_derivations(key: str) -> tuple:
    """Those that the rules of suffixes miss: "scar" and "scarring", and "long" for "longer"."""
    if len(key) == 4 and key[2] in "aeiou" and key[3] in "bgmnprt":
        return (f"{key}{key[3]}ing",)
    if key.endswith("er"):
        stems = key[: len(key) - 2], key[: len(key) - 1]
        if is_listed_opposite(stems[0]) or is_listed_opposite(stems[1]):
            return stems
    return ()
