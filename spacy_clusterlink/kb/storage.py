"""Arrays on disk: plain .npy files, memory-mapped, and never pickled."""

import os
from array import array
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.lib import format as npy
from scipy.sparse import csr_matrix

from ..kernels.lookups import SortedHashes, Utf8Table
from ..kernels.lookups import hash_of as hash_of
from ..kernels.lookups import hashes as hashes
from ..kernels.tables import Lists
from ..types import Array
from .pages import MappedPages


def items_of(array: Array) -> memoryview:
    """A view whose items Python reads several times faster than an array's."""
    return np.ascontiguousarray(array, array.dtype.newbyteorder("=")).data.cast("B").cast(array.dtype.char)  # type: ignore[call-overload]


def positions(sorted_keys: Array, keys: Array) -> Array:
    """Where each key stands among the sorted ones, or -1."""
    if not len(sorted_keys):
        return np.full(len(keys), -1)
    places = np.minimum(sorted_keys.searchsorted(keys), len(sorted_keys) - 1)
    return np.where(sorted_keys[places] == keys, places, -1)


def offsets_of(lengths: Array | Sequence[int]) -> Array:
    offsets = np.zeros(len(lengths) + 1, np.int64)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def numbered(rows: Iterable[Iterable[str]], numbers: dict[str, int]) -> tuple[Array, Array]:
    """Rows of strings as a ragged table of numbers, and its offsets. New strings are added to `numbers`."""
    columns, offsets = array("i"), array("q", [0])
    for row in rows:
        columns.extend([numbers.setdefault(string, len(numbers)) for string in row])
        offsets.append(len(columns))
    return np.asarray(columns), np.asarray(offsets)


def row_items(offsets: Array, rows: Array) -> tuple[Array, Array]:
    """The positions of the items of some rows of a ragged table, and the rows' offsets among those."""
    starts = offsets[rows]
    lengths = offsets[rows + 1] - starts
    local = offsets_of(lengths)
    return np.repeat(starts - local[:-1], lengths) + np.arange(local[-1]), local


def owners(offsets: Array) -> Array:
    """The row of each item of a ragged table."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def top(scores: Array, count: int) -> Array:
    """Positions of the highest scores, best first. Of equal scores the earlier wins."""
    if len(scores) > count:
        kept = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
        return kept[np.argsort(-scores[kept], kind="stable")[:count]]
    return np.argsort(-scores, kind="stable")


class Strings(Utf8Table, Sequence[str]):
    """UTF-8 strings laid end to end, decoded only when asked for."""

    def __init__(self, data: Array, offsets: Array) -> None:
        super().__init__(data, offsets)
        self.data, self.offsets = data.data, offsets

    def __iter__(self) -> Iterator[str]:
        return map(self.__getitem__, range(len(self)))

    def last_bytes(self, rows: Array) -> Array:
        """None of the strings may be empty."""
        return np.asarray(self.data)[self.offsets[rows + 1] - 1]


class Folder:
    """Named arrays, string tables and sparse matrices in one folder."""

    def __init__(self, path: Path) -> None:
        self.path, self.pages = path, MappedPages()

    def array(self, name: str) -> Array:
        mapped = np.load(self.path / f"{name}.npy", mmap_mode="r", allow_pickle=False)
        self.pages.add(mapped.base)
        return np.asarray(mapped)

    def strings(self, name: str) -> Strings:
        return Strings(self.array(f"{name}.utf8"), self.array(f"{name}.offsets"))

    def rows(self, name: str) -> "SparseRows":
        return SparseRows(*(self.array(f"{name}.{part}") for part in ("offsets", "columns", "values")))

    def lookup(self, name: str) -> "Lookup":
        return Lookup(self.array(f"{name}.keys"), self.array(f"{name}.rows"))

    def put_lookup(self, name: str, keys: Array) -> None:
        lookup = Lookup.of(keys)
        self.put_array(f"{name}.keys", lookup.keys)
        self.put_array(f"{name}.rows", lookup.rows)

    def put_array(self, name: str, array: Array) -> None:
        with (self.path / f"{name}.npy").open("wb") as file:
            # Given a real file, NumPy writes through C, and a full disk can cut the array short without an error.
            npy.write_array(SimpleNamespace(write=file.write), array, allow_pickle=False)

    def append_strings(self, name: str, strings: Iterable[str]) -> None:
        encoded = list(map(str.encode, strings))
        self.append(f"{name}.utf8", np.frombuffer(b"".join(encoded), np.uint8))
        self.append_offsets(f"{name}.offsets", map(len, encoded))

    def has(self, name: str) -> bool:
        return (self.path / f"{name}.npy").exists()

    def append(self, name: str, rows: Array) -> None:
        """Add rows to an array, or begin it. The file ends up as if it had been saved whole."""
        if not self.has(name):
            return self.put_array(name, rows)
        with (self.path / f"{name}.npy").open("r+b") as file:
            npy.read_magic(file)
            (length, *others), _, dtype = npy.read_array_header_1_0(file)
            file.seek(0)  # the header is padded, with room for any length
            header = {"descr": dtype.str, "fortran_order": False, "shape": (length + len(rows), *others)}
            npy.write_array_header_1_0(file, header)
            file.seek(0, os.SEEK_END)
            file.write(np.ascontiguousarray(rows, dtype).data)

    def append_offsets(self, name: str, lengths: Iterable[int]) -> None:
        offsets = offsets_of(np.fromiter(lengths, np.int64))
        self.append(name, offsets[1:] + self.array(name)[-1] if self.has(name) else offsets)

    def put_rows(self, name: str, matrix: csr_matrix) -> None:
        self.put_array(f"{name}.offsets", matrix.indptr)
        self.put_array(f"{name}.columns", matrix.indices)
        self.put_array(f"{name}.values", matrix.data.astype(np.float32, copy=False))


class Lookup:
    """The rows that have a key, which is a hash."""

    def __init__(self, sorted_keys: Array, rows: Array) -> None:
        self.keys, self.rows, self.hashes = sorted_keys, rows, SortedHashes(sorted_keys, rows)

    @staticmethod
    def of(keys: Array) -> "Lookup":
        order = np.argsort(keys, kind="stable").astype(np.int32)
        return Lookup(keys[order], order)

    def __getitem__(self, key: Any) -> Array:
        return self.rows[self.hashes.span(key)]

    def has(self, keys: Array) -> Array:
        return positions(self.keys, keys) >= 0

    def first(self, keys: Array) -> Array:
        """The first row that has each key, or -1."""
        places = positions(self.keys, keys)
        return np.where(places >= 0, self.rows[places], -1) if len(self.rows) else places


class SparseRows:
    """A mapped sparse matrix. Unlike SciPy's, it opens without reading its arrays."""

    def __init__(self, offsets: Array, columns: Array, values: Array) -> None:
        self.offsets, self.columns, self.values = offsets, columns, values

    def row(self, row: int) -> tuple[Array, Array]:
        start, end = self.offsets[row], self.offsets[row + 1]
        return self.columns[start:end], self.values[start:end]

    def lengths(self, rows: Array) -> Array:
        return self.offsets[rows + 1] - self.offsets[rows]

    def weighted_sum(self, rows: Array, weights: Array, width: int) -> Array:
        """The dense vector Σ weights[i] · matrix[rows[i]]."""
        total = np.zeros(width, np.float32)
        for row, weight in zip(rows.tolist(), weights.astype(np.float32), strict=True):
            columns, values = self.row(row)
            np.add.at(total, columns, weight * values)
        return total


def lists_of(rows: SparseRows) -> Lists:
    return Lists(rows.offsets, rows.columns, rows.values)
