"""The words of documents and mentions, as the index numbers them."""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import LongBuffer, int32
from cython.cimports.spacy_clusterlink.kernels.lookups import SortedHashes, hash_of

from ..kb.index import Index
from ..text.normalize import content_words, spelled_words
from ..types import Array

_CACHED_PIECES = 60_000


@cython.final
@cython.cclass
class ContextWords:
    """Numbers texts' words, but for function words and those that the index lacks."""

    _base: SortedHashes
    _added: SortedHashes
    _known: dict  # the numbers of a word, or of what stands between spaces, as bytes

    def __init__(self, index: Index) -> None:
        self._base, self._added = index.words_by_hash
        self._known = {}

    def __call__(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Where each text's numbers start, and the numbers."""
        if len(self._known) > _CACHED_PIECES:
            self._known = {}
        result, packed = np.zeros(len(texts) + 1, np.int64), []
        size: cython.Py_ssize_t = 0
        starts: LongBuffer = result
        for position in range(len(texts)):
            text = texts[position]
            # Cutting other scripts takes longer, so that is kept too. No word spans a space.
            pieces: list = spelled_words(text) if text.isascii() else text.split()
            for piece in pieces:
                known: bytes | None = self._known.get(piece)
                if known is None:
                    known = self._known[piece] = self._numbered(piece)
                packed.append(known)
                size += len(known)
            starts[position + 1] = size // cython.sizeof(int32)
        return result, np.frombuffer(b"".join(packed), np.int32)

    @cython.cfunc
    def _numbered(self, piece: str) -> bytes:
        packed = b""
        for word in content_words(piece):
            key = hash_of(word)
            number: int32 = max(self._base.find(key), self._added.find(key))
            if number >= 0:
                packed += cython.cast(cython.p_char, cython.address(number))[: cython.sizeof(int32)]
        return packed
