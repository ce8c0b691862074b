"""Where a Ray job's tasks wait. This module travels by value, so that its processes need not import spaCy."""

import asyncio
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np
import ray

ray.cloudpickle.register_pickle_by_value(sys.modules[__name__])


class Desk:
    """Holds the tasks that the driver has read. It is given lists, in which Ray leaves a reference unresolved."""

    def __init__(self) -> None:
        self._tasks: dict[int, list[Any]] = {}
        self._count, self._has_ended = 0, False
        self._changed = asyncio.Condition()

    async def add(self, task: list[Any] | None, taken: int) -> None:
        """None ends the input. The driver has the results of the first `taken` tasks."""
        self._tasks = {number: each for number, each in self._tasks.items() if number >= taken}
        if task is None:
            self._has_ended = True
        else:
            self._tasks[self._count] = task
            self._count += 1
        async with self._changed:
            self._changed.notify_all()

    async def count_past(self, known: int) -> int:
        """How many tasks there have been, once that is more than `known` or the input has ended."""
        async with self._changed:
            await self._changed.wait_for(lambda: self._count > known or self._has_ended)
        return self._count

    async def task(self, number: int) -> list[Any]:
        return self._tasks[number]


def task_numbers(_: object, desk: Any) -> Iterator[dict[str, np.ndarray]]:
    known = 0
    while (total := ray.get(desk.count_past.remote(known))) > known:
        for number in range(known, total):
            yield {"number": np.array([number])}
        known = total
