"""One thread links the requests in their order. It takes all that are waiting together, so that they share a batch
of the linker and a save of the stream.
"""

import asyncio
import re
from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import NamedTuple

from fastapi import HTTPException

from ...errors import ClusterlinkError
from ...io.documents.batches import full_batches
from ...io.documents.writers import json_line
from ...types import Record
from ..linker_flags import OpenLinker
from .documents import documents_of
from .metrics import Metrics
from .reloading import CurrentLinker
from .stream import Batch, ServedStream

_GROUP_BYTES = 2_000_000  # no more requests join a group that has this many, since each waits for all


class _Job(NamedTuple):
    body: bytes
    key: str | None
    answer: Future[bytes]


class LinkQueue:
    def __init__(self, current: CurrentLinker, stream: ServedStream | None, metrics: Metrics) -> None:
        self._current, self._stream, self._metrics = current, stream, metrics
        self._waiting: deque[_Job] = deque()
        self._thread = ThreadPoolExecutor(1, "linker")

    async def answer(self, body: bytes, key: str | None) -> bytes:
        """The body that answers a request's. `key` is its `Idempotency-Key`."""
        self._waiting.append(job := _Job(body, key, Future()))
        self._thread.submit(self._take_group)
        return await asyncio.wrap_future(job.answer)

    def close(self) -> None:
        """Waits for the group in hand, which may be saving the stream."""
        self._thread.shutdown(cancel_futures=True)

    def _take_group(self) -> None:
        opened, size = self._current.opened, 0
        group: list[tuple[_Job, Batch]] = []
        while self._waiting and size < _GROUP_BYTES:
            job = self._waiting.popleft()
            if not job.answer.set_running_or_notify_cancel():
                continue
            try:
                group.append((job, Batch(documents_of(job.body, opened.max_length), job.body, job.key)))
            except Exception as error:
                job.answer.set_exception(error)
            size += len(job.body)
            if self._stream and not self._stream.is_stored:  # it cannot undo a group that fails
                break
        if group:
            self._answer(opened, group)

    def _answer(self, opened: OpenLinker, group: list[tuple[_Job, Batch]]) -> None:
        batches = [batch for _, batch in group]
        try:
            results = self._stream.add(opened, batches) if self._stream else _linked(opened, batches)
        except Exception as error:
            if len(group) == 1:
                group[0][0].answer.set_exception(_for_client(error))
            for alone in group if len(group) > 1 else ():  # so that only the request at fault fails
                self._answer(opened, [alone])
            return
        for (job, _), records in zip(group, results, strict=True):
            try:
                self._metrics.count_records(records)
                job.answer.set_result(json_line({"documents": records}))
            except Exception as error:
                job.answer.set_exception(error)


def _linked(opened: OpenLinker, batches: list[Batch]) -> list[list[Record]]:
    documents = chain.from_iterable(batch.documents for batch in batches)
    records = iter([record for part in full_batches(documents) for record in opened.linker.link_batch(part)])
    return [list(islice(records, len(batch.documents))) for batch in batches]


def _for_client(error: Exception) -> Exception:
    """A pipeline may find a fault in a document. Any other, such as a damaged index, is the server's."""
    is_of_document = isinstance(error, ClusterlinkError) and re.match(r"Document \d+: ", str(error))
    return HTTPException(422, str(error)) if is_of_document else error
