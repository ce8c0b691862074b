"""Scan a text for the brackets that may define a short form, and for the uses of one."""

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import int64, uint64
from cython.cimports.spacy_clusterlink.kernels.characters import (
    after_spaces,
    before_spaces,
    capitals_in,
    character,
    in_word,
    is_alphanumeric,
)

_LONGEST = cython.declare(int64, 200)  # characters within brackets. Inner brackets count as one.
_LONGEST_INNER = cython.declare(int64, 40)
_LEAD_INS = cython.declare(
    frozenset, frozenset({"abbreviated", "hereafter", "termed", "designated", "called", "or", "i.e.", "i.e.,"})
)


def bracketed(text: str) -> list:
    """For each pair of brackets, where the text before them ends, and its fields' spans: "ARF", "n = 12"."""
    found = []
    at: int64
    c: cython.Py_UCS4  # or `enumerate` makes an object of each
    for at, c in enumerate(text):
        if c in "([" and (end := _closing(text, at + 1)):
            before_end = before_spaces(text, 0, at)
            is_apart: cython.bint = before_end < at or _lacks_a_space(text, at + 1, end)
            if before_end and is_apart and (fields := _fields(text, at + 1, end)):
                found.append((before_end, fields))
    return found


@cython.cfunc
def _closing(text: str, start: int64) -> int64:
    """Where the brackets close, or 0."""
    at: int64 = start
    for _ in range(_LONGEST):
        if at == len(text) or text[at] in ")]":
            break
        if text[at] in "([":
            end: int64 = min(at + 1 + _LONGEST_INNER, len(text))
            at += 1
            while at < end and text[at] not in "()[]":
                at += 1
            if character(text, at) not in ")]":
                return 0
        at += 1
    return at if at > start and character(text, at) in ")]" else 0


@cython.cfunc
def _lacks_a_space(text: str, start: int64, end: int64) -> cython.bint:
    """As in "renal failure(RF)", and unlike a formula such as "poly(A)" or "Ca(OH)2"."""
    following = character(text, end + 1)
    return capitals_in(text, start, end) > 1 and not is_alphanumeric(following) and following != "-"


@cython.cfunc
def _fields(text: str, start: int64, end: int64) -> list:
    fields = []
    while start < end:
        cut: int64 = start
        while cut < end and (is_alphanumeric(text[cut]) or not _after_separator(text, cut, end)):
            cut += 1
        first = _after_lead_in(text, start, cut)
        last = before_spaces(text, first, cut)
        while last > first and text[last - 1] in '"”’':
            last -= 1
        if first < last:
            fields.append((first, last))
        start = _after_separator(text, cut, end) or end
    return fields


@cython.cfunc
def _after_separator(text: str, start: int64, end: int64) -> int64:
    """Where the separator that starts here ends, or 0."""
    at = after_spaces(text, start, end)
    c = character(text, at)
    is_or: cython.bint = c == "o" and character(text, at + 1) == "r"
    after: int64 = at + 1 + is_or
    if (c in ";,:" or (at > start and (is_or or c == "="))) and after < end and text[after].isspace():
        return after_spaces(text, after, end)
    return start + 1 if c == ";" and at == start else 0


@cython.cfunc
def _after_lead_in(text: str, start: int64, end: int64) -> int64:
    """Past words such as "abbreviated as", and an opening quote."""
    start = after_spaces(text, start, end)
    at: int64 = start
    while at < end and not text[at].isspace():
        at += 1
    if at < end and text[start:at] in _LEAD_INS:
        start = after_spaces(text, at, end)
        if start + 2 < end and text.startswith("as", start) and text[start + 2].isspace():
            start = after_spaces(text, start + 2, end)
    return start + (start < end and text[start] in "\"“‘'")


def short_form_uses(text: str, by_initial: dict) -> list:
    """`ShortForms.uses`. Each initial has a list of short forms, the longest first."""
    uses = []
    end: int64 = 0
    at: int64
    c: cython.Py_UCS4
    initials: uint64 = 0  # a bit for each, which spares most look-ups
    for c in by_initial:
        initials |= _bit(c)
    for at, c in enumerate(text):
        if not initials & _bit(c) or at < end or in_word(text, at - 1) or c.isspace():
            continue
        for short_form in by_initial.get(c, ()):
            if text.startswith(short_form, at):
                after: int64 = at + len(short_form)
                after += character(text, after) == "s" and _may_take_plural(text, after)
                if not in_word(text, after):
                    uses.append((at, after, short_form))
                    end = after
                    break
    return uses


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _bit(c: cython.Py_UCS4) -> uint64:
    return cython.cast(uint64, 1) << (cython.cast(uint64, c) & 63)


@cython.cfunc
def _may_take_plural(text: str, end: int64) -> cython.bint:
    for at in range(end - 2, end):
        c = character(text, at)
        if not ("A" <= c <= "Z" or "0" <= c <= "9"):
            return False
    return True
