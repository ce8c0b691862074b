"""User data with values that are computed only if someone reads or saves them."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from threading import RLock
from typing import Any

Values = Callable[[], Mapping[Any, Any]]

_FILLING = RLock()


class DeferredData(dict[Any, Any]):
    """spaCy saves, copies and cuts user data by going through it, and doing so fills it in. A copy is a plain dict."""

    def __init__(self, *args: Any) -> None:
        super().__init__(*args)
        self.waiting: dict[str, Values] = {}  # by the names of the attributes that they give

    def defer(self, names: Iterable[str], values: Values) -> None:
        for name in names:
            self.fill(name)
            self.waiting[name] = values

    def fill(self, name: str) -> None:
        if name in self.waiting:
            with _FILLING:
                if values := self.waiting.get(name):
                    super().update(values())
                    self.waiting = {other: each for other, each in self.waiting.items() if each is not values}

    def _filled(self) -> Any:
        for name in self.waiting:
            self.fill(name)
        return super()

    def __missing__(self, key: Any) -> Any:
        if key not in self:
            raise KeyError(key)
        return self[key]

    def _filled_at(self, key: Any) -> Any:
        if type(key) is tuple and len(key) == 4 and key[1] in self.waiting:
            self.fill(key[1])
        return super()

    def __contains__(self, key: Any) -> bool:
        return self._filled_at(key).__contains__(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        self._filled_at(key).__setitem__(key, value)

    def __delitem__(self, key: Any) -> None:
        self._filled_at(key).__delitem__(key)

    def get(self, key: Any, default: Any = None) -> Any:
        return self._filled_at(key).get(key, default)

    def pop(self, key: Any, *default: Any) -> Any:
        return self._filled_at(key).pop(key, *default)

    def setdefault(self, key: Any, default: Any = None) -> Any:
        return self._filled_at(key).setdefault(key, default)

    def update(self, *others: Any, **named: Any) -> None:
        self._filled().update(*others, **named)

    def __iter__(self) -> Iterator[Any]:
        return self._filled().__iter__()

    def __len__(self) -> int:
        return self._filled().__len__()

    def __eq__(self, other: object) -> bool:
        return self.copy() == (other.copy() if isinstance(other, DeferredData) else other)

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __reduce_ex__(self, _: Any) -> tuple[Any, ...]:
        return dict, (self.copy(),)

    def keys(self) -> Any:
        return self._filled().keys()

    def values(self) -> Any:
        return self._filled().values()

    def items(self) -> Any:
        return self._filled().items()

    def copy(self) -> dict[Any, Any]:
        return dict(self.items())

    def clear(self) -> None:
        self.waiting = {}
        super().clear()
