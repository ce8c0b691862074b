"""Where a text's lines, list items, fields and cells part its words."""

import re
from collections.abc import Iterator
from itertools import pairwise

_LINE_END = re.compile(r"\r(?!\n)|[\x85\u2028]")
_BLOCK_TAG = re.compile(r"</?(?:li|ul|ol|t[dhr]|table|p|br|div|h[1-6]|d[dt])\b[^<>]{0,200}>", re.IGNORECASE)
# The marks that open two or more lines in a row of a quotation or a comment.
_QUOTED_LINES = re.compile(r"^(>+|#|//) .*(?:\n\1 .*)+", re.MULTILINE)
_MARGIN = re.compile(r"^\S+", re.MULTILINE)
_ITEM = re.compile(r"\s*(?:[-*+•–—>#]+|\(?\d{1,3}[.)]|\(?[a-z]\)|\[.?\])\s")
_FIELD = re.compile(r"\s*[^\s:.,]+(?: [^\s:.,]+){0,3} ?:(?:\s|$)")
_NEXT_FIELD = re.compile(r" (?:(?<=[a-z\d] )| )(?=[A-Z][^\s:.,]*(?: [^\s:.,A-Z]+)?:\s)")
_TWO_SPACES = re.compile(r"  (?<=[^\s.!?:]  )")
_HYPHENS = "-‐‑\u00ad"
_FULL_LINE = 40  # characters. A shorter line seldom ends for want of room.


def as_laid_out(text: str) -> str:
    """A text of the same length, with plain line ends, tabs for HTML's blocks, and no marks in a quotation's margin."""
    if "\r" in text or not text.isascii():
        text = _LINE_END.sub("\n", text)
    if "<" in text:
        text = _BLOCK_TAG.sub(lambda tag: "\t" * len(tag[0]), text)
    if "\n" in text:
        text = _QUOTED_LINES.sub(lambda lines: _MARGIN.sub(lambda mark: " " * len(mark[0]), lines[0]), text)
    return text


def breaks_in(text: str) -> Iterator[int]:
    """The offsets of the spaces and line ends that no name runs over, where the gap alone does not show that."""
    start = 0
    for line, following in pairwise([*text.split("\n"), ""]):
        if "  " in line and len(cells := list(_TWO_SPACES.finditer(line.rstrip()))) > 1 + len(line) / _FULL_LINE / 2:
            yield from (start + gap.start() for gap in cells)
        if _FIELD.match(line):
            yield from (start + gap.start() for gap in _NEXT_FIELD.finditer(line, 0, line.rfind(":") + 2))
        start += len(line) + 1
        if line.strip() and following.strip() and not _wraps(line.rstrip(), following.rstrip()):
            yield start - 1


def _wraps(line: str, following: str) -> bool:
    if _ITEM.match(following) or line.endswith(":"):
        return False
    goes_on = not following.lstrip()[0].isupper()
    if line[-1] in _HYPHENS and goes_on:
        return True
    if _FIELD.match(following) and (not goes_on or _FIELD.match(line)):
        return False
    if _ITEM.match(line) or _FIELD.match(line):
        return goes_on and (following[0].isspace() or len(line) > 1.5 * _FULL_LINE)
    words, has_stops = line.split(), any(mark in line + following for mark in ".,")
    if not goes_on:  # only within a proper name, or a sentence in capitals
        is_prose = len(line) >= _FULL_LINE or (has_stops and any(map(str.islower, words)))
        return is_prose and (not words[-1].islower() or len(words[-1]) < 4)
    return has_stops or len(line) >= _FULL_LINE or (words[0][0].isupper() and len(words) > 2)
