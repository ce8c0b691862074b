"""Checksums that tell how closely two names agree beyond their words."""

import re
from collections.abc import Sequence
from typing import NamedTuple
from zlib import crc32

import numpy as np

from ..kernels.words import ascii_letters
from ..text.normalize import plain
from ..types import Array

_QUALIFIER = re.compile(rb" \(.*|, .*")
_IGNORED = b" -,.'()[]"


class Spelling(NamedTuple):
    written: int
    letters: int  # whatever the case, spaces and punctuation
    unqualified: int  # the letters of "Mercury" in "Mercury (planet)" or "Mercury, Nevada"


def letters_of(name: str) -> bytes:
    if letters := ascii_letters(name):
        return letters
    folded = plain(name).casefold().encode()
    return folded.translate(None, _IGNORED) or folded


def spelling(name: str) -> Spelling:
    written = plain(name)
    encoded, letters = written.encode(), crc32(letters_of(written))
    if " (" not in written and ", " not in written:
        return Spelling(crc32(encoded), letters, letters)
    return Spelling(crc32(encoded), letters, crc32(letters_of(_QUALIFIER.sub(b"", encoded).decode())))


def spellings(names: Sequence[str], plain_names: Sequence[str]) -> Array:
    """`spelling` for many names at once, as rows."""
    written = "\n".join(plain_names).encode()
    lower = written.lower()
    texts = written, lower.translate(None, _IGNORED), _QUALIFIER.sub(b"", lower).translate(None, _IGNORED)
    rows = np.stack([np.fromiter(map(crc32, text.split(b"\n")), np.uint32, len(names)) for text in texts], axis=1)
    # That holds for ASCII names with a letter before any qualifier, and nothing that `plain` could change again.
    is_odd = rows[:, 2] == crc32(b"")
    codes = np.frombuffer(written, np.uint8)
    odd_bytes = np.flatnonzero((codes > 127) | (codes == ord("&")))
    is_odd[np.flatnonzero(codes == ord("\n")).searchsorted(odd_bytes)] = True
    for row in np.flatnonzero(is_odd).tolist():
        rows[row] = spelling(names[row])
    return rows
