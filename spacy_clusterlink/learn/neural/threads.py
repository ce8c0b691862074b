"""Linking is many tiny products between stretches of Python, and idle thread pools spin through those."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController


@cache
def _pools() -> ThreadpoolController:
    """It sees the libraries that are loaded when it is made."""
    import faiss  # noqa: F401
    import torch  # noqa: F401

    return ThreadpoolController()


def one_thread() -> AbstractContextManager[Any]:
    return _pools().limit(limits=1)
