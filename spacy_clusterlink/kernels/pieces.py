"""What one piece of a text is, wherever it stands, and which words of the KB it may stand for."""

from collections.abc import Callable, Iterable
from enum import IntEnum
from typing import Any

import cython
from cython.cimports.cpython.array import array
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.spacy_clusterlink.kernels.arrays import Bytes, int64, mixed, prefetch, uint64, untracked
from cython.cimports.spacy_clusterlink.kernels.characters import characters_of, read
from cython.cimports.spacy_clusterlink.kernels.lookups import KnownWords, hash_of
from cython.cimports.spacy_clusterlink.kernels.tables import Related, Token
from cython.cimports.spacy_clusterlink.kernels.word_keys import Zipfs, is_marker, word_key

from ..text.names.words import CLIPPED
from ..text.normalize import FUNCTION_WORDS, plain, spelled_words
from ..text.opposites import is_listed_opposite
from .records import AS_THE_SAME, Gap, Relation

# This list is model-written.
CONJUNCTIONS = frozenset("and or nor und oder et ou och eller og oder ja tai ve veya и или".split())  # noqa: SIM905

_CACHED = cython.declare(int64, 50_000)
_SLOTS = cython.declare(int64, 1 << 15)
_AT_ONCE = cython.declare(int64, 64)  # pieces
_STRING_HEADER = cython.declare(int64, "".__sizeof__())  # bytes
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


@cython.final
@cython.no_gc
@cython.cclass
class Piece:
    def __init__(
        self,
        text: str,
        tokens: bytes,
        related: bytes,
        keys: tuple,
        zipf: float,
        is_stop_word: cython.bint,
        is_known: cython.bint,
        is_marker: cython.bint,
    ) -> None:
        self.text, self.tokens, self.related, self.keys, self.zipf = text, tokens, related, keys, zipf
        self.is_stop_word, self.is_known, self.is_marker = is_stop_word, is_known, is_marker
        self.hash, self.size = hash(text), len(text)
        self.case: Case = case_of(text)
        self.respelling: Any = False


_LOWER = cython.declare(object, Case.LOWER)
_TITLE = cython.declare(object, Case.TITLE)


@cython.ccall
def case_of(word: Any) -> Any:
    if type(word) is str:  # most words are small Latin letters, but perhaps for the first
        text: str = word
        if _is_small_latin(text, 0):
            return _LOWER
        if _is_small_latin(text, 1) and "A" <= text[0] <= "Z":
            return _TITLE
    if word.islower():
        return _LOWER
    return Case.UPPER if word[1:] != word[1:].lower() else Case.TITLE if word[:1].isupper() else Case.NONE


def title_runs(pieces: list, gaps: Bytes) -> list[tuple[int, int]]:
    """The first and last pieces of each run of capitalised words."""
    runs = []
    first: int64 = -2
    last: int64 = -2
    for at in range(len(pieces)):
        piece: Piece = pieces[at]
        if piece.case is _TITLE:
            if at != last + 1 or not _DOT <= gaps[at] <= _SPACE:
                if first < last:
                    runs.append((first, last))
                first = at
            last = at
    return [*runs, (first, last)] if first < last else runs


