"""Worker processes on this machine, whose results come back in order.

Each worker has a connection of its own. With the shared queue of the standard library's pools, a worker that is killed
while it writes hangs the parent, and a parent that is killed leaves its workers waiting.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from threading import Lock, Semaphore, Thread
from typing import Any, Self

from .outcomes import Outcome, Work, outcome_of, portable
from .packing import packed, unpacked

_RUNNERS = 2  # threads for each worker, so that its next batch is read while it works
_BACKLOG = 4  # batches for each worker that may be read and not yet taken
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS")

Slot = SimpleQueue[Outcome | bytes]  # where one batch's outcome will be


class Pool:
    """A context manager. Enter it before starting any thread: a forked worker would inherit that thread's locks."""

    def __init__(self, work: Work, size: int, start_method: str | None = None) -> None:
        self._work, self._size = work, size
        self._context: Any = multiprocessing.get_context(start_method or _start_method())
        self._workers: list[_Worker] = []
        self._reading, self._room = Lock(), Semaphore(_BACKLOG * size)
        self._slots: SimpleQueue[Slot | None] = SimpleQueue()
        self._has_ended = False

    def __enter__(self) -> Self:
        forks = self._context.get_start_method() == "fork"
        payload = None if forks else packed(self._work)
        try:
            with _starting_workers():
                for _ in range(self._size):
                    self._workers.append(_Worker(self._context, self._work if forks else None, self._workers, payload))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self._has_ended = True
        self._room.release()
        for worker in self._workers:
            worker.process.kill()  # it holds nothing that needs tidying
        for worker in self._workers:
            worker.close()

    def results(self, batches: Iterator[Sequence[Any]]) -> Iterator[Any]:
        """Other threads read the batches, so a result comes out even while the input is silent."""
        for worker in self._workers * _RUNNERS:
            Thread(target=self._run, args=(worker, batches), daemon=True).start()
        while slot := self._slots.get():
            outcome = slot.get()
            self._room.release()
            yield from (pickle.loads(outcome) if isinstance(outcome, bytes) else outcome).unpacked()

    def _run(self, worker: "_Worker", batches: Iterator[Sequence[Any]]) -> None:
        while True:
            with worker.next_in_line:  # locks are not fair, and a later batch must not pass this one
                if not (taken := self._take(batches)):
                    return
                worker.turn.acquire()
            batch, slot = taken
            try:
                slot.put(worker.outcome(batch))
            except BaseException as error:
                slot.put(Outcome([], error))
            finally:
                worker.turn.release()

    def _take(self, batches: Iterator[Sequence[Any]]) -> tuple[Sequence[Any], Slot] | None:
        slot: Slot = SimpleQueue()
        with self._reading:
            if self._has_ended or (self._room.acquire() and self._has_ended):
                return None
            try:
                batch = next(batches)
            except BaseException as error:  # it comes out in its turn
                self._has_ended = True
                slot.put(Outcome([], error))
                self._slots.put(None if isinstance(error, StopIteration) else slot)
                return None
            self._slots.put(slot)
        return batch, slot


class _Worker:
    def __init__(self, context: Any, work: Work | None, others: list["_Worker"], payload: bytes | None) -> None:
        """A forked worker inherits the `work`. Any other is sent it as the `payload`."""
        self.connection, workers_end = context.Pipe()
        self._payload, self.turn, self.next_in_line = payload, Lock(), Lock()
        inherited = [worker.connection for worker in (self, *others)] if work else []
        self.process = context.Process(target=_serve, args=(workers_end, work, inherited), daemon=True)
        with workers_end:
            self.process.start()

    def outcome(self, batch: Sequence[Any]) -> bytes:
        """Call it while holding the `turn`."""
        try:
            if self._payload:
                self.connection.send_bytes(self._payload)
                self._payload = None
            self.connection.send(batch)
            return self.connection.recv_bytes()
        except (EOFError, OSError):
            self.process.join(1)
        code = self.process.exitcode or 0
        how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
        fault = f"a worker process {how} while it had the {len(batch)} document(s) from here"
        raise batch[0].error(fault, "If memory ran out, give a lower --n-process")

    def close(self) -> None:
        with self.turn:
            self.process.join()
            self.connection.close()


def _start_method() -> str:
    """Forking shares the pipeline's memory, but a GPU cannot be used across it."""
    torch = sys.modules.get("torch")
    return "spawn" if torch and torch.cuda.is_initialized() else multiprocessing.get_start_method()


@contextmanager
def _starting_workers() -> Iterator[None]:
    """Spawned workers get one thread for each numeric library. None gets a Ctrl-C before it can ignore it."""
    unset = [name for name in _THREAD_LIMITS if name not in os.environ]
    os.environ.update(dict.fromkeys(unset, "1"))
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT]) if hasattr(signal, "pthread_sigmask") else None
    try:
        yield
    finally:
        for name in unset:
            del os.environ[name]
        if mask is not None:
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)


def _serve(connection: Connection, work: Work | None, inherited: list[Connection]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what follows
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    for parents_end in inherited:  # or the parent's death would not close it
        parents_end.close()
    gc.freeze()  # a collection would copy the pages that are shared with the parent
    with suppress(EOFError, ConnectionError):
        failure = None
        if work is None:
            payload = connection.recv_bytes()
            try:
                work = unpacked(payload)
            except Exception as error:
                failure = Outcome([], portable(error))
        while True:
            batch = connection.recv()
            connection.send(outcome_of(work, batch) if work else failure)
