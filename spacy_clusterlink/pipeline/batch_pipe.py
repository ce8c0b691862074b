"""A component that is quicker on many Docs at once."""

from collections.abc import Iterable, Iterator, Sequence

from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.util import minibatch

from ..io.documents.batches import BATCH_SIZE


class BatchPipe(Pipe):
    def annotate(self, docs: Sequence[Doc]) -> None:
        raise NotImplementedError

    def __call__(self, doc: Doc) -> Doc:
        self.annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        # Small batches leave what they computed in the caches, for the later components.
        for docs in minibatch(stream, min(batch_size, BATCH_SIZE)):
            try:
                self.annotate(docs)
            except Exception:  # again one by one, so that the error handler gets only the Doc at fault
                yield from super().pipe(docs)
            else:
                yield from docs
