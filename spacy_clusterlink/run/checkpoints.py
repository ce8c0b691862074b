"""Feed documents to a stream, saving it now and then, and when the run is interrupted."""

import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any

from ..streaming.records import Annotated, clustered
from ..streaming.stream import Stream
from ..types import Record

_WORK_PER_SAVE = 20  # a large state is saved less often, so that saving takes a twentieth of the time
_TICK = 0.5  # seconds between looks at whether an idle stream is due to be saved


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
            for guarded, handler in self._handlers.items():
                signal.signal(guarded, handler)

    def _receive(self, number: int, frame: FrameType | None) -> None:
        if self.unfinished and self._waiting is None:
            self._waiting = number
        else:
            self._handlers[number](number, frame)

    def finish(self) -> None:
        self.unfinished = False
        if self._waiting is not None:
            self._handlers[self._waiting](self._waiting, None)


@contextmanager
def _every(seconds: float, action: Callable[[], None]) -> Iterator[None]:
    """Act on a timer's signal, which also arrives while a read is waiting. Windows has no such signal."""
    if not (seconds and hasattr(signal, "setitimer") and threading.current_thread() is threading.main_thread()):
        yield
        return
    previous = signal.signal(signal.SIGALRM, lambda *_: action())
    signal.setitimer(signal.ITIMER_REAL, seconds, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, previous)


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

    def checkpoint() -> None:
        nonlocal unsaved, due
        if unsaved and not step.unfinished:
            step.unfinished, started = True, time.monotonic()
            save()
            unsaved, ended = False, time.monotonic()
            due = ended + (interval and max(interval, _WORK_PER_SAVE * (ended - started)))
            step.finish()

    def while_waiting() -> None:
        if time.monotonic() >= due:
            try:
                checkpoint()
            except OSError:  # here it would pass for a fault of the input. The next checkpoint reports it.
                step.finish()

    with step.guarded():
        try:
            with _every(interval and _TICK, while_waiting):
                for annotated in documents:
                    step.unfinished = unsaved = True
                    write(clustered(stream, annotated))
                    step.finish()
                    if time.monotonic() >= due:
                        checkpoint()
        finally:
            checkpoint()
