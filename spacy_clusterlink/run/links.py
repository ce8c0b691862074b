"""Link documents and write them, with no stream but the pipeline's own. `link` and `link_dataset` both do this."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from itertools import count
from pathlib import Path
from typing import Any

from ..errors import ClusterlinkError, bad_input
from ..io.documents.readers import Reading, documents_in
from ..io.documents.writers import Format, write_documents
from ..io.files import STANDARD_STREAM
from ..io.whole_writes import whole_file
from ..linking.linker import RecordLinker
from ..pipeline.streaming_coref import StreamingCoref
from ..streaming.records import clustered
from ..types import Record
from .paths import are_files, check_outside, check_sources
from .shards import check_unused, linked_shards, names_folder
from .workers import Workers

Progress = Callable[[Iterator[Any], str], AbstractContextManager[Iterator[Any]]]  # counts items of a unit as they pass


def check_link_paths(
    inputs: list[str],
    output: str,
    format_: Format,
    *,
    on_ray: bool,
    others: Sequence[str | Path | None] = (),
    kb: str | None = None,
) -> None:
    """`others` are the other files that will be read. On Ray, the output may be a folder."""
    is_folder = on_ray and names_folder(output)
    check_sources([*inputs, *others], None if is_folder else output, kb)
    if on_ray and not are_files(inputs):
        raise ClusterlinkError("Ray links files and folders, not pipes. Save the input, or use --n-process alone.")
    if is_folder:
        check_outside(inputs, output)
        check_unused(Path(output))
        if format_ is not Format.JSONL:
            raise bad_input(output, None, "shards are written only as JSON Lines", "Give a file as the output")


def check_not_shards(output: str) -> None:
    if names_folder(output):
        fault = "a stream is one sequence, so it is not written as shards"
        raise bad_input(output, None, fault, "Give one file as the output")


@contextmanager
def linked_records(
    linker: RecordLinker, stream_pipe: StreamingCoref | None, inputs: list[str], reading: Reading, workers: Workers
) -> Iterator[Iterator[Record]]:
    documents, from_files = documents_in(inputs, reading), are_files(inputs)
    if stream_pipe:
        stream = stream_pipe.stream
        with workers.annotated(linker, stream, documents, from_files=from_files) as annotated:
            yield (clustered(stream, document) for document in annotated)
    else:
        with workers.linked(linker, documents, from_files=from_files, as_lines=False) as records:
            yield records


def write_linked(
    linker: RecordLinker,
    stream_pipe: StreamingCoref | None,
    inputs: list[str],
    reading: Reading,
    output: str,
    format_: Format,
    workers: Workers,
    progress: Progress = lambda items, _: nullcontext(items),
) -> int:
    """Returns the number of documents."""
    if workers.on_ray and names_folder(output):
        if stream_pipe:
            check_not_shards(output)
        shards = linked_shards(linker, inputs, reading, Path(output), workers.number)
        with closing(shards), progress(shards, "shards") as counts:
            return sum(counts)
    numbers = count()

    def numbered(results: Iterator[Any]) -> AbstractContextManager[Iterator[Any]]:
        return progress((result for result, _ in zip(results, numbers, strict=False)), "documents")

    if format_ is Format.JSONL and not stream_pipe:
        linked = workers.linked(linker, documents_in(inputs, reading), from_files=are_files(inputs), as_lines=True)
        with linked as lines, numbered(lines) as counted_lines:
            _write_lines(counted_lines, output)
    else:
        with (
            linked_records(linker, stream_pipe, inputs, reading, workers) as records,
            numbered(records) as counted_records,
        ):
            write_documents(counted_records, output, format_)
    return next(numbers)


def _write_lines(lines: Iterable[bytes], output: str) -> None:
    is_standard = output == STANDARD_STREAM
    with nullcontext(sys.stdout.buffer) if is_standard else whole_file(Path(output)) as file:
        for line in lines:
            file.write(line)
            if is_standard:
                file.flush()
