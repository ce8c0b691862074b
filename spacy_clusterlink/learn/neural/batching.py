"""Arrange a transformer's inputs so that it reads few tokens twice, and little padding."""

from collections.abc import Iterator, Sequence
from heapq import heapreplace

from .word_pieces import Input

_ROW_TOKENS = 96  # attention's cost grows with the square of this
_WORTH_PACKING = 0.8  # the share of the padded tokens that may remain


def equal_inputs(inputs: Sequence[Input]) -> list[list[int]]:
    """The positions of each distinct input."""
    groups: dict[tuple[int, ...], list[int]] = {}
    for position, each in enumerate(inputs):
        groups.setdefault((*each.ids, *each.segments), []).append(position)
    return list(groups.values())


def by_length(lengths: Sequence[int], tokens: int) -> Iterator[list[int]]:
    """Positions, in batches that have at most `tokens` when padded, unless one input alone has more."""
    batch: list[int] = []
    for position in sorted(range(len(lengths)), key=lengths.__getitem__):
        if batch and (len(batch) + 1) * lengths[position] > tokens:
            yield batch
            batch = []
        batch.append(position)
    yield batch


def packed(lengths: Sequence[int]) -> list[list[int]] | None:
    """Positions, in rows that are about equally long with their inputs end to end. None if padding does as well."""
    count = min(len(lengths), -(-sum(lengths) // _ROW_TOKENS))
    rows: list[list[int]] = [[] for _ in range(count)]
    filled = [(0, row) for row in range(count)]
    for position in sorted(range(len(lengths)), key=lambda position: -lengths[position]):
        tokens, row = filled[0]
        rows[row].append(position)
        heapreplace(filled, (tokens + lengths[position], row))
    return rows if count * max(filled)[0] <= _WORTH_PACKING * len(lengths) * max(lengths) else None
