"""Compounds that are written as one word, as in German: their parts, and the index's words that share one."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import permutations, product
from math import sqrt

from ...text.language import Language
from ...text.normalize import word_key
from .vocabulary import CACHED_WORDS, Vocabulary
from .word_forms import WordForms

# The languages that write them so, with the letters that may join two parts.
LINKS = {
    "de": "s es n en e er", "nl": "s e en", "af": "s e", "lb": "s en", "da": "s e", "nb": "s e", "nn": "s e",
    "sv": "s a o u", "is": "s ar a u", "fo": "s a", "fi": "n", "et": "", "hu": "",
}  # fmt: skip
_MIN_PART = 4
_SHORT_PART = 3  # only a common word may be a part this short
_LONGEST = 48
_MOST_SHARING = 150
_MOST_JOINED = 6  # words of a query, any two of which may be one in a name


class Compounds:
    def __init__(self, vocabulary: Vocabulary, forms: WordForms, language: Language) -> None:
        self._known, self._forms, self._language = vocabulary, forms, language
        self._stems, self._links = forms.inflection.stems, ["", *LINKS[language.code].split()]
        self._best_cut = lru_cache(maxsize=CACHED_WORDS)(self._best_cut_of)
        self._holders = lru_cache(maxsize=CACHED_WORDS // 4)(self._holders_of)
        self._worth = lru_cache(maxsize=CACHED_WORDS)(self._worth_of)

    def parts(self, word: str) -> tuple[str, ...]:
        """Keys: "betriebsleiter" gives "betrieb" and "leiter"."""
        return self._best_cut(word)[1]

    def joined(self, words: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """The words, with two of them as a compound of the index: "Leiter Vertrieb" gives "Vertriebsleiter"."""
        for first, head in permutations(range(len(words)) if len(words) <= _MOST_JOINED else (), 2):
            if whole := self._compound_of(words[first], words[head]):
                yield tuple(whole if at == head else word for at, word in enumerate(words) if at != first)

    def sharing(self, word: str) -> dict[str, float]:
        """The index's words that have a part in common with this one, and how much of the two that part is."""
        shares: dict[str, float] = {}
        for part in dict.fromkeys([word, *self.parts(word)]):
            for other in (*self._forms.of(part), *self._holders(part)):
                share = len(part) / len(word) * sqrt(min(len(part) / len(other), 1))
                shares[other] = min(shares.get(other, 0) + share, 1)
        return {other: shares[other] for other in sorted(shares, key=lambda other: -shares[other])[:_MOST_SHARING]}

    def _compound_of(self, first: str, head: str) -> str | None:
        if min(len(first), len(head)) >= _SHORT_PART and (first + head).isalpha():
            for stem, link in product(sorted(self._stems(first)), self._links):
                for whole in self._known.holding(f" {stem}", _LONGEST):
                    rest = whole[len(stem + link) :]
                    if whole.startswith(stem + link + head[:2]) and self._forms.inflection.are_forms(rest, head):
                        return whole
        return None

    def _holders_of(self, part: str) -> list[str]:
        """The index's compounds with this part, the shortest first."""
        if not (_MIN_PART <= len(part) <= _LONGEST and part.isalpha()):
            return []
        stems = [stem for stem in self._stems(part) if len(stem) >= max(_MIN_PART, len(part) - 3)]
        stem, forms = min(sorted(stems), key=len), self._forms.of(part)
        # One or two letters before it are no part, so it is there by chance.
        holders = (o for o in self._known.holding(stem, _LONGEST) if o.find(stem) not in (1, 2) and o not in forms)
        return sorted(holders, key=len)[:_MOST_SHARING]

    def _best_cut_of(self, word: str) -> tuple[float, tuple[str, ...]]:
        """The parts whose rarest is commonest, if that is commoner than the whole word, and its worth."""
        if not (len(word) <= _LONGEST and word.isalpha()):
            return 0.0, (word,)
        best, halves = self._zipf(word), None
        for cut in range(_SHORT_PART, min(map(len, self._stems(word))) - 1):  # an ending is no part
            head = word[cut:]
            for link in self._links if self._worth(head) > best else ():
                if word[:cut].endswith(link) and cut - len(link) >= _SHORT_PART:
                    first = word_key(word[: cut - len(link)])
                    # A further cut must pay for itself.
                    worth = min(self._worth(head), self._worth(first) or self._best_cut(first)[0] - 1)
                    if worth > best:
                        best, halves = worth, (first, head)
        return (best, (*self.parts(halves[0]), *self.parts(halves[1]))) if halves else (0.0, (word,))

    def _worth_of(self, part: str) -> float:
        """A Zipf frequency, raised for a word of the index, and lowered for a short word, which may fit by chance."""
        if len(part) <= _MIN_PART and part in self._language.stop_words:
            return 0.0
        if len(part) < _MIN_PART:
            zipf = self._language.key_zipfs.get(part, 0.0)
            return zipf - 1.5 if zipf >= 4 else 2.0 * (part in self._known)
        zipf = self._zipf(part)
        # Most stretches of a word are no word, and are not worth a search for their forms.
        if (zipf or any(stem in self._known for stem in self._stems(part))) and self._forms.of(part):
            return max(zipf, 3) + 0.5 + len(part) / 10
        return zipf and zipf - 0.5 + len(part) / 10

    def _zipf(self, word: str) -> float:
        return max((self._language.key_zipfs.get(s, 0.0) for s in self._stems(word) if len(s) >= _MIN_PART), default=0)
