"""A labelled document. Training needs only a text and offsets, so no span is lost to tokens, overlaps or alignment."""

from typing import NamedTuple


class GoldSpan(NamedTuple):
    start: int
    end: int
    label: str
    ids: tuple[str, ...] | None  # empty for a gold NIL, and None if the span is unlabelled


class GoldDocument(NamedTuple):
    text: str
    spans: tuple[GoldSpan, ...]
