"""Pickle a pipeline for a worker that starts afresh. The bytes pass between processes, and never go to disk."""

import pickle
from collections.abc import Callable
from io import BytesIO
from typing import Any

from spacy.tokens.underscore import Underscore
from srsly import cloudpickle

from ..kb.index import Index
from ..streaming.stream import Stream

_STREAM = "stream"


def packed(work: object, send_index: Callable[[Index], int] | None = None) -> bytes:
    """An index goes as its path, or as the number that `send_index` gives it. A stream stays behind."""

    class Pickler(cloudpickle.CloudPickler):
        def persistent_id(self, value: object) -> object:
            if isinstance(value, Stream):
                return _STREAM
            return send_index(value) if send_index and isinstance(value, Index) else None

    buffer = BytesIO()
    Pickler(buffer, pickle.HIGHEST_PROTOCOL).dump((work, Underscore.get_state()))
    return buffer.getvalue()


def unpacked(data: bytes, fetch_index: Callable[[int], Index] | None = None) -> Any:
    class Unpickler(pickle.Unpickler):
        def persistent_load(self, key: Any) -> Index | None:
            return fetch_index(key) if fetch_index and key != _STREAM else None

    work, extensions = Unpickler(BytesIO(data)).load()
    Underscore.load_state(extensions)
    return work
