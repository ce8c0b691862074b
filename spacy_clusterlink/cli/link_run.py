"""Link documents and write them, with no stream but the pipeline's own."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, nullcontext
from itertools import count
from pathlib import Path
from typing import Any

from ..errors import ClusterlinkError, bad_input
from ..io.documents.formats import Format
from ..io.documents.readers import documents_in
from ..io.documents.reading import Reading
from ..io.files import STANDARD_STREAM
from ..io.whole_writes import whole_file
from ..pipeline.records import RecordLinker
from ..run.paths import are_files, check_outside, check_sources
from ..run.shards import check_unused, linked_shards, names_folder
from ..run.workers import Workers
from ..streaming.records import clustered
from ..types import Record
from .destination import Destination
from .terminal import counted


def checked_destination(
    inputs: list[str],
    output: str | None,
    format_: Format | None = None,
    *,
    on_ray: bool,
    others: Sequence[str | Path | None] = (),
    kb: str | None = None,
    has_state: bool = False,
) -> Destination:
    """`others` are the other files that will be read. On Ray, the output may be a folder."""
    destination = Destination(output, format_, has_state=has_state)
    is_folder = on_ray and names_folder(destination.path)
    check_sources([*inputs, *others], None if is_folder else output, kb)
    if on_ray and not are_files(inputs):
        raise ClusterlinkError("Ray links files and folders, not pipes. Save the input, or use --n-process alone.")
    if is_folder:
        check_outside(inputs, destination.path)
        check_unused(Path(destination.path))
        if destination.format is not Format.JSONL:
            raise bad_input(output, None, "shards are written only as JSON Lines", "Give a file as the output")
    return destination


def refuse_shards(destination: Destination) -> None:
    if names_folder(destination.path):
        fault = "a stream is one sequence, so it is not written as shards"
        raise bad_input(destination.path, None, fault, "Give one file as the output")


def write_links(
    linker: RecordLinker,
    inputs: list[str],
    reading: Reading,
    destination: Destination,
    workers: Workers,
    print_record: Callable[[Record, int], None] | None = None,
) -> int:
    """Returns the number of documents."""
    stream = linker.stream_pipe.stream if linker.stream_pipe else None
    if workers.on_ray and names_folder(destination.path):
        if stream:
            refuse_shards(destination)
        shards = linked_shards(linker, inputs, reading, Path(destination.path), workers.number)
        with closing(shards), counted(shards, "Linking", "shards") as counts:
            return sum(counts)
    as_lines = stream is None and destination.format is Format.JSONL and not destination.wants_table
    from_files, numbers = are_files(inputs), count()
    with ExitStack() as stack:
        results: Iterator[Any]
        if stream:
            annotated = workers.annotated(linker, stream, documents_in(inputs, reading), from_files=from_files)
            results = (clustered(stream, each) for each in stack.enter_context(annotated))
        else:
            documents = documents_in(inputs, reading)
            linked = workers.linked(linker, documents, from_files=from_files, as_lines=as_lines)
            results = stack.enter_context(linked)
        results = stack.enter_context(counted(results, "Linking", "documents", shown=not destination.on_terminal))
        results = (result for result, _ in zip(results, numbers, strict=False))
        if as_lines:
            _write_lines(results, destination.path)
        elif destination.wants_table and print_record:
            for position, record in enumerate(results, 1):
                print_record(record, position)
        else:
            destination.write(results)
    return next(numbers)


def _write_lines(lines: Iterable[bytes], output: str) -> None:
    streaming = output == STANDARD_STREAM
    with nullcontext(sys.stdout.buffer) if streaming else whole_file(Path(output)) as file:
        for line in lines:
            file.write(line)
            if streaming:
                file.flush()
