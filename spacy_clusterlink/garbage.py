"""Keep Python's cycle collector out of work that makes many tuples and few cycles."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def rare_collections() -> Iterator[None]:
    thresholds = gc.get_threshold()
    gc.set_threshold(max(thresholds[0], 500_000) if thresholds[0] else 0)
    try:
        yield
    finally:
        gc.set_threshold(*thresholds)
