"""`clusterlink cluster`"""

import logging
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

from ..corpora.document import Document, Record
from ..corpora.readers import read_documents
from ..corpora.writers import write_documents
from ..errors import ClusterlinkError, bad_input
from ..files import STANDARD_STREAM
from ..pipeline.mention_encoder import models_in
from ..pipeline.records import RecordLinker
from ..streaming import records
from ..streaming.pipes import run_pipe
from ..streaming.runs import STATE_FILES, FileRun, abandon, unfinished_run
from ..streaming.settings import DEFAULT_LIMIT, Settings
from ..streaming.storage import State, locked
from ..streaming.stream import Stream
from .options import Inputs, Lines, Output, check_paths
from .pipelines import blank_pipeline, import_code, loaded_pipeline
from .stream_options import Criterion, StreamOptions, parsed_limit
from .terminal import counted, print_table, working

_UNMARKED_DOCUMENTS = 100  # at the start of the input, before it is taken to have no spans at all
_ENCODER_HELP = (
    "names (default), features, or a registered function. With a trained --model: trained-names, mlm, relic, blink "
    "or hybrid."
)

logger = logging.getLogger(__name__)


def _text(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=help_)


def cluster(
    inputs: Inputs,
    model: Annotated[str | None, _text("PIPELINE", "A spaCy pipeline that finds or encodes mentions.")] = None,
    output: Output = None,
    encoder: Annotated[str | None, _text("E", _ENCODER_HELP)] = None,
    algorithm: Annotated[str | None, _text("A", "greedy (default), nearest, grinch, or a registered function.")] = None,
    policy: Annotated[
        str | None, _text("P", "window, cache, diversity, diversity-cache (default), or a registered function.")
    ] = None,
    limit: Annotated[str | None, _text("N", f"Mentions to hold, or 'none'. [default: {DEFAULT_LIMIT}]")] = None,
    stream_threshold: Annotated[float | None, _text("T", "Mentions join above this similarity.")] = None,
    tune: Annotated[str | None, _text("DEV", "Choose the threshold on these labelled documents.")] = None,
    tune_for: Annotated[
        Criterion | None, typer.Option(help="The best CoNLL F1 (default), or as many clusters as entities.")
    ] = None,
    train: Annotated[list[str] | None, _text("FILE", "Fit the idf of 'features' to this text. Repeatable.")] = None,
    ignore_labels: Annotated[bool, typer.Option("--ignore-labels", help="Let different labels join.")] = False,
    no_regain_ids: Annotated[
        bool, typer.Option("--no-regain-ids", help="Give an evicted entity a new id when it returns.")
    ] = False,
    state: Annotated[Path | None, _text("DIR", "Resume the stream stored here, or start one.")] = None,
    checkpoint: Annotated[float, typer.Option(min=0, metavar="SECONDS", help="Save the state this often.")] = 2.0,
    final: Annotated[bool, typer.Option("--final", help="Write every id at its last value, at the end.")] = False,
    code: Annotated[Path | None, _text("FILE", "Import this Python file, for its registered functions.")] = None,
    lines: Lines = False,
) -> None:
    """Cluster mentions across a stream of documents, with no KB and in bounded memory."""
    if tune is not None and stream_threshold is not None:
        raise ClusterlinkError("--tune and --stream-threshold contradict each other. Give one of them.")
    if tune_for and tune is None:
        raise ClusterlinkError("--tune-for applies only to tuning. Leave it out, or add --tune.")
    sources = [*inputs, *(train or ()), *([] if tune is None else [tune])]
    if sources.count(STANDARD_STREAM) > 1:
        raise ClusterlinkError("Standard input can be read only once. Give '-' for one input at most.")
    check_paths([*sources, str(code)] if code else sources, output)
    flags: dict[str, Any] = {
        "encoder": encoder,
        "algorithm": algorithm,
        "policy": policy,
        "threshold": stream_threshold,
    }
    flags |= {"ignore_labels": ignore_labels or None, "regain_ids": False if no_regain_ids else None}
    flags = {name: value for name, value in flags.items() if value is not None}
    if limit is not None:
        flags["limit"] = parsed_limit(limit)
    if code:
        import_code(code)
    options = StreamOptions(flags, train or [], tune, tune_for or Criterion.F1)
    with ExitStack() as stack:
        command = _Command(inputs, lines, model, output, options, stack)
        if state is None:
            command.run(final)
            return
        try:
            command.run_with_state(state, final, checkpoint)
        except OSError as error:  # a failed write names no file
            error.filename = error.filename or f"{state} or the output"
            raise


