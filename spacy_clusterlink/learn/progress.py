"""Show how far a long step of training is."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm  # type: ignore[import-untyped]

ItemT = TypeVar("ItemT")

_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.1, 20.0


def tracked(
    items: Iterable[ItemT], description: str, total: int | None = None, *, delay: float = 0.0
) -> Iterable[ItemT]:
    """The items, counted on standard error as they are taken, in the style of spaCy's own training.

    Nothing shows for the first `delay` seconds.
    """
    seconds = _SECONDS_ON_A_TERMINAL if sys.stderr.isatty() else _SECONDS_IN_A_LOG
    return tqdm(items, description, total, mininterval=seconds, maxinterval=_SECONDS_IN_A_LOG, unit="", delay=delay)


def say(result: str) -> None:
    """A line among those counts."""
    tqdm.write(result, sys.stderr)
