"""A bounded cache for work that is cheaper in batches."""

from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

KeyT = TypeVar("KeyT", bound=Hashable)
ValueT = TypeVar("ValueT")

_BATCH = 256  # so that a book needs no more scratch memory than a paper


class BatchCache(Generic[KeyT, ValueT]):
    """Keeps the values that were used last. `compute` must give a key the same value in any batch."""

    def __init__(self, compute: Callable[[list[KeyT]], Iterable[ValueT]], size: int) -> None:
        self._compute, self._size = compute, size
        self._values: OrderedDict[KeyT, ValueT] = OrderedDict()

    def __call__(self, key: KeyT) -> ValueT:
        return self.many([key])[0]

    def many(self, keys: Sequence[KeyT]) -> list[ValueT]:
        distinct = dict.fromkeys(keys)
        found = {key: value for key in distinct if (value := self._values.pop(key, None)) is not None}
        missing = [key for key in distinct if key not in found]
        for start in range(0, len(missing), _BATCH):
            batch = missing[start : start + _BATCH]
            found.update(zip(batch, self._compute(batch), strict=True))
        self._values.update(found)
        while len(self._values) > self._size:
            self._values.popitem(last=False)
        return [found[key] for key in keys]
