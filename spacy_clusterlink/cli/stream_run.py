"""Run a command's documents through a stream, with or without a stored state."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from ..errors import bad_input
from ..io.documents.readers import documents_in, read_documents
from ..io.documents.reading import Reading
from ..io.documents.records import InputRecord
from ..io.files import STANDARD_STREAM
from ..pipeline.mention_encoder import models_in
from ..pipeline.records import RecordLinker
from ..run.pipes import run_pipe
from ..run.runs import STATE_FILES, FileRun, abandon, unfinished_run
from ..run.workers import Workers
from ..streaming import records
from ..streaming.settings import Settings
from ..streaming.storage import State, locked
from ..streaming.stream import Stream
from ..types import Record
from .destination import Destination
from .options import are_files, check_outside
from .pipelines import blank_pipeline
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
        linker: RecordLinker | None,
        workers: Workers,
    ) -> None:
        """Without a `linker`, the documents must give their own spans."""
        self._inputs, self._reading, self._options, self._model = inputs, reading, options, model
        self._linker, self._finds_mentions, self._workers = linker, linker is not None, workers
        self._stack = ExitStack()
        self._destination, self._output = destination, destination.path
        self._reads_files = are_files(inputs)
        self._defaults = Settings(find_model=None if linker is None else partial(models_in, linker.nlp))

    def run(self, print_record: Callable[[Record, int], None]) -> None:
        state, final = self._options.state, self._options.final
        with self._stack:
            if state is None:
                self._run(final, print_record)
                return
            try:
                self._run_with_state(state, final, self._options.checkpoint)
            except OSError as error:  # a failed write names no file
                error.filename = error.filename or f"{state} or the output"
                raise

    def _run(self, final: bool, print_record: Callable[[Record, int], None]) -> None:
        stream = self._stream(None, None)
        results = (records.clustered(stream, each) for each in self._counted(self._read(), stream))
        results_out = records.finalised(results) if final else results
        if self._destination.wants_table:
            for position, record in enumerate(results_out, 1):
                print_record(record, position)
        else:
            self._destination.write(results_out)

    def _run_with_state(self, path: Path, final: bool, interval: float) -> None:
        if Path(self._output).resolve() in [path.resolve() / name for name in STATE_FILES]:
            raise bad_input(self._output, None, "the state needs this name for itself", "Give the output another")
        check_outside(self._inputs, path)
        folder = self._stack.enter_context(locked(path))
        stored = folder.read()
        unfinished = unfinished_run(folder, stored)
        output = Path(self._output)
        if self._reads_files and self._output != STANDARD_STREAM and (output.is_file() or not output.exists()):
            run = FileRun(folder, stored, unfinished, self._read, output, final)
            stream = self._stream(run.state, path)
            run.run(stream, lambda documents: self._counted(documents, stream), interval)
        else:
            stream = self._stream(stored, path)

            def save() -> None:
                folder.write(stream.to_state())
                abandon(folder, unfinished)

            run_pipe(stream, self._counted(self._read(), stream), self._output, final, save, interval)

    def _stream(self, state: State | None, source: object) -> Stream:
        pipe = self._linker.stream_pipe if self._linker else None
        if pipe and state is None:
            state, source = pipe.stream.to_state(), self._model
        settings = pipe.settings if pipe else self._defaults
        return self._options.stream(settings, state, source, self._dev)

    def _read(self) -> Iterator[InputRecord]:
        documents = documents_in(self._inputs, self._reading)
        return documents if self._finds_mentions else _with_spans(documents)

    def _dev(self, path: str, stream: Stream) -> Iterable[records.Annotated]:
        return self._annotated(read_documents([path]), stream, Workers())

    def _annotated(
        self, documents: Iterator[InputRecord], stream: Stream, workers: Workers
    ) -> Iterator[records.Annotated]:
        if self._linker is None and stream.encoder.needs_spans:  # other encoders read only the text and offsets
            self._linker = RecordLinker(blank_pipeline())
        return self._stack.enter_context(
            workers.annotated(self._linker, stream, documents, from_files=self._reads_files)
        )

    def _counted(self, documents: Iterator[InputRecord], stream: Stream) -> Iterator[records.Annotated]:
        documents = documents if self._model else _warned(documents, self._finds_mentions)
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
