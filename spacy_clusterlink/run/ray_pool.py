"""Workers on a Ray cluster, whose results come back in order.

The dataset holds only the numbers of tasks. A task's documents stay in the object store until the driver has its
results, so Ray Data can run any step again after losing a worker or a machine, although the input is read only once.
Documents and results travel as bytes, since Arrow's columns would change the types of users' fields.
"""

import logging
import pickle
import warnings
from collections import deque
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack
from itertools import count, islice
from typing import Any, NamedTuple, Self

import pyarrow as pa
import ray
import ray.data
from ray.exceptions import RayError
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

from ..about import __version__
from ..errors import ClusterlinkError, first_sentence
from ..kb.index import Index
from .outcomes import Outcome, Work, outcome_of, portable
from .packing import packed, unpacked
from .ray_desk import Desk, task_numbers
from .ray_indexes import SentIndex, sent

_MOST_BATCHES = 8  # in a task: enough to hide the milliseconds that Ray spends on each
_BACKLOG = 6  # tasks for each worker that may be read and not yet taken
_RETRIES = 3


class _Parcel(NamedTuple):
    work: bytes
    indexes: list[SentIndex]


class _LinkWorker:
    def __init__(self, desk: Any, parcel: list[Any], version: str) -> None:
        """Ray would start a worker that fails here again and again, so the fault is reported with its first task."""
        self._desk, self._work, self._failure = desk, None, Outcome([])
        try:
            if version != __version__:
                raise ClusterlinkError(
                    f"A machine of the Ray cluster has spacy-clusterlink {__version__}. Install {version} on each."
                )
            work, indexes = ray.get(parcel[0])
            self._work = unpacked(work, [index.opened() for index in indexes].__getitem__)
        except Exception as error:
            self._failure = Outcome([], portable(error))

    def __call__(self, block: pa.Table) -> Iterator[pa.Table]:
        for number in block["number"].to_pylist():
            (task,) = ray.get(self._desk.task.remote(number))
            outcome = outcome_of(self._work, ray.get(task)) if self._work else self._failure
            content = pa.array([pickle.dumps(outcome, pickle.HIGHEST_PROTOCOL)], pa.large_binary())
            yield pa.table({"number": [number], "outcome": content})


class RayPool:
    """A context manager, for a program that is connected to Ray. By default each CPU gets a worker."""

    def __init__(self, work: Work, size: int | None = None, *, coarse_batches: int = 0) -> None:
        """`coarse_batches` is the number of batches to come, if each takes long enough to be a task by itself."""
        self._work, self._is_coarse = work, bool(coarse_batches)
        cpus = int(ray.cluster_resources().get("CPU", 0))  # not the free ones: the last job may be just letting go
        self._size = min(size or cpus, coarse_batches) if coarse_batches else size or cpus
        if not self._size:
            raise ClusterlinkError("The Ray cluster has no CPUs. Add machines, or give --n-process if it autoscales.")
        self._stack = ExitStack()

    def __enter__(self) -> Self:
        indexes: dict[Index, int] = {}
        work = packed(self._work, lambda index: indexes.setdefault(index, len(indexes)))
        self._parcel = _Parcel(work, [sent(index) for index in indexes])
        self._here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        self._desk: Any = ray.remote(Desk).options(num_cpus=0, scheduling_strategy=self._here).remote()
        self._stack.callback(ray.kill, self._desk)
        logger = logging.getLogger("ray.data")  # it writes pages of plans and advice to standard error
        self._stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.CRITICAL)
        self._stack.enter_context(warnings.catch_warnings())  # its advice for a small input names no option of ours
        warnings.filterwarnings("ignore", "The minimum number of concurrent actors")
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def results(self, batches: Iterator[Sequence[Any]]) -> Iterator[Any]:
        try:
            for outcome in self._outcomes(batches):
                yield from outcome.unpacked()
        except RayError as error:
            raise ClusterlinkError(
                f"The Ray job failed ({type(error).__name__}: {first_sentence(error)}). Check that each machine has "
                "spacy-clusterlink and enough memory, and see Ray's logs."
            ) from error

    def _outcomes(self, batches: Iterator[Sequence[Any]]) -> Iterator[Outcome]:
        tasks, rows = self._tasks(batches), self._rows()
        self._stack.callback(rows.close)
        waiting: deque[Outcome | None] = deque()  # None stands for a task on the cluster
        has_ended = False
        for taken in count():
            while not has_ended and len(waiting) < _BACKLOG * self._size:
                task, error = next(tasks, ([], None))
                if task:
                    ray.get(self._desk.add.remote([ray.put(task)], taken))
                    waiting.append(None)
                if error:
                    waiting.append(Outcome([], error))
                if has_ended := not task or error is not None:
                    ray.get(self._desk.add.remote(None, taken))
            if not waiting:
                return
            if (outcome := waiting.popleft()) is None:
                number, content = next(rows)
                assert number == taken, "Ray Data changed the order of the tasks"
                outcome = pickle.loads(content)
            yield outcome

    def _tasks(self, batches: Iterator[Sequence[Any]]) -> Iterator[tuple[list[Sequence[Any]], Exception | None]]:
        """The first are small, so that a small input still reaches every worker. A fault of the input ends them."""
        for number in count():
            task: list[Sequence[Any]] = []
            try:
                task.extend(islice(batches, 1 if self._is_coarse else min(1 + number // self._size, _MOST_BATCHES)))
            except ClusterlinkError as error:
                yield task, error
            else:
                yield task, None

    def _rows(self) -> Generator[tuple[int, bytes], None, None]:
        with warnings.catch_warnings(action="ignore"):  # that max_task_retries will move, which the extra's cap covers
            linked = self._dataset()
        for bundle in linked.iter_internal_ref_bundles():
            for block in ray.get(list(bundle.block_refs)):
                yield from zip(block["number"].to_pylist(), block["outcome"].to_pylist(), strict=True)

    def _dataset(self) -> Any:
        start = ray.data.from_items([0])
        context = start.context
        context.execution_options.preserve_order = True
        context.target_max_block_size = 1  # so that each task is a block, and none waits for the next
        context.enable_progress_bars = context.print_on_execution_start = False
        context.execution_no_progress_timeout_s = -1  # a large shard takes as long as it takes
        numbers = start.map_batches(
            task_numbers, fn_args=[self._desk], batch_size=None, num_cpus=0, scheduling_strategy=self._here
        )
        linked = numbers.map_batches(
            _LinkWorker,
            fn_constructor_args=[self._desk, [ray.put(self._parcel)], __version__],
            compute=ray.data.ActorPoolStrategy(
                size=self._size, max_tasks_in_flight_per_actor=1 if self._is_coarse else 2
            ),
            batch_size=None,
            batch_format="pyarrow",
            num_cpus=1,
            max_task_retries=_RETRIES,
        )
        return linked
