"""The words of documents and mentions, as the index numbers them."""

from collections.abc import Sequence

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import LongBuffer, int64, uint64
from cython.cimports.spacy_clusterlink.kernels.characters import characters_of, read
from cython.cimports.spacy_clusterlink.kernels.lookups import SortedHashes, hash_of
from cython.cimports.spacy_clusterlink.kernels.numbering import Numbering
from cython.cimports.spacy_clusterlink.kernels.ranks import Ranks

from ..kb.index import Index
from ..kernels.word_keys import content_keys
from ..kernels.words import ascii_words
from ..text.normalize import content_words
from ..types import Array

_CACHED_TOKENS = 60_000
_MULTIPLIER = cython.declare(uint64, 0x9E3779B97F4A7C15)


class ContextWords:
    """Numbers texts' words, but for function words and those that the index lacks."""

    def __init__(self, index: Index) -> None:
        self._index, self._tokens = index, _Tokens(*index.words_by_hash)

    def __call__(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Where each text's numbers start, and the numbers."""
        tokens: _Tokens = self._tokens
        if tokens.keys.size > _CACHED_TOKENS:  # not cleared, as another thread may be reading it
            tokens = self._tokens = _Tokens(*self._index.words_by_hash)
        result, numbers = np.zeros(len(texts) + 1, np.int64), Ranks()
        starts: LongBuffer = result
        for position in range(len(texts)):
            tokens.read(str(texts[position]), numbers)
            starts[position + 1] = numbers.size
        return result, np.asarray(numbers.values[: numbers.size], np.int32)


@cython.final
@cython.cclass
class _Tokens:
    """The numbers for each token, by its hash. Tokens end at spaces and plain punctuation, which no word spans."""

    base: SortedHashes
    added: SortedHashes
    keys: Numbering
    numbers: list  # a tuple for each key

    def __init__(self, base: SortedHashes, added: SortedHashes) -> None:
        self.base, self.added, self.keys, self.numbers = base, added, Numbering(), []

    @cython.cfunc
    def read(self, text: str, numbers: Ranks) -> cython.int:
        start: int64 = 0
        key: uint64 = 0
        characters = characters_of(text)
        for end in range(characters.size + 1):
            c = read(characters, end)
            if "a" <= c <= "z" or (end < characters.size and not (c in " .,:()[]-/" or c.isspace())):
                key = ((key ^ key >> 32) + ord(c) + 1) * _MULTIPLIER
                continue
            if start < end:
                token = self.keys.find(key)
                if token < 0:
                    token = self.add(key, text[start:end])
                for number in cython.cast(tuple, self.numbers[token]):
                    numbers.append(number)
            start, key = end + 1, 0
        return 0

    @cython.cfunc
    def add(self, key: uint64, written: str) -> int64:
        found, words = [], ascii_words(written)
        for word in content_words(written) if words is None else content_keys(words):
            word_hash = hash_of(word)
            number = max(self.base.find(word_hash), self.added.find(word_hash))
            if number >= 0:
                found.append(number)
        own = tuple(found)
        token = self.keys.add(key)
        if token == len(self.numbers):  # or else another thread has added it meanwhile
            self.numbers.append(own)
        return token
