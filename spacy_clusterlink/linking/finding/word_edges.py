"""Evidence that a short name in a script without spaces is only some characters of other words."""

import re

from ...text.language import language
from ...text.normalize import UNSPACED
from .weights import Features

_KANA = re.compile(r"[\u3040-\u30ff]")
_KATAKANA = re.compile(r"[\u30a1-\u30fa\u30fc]{2}")
_UNSPACED = re.compile(f"[{UNSPACED}]+")
_RUN_ON = re.compile(r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]{2}")
_SHORT = 3  # characters. A longer name seldom stands in a text by chance.
_NEAR = 30  # characters that show whether a text is Japanese
_REACH = 2  # of a word, beyond a name's edge


def edge_evidence(text: str, start: int, end: int) -> Features:
    written = text[start:end]
    if sum(map(str.isalpha, written)) > _SHORT:
        return {}
    edges = [edge for edge in (start, end) if edge]
    if any(pattern.match(text, edge - 1) for pattern in (_KATAKANA, _RUN_ON) for edge in edges):
        return {"within_a_word": 1.0}
    if len(written) >= _SHORT or not _UNSPACED.fullmatch(written):
        return {}
    zipf = language("ja" if _KANA.search(text, max(start - _NEAR, 0), end + _NEAR) else "zh").zipf
    # A word that crosses one edge competes for the name's characters. One that holds all of it need not.
    rivals = [text[max(start - reach, 0) : start + 1] for reach in range(1, _REACH + 1) if start]
    rivals += [text[end - 1 : end + reach] for reach in range(1, _REACH + 1) if end < len(text)]
    least = 0.0 if len(written) == 1 else zipf(written)
    return {"within_a_word": float(any(zipf(rival) > least for rival in rivals))}
