"""Put a Doc's text together again. spaCy keeps only its tokens' hashes, and is slow to look each one up."""

from typing import Any

import cython
from cython.cimports.libc.string import memcpy
from cython.cimports.spacy_clusterlink.kernels.arrays import int64, mixed, uint8, uint64

# A short ASCII word that was met lately. A hash means one word in every vocabulary, so all may share these.
Line = cython.struct(hash=uint64, size=uint8, letters=cython.char[23])
_LINES = cython.declare(Line[32768])
_LONGEST = cython.declare(int64, 23)


def joined_tokens(tokens: cython.const[uint64][:, :], strings: Any) -> str:
    """Each row holds a token's hash, and whether a space follows it. `strings` gives a hash's word."""
    pieces: list = []
    run = cython.declare(cython.char[4096])  # of such words
    size: int64 = 0
    for at in range(len(tokens)):
        line = cython.address(_LINES[mixed(tokens[at, 0]) & 32767])
        if line.hash != tokens[at, 0]:
            word: str = strings[tokens[at, 0]]
            if len(word) > _LONGEST or not word.isascii():
                pieces += run[:size].decode("ascii"), word, " " * tokens[at, 1]
                size = 0
                continue
            line.hash, line.size = tokens[at, 0], len(word)  # no other thread comes in before these are copied
            for place in range(len(word)):
                line.letters[place] = ord(word[place])
        memcpy(run + size, line.letters, _LONGEST)
        size += line.size
        run[size] = 32
        size += tokens[at, 1] != 0
        if size > 4096 - 2 * _LONGEST:
            pieces.append(run[:size].decode("ascii"))
            size = 0
    pieces.append(run[:size].decode("ascii"))
    return "".join(pieces)
