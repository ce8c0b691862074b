"""Join a table and the rows added to it, or read the two as one."""

from bisect import bisect_right
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..types import Array
from .storage import Strings, offsets_of, owners


class Splice:
    """Runs of added rows, set among the rows of a base table.

    Run i is `added[bounds[i]:bounds[i + 1]]`. It stands in the place of `base[cuts[i]:resumes[i]]`, and either
    may be empty. The joined table is thus made of stretches that come by turns from the base (even) and from the
    added rows (odd).
    """

    def __init__(self, cuts: Array, resumes: Array, bounds: Array, base_length: int) -> None:
        self._cuts, self._resumes, self._bounds, self._base_length = cuts, resumes, bounds, base_length
        sources, ends = np.zeros((2, 2 * len(cuts) + 1), np.int64)
        sources[1::2], sources[2::2] = bounds[:-1], resumes
        ends[:-1:2], ends[1::2], ends[-1] = cuts, bounds[1:], base_length
        self._starts = offsets_of(ends - sources)
        self._shifts = sources - self._starts[:-1]
        self.length = int(self._starts[-1])

    @classmethod
    def of_rows(cls, places: Array, removed: Array, base_length: int) -> Self:
        """Each added row has a place: the start and end of the base row that it replaces, or of an empty gap.

        The base's `removed` rows are replaced by nothing.
        """
        cuts, resumes = np.append(places[:, 0], removed), np.append(places[:, 1], removed + 1)
        order = np.lexsort((resumes, cuts))
        return cls(cuts[order], resumes[order], offsets_of(order < len(places)), base_length)

    def within(self, base_offsets: Array, added_offsets: Array) -> "Splice":
        """The splice of the items of these rows, in a ragged table."""
        cuts, resumes = base_offsets[self._cuts], base_offsets[self._resumes]
        return Splice(cuts, resumes, added_offsets[self._bounds], int(base_offsets[-1]))

    def locate(self, rows: Array) -> tuple[Array, Array]:
        """Whether each joined row is an added one, and its row in its own table."""
        stretches = self._starts.searchsorted(rows, "right") - 1
        return (stretches & 1).astype(bool), rows + self._shifts[stretches]

    def locate_one(self, row: int) -> tuple[int, int]:
        starts, shifts = self._lists
        stretch = bisect_right(starts, row) - 1
        return stretch & 1, row + shifts[stretch]

    @cached_property
    def _lists(self) -> tuple[list[int], list[int]]:
        return self._starts.tolist(), self._shifts.tolist()

    @cached_property
    def base_numbers(self) -> Array:
        """The joined number of each base row, or -1 if it has been replaced or removed."""
        lengths = np.diff(self._resumes, prepend=0, append=self._base_length)
        numbers = np.arange(self._base_length, dtype=np.int32) - np.repeat(self._shifts[::2].astype(np.int32), lengths)
        numbers[self.dropped] = -1
        return numbers

    @cached_property
    def dropped(self) -> Array:
        """The base rows that have been replaced or removed."""
        offsets = offsets_of(lengths := self._resumes - self._cuts)
        return np.repeat(self._cuts - offsets[:-1], lengths) + np.arange(offsets[-1])

    @cached_property
    def added_numbers(self) -> Array:
        return (np.arange(self._bounds[-1]) - self._shifts[1::2][owners(self._bounds)]).astype(np.int32)

    def joined(self, base: Array, added: Array) -> Array:
        joined = np.empty((self.length + 1, *base.shape[1:]), base.dtype)  # the last takes the dropped rows
        joined[self.base_numbers] = base
        joined[self.added_numbers] = added
        return joined[:-1]

    def joined_offsets(self, base: Array, added: Array) -> Array:
        return offsets_of(self.joined(np.diff(base), np.diff(added)))


class SplicedStrings(Strings):
    def __init__(self, splice: Splice, base: Strings, added: Strings) -> None:
        self._splice, self._tables = splice, (base, added)

    def __len__(self) -> int:
        return self._splice.length

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return self.take(np.arange(*index.indices(len(self))))
        table, row = self._splice.locate_one(int(index))
        return self._tables[table][row]

    def last_bytes(self, rows: Array) -> Array:
        (is_added, sources), last = self._splice.locate(rows), np.empty(len(rows), np.uint8)
        for table, own in zip(self._tables, (~is_added, is_added), strict=True):
            last[own] = table.last_bytes(sources[own])
        return last

    def take(self, rows: Array) -> list[str]:
        is_added, sources = self._splice.locate(rows)
        base, added = iter(self._tables[0].take(sources[~is_added])), iter(self._tables[1].take(sources[is_added]))
        return [next(added if flag else base) for flag in is_added.tolist()]
