"""Group documents into batches. Those before a bad one come out before its error does."""

from collections.abc import Iterable, Iterator

from .records import InputRecord

BATCH_SIZE = 64
_BATCH_CHARACTERS = 200_000  # so that long documents are spread over the workers too


def full_batches(documents: Iterable[InputRecord], size: int = BATCH_SIZE) -> Iterator[list[InputRecord]]:
    """For files. The batches, and so a model's rounding, are the same however many workers there are."""
    batch: list[InputRecord] = []
    characters = 0
    try:
        for document in documents:
            batch.append(document)
            characters += len(document.record["text"])
            if len(batch) == size or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
    except Exception:
        if batch:
            yield batch
        raise
    if batch:
        yield batch
