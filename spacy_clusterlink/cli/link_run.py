"""Send the results of `link` to a command's destination, with a progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from ..io.documents.destination import Destination
from ..io.documents.readers import Reading
from ..io.documents.writers import Format
from ..linking.linker import RecordLinker
from ..pipeline.streaming_coref import StreamingCoref
from ..run.links import check_link_paths, linked_records, write_linked
from ..run.workers import Workers
from ..types import Record
from .terminal import counted


def checked_destination(
    inputs: list[str],
    output: str | None,
    format_: Format | None,
    *,
    on_ray: bool,
    others: Sequence[str | Path | None],
    kb: str | None,
    has_state: bool,
) -> Destination:
    destination = Destination(output, format_, has_state=has_state)
    check_link_paths(inputs, destination.path, destination.format, on_ray=on_ray, others=others, kb=kb)
    return destination


def write_links(
    linker: RecordLinker,
    stream_pipe: StreamingCoref | None,
    inputs: list[str],
    reading: Reading,
    destination: Destination,
    workers: Workers,
    print_record: Callable[[Record, int], None],
) -> None:
    def progress(items: Iterator[Any], unit: str) -> AbstractContextManager[Iterator[Any]]:
        return counted(items, "Linking", unit, shown=not destination.on_terminal)

    if not destination.wants_table:
        write_linked(linker, stream_pipe, inputs, reading, destination.path, destination.format, workers, progress)
        return
    with linked_records(linker, stream_pipe, inputs, reading, workers) as records:
        for position, record in enumerate(records, 1):
            print_record(record, position)