@cython.final
@cython.no_gc
@cython.cclass
class _Part:
    """A word of a piece."""

    def __init__(self, key: uint64, related: bytes, is_known: cython.bint) -> None:
        self.token = Token(key, len(related) // cython.sizeof(Related), False, False, False)
        self.related, self.is_known = related, is_known


@cython.cclass
class PieceReader:
    """`rules` has the methods of `EnglishPieces`."""

    def __init__(
        self, known: KnownWords, stand_ins: Callable[..., bytes], zipfs: Zipfs, rules: Any, stop_words: frozenset
    ) -> None:
        self._known, self._stand_ins, self._zipfs, self._rules = known, stand_ins, zipfs, rules
        self._stop_words = stop_words
        self._pieces: dict = {}
        self._parts: dict = {}
        self._latest: list = [None] * _SLOTS  # by a hash of the characters

    def __call__(self, pieces: Iterable[str]) -> list[Piece]:
        return [self._piece(text) for text in pieces]

    def pieces_in(self, text: str, starts: array, ends: array) -> list:
        """Most have been met before, and are found without making a string."""
        pieces: list = []
        count: int64 = min(len(starts), len(ends))
        while len(pieces) < count:
            done: int64 = len(pieces)
            size: int64 = min(count - done, _AT_ONCE)
            self._add_pieces(pieces, text, starts.data.as_longlongs + done, ends.data.as_longlongs + done, size)
        return pieces

    def _add_pieces(
        self, pieces: list, text: str, starts: cython.p_longlong, ends: cython.p_longlong, count: int64
    ) -> cython.int:
        """All take each step together, so that the waits for memory overlap."""
        characters, latest, first = characters_of(text), self._latest, len(pieces)
        slots = cython.declare(int64[64])
        piece: Piece | None
        at: int64
        for at in range(count):
            key: uint64 = 0
            for place in range(starts[at], ends[at]):
                key = 131 * key + cython.cast(uint64, read(characters, place))
            slots[at] = mixed(key) & (_SLOTS - 1)
        for at in range(count):
            prefetch(PyList_GET_ITEM(latest, slots[at]))
        for at in range(count):
            if (piece := latest[slots[at]]) is not None:
                prefetch(cython.cast(cython.p_void, piece.text))
                prefetch(cython.cast(cython.p_char, cython.cast(cython.p_void, piece.text)) + _STRING_HEADER)
        new = []
        for at in range(count):
            piece = latest[slots[at]]
            pieces.append(piece)
            if piece is None or not _is_copy(piece.text, text, starts[at], ends[at]):
                word = text[starts[at] : ends[at]]
                self._zipfs.ask_for(word)
                new.append((at, word))
        for at, word in new:
            pieces[first + at] = latest[slots[at]] = self._piece(word)
        return 0

    def is_known(self, word: str) -> cython.bint:
        return self._known.number(word_key(word if _is_small_latin(word, 0) else plain(word).casefold())) >= 0

    def _piece(self, text: str) -> Piece:
        piece: Piece | None = self._pieces.get(text)
        if piece is None:
            piece = self._read(text)
            if len(self._pieces) >= _CACHED:
                self._pieces.clear()
            self._pieces[text] = piece
        return piece

    def _read(self, text: str) -> Piece:
        words: list = [text] if _is_small_latin(text, 0) else spelled_words(text)
        word = words[0] if len(words) == 1 else text.casefold()
        keys: tuple = untracked(self._rules.keys(text, words))
        tokens: list = []
        related: list = []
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
                tokens.append(_bytes(token))
                related.append(part.related)
                is_known &= part.is_known
        if not tokens:
            tokens.append(_bytes(Token(0, 0, True, True, word in CONJUNCTIONS)))
        zipf = self._zipfs.of(text)
        is_stop_word: cython.bint = not keys or word in self._stop_words
        if word != text:
            zipf = zipf or (self._zipfs.of(word) if text.isascii() else 0.0)
            is_stop_word |= text.casefold() in self._stop_words
        return Piece(text, b"".join(tokens), b"".join(related), keys, zipf, is_stop_word, is_known, are_markers)

    def _part(self, key: Any) -> _Part:
        """A word of the language is no misspelling, and a stop word stands only for itself."""
        part: _Part | None = self._parts.get(key)
        if part is None:
            hash_ = hash_of(key)
            number = self._known.number_of(hash_)
            least = 1.0 if key in self._stop_words or is_marker(key) else _LEAST_CLOSENESS
            related = self._stand_ins(key, number, self._rules.listed(key), self._zipfs.of(key) <= 0, least)
            part = _Part(hash_, related, number >= 0)
            if len(self._parts) >= _CACHED:
                self._parts.clear()
            self._parts[key] = part
        return part


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_copy(word: str, text: str, start: int64, end: int64) -> cython.bint:
    own, others = characters_of(word), characters_of(text)
    at: int64 = 0
    while at < own.size and read(own, at) == read(others, start + at):
        at += 1
    return at == own.size and at == end - start


@cython.cfunc
def _is_small_latin(word: str, start: int64) -> cython.bint:
    """From a place on. A word that is so throughout is spelled as it is written."""
    characters, end = characters_of(word), start
    while "a" <= read(characters, end) <= "z":
        end += 1
    return start < end == characters.size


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
