"""Join a Ray cluster, or start one that talks to nothing beyond this machine."""

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stdout
from typing import Any, TextIO, cast
from unittest.mock import patch

from ..errors import bad_input, first_sentence
from ..extras import require_ray

LOCAL = "local"

_CURE = "Give the address that 'ray start' printed, 'auto' on one of the cluster's machines, or 'local'"
_LOCAL_ENVIRONMENT = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to the loopback address
    "RAY_worker_niceness": "0",  # or on a busy machine, the workers hardly run
}
# By default, Ray tries a silent address for many minutes.
_PATIENCE = 10  # seconds


@contextmanager
def connected(address: str, **local_options: Any) -> Iterator[None]:
    """A connection that the program already has is used as it is, and stays open."""
    require_ray()
    import ray

    if ray.is_initialized():
        yield
        return
    if address == "auto":  # Ray would follow this variable itself, and for "local" start a cluster that is not ours
        address = os.environ.get("RAY_ADDRESS") or address
    if "://" in address:
        raise bad_input(address, None, "linking does not run through Ray Client", _CURE)
    with ExitStack() as stack:
        stack.enter_context(redirect_stdout(cast(TextIO, _OwnOutput(sys.stdout))))
        stack.callback(ray.shutdown)
        on_terminate = signal.getsignal(signal.SIGTERM)
        if address == LOCAL:
            stack.enter_context(patch.dict(os.environ, _LOCAL_ENVIRONMENT))
            _start_local(local_options)
        else:
            _join(address)
        if callable(on_terminate) and threading.current_thread() is threading.main_thread():
            signal.signal(signal.SIGTERM, on_terminate)  # Ray's handler prints a stack trace
        yield


class _OwnOutput:
    """Standard output for one thread. Ray's threads report a dead worker there, which would land among the data."""

    def __init__(self, stdout: TextIO) -> None:
        self._stdout, self._owner = stdout, threading.current_thread()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stdout if threading.current_thread() is self._owner else sys.stderr, name)


def _start_local(options: dict[str, Any]) -> None:
    import ray

    # Even with the dashboard and the statistics off, the dashboard's process starts, and asks three clouds' metadata
    # services where it is running. Ray has no setting for that, and linking does not need the process.
    with (
        patch("ray._private.node.Node.start_api_server"),
        patch("ray._private.ray_constants.ENABLE_RAY_CLUSTER", False),  # it was read from the environment on import
    ):
        try:
            ray.init(LOCAL, include_dashboard=False, logging_level=logging.ERROR, log_to_driver=False, **options)
        except Exception as error:  # Ray raises this bare class
            cure = "Try again when the machine is less busy, or use --n-process without --ray"
            raise bad_input(LOCAL, None, f"the Ray cluster does not start ({first_sentence(error)})", cure) from error


def _join(address: str) -> None:
    import ray

    try:
        host, _, port = address.rpartition(":")
        if address != "auto":
            if not (host and port.isdecimal()):
                raise ValueError("this is not HOST:PORT")
            socket.create_connection((host.strip("[]"), int(port)), _PATIENCE).close()
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
    except (OSError, OverflowError, RuntimeError, ValueError, ray.exceptions.RayError) as error:
        raise bad_input(address, None, f"no Ray cluster can be joined here ({first_sentence(error)})", _CURE) from error
