"""A bounded cache whose missing values are computed together."""

from collections.abc import Callable, Hashable, Sequence
from typing import Generic, TypeVar

KeyT = TypeVar("KeyT", bound=Hashable)
ValueT = TypeVar("ValueT")

_BATCH = 256  # so that a book's mentions need no more scratch memory than a paper's


class BatchCache(Generic[KeyT, ValueT]):
    """Holds two generations of `size` values. One that is used moves to the newer, and the older is dropped whole."""

    def __init__(self, compute: Callable[[list[KeyT]], Sequence[ValueT]], size: int) -> None:
        self._compute, self._size = compute, size
        self._newer: dict[KeyT, ValueT] = {}
        self._older: dict[KeyT, ValueT] = {}

    def __call__(self, keys: Sequence[KeyT]) -> list[ValueT]:
        newer, older = self._newer, self._older
        missing = []
        for key in keys:
            if key not in newer:
                if key in older:
                    newer[key] = older[key]
                else:
                    missing.append(key)
        missing = list(dict.fromkeys(missing)) if missing else missing
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            newer.update(zip(batch, self._compute(batch), strict=True))
        if len(newer) > self._size:
            self._newer, self._older = {}, newer if len(newer) <= 2 * self._size else {}
        return [newer[key] for key in keys]
