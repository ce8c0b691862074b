"""A text as a reader sees it: pieces, and what parts each from the last."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable
from functools import lru_cache
from typing import Any

import cython
from cython.cimports.cpython.array import array, clone, resize
from cython.cimports.spacy_clusterlink.kernels.arrays import check_span, int64
from cython.cimports.spacy_clusterlink.kernels.characters import (
    Characters,
    before_spaces,
    character,
    characters_of,
    in_word,
    is_alphanumeric,
    read,
)
from cython.cimports.spacy_clusterlink.kernels.pieces import Piece, PieceReader
from cython.cimports.spacy_clusterlink.linking.finding.kinds import BREAK, DOT, HYPHEN, NO_GAP, SPACE, STOP

from ...kernels.records import Gap
from ...text.names.words import CLIPPED
from .layout import as_laid_out, breaks_in

_GAPS = [
    (Gap.BREAK, re.compile(r"[\t|•▪◦‣│\f\v\u2029]|\n[ \r]*\n|\"[,:] ?\"|\A(?![^\n]*\n).*? {3}")),
    (Gap.STOP, re.compile(r"[.!?;…][\"'”’)\]]{0,2}\s|[。！？；।؟]")),
    (Gap.COLON, re.compile(r"[:：=<>—]|\s[-–]+\s|--")),
    (Gap.BRACKET, re.compile(r"[()\[\]{}（）「」『』【】《》]")),
    (Gap.COMMA, re.compile(r"[,;，、،]")),
    (Gap.SLASH, re.compile(r"[/\\&]")),
    (Gap.DOT, re.compile(r"^[.'’]$")),
    (Gap.QUOTE, re.compile(r"[\"'“”‘’«»„*]")),
    (Gap.HYPHEN, re.compile(r"[-‐‑–−_\u00ad]")),
    (Gap.SPACE, re.compile(r"[\s\S]")),
]
_OFFSETS = cython.declare(array, array("q"))
_SHORT_GAPS = cython.declare(bytearray, bytearray(1 << 14))  # by two ASCII characters, or 0 until they are met
_LONGEST_MENDED = cython.declare(int64, 100)  # or lines that all end in hyphens would make one word, read at each
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_]{2})[-‐‑\u00ad][ \t]*\r?\n[ \t]*(?=[^\W\d_]{2})")


@cython.final
@cython.no_gc
@cython.cclass
class Page:
    """A piece is a run of letters and digits, or one character of Chinese or Japanese. Names start and end with one."""

    def __init__(self, text: str, pieces: list[str], starts: array, ends: array, gaps: bytearray) -> None:
        self.text, self.starts, self.ends = text, starts, ends
        self.pieces = pieces  # a word that is broken over two lines is whole here
        self.gaps = gaps  # the `Gap` before each piece, and one after the last
        self.read: list | None = None  # the `Piece`s, if a reader gave them as the text was cut

    def __reduce__(self) -> tuple[Any, ...]:
        return Page, (self.text, self.pieces, self.starts, self.ends, self.gaps)

    def written(self, first: int64, last: int64) -> str:
        """Some pieces with what stands between them, on one line."""
        if first == last:
            return self.word(first)
        text = self.text[self.start(first) : self.end(last)]
        if "\n" not in text:
            return text
        parts = [self.word(at) + self.text[self.end(at) : self.start(at + 1)] for at in range(first, last)]
        return "".join(parts) + self.word(last)

    def places(self, gap: int64) -> list[int]:
        """The pieces that follow such a gap."""
        return [at for at in range(1, len(self.gaps)) if self.gaps[at] == gap]

    def within(self, start: int64, end: int64) -> tuple[int64, int64]:
        """The first and the last piece that start between two offsets."""
        return self.first_from(start), self.first_from(end) - 1

    def touched(self, start: int64, end: int64) -> tuple[int, int]:
        """The first and the last piece that overlap a stretch."""
        return bisect_right(self.ends, start), self.first_from(end) - 1

    def word(self, at: int64) -> str:
        return self.pieces[at]

    def start(self, at: int64) -> int64:
        check_span(at, at + 1, len(self.starts))
        return self.starts.data.as_longlongs[at]

    def end(self, at: int64) -> int64:
        check_span(at, at + 1, len(self.ends))
        return self.ends.data.as_longlongs[at]

    def first_from(self, offset: int64) -> int64:
        """The first piece that starts at the offset or later."""
        low: int64 = 0
        high: int64 = len(self.starts)
        while low < high:
            middle = (low + high) >> 1
            if self.start(middle) < offset:
                low = middle + 1
            else:
                high = middle
        return low


def pieces_in(text: Any) -> list[str]:
    return _cut(str(text), None).pieces


def read_page(text: Any, is_word: Callable[[str], bool], reader: PieceReader | None = None) -> Page:
    """`is_word` tells a word that a line's end has broken from two that a hyphen joins."""
    page = _cut(as_laid_out(str(text)), reader)
    page.gaps[0] = page.gaps[len(page.pieces)] = BREAK
    for at in range(1, len(page.pieces)):
        if page.gaps[at] == STOP and _is_clipped(page, at - 1):
            page.gaps[at] = DOT
    for offset in breaks_in(page.text):
        page.gaps[page.first_from(offset)] = BREAK
    return _mended(page, is_word) if "\n" in page.text else page


