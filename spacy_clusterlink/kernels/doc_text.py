"""Put a Doc's text together again. spaCy keeps only its tokens' hashes, and is slow to look each one up."""

from typing import Any

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import int64, mixed, uint64

# The word that was last seen with each value of a hash's low bits. A hash means one word in every vocabulary.
_LINES = cython.declare(int64, 1 << 15)
_HASHES = cython.declare(uint64[::1], np.zeros(_LINES, np.uint64))
_WORDS = cython.declare(list, [""] * _LINES)


def joined_tokens(tokens: cython.const[uint64][:, :], strings: Any) -> str:
    """Each row holds a token's hash, and whether a space follows it. `strings` gives a hash's word."""
    pieces = []
    for at in range(len(tokens)):
        line = mixed(tokens[at, 0]) & (_LINES - 1)
        if _HASHES[line] != tokens[at, 0]:
            word = strings[tokens[at, 0]]  # another thread can come in only here
            _HASHES[line], _WORDS[line] = tokens[at, 0], word
        pieces.append(_WORDS[line])
        if tokens[at, 1]:
            pieces.append(" ")
    return "".join(pieces)
