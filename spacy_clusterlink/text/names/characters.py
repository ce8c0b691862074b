"""Plain characters that keep a name's punctuation, which `normalize.plain` drops from any text beyond ASCII."""

import re
from functools import lru_cache

from ..normalize import plain

_BEYOND_ASCII = re.compile(r"[^\0-\x7f]")
_PUNCTUATION = {"⁻": "-", "±": "±", "（": " (", "）": ")", "，": ", ", "．": ".", "＆": "&", "♯": "#", "％": "%"}


def punctuated(text: str) -> str:
    """The text without accents, typographic punctuation and runs of white space."""
    return plain(text) if text.isascii() else " ".join(_BEYOND_ASCII.sub(lambda c: _character(c[0]), text).split())


@lru_cache(maxsize=1 << 12)
def _character(character: str) -> str:
    return _PUNCTUATION.get(character) or plain(f"a{character}a")[1:-1]
