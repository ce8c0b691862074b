"""How English reads a query: classical compounds, and the words on its own lists. The kernel adds derived words."""

import re
from functools import cache, lru_cache
from itertools import chain

from ...kernels.records import CLOSENESS, Relation
from ...kernels.related_words import RelatedWords
from ...text.morphology import GENERIC_HEADS, ROOTS, compound_splits, derivations, places_of
from ...text.normalize import query_words, word_key
from .vocabulary import CACHED_WORDS, Vocabulary

_GENERIC_HEAD_ENDINGS = tuple(GENERIC_HEADS)
_ADJECTIVE = re.compile(r"\b[A-Z][a-z]+(?:an|i|ese|ish)s?$")
_LONGEST_PLACE = 3  # words


class EnglishRules:
    def __init__(self, vocabulary: Vocabulary, related_words: RelatedWords) -> None:
        self._known, self._related_words = vocabulary, related_words
        self.parts = lru_cache(maxsize=CACHED_WORDS)(lambda word: self._halves(word) or (word,))

    def readings(self, text: str, most_words: int) -> tuple[tuple[str, ...], ...]:
        """The text's words; those with any compounds split; and the places that it may be the adjective of."""
        whole = query_words(text)[: most_words // 2]
        split = tuple(chain.from_iterable(map(self.parts, whole)))
        return tuple(dict.fromkeys([whole, split, *self._places(text, whole)])) if whole else ()

    def related(self, word: str) -> list[tuple[int, Relation, float]]:
        """Words of the index, each with a factor for its relation's closeness."""
        if not (listed := _listed_words().get(word)):
            return []
        return [
            (number, relation, factor) for others, relation, factor in listed for number in self._known.numbers(others)
        ]

    def _places(self, text: str, words: tuple[str, ...]) -> list[tuple[str, ...]]:
        """Only whole names count: "South Korean" is read as "South Korea"."""
        if len(words) > _LONGEST_PLACE or not (last := _ADJECTIVE.search(text)):
            return []
        names = [(*words[:-1], word_key(place)) for place in places_of(last[0].lower())]
        return [name for name in names if name[-1] in self._known and self._known.is_name(name)]

    def _halves(self, text: str) -> tuple[str, str] | None:
        """The two known words that a word is made of. A word of the KB is split only as an organ and a generic head."""
        known = self._known
        if text in known:
            splits = compound_splits(text) if text.endswith(_GENERIC_HEAD_ENDINGS) else ()
            return next((split for split in splits if split[0] in ROOTS and split[1] in GENERIC_HEADS), None)
        for first, second in compound_splits(text):
            if first in ROOTS or (len(first) > 3 and (first[-1] == "o" or first in known)):
                if second not in ROOTS and second not in GENERIC_HEADS and second not in known:
                    continue
                if first in ROOTS or first in known or self._related_words.has_derived(first):
                    return first, second
        return None


@cache
def _listed_words() -> dict[str, list[tuple[tuple[str, ...], Relation, float]]]:
    """For the words on English's own lists, and those derived from them: related words, and how closely."""
    listed: dict[str, list[tuple[tuple[str, ...], Relation, float]]] = {}
    for table, relation in ((ROOTS, Relation.SYNONYM), (GENERIC_HEADS, Relation.GENERIC_HEAD)):
        for word, others in table.items():
            listed.setdefault(word, []).append((others, relation, 1.0))
            for derived in derivations(word):
                listed.setdefault(derived, []).append((others, relation, CLOSENESS[Relation.DERIVED]))
    return listed
