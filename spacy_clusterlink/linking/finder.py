"""Find a KB's names in running text."""

import re
from collections.abc import Container, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..kb.index import Index
from ..kb.storage import hashes, positions
from ..text.abbreviations import Abbreviation
from ..text.morphology import AILMENTS
from ..text.normalize import FUNCTION_WORDS, content_words, is_acronym, name_words, plain, spelled_words
from ..text.variants import ELEMENTS

_MAX_PIECES = 24
_SHORT_WORD = 3
_PIECE = re.compile(r"[^\W_]+(?:['’]s\b)?|[+%#]")
_PHRASE_BREAK = re.compile(r"[,;:.?!()\[\]]\s|\s[(\[–—]|\n\s*\n|\s(?:and|or|to|by|for|from|at|on)\s")
_PUNCTUATION = re.compile(r"[,;:.?!(\[]\s|\s[(\[]|\n\s*\n")
_DEMONSTRATIVE = re.compile(
    r"\b(?:[Tt]he|[Tt]his|[Tt]hese|[Hh]is|[Hh]er|[Tt]heir) ([^\W\d_]{5,})\b(?!-| of\b)"
)


class Found(NamedTuple):
    start: int
    end: int
    entity: int  # one that has the name


class Finder:
    def __init__(self, index: Index, stop_words: Container[str]) -> None:
        self._index = index
        self._stop_words = stop_words

    def find(
        self, text: str, boundaries: Iterable[int], abbreviations: Sequence[Abbreviation]
    ) -> list[Found]:
        """Every stretch that is a name, longest first; then the abbreviations and short forms of those.

        `boundaries` are where tokens start, which split words in scripts without spaces.
        """
        found = sorted(self._names(text, boundaries), key=lambda name: (name.start - name.end, name.start))
        defined = {text[start:end] for start, end, _, _ in abbreviations}
        found = [name for name in found if text[name.start : name.end].removesuffix("s") not in defined]
        found = [name for name in found if text[name.start : name.end] not in defined]
        return [*found, *_short_forms(text, found, abbreviations), *_anaphors(text, found)]

    def _names(self, text: str, boundaries: Iterable[int]) -> Iterator[Found]:
        pieces = _pieces(text, set(boundaries))
        keys = np.array([_piece_key(text[start:end]) for start, end in pieces], np.uint64)
        sums = np.concatenate([np.zeros(1, np.uint64), np.cumsum(keys)])
        for length in range(1, min(_MAX_PIECES, len(pieces)) + 1):
            window_keys = sums[length:] - sums[:-length]
            hits = (positions(self._index.by_words.keys, window_keys) >= 0) & (keys[length - 1 :] > 0)
            for first in np.flatnonzero(hits).tolist():
                start, end = pieces[first][0], pieces[first + length - 1][1]
                end += text.count("(", start, end) > text.count(")", start, end) and text.startswith(")", end)
                for name in self._index.by_words[window_keys[first]].tolist():
                    if self._is_mention(text, start, end, self._index.names[name]):
                        yield Found(start, end, int(self._index.name_entities[name]))
                        break
        for start, end in (piece for piece, key in zip(pieces, keys, strict=True) if not key):
            for name in self._index.names_with_letters(text[start:end]) if text[start:end].isupper() else ():
                if self._is_mention(text, start, end, self._index.names[name]):
                    yield Found(start, end, int(self._index.name_entities[name]))
                    break

    def _is_mention(self, text: str, start: int, end: int, name: str) -> bool:
        """Whether a stretch with the same words as a name is a use of it."""
        written, name = plain(text[start:end]), plain(name)
        words, spelled = spelled_words(written), spelled_words(name)
        if (
            not words
            or not any(map(str.isalpha, written))
            or (words[0] in FUNCTION_WORDS and words[0] != spelled[0])
        ):
            return False
        if all(word in self._stop_words or word.isdigit() or len(word) == 1 for word in words):
            shouted = text[max(0, start - 20) : end + 20].isupper() and len(text) > end - start + 3
            return (
                written == name
                and len(name) > 1
                and not (name.islower() or (name.istitle() and name.isalpha()) or shouted)
            )
        if is_acronym(name) or len(written) <= _SHORT_WORD:
            if not _same_case(written, name):
                return False
        if name_words(written) == name_words(name):
            return len(_PUNCTUATION.findall(text, start, end)) <= len(_PUNCTUATION.findall(name))
        return not _PHRASE_BREAK.search(text, start, end) and sum(map(str.isdigit, name_words(name))) < 2


def _same_case(written: str, name: str) -> bool:
    """Capitals tell "AIDS" from "aids". A word that the KB merely capitalises may be in any case."""
    if name.isalpha() and not is_acronym(name) and name not in ELEMENTS and len(name) > 2:
        return not written.isupper()
    if any(map(str.isdigit, name)) and len(name) > _SHORT_WORD:
        return True
    return written.removesuffix("s").replace("-", "") == name.removesuffix("s").replace("-", "")


@lru_cache(maxsize=50_000)
def _piece_key(piece: str) -> int:
    return int(hashes(content_words(piece)).sum(dtype=np.uint64))


def _pieces(text: str, boundaries: set[int]) -> list[tuple[int, int]]:
    """Runs of letters and digits. A name starts and ends with one."""
    pieces = []
    for piece in _PIECE.finditer(text):
        start, end = piece.span()
        inner = (
            []
            if piece[0].isascii() or "’" in piece[0]
            else [at for at in range(start + 1, end) if at in boundaries]
        )
        pieces += pairwise([start, *inner, end])
    return pieces


def _short_forms(text: str, found: list[Found], abbreviations: Sequence[Abbreviation]) -> Iterator[Found]:
    """Every use of an abbreviation whose long form is a name, or ends with one."""
    by_end = {name.end: name for name in reversed(found)}
    meanings = {
        text[short_start:short_end]: by_end[long_end].entity
        for short_start, short_end, long_start, long_end in abbreviations
        if long_end in by_end and 2 * (long_end - by_end[long_end].start) > long_end - long_start
    }
    if meanings:
        shorts = "|".join(map(re.escape, sorted(meanings, key=len, reverse=True)))
        for use in re.finditer(rf"(?<!\w)({shorts})s?(?!\w)", text):
            yield Found(*use.span(), meanings[use[1]])


def _anaphors(text: str, found: list[Found]) -> Iterator[Found]:
    """ "The dystrophy", after a longer name that ends in that word."""
    heads: dict[str, Found] = {}
    for name in sorted(found):
        written = text[name.start : name.end]
        words = content_words(written)
        if len(words) > 1 and words[-1] not in AILMENTS and " of " not in written:
            heads.setdefault(words[-1], name)
    for phrase in _DEMONSTRATIVE.finditer(text) if heads else ():
        antecedent = heads.get("".join(content_words(phrase[1])))
        if antecedent and antecedent.end < phrase.start():
            yield Found(*phrase.span(1), antecedent.entity)