class _Command:
    def __init__(
        self,
        inputs: list[str],
        lines: bool,
        model: str | None,
        output: str | None,
        options: StreamOptions,
        stack: ExitStack,
    ) -> None:
        self._inputs, self._lines, self._model, self._options, self._stack = inputs, lines, model, options, stack
        self._output = output or STANDARD_STREAM
        self._on_terminal = self._output == STANDARD_STREAM and sys.stdout.isatty()
        self._wants_table = self._on_terminal and output is None
        self._reads_files = all(name != STANDARD_STREAM and Path(name).is_file() for name in inputs)
        with working("Loading the pipeline"):
            nlp = None if model is None else loaded_pipeline(model)
            self._linker = None if nlp is None else RecordLinker(nlp)
        self._defaults = Settings(find_model=None if nlp is None else partial(models_in, nlp))

    def run(self, final: bool) -> None:
        stream = self._stream(None, None)
        results = (records.clustered(stream, each) for each in self._counted(self._read(), stream))
        results_out = records.finalised(results) if final else results
        if self._wants_table:
            for position, record in enumerate(results_out, 1):
                _print_clusters(record, position)
        else:
            write_documents(results_out, self._output)

    def run_with_state(self, path: Path, final: bool, interval: float) -> None:
        if Path(self._output).resolve() in [path.resolve() / name for name in STATE_FILES]:
            raise bad_input(self._output, None, "the state needs this name for itself", "Give the output another")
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
            state, source = pipe._current().to_state(), self._model
        settings = pipe._settings() if pipe else self._defaults
        return self._options.stream(settings, state, source, lambda dev, s: self._annotated(read_documents([dev]), s))

    def _read(self) -> Iterator[Document]:
        documents = read_documents(self._inputs, lines=self._lines)
        return documents if self._model else _with_spans(documents)

    def _annotated(self, documents: Iterator[Document], stream: Stream) -> Iterable[records.Annotated]:
        if self._linker is None and not stream.encoder.needs_spans:  # the text and offsets are all that it reads
            return ((document.record, {}) for document in documents)
        self._linker = self._linker or RecordLinker(blank_pipeline())
        return self._linker.annotate_for_ever(documents, batched=self._reads_files)

    def _counted(self, documents: Iterator[Document], stream: Stream) -> Iterator[records.Annotated]:
        annotated = self._annotated(documents if self._model else _warned(documents), stream)
        return self._stack.enter_context(counted(annotated, "Clustering", "documents", shown=not self._on_terminal))


def _with_spans(documents: Iterator[Document]) -> Iterator[Document]:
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


def _warned(documents: Iterator[Document]) -> Iterator[Document]:
    warned = False
    for document in documents:
        if not warned and "spans" not in document.record:
            fault = "this document has no 'spans', so it and any like it get no mentions"
            logger.warning("%s", document.error(fault, "Give --model to find them"))
            warned = True
        yield document


def _print_clusters(record: Record, position: int) -> None:
    counts = Counter((span["text"], span["cluster"]) for span in record["spans"])
    rows = [[text, str(count), id_] for (text, id_), count in counts.items()]
    rows += [[f"(merged: {retired})", "", survivor] for retired, survivor in record.get("merged", {}).items()]
    print_table(str(record.get("id", f"Document {position}")), ["Mention", "Uses", "Cluster"], rows, numeric=["Uses"])
