"""Checksums that tell how closely two names agree beyond their words."""

import re
import zlib
from typing import NamedTuple

from ..text.normalize import plain

_QUALIFIER = re.compile(r" \(|, ")


class Spelling(NamedTuple):
    written: int
    letters: int  # whatever the case, spaces and punctuation
    unqualified: int  # the letters of "Mercury" in "Mercury (planet)" or "Mercury, Nevada"


def letters_of(name: str) -> bytes:
    folded = plain(name).casefold().encode()
    return folded.translate(None, b" -,.'()[]") or folded


def spelling(name: str) -> Spelling:
    written = plain(name)
    letters = zlib.crc32(letters_of(written))
    qualifier = _QUALIFIER.search(written)
    unqualified = zlib.crc32(letters_of(written[: qualifier.start()])) if qualifier else letters
    return Spelling(zlib.crc32(written.encode()), letters, unqualified)