@cython.cfunc
def _is_clipped(page: Page, at: int64) -> cython.bint:
    """Whether the full stop after a piece is that of an initial, or of a word such as "Dr"."""
    word, end = page.word(at), page.end(at)
    if page.text[end] != "." or before_spaces(page.text, end, page.start(at + 1)) != end + 1:
        return False
    return (len(word) == 1 and word[0].isalpha()) or (word[0].isupper() and word.istitle() and word.lower() in CLIPPED)


@cython.cfunc
def _cut(text: str, reader: PieceReader | None) -> Page:
    characters, gaps = characters_of(text), bytearray(len(text) + 1)
    starts, ends = clone(_OFFSETS, len(text), False), clone(_OFFSETS, len(text), False)  # no piece is empty
    done: int64 = 0
    start: int64 = 0
    count: int64 = 0
    while start < len(text):
        end = _end_of_piece(text, characters, start)
        if end > start:
            is_space: cython.bint = start == done + 1 and read(characters, done) == " "
            gaps[count] = SPACE if is_space else _gap_in(text, done, start)
            starts.data.as_longlongs[count], ends.data.as_longlongs[count], done = start, end, end
            count += 1
        start = max(end, start + 1)
    gaps[count] = _gap_in(text, done, len(text))
    resize(starts, count)
    resize(ends, count)
    page = Page(text, [], starts, ends, gaps[: count + 1])
    if reader is None:
        page.pieces = [text[page.start(at) : page.end(at)] for at in range(count)]
    else:
        page.read = reader.pieces_in(text, starts, ends)
        page.pieces = [cython.cast(Piece, piece).text for piece in page.read]
    return page


@cython.cfunc
def _end_of_piece(text: str, characters: Characters, start: int64) -> int64:
    """Or `start`, if no piece starts there."""
    c = read(characters, start)
    if not _is_letter(c):
        if is_alphanumeric(c):  # a kana may have its voicing as a mark
            return start + 1 + (character(text, start + 1) in "\u3099\u309a")
        return start + (c in "+%#")
    end: int64 = start + 1
    while _is_letter(c := read(characters, end)) or (c > "\x7f" and _continues_word(text, end)):
        end += 1
    return end + 2 if c in "'’" and character(text, end + 1) == "s" and not in_word(text, end + 2) else end


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_letter(c: cython.Py_UCS4) -> cython.bint:
    """Or a digit. The ranges are those of `UNSPACED`."""
    if "a" <= c <= "z":
        return True
    return is_alphanumeric(c) and not ("\u3040" <= c <= "\u30ff" or "\u3400" <= c <= "\u9fff")


@cython.cfunc
def _continues_word(text: str, at: int64) -> cython.bint:
    """Python counts neither combining marks nor soft hyphens as letters."""
    c = character(text, at)
    if c == "\u00ad":
        return _is_letter(character(text, at + 1))
    return "\u0300" <= c < "\u3100" and unicodedata.category(c).startswith("M")


@cython.cfunc
def _gap_in(text: str, start: int64, end: int64) -> int64:
    first: int64 = ord(character(text, start))
    second: int64 = ord(character(text, start + 1)) if end - start == 2 else 0
    if not (0 < end - start <= 2 and first < 128 and second < 128) or (end - start == 2 and not second):
        return _gap(text[start:end])
    if not _SHORT_GAPS[first << 7 | second]:
        _SHORT_GAPS[first << 7 | second] = _gap(text[start:end])
    return _SHORT_GAPS[first << 7 | second]


@lru_cache(maxsize=4096)
def _gap(text: str) -> int:
    for gap, pattern in _GAPS:
        if pattern.search(text):
            return int(gap)
    return NO_GAP


@cython.cfunc
def _mended(page: Page, is_word: Callable[[str], bool]) -> Page:
    """Join the halves of words that are hyphenated at a line's end."""
    pieces, joined = page.pieces, set()
    for found in reversed(list(_BROKEN_WORD.finditer(page.text))):
        at = page.first_from(found.end())
        if page.gaps[at] == HYPHEN and len(pieces[at]) <= _LONGEST_MENDED:
            first, second = pieces[at - 1], pieces[at]
            is_lower = second.islower() or (first + second).isupper()
            if is_lower and (is_word(first + second) or not (is_word(first) and is_word(second))):
                pieces[at - 1], page.ends[at - 1] = first + second, page.ends[at]
                joined.add(at)
    if not joined:
        return page
    kept = [at for at in range(len(pieces)) if at not in joined]
    return Page(
        page.text,
        [pieces[at] for at in kept],
        array("q", [page.starts[at] for at in kept]),
        array("q", [page.ends[at] for at in kept]),
        bytearray([page.gaps[at] for at in kept] + [BREAK]),
    )
