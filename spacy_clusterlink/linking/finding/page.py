"""A text as a reader sees it: pieces, and what parts each from the last."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import accumulate
from typing import NamedTuple

from ...kernels.records import Gap
from ...kernels.words import ascii_pieces
from ...text.names.words import CLIPPED
from ...text.normalize import UNSPACED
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
_BROKEN_WORD = re.compile(r"(?<=[^\W\d_]{2})[-‐‑\u00ad][ \t]*\r?\n[ \t]*(?=[^\W\d_]{2})")


class Page(NamedTuple):
    """A piece is a run of letters and digits, or one character of Chinese or Japanese. Names start and end with one."""

    text: str
    pieces: list[str]  # a word that is broken over two lines is whole here
    starts: list[int]
    ends: list[int]
    gaps: bytearray  # the `Gap` before each piece, and one after the last

    def written(self, first: int, last: int) -> str:
        """Some pieces with what stands between them, on one line."""
        if first == last:
            return self.pieces[first]
        text = self.text[self.starts[first] : self.ends[last]]
        if "\n" not in text:
            return text
        gaps = [self.text[self.ends[at] : self.starts[at + 1]] for at in range(first, last)]
        return "".join(map("".join, zip(self.pieces[first : last + 1], [*gaps, ""], strict=True)))

    def places(self, gap: Gap) -> Iterator[int]:
        """The pieces that follow such a gap."""
        at = 0
        while (at := self.gaps.find(gap, at + 1)) > 0:
            yield at

    def within(self, start: int, end: int) -> tuple[int, int]:
        """The first and the last piece that start between two offsets."""
        return bisect_left(self.starts, start), bisect_left(self.starts, end) - 1

    def touched(self, start: int, end: int) -> tuple[int, int]:
        """The first and the last piece that overlap a stretch."""
        return bisect_right(self.ends, start), bisect_left(self.starts, end) - 1


def pieces_in(text: str) -> list[str]:
    return _cut(text)[0]


def read_page(text: str, is_word: Callable[[str], bool]) -> Page:
    """`is_word` tells a word that a line's end has broken from two that a hyphen joins."""
    text = as_laid_out(text)
    page = Page(text, *_cut(text))
    page.gaps[0] = page.gaps[-1] = Gap.BREAK
    for at in page.places(Gap.STOP):
        before = page.pieces[at - 1]
        is_clipped = (len(before) == 1 and before.isalpha()) or (before.istitle() and before.lower() in CLIPPED)
        if is_clipped and text[page.ends[at - 1] : page.starts[at]].rstrip() == ".":
            page.gaps[at] = Gap.DOT
    for offset in breaks_in(text):
        page.gaps[bisect_left(page.starts, offset)] = Gap.BREAK
    return _mended(page, is_word) if "\n" in text else page


def _cut(text: str) -> tuple[list[str], list[int], list[int], bytearray]:
    if text.isascii():
        return ascii_pieces(str(text), _gap)
    parts = _piece_pattern().split(text)
    offsets = list(accumulate(map(len, parts)))
    return parts[1::2], offsets[:-1:2], offsets[1::2], bytearray(map(_gap, parts[::2]))


@lru_cache(maxsize=4096)
def _gap(text: str) -> int:
    return next((int(gap) for gap, pattern in _GAPS if pattern.search(text)), int(Gap.NONE))


@cache
def _piece_pattern() -> re.Pattern[str]:
    # Python counts neither combining marks nor soft hyphens as letters.
    marks = "".join(c for c in map(chr, range(0x300, 0x3100)) if unicodedata.category(c).startswith("M"))
    letter = rf"[^\W_{UNSPACED}]"
    return re.compile(rf"({letter}+(?:[{marks}]+{letter}*|\u00ad{letter}+)*(?:['’]s\b)?|\w(?<!_)[\u3099\u309a]?|[+%#])")


def _mended(page: Page, is_word: Callable[[str], bool]) -> Page:
    """Join the halves of words that are hyphenated at a line's end."""
    pieces, joined = page.pieces, set()
    for found in reversed(list(_BROKEN_WORD.finditer(page.text))):
        at = bisect_left(page.starts, found.end())
        if page.gaps[at] == Gap.HYPHEN:
            first, second = pieces[at - 1 : at + 1]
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
        [page.starts[at] for at in kept],
        [page.ends[at] for at in kept],
        bytearray([*(page.gaps[at] for at in kept), Gap.BREAK]),
    )
