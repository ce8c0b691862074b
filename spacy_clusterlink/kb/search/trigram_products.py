"""The dot product of a query's trigram vector with a word's, from the word's letters alone."""

import numpy as np

from ...compiled import compiled, step
from ...types import Array
from .kernel_tables import NameTables, WordTables
from .scratch import slot, table_size

TRIGRAM = np.dtype([("key", np.int64), ("weight", np.float32)], align=True)

_MULTIPLIER = 0x9E3779B97F4A7C15 - (1 << 64)  # that of `ngram_keys`
_SPACE = 32


@step
def trigram_key(first: int, second: int, third: int) -> int:
    return ((3 * _MULTIPLIER + first) * _MULTIPLIER + second) * _MULTIPLIER + third


@step
def character_at(text: Array, at: int) -> tuple[int, int]:
    """The code point that starts at a byte of UTF-8, and where the next one starts."""
    code = np.int64(text[np.uint64(at)])
    if code < 0x80:
        return code, at + 1  # type: ignore[return-value]
    length = 2 if code < 0xE0 else 3 if code < 0xF0 else 4
    code &= 0x7F >> length
    for following in range(at + 1, at + length):
        code = code << 6 | text[following] & 0x3F
    return code, at + length  # type: ignore[return-value]


@compiled
def query_vector(trigrams: Array, start: int, end: int) -> tuple[Array, Array, float]:
    """A hash table of what each trigram adds to the product with a word that holds it, and the vector's length."""
    keys = np.zeros(table_size(8 * (end - start)), np.int64)
    weights = np.zeros(len(keys), np.float32)
    for at in range(start, end):
        place = slot(keys, trigrams[at].key)
        keys[place] = trigrams[at].key
        weights[place] += trigrams[at].weight * trigrams[at].weight
    squared = 0.0
    for at in range(start, end):
        squared += weights[slot(keys, trigrams[at].key)]
    return keys, weights, np.sqrt(squared)


@step
def word_product(words: WordTables, word: int, keys: Array, weights: Array) -> float:
    at, end = words.text_offsets[word], words.text_offsets[word + 1]
    first, product = _SPACE, 0.0
    second, at = character_at(words.text, at)
    while at < end:
        third, at = character_at(words.text, at)
        product += weights[np.uint64(slot(keys, trigram_key(first, second, third)))]
        first, second = second, third
    return product + weights[np.uint64(slot(keys, trigram_key(first, second, _SPACE)))]


@step
def touch_words(words: WordTables, names: NameTables, first: int, end: int, sink: Array) -> None:
    """Read the first letters of some names' words. In a loop this bare, the waits for memory overlap."""
    letters = 0
    for item in range(names.word_offsets[first], names.word_offsets[end]):
        letters += words.text[words.text_offsets[names.words[np.uint64(item)]]]
    if letters < 0:  # never, but the compiler must not drop the loop
        sink[0] = 0
