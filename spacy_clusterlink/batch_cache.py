"""A bounded cache for work that is cheaper in batches."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, Generic, TypeVar

KeyT = TypeVar("KeyT", bound=Hashable)
ValueT = TypeVar("ValueT")

BATCH = 256  # so that a book needs no more scratch memory than a paper


class BatchCache(Generic[KeyT, ValueT]):
    """Keeps the values that were used last. `compute` must give a key the same value in any batch."""

    def __init__(self, compute: Callable[[list[KeyT]], Iterable[ValueT]], size: int) -> None:
        self._compute, self._size = compute, size
        self._values: OrderedDict[KeyT, ValueT] = OrderedDict()

    def __call__(self, key: KeyT) -> ValueT:
        return self.many([key])[0]

    def many(self, keys: Sequence[KeyT]) -> list[ValueT]:
        found: dict[KeyT, Any] = dict.fromkeys(keys)
        values, missing = self._values, []
        for key in found:
            if (value := values.pop(key, None)) is None:
                missing.append(key)
            else:
                found[key] = values[key] = value
        for start in range(0, len(missing), BATCH):
            batch = missing[start : start + BATCH]
            for key, value in zip(batch, self._compute(batch), strict=True):
                found[key] = values[key] = value
        while len(values) > self._size:
            values.popitem(last=False)
        return list(found.values() if len(found) == len(keys) else map(found.__getitem__, keys))
