"""An approximate inverted index for features that are all common, such as pairs of letters.

Any one of them is in a fixed part of the memory, so lists are kept for combinations: each band of a vector's MinHash
is a key. One more key stands for its second block, which is its document. A list is a chain, newest first.
"""

import numpy as np

from ...compiled import compiled, step
from .blocks import SparseBlocks, mixed, terms
from .vectors import Vector

# Sets whose cosine is 0.85 share a band 997 times in 1,000. At 0.75 it is 860 times, and at 0.3, 4 times.
_BANDS, _BAND_WIDTH = 24, 5
_NEWEST, _NEWEST_IN_DOCUMENT = 16, 64  # of each chain
_KEY, _OLDER, _NEWER = range(3)  # a link's columns
_END = -1


class MinHashIndex:
    def __init__(self, names: SparseBlocks, documents: SparseBlocks | None, size: int) -> None:
        """An empty index with room for at least `size` rows."""
        self._names, self._documents = names, names if documents is None else documents
        self.room, bands = 1 << size.bit_length(), _BANDS + (documents is not None)
        self._heads = np.full((self.room, bands), _END, np.int32)  # by bucket and band
        self._links = np.zeros((self.room, bands, 3), np.int32)  # by row and band

    def extend(self, rows: np.ndarray, block_rows: np.ndarray) -> None:
        """`rows` are in order of arrival."""
        blocks = (self._names.spans, self._names.features, self._documents.spans, self._documents.features)
        _link(rows, block_rows, *blocks, self._heads, self._links)

    def remove(self, row: int) -> None:
        _unlink(row, self._heads, self._links)

    def candidates(self, query: Vector) -> np.ndarray:
        """With repeats."""
        return _chained(terms(query[0])[0], terms(query[1])[0], self._heads, self._links)


@compiled
def _keys(name: np.ndarray, document: np.ndarray) -> np.ndarray:
    least = np.empty(_BANDS * _BAND_WIDTH, np.uint32)
    factors = np.empty(len(least), np.uint32)
    for number in range(len(least)):
        least[number], factors[number] = 0xFFFFFFFF, 2 * mixed(mixed(number + 1) ** 2) + 1
    for feature in name:
        value = np.uint32(2 * mixed(feature) + 1)
        for number in range(len(least)):
            least[number] = min(least[number], np.uint32(value * factors[number]))
    keys = np.zeros(_BANDS + 1, np.int64)
    for number in range(len(least)):
        keys[number // _BAND_WIDTH] = mixed(keys[number // _BAND_WIDTH] << 32 | least[number])
    for feature in document:
        keys[_BANDS] ^= mixed(feature)
    return keys


@step
def _bucket(key: int, heads: np.ndarray) -> int:
    return key & (len(heads) - 1)


@compiled
def _link(
    rows: np.ndarray,
    block_rows: np.ndarray,
    name_spans: np.ndarray,
    names: np.ndarray,
    document_spans: np.ndarray,
    documents: np.ndarray,
    heads: np.ndarray,
    links: np.ndarray,
) -> None:
    for row in rows:
        name, document = block_rows[row, 0], block_rows[row, int(links.shape[1] > _BANDS)]
        keys = _keys(
            names[name_spans[name, 0] : name_spans[name, 1]],
            documents[document_spans[document, 0] : document_spans[document, 1]],
        )
        for band in range(links.shape[1]):
            older = heads[_bucket(keys[band], heads), band]
            links[row, band, _KEY], links[row, band, _OLDER], links[row, band, _NEWER] = keys[band], older, _END
            heads[_bucket(keys[band], heads), band] = row
            if older != _END:
                links[older, band, _NEWER] = row


@compiled
def _unlink(row: int, heads: np.ndarray, links: np.ndarray) -> None:
    for band in range(links.shape[1]):
        older, newer = links[row, band, _OLDER], links[row, band, _NEWER]
        if older != _END:
            links[older, band, _NEWER] = newer
        if newer != _END:
            links[newer, band, _OLDER] = older
        else:
            heads[_bucket(links[row, band, _KEY], heads), band] = older


@compiled
def _chained(name: np.ndarray, document: np.ndarray, heads: np.ndarray, links: np.ndarray) -> np.ndarray:
    keys, found, hits = _keys(name, document), np.empty(_BANDS * _NEWEST + _NEWEST_IN_DOCUMENT, np.int64), 0
    for band in range(links.shape[1]):
        row = heads[_bucket(keys[band], heads), band]
        enough = hits + (_NEWEST if band < _BANDS else _NEWEST_IN_DOCUMENT)
        while row != _END and hits < enough:
            if links[row, band, _KEY] == keys[band]:  # other keys must not count, as they depend on the table's size
                found[hits] = row
                hits += 1
            row = links[row, band, _OLDER]
    return found[:hits]
