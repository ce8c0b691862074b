"""The limits on a request's size and on the queue, which together bound the memory that requests take."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager

from fastapi import HTTPException, Request
from starlette.requests import ClientDisconnect

MAX_DOCUMENTS = 10_000  # in a request. A tiny document takes far more memory than bytes.
UPLOAD_SECONDS = 60  # or clients that stall would fill the queue for good
RETRY_LATER = {"Retry-After": "1"}


class Limits:
    """Only the event loop's thread changes it."""

    def __init__(self, request_bytes: int, queue: int) -> None:
        self.request_bytes, self._queue = request_bytes, queue
        self.queued = 0

    @contextmanager
    def place_in_queue(self) -> Iterator[None]:
        if self.queued >= self._queue:
            raise HTTPException(503, "The queue is full. Send the request again shortly.", RETRY_LATER)
        self.queued += 1
        try:
            yield
        finally:
            self.queued -= 1

    def check_size(self, size: int) -> None:
        if size > self.request_bytes:
            cure = "Send fewer documents at a time, or raise --max-request-size"
            raise HTTPException(413, f"The request is over {self.request_bytes:,} bytes. {cure}.")

    async def body_of(self, request: Request) -> bytes:
        """A chunked body states no length, so it is counted as it comes."""
        body = bytearray()
        try:
            async with asyncio.timeout(UPLOAD_SECONDS):
                async for chunk in request.stream():
                    self.check_size(len(body) + len(chunk))
                    body += chunk
        except TimeoutError:
            detail = f"The request did not arrive within {UPLOAD_SECONDS} seconds. Send fewer documents at a time."
            raise HTTPException(408, detail, {"Connection": "close"}) from None
        except ClientDisconnect:
            raise HTTPException(400, "The request was cut short. Send it again.") from None
        return bytes(body)
