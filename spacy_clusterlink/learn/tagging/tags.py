"""What the tagger says of a text, and what the labels say that it should."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads its slow submodules only when they are used

from ...types import Array, Offsets
from ..labels import GoldDocument

INSIDE, FIRST, LAST = QUESTIONS = range(3)  # of each word piece: is it in a mention, a mention's first, its last?

_POSSIBLE = 0.1
_LONGEST = 30  # word pieces
_ENDS_FOR_A_START = 3


class Tags(NamedTuple):
    """The offsets of a text's word pieces, and for each a logit for each of the `QUESTIONS`."""

    starts: Sequence[int]
    ends: Sequence[int]
    logits: Array

    def inside(self, start: int, end: int) -> Array:
        return self.logits[_touched(self.starts, self.ends, start, end), INSIDE]

    def stretches(self) -> Iterator[tuple[Offsets, float]]:
        """Those that may be mentions, each with a rough probability. They may overlap."""
        inside, is_first, is_last = scipy.special.expit(self.logits.astype(float)).T
        for first in np.flatnonzero(is_first > _POSSIBLE).tolist():
            weakest = np.minimum.accumulate(inside[first : first + _LONGEST])
            edges = is_first[first] * is_last[first : first + _LONGEST] * (weakest >= _POSSIBLE)
            for length in np.argsort(-edges, kind="stable")[:_ENDS_FOR_A_START].tolist():
                if edges[length] > _POSSIBLE:
                    yield (self.starts[first], self.ends[first + length]), float(edges[length] * weakest[length]) ** 0.5


def answers(document: GoldDocument, starts: Sequence[int], ends: Sequence[int]) -> tuple[Array, Array]:
    """For each word piece, the answers to the `QUESTIONS`, and whether the labels give them. A NIL is a mention."""
    right, is_known = np.zeros((len(starts), len(QUESTIONS)), np.float32), np.ones(len(starts), bool)
    for start, end in (*document.ignored, *(span[:2] for span in document.spans if span.ids is None)):
        is_known[_touched(starts, ends, start, end)] = False
    for span in document.spans:
        pieces = _touched(starts, ends, span.start, span.end)
        if span.ids is not None and pieces.start < pieces.stop:
            right[pieces, INSIDE] = right[pieces.start, FIRST] = right[pieces.stop - 1, LAST] = 1
            is_known[pieces] = True
    return right, is_known


def _touched(starts: Sequence[int], ends: Sequence[int], start: int, end: int) -> slice:
    return slice(bisect_right(ends, start), bisect_left(starts, end))
