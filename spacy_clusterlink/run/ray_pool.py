"""Workers on a Ray cluster, whose results come back in order.

These are plain actors. Ray Data recovers from a loss by reading its source again, on any machine, and cuts it into
blocks as it sees fit. Our documents are read once, by the driver, from where a resumed stream stopped. They must
keep their batches for the output to equal one process's, and Arrow's columns would change the types of their fields.
"""

import pickle
from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple, Self

import ray
from ray.exceptions import OutOfMemoryError, RayActorError, RayError

from ..about import __version__
from ..errors import ClusterlinkError, first_sentence
from ..kb.index import Index
from .outcomes import Outcome, Work, outcome_of, portable
from .packing import packed, unpacked
from .ray_indexes import SentIndex, sent

_BACKLOG = 8  # batches for each worker that may be read and not yet taken
_RETRIES = 3


class _Parcel(NamedTuple):
    """What every worker starts from."""

    work: bytes
    indexes: list[SentIndex]


class _Actor:
    def start(self, parcel: _Parcel, version: str) -> Exception | None:
        try:
            if version != __version__:
                raise ClusterlinkError(
                    f"A machine of the Ray cluster has spacy-clusterlink {__version__}. Install {version} on each."
                )
            self._work: Work = unpacked(parcel.work, [index.opened() for index in parcel.indexes].__getitem__)
        except Exception as error:
            return portable(error)
        return None

    def run(self, batch: Sequence[Any]) -> bytes:
        """Pickled here, since Ray would hand the driver read-only arrays that pin its object store."""
        return pickle.dumps(outcome_of(self._work, batch), pickle.HIGHEST_PROTOCOL)


@dataclass
class _Task:
    batch: Sequence[Any]
    outcome: Outcome | None = None
    losses: int = 0  # of workers that had it


class RayPool:
    """A context manager, for a program that is connected to Ray. By default each CPU gets a worker.

    A worker holds `depth` batches, so that it need not wait for the next. Only one that has started is given any, so a
    job goes on with the CPUs that it can get.
    """

    def __init__(self, work: Work, size: int | None = None, *, depth: int = 2) -> None:
        self._work, self._size, self._depth = work, size or cluster_cpus(), depth
        self._actors: list[Any] = []
        self._free: deque[Any] = deque()  # an actor for each batch that it has room for
        self._unassigned: deque[_Task] = deque()
        self._calls: dict[Any, tuple[Any, _Task | None]] = {}  # by Ray's reference. A call with no task is a start.
        self._lost_starts = 0

    def __enter__(self) -> Self:
        numbers: dict[Index, int] = {}
        work = packed(self._work, lambda index: numbers.setdefault(index, len(numbers)))
        self._parcel = _Parcel(work, [sent(index) for index in numbers])  # held, so that Ray keeps the indexes
        self._stored_parcel = ray.put(self._parcel)
        self._actor_class: Any = ray.remote(num_cpus=1)(_Actor)
        for _ in range(self._size):
            self._start_actor()
        return self

    def __exit__(self, *_: object) -> None:
        for actor in self._actors:
            ray.kill(actor)

    def results(self, batches: Iterator[Sequence[Any]]) -> Iterator[Any]:
        try:
            for outcome in self._outcomes(self._tasks(batches)):
                yield from outcome.unpacked()
        except RayError as error:
            raise ClusterlinkError(
                f"The Ray job failed ({type(error).__name__}: {first_sentence(error)}). Check that each machine has "
                "spacy-clusterlink and enough memory, and see Ray's logs."
            ) from error

    def _tasks(self, batches: Iterator[Sequence[Any]]) -> Iterator[_Task]:
        """A fault of the input ends them, and comes out in its turn."""
        try:
            for batch in batches:
                self._unassigned.append(task := _Task(batch))
                yield task
        except ClusterlinkError as error:
            yield _Task((), Outcome([], error))

    def _outcomes(self, tasks: Iterator[_Task]) -> Iterator[Outcome]:
        in_order: deque[_Task] = deque()
        while True:
            in_order.extend(islice(tasks, _BACKLOG * self._size - len(in_order)))
            if not in_order:
                return
            self._assign()
            if (outcome := in_order[0].outcome) is None:
                ray.wait(list(self._calls))
            else:
                in_order.popleft()
                yield outcome
            if self._calls:
                answered, _ = ray.wait(list(self._calls), num_returns=len(self._calls), timeout=0)
                for call in answered:
                    self._collect(call)

    def _start_actor(self) -> None:
        self._actors.append(actor := self._actor_class.remote())
        self._calls[actor.start.remote(self._stored_parcel, __version__)] = actor, None

    def _assign(self) -> None:
        while self._free and self._unassigned:
            actor, task = self._free.popleft(), self._unassigned.popleft()
            self._calls[actor.run.remote(task.batch)] = actor, task

    def _collect(self, call: Any) -> None:
        actor, task = self._calls.pop(call)
        try:
            answer = ray.get(call)
        except (RayActorError, OutOfMemoryError):
            if not self._may_retry(task):
                raise
            self._replace(actor)
            return
        if task:
            task.outcome, task.batch = pickle.loads(answer), ()
            if actor in self._actors:  # it may have answered just before it was lost
                self._free.append(actor)
        elif answer:
            raise answer
        else:
            self._free.extend([actor] * self._depth)

    def _may_retry(self, task: _Task | None) -> bool:
        if task is None:
            self._lost_starts += 1
            return self._lost_starts <= _RETRIES * self._size
        task.losses += 1
        self._unassigned.appendleft(task)
        return task.losses <= _RETRIES

    def _replace(self, actor: Any) -> None:
        if actor in self._actors:  # each of its calls reports the loss
            self._actors.remove(actor)
            self._free = deque(other for other in self._free if other != actor)
            ray.kill(actor)
            self._start_actor()


def cluster_cpus() -> int:
    cpus = int(ray.cluster_resources().get("CPU", 0))  # not the free ones: the last job may be just letting go
    if not cpus:
        raise ClusterlinkError("The Ray cluster has no CPUs. Add machines, or give --n-process if it autoscales.")
    return cpus
