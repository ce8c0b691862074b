"""A component that is quicker on many Docs at once."""

from collections.abc import Iterable, Iterator, Sequence

from spacy.pipeline import Pipe
from spacy.tokens import Doc

from ..io.documents.batches import bounded_batches

# Such batches leave what they computed in the caches, for the later components, and need little memory.
_BATCH_TOKENS = 40_000


class BatchPipe(Pipe):
    def annotate(self, docs: Sequence[Doc]) -> None:
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        self.annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in bounded_batches(stream, batch_size, len, _BATCH_TOKENS):
            try:
                self.annotate(docs)
            except Exception:  # again one by one, so that the error handler gets only the Doc at fault
                yield from super().pipe(docs)
            else:
                yield from docs
