"""Group documents into batches. Those before a bad one come out before its error does."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from .records import InputRecord

BATCH_SIZE = 64
_BATCH_CHARACTERS = 200_000  # so that long documents are spread over the workers too

DocumentT = TypeVar("DocumentT")


def full_batches(documents: Iterable[InputRecord], size: int = BATCH_SIZE) -> Iterator[list[InputRecord]]:
    """For files. The batches, and so a model's rounding, are the same however many workers there are."""
    return bounded_batches(documents, size, lambda document: len(document.record["text"]), _BATCH_CHARACTERS)


def bounded_batches(
    documents: Iterable[DocumentT], size: int, length_of: Callable[[DocumentT], int], enough: int
) -> Iterator[list[DocumentT]]:
    """A batch ends at `size` documents, or once their lengths add up to `enough`."""
    batch: list[DocumentT] = []
    length = 0
    try:
        for document in documents:
            batch.append(document)
            length += length_of(document)
            if len(batch) >= size or length >= enough:
                yield batch
                batch, length = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
