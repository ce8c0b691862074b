"""Cut ASCII text into words, as the patterns of `text/normalize.py` cut any text."""

from typing import Any

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import int64

_NUMERALS = cython.declare(frozenset, frozenset({"I", "II", "III", "IV", "V", "VI", "VII", "VIII"}))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_upper(c: cython.Py_UCS4) -> cython.bint:
    return "A" <= c <= "Z"


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_letter(c: cython.Py_UCS4) -> cython.bint:
    return "a" <= c <= "z" or _is_upper(c)


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _is_digit(c: cython.Py_UCS4) -> cython.bint:
    return "0" <= c <= "9"


@cython.cfunc
@cython.inline
def _in_word(text: str, at: int64) -> cython.bint:
    """Whether the place holds what `\\w` matches."""
    return 0 <= at < len(text) and (_is_letter(text[at]) or _is_digit(text[at]) or text[at] == "_")


def is_single_spaced(text: str) -> bool:
    """Whether it is printable ASCII with no "&", and with spaces only between words."""
    last: cython.Py_UCS4 = " "
    for c in text:
        if not " " <= c <= "~" or c == "&" or c == last == " ":
            return False
        last = c
    return last != " "


def ascii_letters(text: Any) -> bytes | None:
    """`letters_of`, or None unless the text is short, printable ASCII with no "&"."""
    letters = cython.declare(cython.char[256])
    size: int64 = 0
    if type(text) is not str or len(text) > 256:
        return None
    for c in cython.cast(str, text):
        if not " " <= c <= "~" or c == "&":
            return None
        if c not in " -,.'()[]":
            letters[size] = cython.cast(cython.int, c) + 32 * _is_upper(c)
            size += 1
    return letters[:size]


def ascii_words(text: str) -> list | None:
    """`spelled_words`, or None for text that is not ASCII or may hold an entity reference."""
    has_ending: cython.bint = False
    last: cython.Py_UCS4 = " "
    for c in text:
        if c > "\x7f" or (c == ";" and "&" in text):
            return None
        has_ending |= c == "'" or (c == "s" and _is_upper(last))
        last = c
    if has_ending:
        text = _without_endings(text)
    lower: str = text.lower()
    words, size = [], len(text)
    start: int64 = 0
    while start < size:
        end: int64 = start + 1
        if _is_letter(text[start]):
            while end < size and _is_letter(text[end]):
                end += 1
            if text[start] in "IV" and _is_lettered_numeral(text, start, end):
                words.append(lower[start : end - 1])
                start = end - 1
            words.append(lower[start:end])
        elif _is_digit(text[start]):
            while end < size and _is_digit(text[end]):
                end += 1
            words.append(lower[start:end])
        elif text[start] in "+%#":
            words.append(lower[start:end])
        start = end
    return words


@cython.cfunc
def _without_endings(text: str) -> str:
    """Those of a possessive, and of an acronym's plural."""
    parts = []
    done: int64 = 0
    for at in range(2, len(text)):
        if text[at] in "sS" and not _in_word(text, at + 1):
            if text[at - 1] == "'" and _in_word(text, at - 2):
                parts.append(text[done : at - 1])
                done = at + 1
            elif text[at] == "s" and _is_upper(text[at - 1]) and _is_upper(text[at - 2]):
                parts.append(text[done:at])
                done = at + 1
    parts.append(text[done:])
    return "".join(parts)


@cython.cfunc
def _is_lettered_numeral(text: str, start: int64, end: int64) -> cython.bint:
    """Such as "IIa" and "IVB"."""
    if _in_word(text, start - 1) or _in_word(text, end) or text[start : end - 1] not in _NUMERALS:
        return False
    return text[end - 1] in "abcde" or (end - start > 2 and text[end - 1] in "ABCDE")
