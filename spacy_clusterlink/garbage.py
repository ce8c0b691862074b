"""Keep Python's cycle collector out of work that makes many tuples and few cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

_RARE = 500_000  # new objects between collections


@contextmanager
def rare_collections() -> Iterator[None]:
    thresholds = gc.get_threshold()
    if not 0 < thresholds[0] < _RARE:  # it is off, or rare already, perhaps for another thread
        yield
        return
    gc.set_threshold(_RARE)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
