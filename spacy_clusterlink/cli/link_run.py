"""Link documents and write them, with no stream but the pipeline's own."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, nullcontext
from pathlib import Path
from typing import Any

from ..corpora.document import Record
from ..corpora.formats import Format
from ..corpora.readers import documents_in
from ..corpora.reading import Reading
from ..files import STANDARD_STREAM, whole_file
from ..parallel.workers import Workers
from ..pipeline.records import RecordLinker
from ..streaming.records import clustered
from .destination import Destination
from .options import are_files
from .terminal import counted


def write_links(
    linker: RecordLinker,
    inputs: list[str],
    reading: Reading,
    destination: Destination,
    workers: Workers,
    print_record: Callable[[Record, int], None] | None = None,
) -> None:
    stream = linker.stream_pipe._current() if linker.stream_pipe else None
    as_lines = stream is None and destination.format is Format.JSONL and not destination.wants_table
    from_files = are_files(inputs)
    with ExitStack() as stack:
        results: Iterator[Any]
        if stream:
            annotated = workers.annotated(linker, stream, documents_in(inputs, reading), from_files=from_files)
            results = (clustered(stream, each) for each in stack.enter_context(annotated))
        else:
            linked = workers.linked(linker, documents_in(inputs, reading), from_files=from_files, as_lines=as_lines)
            results = stack.enter_context(linked)
        results = stack.enter_context(counted(results, "Linking", "documents", shown=not destination.on_terminal))
        if as_lines:
            _write_lines(results, destination.path)
        elif destination.wants_table and print_record:
            for position, record in enumerate(results, 1):
                print_record(record, position)
        else:
            destination.write(results)


def _write_lines(lines: Iterable[bytes], output: str) -> None:
    streaming = output == STANDARD_STREAM
    with nullcontext(sys.stdout.buffer) if streaming else whole_file(Path(output)) as file:
        for line in lines:
            file.write(line)
            if streaming:
                file.flush()
