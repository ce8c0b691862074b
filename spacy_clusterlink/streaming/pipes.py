"""Runs with a pipe at either end. What has passed cannot be read again, so output and state are both kept current."""

import gzip
import sys
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ..corpora.document import Record
from ..corpora.writers import json_line, write_documents
from ..files import STANDARD_STREAM
from .checkpoints import feed
from .records import Annotated, clustered, finalised
from .storage import StateFolder
from .stream import Stream


def run_pipe(
    folder: StateFolder, stream: Stream, documents: Iterable[Annotated], output: str, final: bool, interval: float
) -> None:
    if final:  # nothing is written before the end, so neither is the state
        write_documents(finalised(clustered(stream, document) for document in documents), output)
        folder.write(stream.to_state())
        return
    with ExitStack() as stack:
        file: Any = None

        def write(record: Record) -> None:
            nonlocal file
            file = file or _opened(output, stack)  # only now, so that a bad first line leaves an earlier output whole
            file.write(json_line(record))
            file.flush()

        feed(stream, documents, write, lambda: folder.write(stream.to_state()), interval)
        if file is None:
            _opened(output, stack)
            folder.write(stream.to_state())


def _opened(output: str, stack: ExitStack) -> Any:
    if output == STANDARD_STREAM:
        return sys.stdout.buffer
    path = Path(output)
    path.parent.mkdir(parents=True, exist_ok=True)
    return stack.enter_context(gzip.open(path, "wb") if path.suffix == ".gz" else path.open("wb"))
