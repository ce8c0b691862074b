"""The words of documents and mentions, as the index numbers them."""

from collections.abc import Sequence
from itertools import accumulate, chain, filterfalse
from struct import Struct

import numpy as np

from ..kb.index import Index
from ..kb.storage import hashes
from ..text.normalize import FUNCTION_WORDS, spelled_words_of_each, word_key
from ..types import Array

_CACHED_TOKENS = 60_000
_PACKED = Struct("i").pack


class ContextWords:
    """Numbers texts' words, but for function words and those that the index lacks."""

    def __init__(self, index: Index) -> None:
        self._index = index
        # Numbers as bytes, which join fast. A token is what stands between spaces, and no word spans two.
        self._known: tuple[dict[str, bytes], dict[str, bytes]] | None = None  # of tokens, and of words

    def __call__(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Where each text's numbers start, and the numbers."""
        if (known := self._known) is None or len(known[0]) > _CACHED_TOKENS:
            known = self._known = {}, dict.fromkeys(FUNCTION_WORDS, b"")  # not cleared, as another thread may read it
        (of_tokens, of_words), tokenised = known, list(map(str.split, texts))
        if new := list(set(filterfalse(of_tokens.__contains__, chain.from_iterable(tokenised)))):
            of_tokens.update(zip(new, self._numbered(new, of_words), strict=True))
        numbers = [b"".join(map(of_tokens.__getitem__, tokens)) for tokens in tokenised]
        return np.array([0, *accumulate(map(len, numbers))], np.int64) // 4, np.frombuffer(b"".join(numbers), np.int32)

    def _numbered(self, tokens: list[str], of_words: dict[str, bytes]) -> list[bytes]:
        spelled = spelled_words_of_each(tokens)
        new = list(set(chain.from_iterable(spelled)).difference(of_words))
        numbers = self._index.word_numbers(hashes(map(word_key, new))).tolist()
        of_words.update(zip(new, [_PACKED(number) if number >= 0 else b"" for number in numbers], strict=True))
        return [b"".join(map(of_words.__getitem__, words)) for words in spelled]
