"""Pair links with the gold spans that they overlap, in n log n time however the spans nest."""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Set

from ...types import Offsets

Link = tuple[int, int, str]  # a start, an end and an entity


def overlap_matches(links: Iterable[Link], gold: Mapping[Offsets, Set[str]]) -> set[Link]:
    """The links that get a gold span. In text order, each takes the first in `gold` that is free and has its entity."""
    places, numbers_of = list(gold), dict[str, list[int]]()
    for number, ids in enumerate(gold.values()):
        for id_ in ids:
            numbers_of.setdefault(id_, []).append(number)
    waiting = {id_: _Waiting(sorted((places[n][0], n) for n in numbers)) for id_, numbers in numbers_of.items()}
    taken, matched = set[int](), set[Link]()
    for link in sorted(link for link in links if link[2] in waiting):
        start, end, id_ = link
        while (first := waiting[id_].pop_first(starting_before=end)) is not None:
            # A span that ends before this link is of no use to a later one either.
            if first not in taken and start < places[first][1]:
                taken.add(first)
                matched.add(link)
                break
    return matched


class _Waiting:
    """Numbered spans, sorted by their starts, as the leaves of a tree whose nodes hold the least number below them."""

    def __init__(self, starts_and_numbers: list[tuple[int, int]]) -> None:
        self._starts = [start for start, _ in starts_and_numbers]
        numbers, size = [number for _, number in starts_and_numbers], len(starts_and_numbers)
        self._leaves = {number: leaf for leaf, number in enumerate(numbers, size)}
        self._gone = max(numbers) + 1
        self._least = least = [self._gone] * size + numbers
        for node in range(size - 1, 0, -1):
            least[node] = min(least[2 * node], least[2 * node + 1])

    def pop_first(self, *, starting_before: int) -> int | None:
        """Remove the span with the least number of those that start before the offset."""
        least, first, low = self._least, self._gone, len(self._starts)
        high = low + bisect_left(self._starts, starting_before)
        while low < high:
            if low % 2:
                first = min(first, least[low])
            if high % 2:
                first = min(first, least[high - 1])
            low, high = (low + 1) // 2, high // 2
        if first == self._gone:
            return None
        node = self._leaves[first]
        least[node] = self._gone
        while node := node // 2:
            least[node] = min(least[2 * node], least[2 * node + 1])
        return first
