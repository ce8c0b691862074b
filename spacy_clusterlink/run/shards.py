"""Link each input file to a file of its own. Ray's workers read and write them, so no document passes the driver."""

import logging
import os
import shutil
from collections.abc import Generator, Iterator, Sequence
from contextlib import chdir, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from itertools import chain
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from typing import NamedTuple

from ..errors import ClusterlinkError, bad_input, refuse
from ..io.documents.batches import full_batches
from ..io.documents.folders import document_files
from ..io.documents.readers import Reading, documents_in
from ..io.documents.records import InputRecord
from ..io.documents.writers import json_line
from ..io.files import STANDARD_STREAM, format_suffix
from ..io.whole_writes import whole_file, whole_folder
from ..linking.linker import RecordLinker

_NOT_SHARED = "Keep the input and the output on a disk that every machine mounts, or give a file as the output"

logger = logging.getLogger(__name__)


class Shard(NamedTuple):
    input: str
    output: Path


def names_folder(output: str) -> bool:
    return output != STANDARD_STREAM and (output.endswith(("/", os.sep)) or Path(output).is_dir())


def check_unused(folder: Path) -> None:
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise bad_input(folder, None, "the output folder is in use", "Name one that is new or empty")


def linked_shards(
    linker: RecordLinker, inputs: list[str], reading: Reading, folder: Path, workers: int | None
) -> Generator[int, None, None]:
    """Each shard's number of documents, as it is written. The folder appears once all of them are."""
    from .ray_pool import RayPool, cluster_cpus

    files = [str(file) for file in document_files(inputs, refuse)]
    digits, total, has_warned = max(5, len(str(len(files)))), 0, False
    with whole_folder(folder) as draft:
        shards = [Shard(file, draft / f"{n:0{digits}}-{_stem(file)}.jsonl") for n, file in enumerate(files)]
        size = max(1, min(workers or cluster_cpus(), len(shards)))
        with RayPool(_ShardLinking(linker, reading, Path.cwd()), size, depth=1) as pool:
            for count, warnings in pool.results([shard] for shard in shards):
                for warning in warnings:
                    logger.warning("%s", warning)
                total, has_warned = total + count, has_warned or bool(warnings)
                yield count
        if reading.skip_bad and has_warned and not total:
            raise ClusterlinkError("Every document was skipped, so nothing is written. Mend the faults listed above.")
        for leftover in list(draft.glob(".*")):  # the drafts of a worker that died
            shutil.rmtree(leftover, ignore_errors=True)
        check_unused(folder)


def _stem(file: str) -> str:
    name = Path(file).name.removesuffix(".gz")
    return name[: len(name) - len(format_suffix(file))][:50]


@dataclass(frozen=True)
class _ShardLinking:
    linker: RecordLinker
    reading: Reading
    origin: Path  # where relative names start. They are kept as given, since ids and messages repeat them.

    def __call__(self, shards: Sequence[Shard]) -> Iterator[tuple[int, list[str]]]:
        for shard in shards:
            for path in (self.origin / shard.input, shard.output.parent):
                if not path.exists():
                    raise bad_input(path, None, "a machine of the Ray cluster cannot see this", _NOT_SHARED)
            count = 0
            place = nullcontext() if Path(shard.input).is_absolute() else chdir(self.origin)
            with place, _kept_warnings() as warnings, whole_file(shard.output) as file:
                batches = full_batches(self._documents(shard.input))
                for record in chain.from_iterable(map(self.linker.link_batch, batches)):
                    file.write(json_line(record))
                    count += 1
            yield count, [warnings.get().getMessage() for _ in range(warnings.qsize())]

    def _documents(self, path: str) -> Iterator[InputRecord]:
        with suppress(ClusterlinkError) if self.reading.skip_bad else nullcontext():  # one shard may be all bad
            yield from documents_in([path], self.reading)


@contextmanager
def _kept_warnings() -> Iterator[SimpleQueue[logging.LogRecord]]:
    """Nobody sees a worker's log, so they go back to the driver."""
    kept: SimpleQueue[logging.LogRecord] = SimpleQueue()
    package, handler = logging.getLogger("spacy_clusterlink"), QueueHandler(kept)
    handler.setLevel(logging.WARNING)
    package.addHandler(handler)
    try:
        yield kept
    finally:
        package.removeHandler(handler)
