"""The records that pass between the layers."""

from typing import Any

from numpy.typing import NDArray

NIL = "NIL"
DOCUMENT_ID_BYTES = 10  # a stream's ids have 8, which tells them from those that a linker gives within a document

Array = NDArray[Any]
Offsets = tuple[int, int]  # in characters: the start, and just past the end
Record = dict[str, Any]  # a document or a span, as JSON Lines holds it


def is_document_id(id_: object) -> bool:
    """Whether a cluster id holds only within its document."""
    return isinstance(id_, str) and id_.startswith(f"{NIL}:") and len(id_) == len(NIL) + 1 + 2 * DOCUMENT_ID_BYTES
