"""Chains of the vectors that share a band of their MinHash. `streaming/memory/minhash.py` gives the method.

`heads` holds each chain's newest row, by bucket and band. `links` holds a row's key and neighbours, by row and band.
"""

import cython
import numpy as np
from cython.cimports.libc.stdint import UINT32_MAX
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    Hashes,
    LongBuffer,
    Longs,
    LongTable,
    check_span,
    int32,
    int64,
    mixed,
    uint32,
    uint64,
)

from ..types import Array

# Sets whose cosine is 0.85 share a band 997 times in 1,000. At 0.75 it is 860 times, and at 0.3, 4 times.
BANDS = 24
END = -1
_BANDS = cython.declare(int64, BANDS)
_BAND_WIDTH = cython.declare(int64, 5)
_END = cython.declare(int32, END)
_NEWEST = cython.declare(int64, 16)  # of each chain
_NEWEST_IN_DOCUMENT = cython.declare(int64, 64)

Link = cython.struct(key=int32, older=int32, newer=int32)
Keys = cython.struct(of_bands=int32[25])  # the last is the document's
Hashing = cython.struct(values=uint32[120])  # one for each place in each band


@cython.cfunc
def _factors() -> Hashing:
    factors = cython.declare(Hashing)
    for number in range(120):
        factors.values[number] = 2 * mixed(mixed(number + 1) * mixed(number + 1)) + 1
    return factors


_FACTORS = cython.declare(Hashing, _factors())


@cython.cfunc
def _keys(name: Hashes, document: Hashes) -> Keys:
    least = cython.declare(Hashing)
    keys = cython.declare(Keys)
    for number in range(120):
        least.values[number] = UINT32_MAX
    for feature in name:
        value: uint32 = 2 * mixed(feature) + 1
        for number in range(120):
            hashed: uint32 = value * _FACTORS.values[number]
            least.values[number] = min(least.values[number], hashed)
    for band in range(_BANDS):
        key: uint64 = 0
        for number in range(band * _BAND_WIDTH, (band + 1) * _BAND_WIDTH):
            key = mixed(key << 32 | least.values[number])
        keys.of_bands[band] = key
    keys.of_bands[_BANDS] = 0
    for feature in document:
        keys.of_bands[_BANDS] ^= mixed(feature)
    return keys


def link(
    rows: Longs,
    block_rows: LongTable,
    name_spans: LongTable,
    names: Hashes,
    document_spans: LongTable,
    documents: Hashes,
    heads: int32[:, ::1],
    links: int32[:, :, ::1],
) -> None:
    """Put the `rows` at the heads of their chains."""
    bands = _bands(links)
    for row in rows:
        name, document = block_rows[row, 0], block_rows[row, 1 if bands > _BANDS else 0]
        check_span(name_spans[name, 0], name_spans[name, 1], len(names))
        check_span(document_spans[document, 0], document_spans[document, 1], len(documents))
        keys = _keys(
            names[name_spans[name, 0] : name_spans[name, 1]],
            documents[document_spans[document, 0] : document_spans[document, 1]],
        )
        for band in range(bands):
            key = keys.of_bands[band]
            older = heads[key & (len(heads) - 1), band]
            _link(links, row, band)[0] = Link(key, older, _END)
            heads[key & (len(heads) - 1), band] = row
            if older != _END:
                _link(links, older, band).newer = row


def unlink(row: int64, heads: int32[:, ::1], links: int32[:, :, ::1]) -> None:
    for band in range(_bands(links)):
        own: Link = _link(links, row, band)[0]
        if own.older != _END:
            _link(links, own.older, band).newer = own.newer
        if own.newer != _END:
            _link(links, own.newer, band).older = own.older
        else:
            heads[own.key & (len(heads) - 1), band] = own.older


def chained(name: Hashes, document: Hashes, heads: int32[:, ::1], links: int32[:, :, ::1]) -> Array:
    """The newest rows with each of the query's keys, with repeats."""
    keys, result = _keys(name, document), np.empty(_BANDS * _NEWEST + _NEWEST_IN_DOCUMENT, np.int64)
    rows: LongBuffer = result
    count: int64 = 0
    for band in range(_bands(links)):
        key = keys.of_bands[band]
        row = heads[key & (len(heads) - 1), band]
        enough = count + (_NEWEST if band < _BANDS else _NEWEST_IN_DOCUMENT)
        while row != _END and count < enough:
            own: Link = _link(links, row, band)[0]
            if own.key == key:  # other keys must not count, as they depend on the table's size
                rows[count] = row
                count += 1
            row = own.older
    return result[:count]


@cython.cfunc
def _bands(links: int32[:, :, ::1]) -> int64:
    """Checks the shape, so that a band is a safe position in `Keys`, and a link is whole."""
    check_span(_BANDS, links.shape[1], _BANDS + 1)
    check_span(3, links.shape[2], 3)
    return links.shape[1]


@cython.cfunc
@cython.inline
def _link(links: int32[:, :, ::1], row: int64, band: int64) -> cython.pointer[Link]:
    return cython.cast(cython.pointer[Link], cython.address(links[row, band, 0]))
