"""Run a command's documents through a stream, with or without a stored state."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..errors import bad_input
from ..io.documents.destination import Destination
from ..io.documents.readers import Reading, documents_in, read_documents
from ..io.documents.records import InputRecord
from ..io.files import STANDARD_STREAM
from ..linking.linker import RecordLinker
from ..pipeline.mention_encoder import models_in
from ..pipeline.pipeline_linker import stream_pipe_of
from ..run.file_run import STATE_FILES, FileRun, recover
from ..run.paths import are_files, check_outside
from ..run.pipe_run import PipeRun
from ..run.provenance import provenance
from ..run.workers import Workers
from ..streaming.records import Annotated, clustered, with_final_ids
from ..streaming.second_look import SecondLook
from ..streaming.settings import Settings
from ..streaming.storage import State, locked
from ..streaming.stream import Stream
from ..types import Record
from .stream_options import StreamOptions
from .terminal import counted

_UNMARKED_DOCUMENTS = 100  # at the start of the input, before it is taken to have no spans at all

logger = logging.getLogger(__name__)


class StreamRun:
    def __init__(
        self,
        inputs: list[str],
        reading: Reading,
        destination: Destination,
        options: StreamOptions,
        model: str | None,
        nlp: Language | None,
        linker: RecordLinker | None,
        workers: Workers,
        link_flags: dict[str, Any],
        second_look: SecondLook | None = None,
    ) -> None:
        """Without a `linker`, the documents must give their own spans.

        `link_flags` are the flags that change the linker's results, by name, with None for those that were left out.
        """
        self._inputs, self._reading, self._destination = inputs, reading, destination
        self._options, self._model, self._link_flags = options, model, link_flags
        self._linker, self._finds_mentions, self._workers = linker, linker is not None, workers
        self._second_look = second_look
        self._stack = ExitStack()
        self._reads_files = are_files(inputs)
        self._defaults = Settings(find_model=None if nlp is None else partial(models_in, nlp))
        self._stream_pipe = stream_pipe_of(nlp)

    def run(self, print_record: Callable[[Record, int], None]) -> None:
        state = self._options.state
        with self._stack:
            if state is None:
                self._run_without_state(print_record)
                return
            try:
                self._run_with_state(state)
            except OSError as error:  # a failed write names no file
                error.filename = error.filename or f"{state} or the output"
                raise

    def _run_without_state(self, print_record: Callable[[Record, int], None]) -> None:
        stream = self._stream(None, None)
        records: Iterator[Record] = (clustered(stream, document) for document in self._counted(self._read(), stream))
        if self._options.final:
            records = with_final_ids(records)
        if self._destination.wants_table:
            for position, record in enumerate(records, 1):
                print_record(record, position)
        else:
            self._destination.write(records)

    def _run_with_state(self, path: Path) -> None:
        options, output = self._options, Path(self._destination.path)
        if output.resolve() in [path.resolve() / name for name in STATE_FILES]:
            raise bad_input(output, None, "the state needs this name for itself", "Give the output another")
        check_outside(self._inputs, path)
        folder = self._stack.enter_context(locked(path))
        saved = recover(folder, output, options.final)
        writes_file = self._destination.path != STANDARD_STREAM and (output.is_file() or not output.exists())
        if self._reads_files and writes_file:
            indexes = self._linker.indexes() if self._linker else []
            flags = self._link_flags | {"--numeric": options.flags.get("numeric")}
            made_by = provenance(indexes, self._model, options.code, flags, written=[path, output])
            run = FileRun(folder, saved, self._read, output, options.final, made_by)
            stream = self._stream(run.state, path)
            run.run(stream, lambda documents: self._counted(documents, stream), options.checkpoint)
        else:
            stream = self._stream(saved.stream, path)
            documents = self._counted(self._read(), stream)
            PipeRun(folder, saved, stream, self._destination.path).run(documents, options.final, options.checkpoint)

    def _stream(self, state: State | None, source: object) -> Stream:
        pipe = self._stream_pipe
        if pipe and state is None:
            state, source = pipe.stream.to_state(), self._model
        settings = pipe.settings if pipe else self._defaults
        return self._options.stream(settings, state, source, self._dev)

    def _read(self) -> Iterator[InputRecord]:
        documents = documents_in(self._inputs, self._reading)
        return documents if self._finds_mentions else _with_spans(documents)

    def _dev(self, path: str, stream: Stream) -> Iterable[Annotated]:
        return self._annotated(read_documents([path]), stream, Workers())

    def _annotated(self, documents: Iterator[InputRecord], stream: Stream, workers: Workers) -> Iterator[Annotated]:
        return self._stack.enter_context(
            workers.annotated(self._linker, stream, documents, from_files=self._reads_files)
        )

    def _counted(self, documents: Iterator[InputRecord], stream: Stream) -> Iterator[Annotated]:
        documents = documents if self._model else _warned(documents, self._finds_mentions)
        if self._second_look:
            stream.second_look, documents = self._second_look, self._second_look.guarded(documents)
        annotated = self._annotated(documents, stream, self._workers)
        return self._stack.enter_context(
            counted(annotated, "Clustering", "documents", shown=not self._destination.on_terminal)
        )


def _with_spans(documents: Iterator[InputRecord]) -> Iterator[InputRecord]:
    """Refuses input that marks no mentions, since nothing would find them."""
    waiting = []
    for document in documents:
        waiting.append(document)
        if "spans" in document.record or len(waiting) == _UNMARKED_DOCUMENTS:
            break
    if waiting and "spans" not in waiting[-1].record:
        cure = "Give --model to find the mentions, such as en_core_web_sm"
        raise waiting[0].error("the documents have no 'spans'", cure)
    yield from waiting
    yield from documents


def _warned(documents: Iterator[InputRecord], has_kb: bool) -> Iterator[InputRecord]:
    warned = False
    for document in documents:
        if not warned and "spans" not in document.record:
            found = "only the KB's names, and nothing new" if has_kb else "no mentions"
            fault = f"this document has no 'spans', so it and any like it get {found}"
            logger.warning("%s", document.error(fault, "Give --model to find the mentions"))
            warned = True
        yield document
