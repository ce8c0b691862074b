"""An approximate index of a stream's dense vectors: FAISS's inverted file, with removal.

Vectors and centres are rounded to whole numbers whose dot products are exact in float32. So no result depends on the
order of a sum, and with it on batches, threads or a vector's place in its cell.
"""

import math
from collections.abc import Callable
from typing import Any

import faiss
import numpy as np

from ...kernels.inverted_lists import with_room

_LENGTH = 2048  # float16 holds every whole number up to this
_ROUNDING = 0.005  # more than rounding changes a cosine
_PROBES = 24
_SAMPLE_PER_CELL, _ROUNDS = 16, 4
_BATCH = 2048

Vectors = Callable[[np.ndarray], np.ndarray]  # of some rows


def _rounded(vectors: np.ndarray) -> np.ndarray:
    lengths = np.sqrt(np.square(vectors).sum(axis=-1, keepdims=True))
    return np.rint(vectors * (_LENGTH / np.maximum(lengths, 1e-30))).astype(np.float32)


def _batches(items: np.ndarray) -> list[np.ndarray]:
    return np.split(items, range(_BATCH, len(items), _BATCH))


def _spread(items: np.ndarray, count: int) -> np.ndarray:
    count = min(count, len(items))
    return items[np.arange(count) * len(items) // count]


def fitted_centres(rows: np.ndarray, vectors: Vectors) -> np.ndarray:
    """Spherical k-means on an even sample. FAISS's own would give other centres on another processor."""
    cells = 4 * math.isqrt(len(rows))
    sample = _rounded(vectors(_spread(rows, _SAMPLE_PER_CELL * cells)))
    centres = _spread(sample, cells)
    for _ in range(_ROUNDS):
        sums = centres.astype(np.float64)  # so that an empty cell keeps its centre
        for batch in _batches(sample):
            np.add.at(sums, (batch @ centres.T).argmax(axis=1), batch.astype(np.float64))
        centres = _rounded(sums)
    return centres


class DenseCells:
    def __init__(self, centres: np.ndarray, vectors: Vectors) -> None:
        self.centres, self._vectors = centres.astype(np.float32), vectors
        count, width = centres.shape
        self._index: Any = faiss.IndexIVFScalarQuantizer(
            faiss.IndexFlatIP(width), width, count, faiss.ScalarQuantizer.QT_fp16, faiss.METRIC_INNER_PRODUCT, False
        )
        self._index.is_trained, self._index.nprobe = True, min(_PROBES, count)
        self._ties = np.arange(count) / (2 * count)  # the first of equal cells wins
        self._places = np.zeros((0, 2), np.int32)  # by row: its cell, and its place there
        self._last = (b"", 0)  # the last query and its cell, since it is usually added next

    @property
    def _lists(self) -> Any:
        """They are changed directly: `add` and `remove_ids` start threads, and the second reads every list."""
        return self._index.invlists

    def cells_of(self, rows: np.ndarray) -> np.ndarray:
        return self._places[rows, 0]

    def extend(self, rows: np.ndarray, cells: np.ndarray | None = None) -> None:
        if cells is None:
            nearest = [(_rounded(self._vectors(batch)) @ self.centres.T).argmax(axis=1) for batch in _batches(rows)]
            cells = np.concatenate(nearest)
        order = np.argsort(cells, kind="stable")
        self._places = with_room(self._places, rows.max() + 1)
        for members in np.split(order, np.flatnonzero(np.diff(cells[order])) + 1):
            self._append(int(cells[members[0]]), rows[members], _rounded(self._vectors(rows[members])))

    def add(self, row: int) -> None:
        rows = np.array([row], np.int64)
        vector = _rounded(self._vectors(rows))
        cell = self._last[1] if vector.tobytes() == self._last[0] else int((self.centres @ vector[0]).argmax())
        self._places = with_room(self._places, row + 1)
        self._append(cell, rows, vector)

    def _append(self, cell: int, rows: np.ndarray, vectors: np.ndarray) -> None:
        codes = vectors.astype(np.float16).view(np.uint8)
        first = self._lists.add_entries(cell, len(rows), faiss.swig_ptr(rows), faiss.swig_ptr(codes))
        self._places[rows, 0], self._places[rows, 1] = cell, np.arange(first, first + len(rows))

    def remove(self, row: int) -> None:
        cell, place = self._places[row].tolist()
        last = self._lists.list_size(cell) - 1
        if place != last:
            moved = self._lists.get_single_id(cell, last)
            self._lists.update_entry(cell, place, moved, self._lists.get_single_code(cell, last))
            self._places[moved, 1] = place
        self._lists.resize(cell, last)

    def candidates(self, query: np.ndarray, floor: float) -> tuple[np.ndarray, np.ndarray]:
        """The rows in the nearest cells whose cosine may be above the floor, and numbers that rank them."""
        vector = _rounded(query[None])
        distances = self._ties - self.centres @ vector[0]
        cells = distances.argpartition(self._index.nprobe - 1)[None, : self._index.nprobe]
        self._last = (vector.tobytes(), int(distances.argmin()))
        radius = max(floor - _ROUNDING, 0) * _LENGTH**2
        unused = np.zeros(cells.shape, np.float32)
        _, scores, rows = self._index.range_search_preassigned(vector, radius, cells, unused)
        return rows, scores
