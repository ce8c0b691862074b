"""Propose names in scripts that leave no space after one, and that an index does not split into characters."""

import re
from collections.abc import Iterator
from itertools import compress, pairwise
from zlib import crc32

import numpy as np

from ...kb.index import Index
from ...kb.spellings import letters_of
from ...types import Offsets
from .namings import Namings
from .page import Page
from .proposal import Fit, Proposal

# Thai, Lao, Burmese and Khmer have no spaces, and Korean puts endings on its words.
_RUN = re.compile(r"([\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff]+)|[\uac00-\ud7a3]{3,}")
_LONGEST_NAME = 40  # letters
_LONGEST_ENDING = 3
_AT_ONCE = 1000  # places where a name may start


def run_on_names(page: Page, index: Index, namings: Namings) -> Iterator[Proposal]:
    text = page.text
    for run in _RUN.finditer(text):
        if run[1]:
            edges = [*(at for at in range(*run.span()) if text[at].isalpha()), run.end()]
        else:
            edges = [run.start(), *range(max(run.end() - _LONGEST_ENDING, run.start() + 2), run.end())]
        for start, end in _likely_places(text, edges, len(edges) if run[1] else 1, index):
            names = index.names_with_letters(text[start:end]) if end - start > 1 else []
            if names and (naming := namings.of(text[start:end], (Fit(names[0]),))):
                piece = max(page.within(0, start + 1)[1], 0)
                yield Proposal(piece, piece, start, end, naming)


def _likely_places(text: str, edges: list[int], starts: int, index: Index) -> Iterator[Offsets]:
    """The stretches from one of the first few edges to a later one that have the checksum of a name."""
    parts = [letters_of(text[start:end]) for start, end in pairwise(edges)]
    for batch in range(0, starts, _AT_ONCE):
        places, keys = [], []
        for first in range(batch, min(batch + _AT_ONCE, starts)):
            key = 0
            for last in range(first, min(first + _LONGEST_NAME, len(parts))):
                keys.append(key := crc32(parts[last], key))
                places.append((edges[first], edges[last + 1]))
        yield from compress(places, index.by_letters.has(np.array(keys, np.uint32)))
