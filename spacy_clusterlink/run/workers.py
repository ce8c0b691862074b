"""Run documents through a pipeline in this process, in several, or on Ray. The results are the same, and in order."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from itertools import chain
from typing import Any, NamedTuple

import spacy

from ..io.documents.batches import BATCH_SIZE, full_batches
from ..io.documents.records import MAX_TEXT_LENGTH, InputRecord
from ..linking.linker import RecordLinker
from ..pipeline.pipeline_linker import PipelineLinker
from ..streaming.records import Annotated
from ..streaming.stream import Stream
from .batches import arrived_batches
from .outcomes import Work
from .pool import Pool
from .ray_connection import connected
from .work import Annotating, Drafting, Linking


class Workers(NamedTuple):
    number: int | None = None  # by default one, or on Ray, one for each CPU
    on_ray: bool = False  # the program is connected to it

    @property
    def are_elsewhere(self) -> bool:
        return self.on_ray or (self.number or 1) > 1

    @contextmanager
    def linked(
        self, linker: RecordLinker, documents: Iterable[InputRecord], *, from_files: bool, as_lines: bool
    ) -> Iterator[Iterator[Any]]:
        with self._results(Linking(linker, as_lines), documents, from_files) as results:
            yield results

    @contextmanager
    def annotated(
        self, linker: RecordLinker | None, stream: Stream, documents: Iterable[InputRecord], *, from_files: bool
    ) -> Iterator[Iterator[Annotated]]:
        """Ready for the stream to cluster. Without a `linker`, the documents' own spans are the mentions."""
        batches = full_batches(documents, BATCH_SIZE if from_files else 1)
        if stream.encoder.needs_spans:  # other encoders read only the text and offsets
            pipeline = linker if isinstance(linker, PipelineLinker) else PipelineLinker(_tokenizing(), first=linker)
            if self.are_elsewhere:
                with self._results(Annotating(pipeline), documents, from_files) as results:
                    yield pipeline.restored(results)
            else:
                yield chain.from_iterable(map(pipeline.with_spans, batches))
        elif not self.are_elsewhere and linker:
            yield ((record, {}) for batch in batches for record in linker.link_batch(batch))
        elif not self.are_elsewhere:
            yield ((document.record, {}) for document in documents)
        else:
            with self._results(Drafting(linker, stream.drafter()), documents, from_files) as results:
                yield results

    @contextmanager
    def _results(self, work: Work, documents: Iterable[Any], from_files: bool) -> Iterator[Iterator[Any]]:
        batches: Iterator[Sequence[Any]] = full_batches(documents) if from_files else arrived_batches(documents)
        if self.on_ray:
            from .ray_pool import RayPool

            with RayPool(work, self.number) as cluster:
                yield cluster.results(batches)
        elif self.number and self.number > 1:
            with Pool(work, self.number) as pool:
                yield pool.results(batches)
        else:
            yield chain.from_iterable(map(work, batches))


def _tokenizing() -> spacy.Language:
    nlp = spacy.blank("en")
    nlp.max_length = MAX_TEXT_LENGTH
    return nlp


@contextmanager
def workers_on(ray_address: str | None, number: int | None) -> Iterator[Workers]:
    with nullcontext() if ray_address is None else connected(ray_address):
        yield Workers(number, ray_address is not None)
