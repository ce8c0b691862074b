"""Feed documents to a stream, saving it now and then, and when the run is interrupted."""

import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ..corpora.document import Record
from .records import Annotated, clustered
from .stream import Stream

_WORK_PER_SAVE = 20  # a large state is saved less often, so that saving takes a twentieth of the time


class _Step:
    """Puts off Ctrl-C and SIGTERM while a document is half done. A second signal acts at once."""

    def __init__(self) -> None:
        self.unfinished = False
        self._handlers: dict[int, Any] = {}
        self._waiting: int | None = None

    @contextmanager
    def guarded(self) -> Iterator[None]:
        for number in (signal.SIGINT, signal.SIGTERM):
            if callable(signal.getsignal(number)) and threading.current_thread() is threading.main_thread():
                self._handlers[number] = signal.signal(number, self._receive)
        try:
            yield
        finally:
            for each, handler in self._handlers.items():
                signal.signal(each, handler)

    def _receive(self, number: int, frame: FrameType | None) -> None:
        if self.unfinished and self._waiting is None:
            self._waiting = number
        else:
            self._handlers[number](number, frame)

    def finish(self) -> None:
        self.unfinished = False
        if self._waiting is not None:
            self._handlers[self._waiting](self._waiting, None)


def feed(
    stream: Stream,
    documents: Iterable[Annotated],
    write: Callable[[Record], None],
    save: Callable[[], None],
    interval: float,
) -> None:
    """`save` is called only between documents, and only if there is something new to save."""
    step, unsaved = _Step(), False
    due = time.monotonic() + interval
    with step.guarded():
        try:
            for annotated in documents:
                step.unfinished = unsaved = True
                write(clustered(stream, annotated))
                if (now := time.monotonic()) >= due:
                    save()
                    unsaved, saved = False, time.monotonic()
                    due = saved + (interval and max(interval, _WORK_PER_SAVE * (saved - now)))
                step.finish()
        finally:
            if unsaved and not step.unfinished:
                step.unfinished = True
                save()
                step.finish()
