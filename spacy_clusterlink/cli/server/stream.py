"""The server's stream. A request's documents are all stored before it is answered, or none of them is.

Each save writes the whole stream. A journal would hold documents' text, and every command would have to replay it.
"""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

from fastapi import HTTPException
from spacy.language import Language

from ...io.documents.records import InputRecord
from ...io.files import STANDARD_STREAM
from ...pipeline.mention_encoder import models_in
from ...pipeline.pipeline_linker import stream_pipe_of
from ...run.file_run import recover, undo_unfinished_run
from ...run.workers import Workers
from ...streaming.records import Annotated, clustered
from ...streaming.settings import Settings
from ...streaming.storage import State, StateFolder, locked
from ...streaming.stream import Stream
from ...types import Record
from ..linker_flags import OpenLinker
from ..stream_options import StreamOptions
from .limits import RETRY_LATER
from .metrics import Metrics
from .receipts import Receipts

logger = logging.getLogger(__name__)


class Batch(NamedTuple):
    """One request."""

    documents: list[InputRecord]
    body: bytes
    key: str | None  # which a retry repeats


class ServedStream:
    """It is not for threads to share."""

    def __init__(self, stream: Stream, state: State | None, folder: StateFolder | None, metrics: Metrics) -> None:
        self._stream, self._receipts = stream, Receipts(state)
        self._folder, self._metrics = folder, metrics
        self._is_ahead = False  # of what is stored

    @property
    def is_stored(self) -> bool:
        return self._folder is not None

    def add(self, opened: OpenLinker, batches: list[Batch]) -> list[list[Record]]:
        """Each batch's output records. After an error, the stream is as it was stored."""
        if self._is_ahead and self._folder and (state := self._folder.read()):
            self._stream = Stream.from_state(state, self._stream.settings, self._folder.path)
            self._receipts, self._is_ahead = Receipts(state), False
        results = [self._added(opened, batch) for batch in batches]
        try:
            if self._is_ahead:
                self.save()
        except OSError as error:
            logger.error("The stream cannot be stored (%s). Check the disk that holds --state.", error.strerror)
            detail = f"The stream cannot be stored ({error.strerror}). Send the request again later."
            raise HTTPException(503, detail, RETRY_LATER) from None
        return results

    def _added(self, opened: OpenLinker, batch: Batch) -> list[Record]:
        if batch.key and (earlier := self._receipts.answer(batch.key, batch.body, batch.documents)) is not None:
            return earlier
        stream, records = self._stream, []
        stream.second_look = look = opened.second_look  # it belongs to the KB, which may have changed
        documents = look.guarded(iter(batch.documents)) if look else batch.documents
        with Workers().annotated(opened.linker, stream, documents, from_files=True) as annotated:
            # All are linked before any is added, unless the encoder reads spaCy's spans, which do not last.
            linked: Iterable[Annotated] = annotated if stream.encoder.needs_spans else list(annotated)
            for document in linked:
                self._is_ahead = True
                records.append(clustered(stream, document))
        if batch.key and records:
            self._receipts.keep(batch.key, batch.body, records)
        return records

    def save(self) -> None:
        if self._folder:
            with self._metrics.save_seconds.time():
                self._folder.write(self._stream.to_state() | self._receipts.to_state())
        self._is_ahead = False


@contextmanager
def served_stream(
    options: StreamOptions | None, nlp: Language | None, model: str | None, metrics: Metrics
) -> Iterator[ServedStream | None]:
    """The stream of `--discover`, which gives `options`, or else the pipeline's own if it has one."""
    if options is None:
        pipe = stream_pipe_of(nlp)
        yield ServedStream(pipe.stream, None, None, metrics) if pipe else None
    elif options.state is None:
        yield ServedStream(_stream(options, nlp, model, None), None, None, metrics)
    else:
        with locked(options.state) as folder:
            saved = recover(folder, Path(STANDARD_STREAM), final=False)  # as a run on a pipe does
            stream = _stream(options, nlp, model, saved.stream)
            stream.runs = saved.runs
            served = ServedStream(stream, saved.stream, folder, metrics)
            served.save()  # so that the first request too has a state to go back to
            undo_unfinished_run(folder)
            del saved, stream  # this frame lasts as long as the server
            yield served


def _stream(options: StreamOptions, nlp: Language | None, model: str | None, state: State | None) -> Stream:
    """As `link --discover` makes it. The server tunes nothing, so it has no dev documents."""
    source: object = options.state
    if pipe := stream_pipe_of(nlp):
        state, source = (pipe.stream.to_state(), model) if state is None else (state, source)
    settings = pipe.settings if pipe else Settings(find_model=None if nlp is None else partial(models_in, nlp))
    return options.stream(settings, state, source, lambda *_: ())
