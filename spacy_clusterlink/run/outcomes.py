"""A batch's results on their way back from a worker, with the error that cut them short."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from ..errors import ClusterlinkError

Work = Callable[[Any], Iterable[Any]]  # from a batch to its results


class Outcome(NamedTuple):
    results: list[Any]
    error: BaseException | None = None

    def unpacked(self) -> Iterator[Any]:
        yield from self.results
        if self.error:
            raise self.error


def outcome_of(work: Work, batch: Sequence[Any]) -> Outcome:
    results: list[Any] = []
    try:
        results.extend(work(batch))
    except Exception as error:
        return Outcome(results, portable(error))
    return Outcome(results)


def portable(error: Exception) -> Exception:
    """Not every exception survives pickling, and none keeps its traceback."""
    if isinstance(error, ClusterlinkError):
        return ClusterlinkError(str(error))
    if isinstance(error, OSError) and error.errno:
        return OSError(error.errno, error.strerror, error.filename)
    return RuntimeError("A worker failed:\n" + "".join(traceback.format_exception(error)))
