"""An encoder that a user registered: a function from a document's spans to a row for each."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ...errors import ClusterlinkError
from ..clustering.clusters import Entry
from ..memory.vectors import Block, dense_block, feature_id, sparse_block
from .encoder import Encoder, StreamMention, plain_key

_CURE = "Return a row for each span: all lists of as many finite numbers, or all dicts from features to weights"


class RegisteredEncoder(Encoder):
    default_threshold = 0.8
    needs_spans = True

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function
        self._width: int | None = None  # of the stream's rows so far; 0 if they are sparse

    def finish(self, text: str, mentions: Sequence[StreamMention], draft: None) -> list[Entry]:
        rows = self._function([mention.span for mention in mentions])
        try:
            blocks = [_block(row) for row in (_sparse_rows(rows) if sparse.issparse(rows) else rows)]
        except (TypeError, ValueError) as error:
            raise ClusterlinkError(f"The stream's encoder returned unusable rows ({error}). {_CURE}.") from error
        if len(blocks) != len(mentions):
            raise ClusterlinkError(f"The stream's encoder gave {len(blocks)} rows for {len(mentions)} spans. {_CURE}.")
        widths = {len(block.weight_array()) if block.features is None else 0 for block in blocks}
        if len(widths | ({self._width} - {None})) > 1:
            raise ClusterlinkError(f"The stream's encoder changed the size of its rows. {_CURE}.")
        self._width = next(iter(widths), self._width)
        names = [mention.name(text) for mention in mentions]
        return [
            Entry(name, mention.label, plain_key(name), (block,))
            for name, mention, block in zip(names, mentions, blocks, strict=True)
        ]

    def to_state(self) -> dict[str, Any]:
        return {"width": self._width}

    def load_state(self, state: dict[str, Any]) -> None:
        self._width = state.get("width")


def _sparse_rows(matrix: Any) -> list[dict[int, float]]:
    rows = sparse.lil_array(matrix)
    return [dict(zip(*row, strict=True)) for row in zip(rows.rows, rows.data, strict=True)]


def _block(row: Any) -> Block:
    if isinstance(row, Mapping):
        weights = {feature_id(str(feature)): float(weight) for feature, weight in row.items()}
        if not all(map(math.isfinite, weights.values())):
            raise ValueError("a weight is not finite")
        return sparse_block(dict(sorted(weights.items())))  # sorted, because a set's order changes between runs
    values = np.asarray(row, np.float64)
    if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
        raise ValueError("a row is empty, nested or not finite")
    return dense_block(values)
