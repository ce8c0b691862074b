"""How English reads a query: classical compounds, and the words on its own lists. The kernel adds derived words."""

import re
from functools import cache
from typing import Any

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.kernels.lookups import KnownWords

from ...kernels.records import CLOSENESS, Relation
from ...kernels.related_words import RelatedWords
from ...text.morphology import GENERIC_HEADS, ROOTS, derivations, places_of
from ...text.normalize import query_words, word_key
from .vocabulary import Vocabulary

_ROOTS = cython.declare(dict, ROOTS)
_HEADS = cython.declare(dict, GENERIC_HEADS)
_ADJECTIVE = re.compile(r"\b[A-Z][a-z]+(?:an|i|ese|ish)s?$")
_LONGEST_PLACE = cython.declare(int64, 3)  # words
_SHORTEST_PART = cython.declare(int64, 4)  # letters. A root may have one fewer.
_LONGEST_COMPOUND = cython.declare(int64, 40)

Listed = tuple[tuple[str, ...], int, float]  # related words, their `Relation`, and a factor for its closeness


@cython.final
@cython.cclass
class EnglishRules:
    _known: KnownWords
    _related_words: Any
    _listed: dict

    def __init__(self, vocabulary: Vocabulary, related_words: RelatedWords) -> None:
        self._known, self._related_words, self._listed = vocabulary, related_words, _listed_words()

    def readings(self, text: Any, most_words: int64) -> tuple[tuple[str, ...], ...]:
        """The text's words; those with any compounds split; and the places that it may be the adjective of."""
        whole: tuple = query_words(text)[: most_words // 2]
        if not whole:
            return ()
        split = tuple([part for word in whole for part in self.parts(word)])
        return tuple(dict.fromkeys([whole, split, *self._places(text, whole)]))

    def related(self, word: Any) -> list[tuple[int, int, float]]:
        """Words of the index, each with a factor for its relation's closeness."""
        listed = self._listed.get(word, ())
        return [
            (number, relation, factor) for others, relation, factor in listed for number in self._known.numbers(others)
        ]

    @cython.ccall
    def parts(self, word: str) -> tuple:
        """The word, or the two known ones that it is made of, with the longest second half: "hepato", "toxicity".

        A word of the KB is split only as an organ and a generic head.
        """
        if not 2 * _SHORTEST_PART - 1 <= len(word) <= _LONGEST_COMPOUND or not word.isalpha():
            return (word,)
        is_known: cython.bint = self._known.number(word) >= 0
        for cut in range(_SHORTEST_PART - 1, len(word) - _SHORTEST_PART + 1):
            first = word[:cut]
            is_root: cython.bint = first in _ROOTS
            if is_known:
                if is_root and word[cut:] in _HEADS:
                    return first, word[cut:]
                continue
            is_word: cython.bint = is_root or (cut >= _SHORTEST_PART and self._known.number(first) >= 0)
            if is_word or (cut >= _SHORTEST_PART and word[cut - 1] == "o"):
                second = word[cut:]
                is_head: cython.bint = second in _ROOTS or second in _HEADS or self._known.number(second) >= 0
                if is_head and (is_word or self._related_words.has_derived(first)):
                    return first, second
        return (word,)

    @cython.cfunc
    def _places(self, text: Any, words: tuple) -> list:
        """Only whole names count: "South Korean" is read as "South Korea"."""
        if len(words) > _LONGEST_PLACE or text.islower() or not (last := _ADJECTIVE.search(text)):
            return []
        names = [(*words[: len(words) - 1], word_key(place)) for place in places_of(last[0].lower())]
        return [name for name in names if name[len(name) - 1] in self._known and self._known.is_name(name)]


@cache
def _listed_words() -> dict[str, tuple[Listed, ...]]:
    """For the words on English's own lists, and those derived from them."""
    listed: dict[str, tuple[Listed, ...]] = {}
    for table, relation in ((ROOTS, Relation.SYNONYM), (GENERIC_HEADS, Relation.GENERIC_HEAD)):
        for word, others in table.items():
            listed[word] = (*listed.get(word, ()), (others, relation.value, 1.0))
            through_word = others, relation.value, CLOSENESS[Relation.DERIVED]
            for derived in derivations(word):
                listed[derived] = (*listed.get(derived, ()), through_word)
    return listed
