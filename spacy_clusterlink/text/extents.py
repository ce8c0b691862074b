"""Stretches of a text, which may overlap."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from itertools import accumulate

from ..types import Offsets


class Extents:
    def __init__(self, places: Iterable[Offsets]) -> None:
        ordered = sorted(places)
        self._starts = [start for start, _ in ordered]
        self._furthest = [-1, *accumulate((end for _, end in ordered), max)]

    def hold(self, start: int, end: int) -> bool:
        """Whether the stretch lies within one of them."""
        return end <= self._furthest[bisect_right(self._starts, start)]

    def exceed(self, start: int, end: int) -> bool:
        """Whether it lies within a longer one."""
        return self.hold(start - 1, end) or self.hold(start, end + 1)

    def overlap(self, start: int, end: int) -> bool:
        return start < self._furthest[bisect_left(self._starts, end)]
