"""Split a coordinated name into the names that it stands for."""

import re

_CONJUNCTION = re.compile(r",?\s+(?:and\s*/\s*or|and|or|&)\s+|(?<=[^\W\d]{3})\s*/\s*(?=[^\W\d]{3})", re.IGNORECASE)
_WORDS = frozenset({"and", "or", "&"})  # which are quicker to look for
_MAX_PARTS = 8


def coordinated_parts(name: str) -> list[str]:
    """Readings of each conjunct, with the words that it shares with the others.

    "renal and hepatic failure" gives "renal failure" and "hepatic failure"; "cleft lip or palate" gives
    "cleft lip" and "cleft palate". Grammar alone cannot tell which words are shared, so wrong readings
    come too, and the KB decides. A name without a conjunction has no parts.
    """
    if not (("/" in name or not _WORDS.isdisjoint(name.lower().split())) and _CONJUNCTION.search(name)):
        return []
    conjuncts = [words for part in _CONJUNCTION.sub(", ", name).split(", ") if (words := part.split())]
    if len(conjuncts) < 2:
        return []
    first, last = conjuncts[0], conjuncts[-1]
    parts = []
    if len(last) > 1:
        parts += [words + last[1:] for words in conjuncts[:-1]] + [last]
        parts += [words + last[-1:] for words in conjuncts[:-1]]
    if len(first) > 1:
        parts += [first] + [first[:-1] + words for words in conjuncts[1:]]
    return list(dict.fromkeys(" ".join(words) for words in parts or conjuncts))[:_MAX_PARTS]
