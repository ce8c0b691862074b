"""Write the `Span._` attributes of a user's own components to the output."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from spacy.tokens import Span

from ..errors import ClusterlinkError
from ..types import Offsets, Record

_TAKEN = frozenset(
    {"start", "end", "text", "label", "kb_id", "kb_ids", "name", "score", "cluster", "candidates", "why", "fragments"}
)


class SpanAttributes:
    def __init__(self, names: str | Iterable[str]) -> None:
        self.names = tuple(dict.fromkeys([names] if isinstance(names, str) else names))
        if taken := [name for name in self.names if name in _TAKEN]:
            raise ClusterlinkError(f"The output has a field '{taken[0]}' of its own. Give the attribute another name.")

    def add_to(self, record: Record, spans: Mapping[Offsets, Span]) -> None:
        for fields in record["spans"]:
            span = spans[fields["start"], fields["end"]]
            fields.update({name: _value(span, name) for name in self.names})


def _value(span: Span, name: str) -> Any:
    if not Span.has_extension(name):  # not sooner, since a component may register it when it first runs
        raise ClusterlinkError(
            f"Spans have no attribute '{name}'. Check its spelling, and that the pipeline or its code registers it."
        )
    value = span._.get(name)
    try:
        return json.loads(json.dumps(value, ensure_ascii=False, allow_nan=False, default=_from_numpy).encode())
    except (TypeError, ValueError, RecursionError) as error:
        raise ClusterlinkError(
            f"JSON cannot hold the attribute '{name}' of {span.text[:50]!r} ({error}). "
            "Set it to a string, a finite number, a boolean or None, or to a list or dict of those."
        ) from None


def _from_numpy(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"it has a value of type {type(value).__name__}")
