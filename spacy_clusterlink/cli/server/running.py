"""Start the server, and stop it once the requests in hand are answered."""

import signal
import socket
from contextlib import ExitStack, closing

import uvicorn
from fastapi import FastAPI

from ..linker_flags import LinkerFlags
from ..stream_options import StreamOptions
from ..terminal import messages, working
from .address import Address, url_of
from .limits import Limits
from .link_queue import LinkQueue
from .logs import hide_warnings_messages
from .metrics import Metrics
from .reloading import CurrentLinker
from .routes import make_app
from .stream import served_stream

_DRAIN_SECONDS = 60  # a client that never reads its answer must not keep the server from stopping
_IDLE_SECONDS = 75  # longer than the 60 for which proxies keep a connection, so that they close it first


def run_server(address: Address, limits: Limits, flags: LinkerFlags, options: StreamOptions | None) -> None:
    """`options` are those of `--discover`."""
    metrics = Metrics()
    with ExitStack() as stack:
        listener = stack.enter_context(address.bound())
        with working("Opening the KB"):
            current = CurrentLinker(flags, options.state if options else None, metrics)
            stream = stack.enter_context(served_stream(options, current.opened.nlp, flags.model, metrics))
        queue = stack.enter_context(closing(LinkQueue(current, stream, metrics)))
        stack.enter_context(current.watched())
        hide_warnings_messages()
        _serve(make_app(address, limits, current, queue, metrics), address, listener)


def _serve(app: FastAPI, address: Address, listener: socket.socket) -> None:
    config = uvicorn.Config(
        app,
        loop="asyncio",
        http="h11",  # which limits the size of the headers
        ws="none",
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,  # a search's text is in its address
        proxy_headers=False,
        server_header=False,
        timeout_keep_alive=_IDLE_SECONDS,
        timeout_graceful_shutdown=_DRAIN_SECONDS,
    )
    server = uvicorn.Server(config)
    for number in (signal.SIGINT, signal.SIGTERM):  # uvicorn raises them again after it stops, but that was a success
        signal.signal(number, server.handle_exit)
    with address.faults_reported():
        listener.listen()
    messages.print(f"Serving on {url_of(listener.getsockname())}")
    server.run([listener])
