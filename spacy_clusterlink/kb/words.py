"""Store entities and number their words, a batch at a time."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_matrix

from ..entity import Fields
from ..text.normalize import FUNCTION_WORDS, LINE_BREAK, name_words, plain, split_plain, word_key
from ..types import Array
from .entity_table import append_entities, names_of
from .spellings import spellings
from .storage import Folder, hashes, offsets_of

_SKIPPED = [LINE_BREAK, *FUNCTION_WORDS]
_AS_IT_IS = " "  # marks a word that is its own key
_WORDS_AT_ONCE = 1 << 20


class WordRows(NamedTuple):
    """A ragged table of word numbers."""

    offsets: Array
    columns: Array
    width: int

    def matrix(self, start: int = 0, stop: int | None = None) -> csr_matrix:
        """A copy of some rows, with a 1 for each word in its place. A word may stand twice."""
        offsets = self.offsets[start : None if stop is None else stop + 1]
        columns = self.columns[offsets[0] : offsets[-1]].copy()
        ones = np.ones(len(columns), np.float32)
        return csr_matrix((ones, columns, offsets - offsets[0]), (len(offsets) - 1, self.width))


class Words(NamedTuple):
    """The KB as numbered words. Words are numbered in the order of their hashes."""

    strings: list[str]
    hashes: Array
    of_names: WordRows
    of_descriptions: WordRows


def write_entities(folder: Folder, batches: Iterable[Sequence[Fields]], type_names: list[str]) -> Words:
    """The one pass over the text. It writes the entities and their names' spellings, and returns their words."""
    numbering, type_codes = _Numbering(), {type_: code for code, type_ in enumerate(type_names)}
    for batch in batches:
        append_entities(folder, batch, type_codes)
        names = names_of(batch)
        plain_names = list(map(plain, names))
        folder.append("name_spellings", spellings(names, plain_names))
        numbering.add(batch, names, plain_names)
    return numbering.finish()


class _Numbering:
    """Each spelled word gets a passing number, so that its key is worked out once, at the end."""

    def __init__(self) -> None:
        self._numbers = defaultdict(count(len(_SKIPPED)).__next__, zip(_SKIPPED, count()))
        self._names, self._descriptions = (array("i"), array("i")), (array("i"), array("i"))

    def add(self, entities: Sequence[Fields], names: Sequence[str], plain_names: Sequence[str]) -> None:
        lengths, columns = self._content_words(plain_names)
        if len(bare := np.flatnonzero(lengths == 0)):
            kept = [[self._numbers[_AS_IT_IS + word] for word in name_words(names[name])] for name in bare]
            sizes = list(map(len, kept))
            columns = np.insert(columns, np.repeat(lengths.cumsum()[bare], sizes), np.concatenate(kept))
            lengths[bare] = sizes
        descriptions = [
            " ".join(map(plain, (*types, text) if text else types)) for _, _, _, types, text, *_ in entities
        ]
        parts = lengths, columns, *self._content_words(descriptions)
        for table, part in zip(self._names + self._descriptions, parts, strict=True):
            table.frombytes(part.astype(np.intc).tobytes())

    def _content_words(self, plain_texts: Sequence[str]) -> tuple[Array, Array]:
        """How many each text has, and their numbers."""
        words = split_plain("\n".join(plain_texts))
        numbers = np.fromiter(map(self._numbers.__getitem__, words), np.int32, len(words))
        is_kept = numbers >= len(_SKIPPED)
        return np.bincount((numbers == 0).cumsum()[is_kept], minlength=len(plain_texts)), numbers[is_kept]

    def finish(self) -> Words:
        keys = [word[1:] if word[0] == _AS_IT_IS else word_key(word) for word in self._numbers][len(_SKIPPED) :]
        self._numbers.clear()
        word_hashes, firsts, numbers = np.unique(hashes(keys), return_index=True, return_inverse=True)

        def renumbered(lengths: array, passing: array) -> WordRows:
            columns = np.asarray(passing)
            for start in range(0, len(columns), _WORDS_AT_ONCE):
                part = columns[start : start + _WORDS_AT_ONCE]
                part[:] = numbers[part - len(_SKIPPED)]
            return WordRows(offsets_of(np.asarray(lengths)), columns, len(word_hashes))

        strings = [keys[first] for first in firsts.tolist()]
        return Words(strings, word_hashes, renumbered(*self._names), renumbered(*self._descriptions))
