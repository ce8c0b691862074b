"""Group documents into batches. Those before a bad one come out before its error does."""

import sys
from collections.abc import Iterable, Iterator
from queue import SimpleQueue
from threading import Event, Semaphore, Thread

from ..io.documents.batches import BATCH_SIZE, full_batches
from ..io.documents.records import InputRecord


def arrived_batches(documents: Iterable[InputRecord]) -> Iterator[list[InputRecord]]:
    """For pipes. A batch is what has arrived, so no document waits for a later one."""
    arrived: SimpleQueue[InputRecord | BaseException] = SimpleQueue()
    room, is_unwanted = Semaphore(BATCH_SIZE), Event()

    def read() -> None:
        _stdin = sys.stdin  # kept open: Python aborts if it closes this at exit while a thread reads it
        try:
            for document in documents:
                arrived.put(document)
                if room.acquire() and is_unwanted.is_set():
                    return
            arrived.put(StopIteration())
        except BaseException as error:
            arrived.put(error)

    Thread(target=read, daemon=True).start()
    try:
        while True:
            taken = [arrived.get()]
            taken += [arrived.get() for _ in range(arrived.qsize())]
            room.release(len(taken))
            yield from full_batches(item for item in taken if not isinstance(item, BaseException))
            if isinstance(taken[-1], StopIteration):
                return
            if isinstance(taken[-1], BaseException):
                raise taken[-1]
    finally:
        is_unwanted.set()
        room.release()
