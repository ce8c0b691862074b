"""Which words are forms of one another in a language other than English, by their Snowball stems.

Words come as the keys of `normalize`, which have lost their accents and have been through English's plural rules:
"Haus" is "hai". A stemmer needs the real ending, so the language's common words show what a key's may have been.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, lru_cache
from itertools import islice
from threading import Lock

from .language import Language
from .normalize import plain, word_key

MIN_STEM = 3
_CACHED_WORDS = 50_000
_SAMPLE = 15_000  # common words, whose endings are counted
_TAILS = (4, 3, 2, 1)
_LIKELY_TAIL = 0.08
_GUESSED_ENDINGS, _LONGEST_GUESS = 40, 5
_LONGEST_PLURAL = 3  # or ending for gender

# Dutch's default also drops prefixes and changes vowels, which makes "gemeente" a form of "menen".
_STEMMERS = {"nl": "dutch_porter", "nb": "no", "nn": "no", "hr": "sr", "sk": "cs", "ms": "id"}
_WITHOUT_ENDINGS = frozenset({"ja", "ko", "th", "vi", "zh"})
# These inflect only for number and gender, and leave proper names alone. Their stemmers also cut what derives a word.
_WITHOUT_CASES = frozenset({"ca", "es", "fr", "it", "nl", "pt"})
_MANY_CASES = frozenset({"fi", "hu", "tr"})

# Sounds that change before an ending, which Snowball leaves: "Helsinki", "Helsingissä". This table is model-written.
_CHANGES = {
    "cs": "k:c h:z r:r ek:k ec:c en:n",
    "de": "in: inn:",
    "es": "z:c",
    "fi": "kk:k pp:p tt:t nk:ng nt:nn lt:ll rt:rr mp:mm ht:hd t:d p:v rk:r lk:l nen:s",
    "hr": "k:c g:z ac:c ak:k",
    "nl": "z:s v:f ff:f gg:g ll:l mm:m nn:n pp:p rr:r ss:s aal:al aar:ar aat:at een:en ool:ol oom:om",
    "pl": "eci:et k:c g:dz r:rz t:c d:dz st:sc ch:sz n:ni ek:k iec:c",
    "pt": "ao:o ais:al eis:el ns:m",
    "ru": "ец:ц ок:к ет:т ел:л",
    "sk": "ok:k ec:c",
    "tr": "k:g p:b t:d",
    "uk": "к:ц г:з х:с ів:ов ів:єв ець:ц",
}
_VOWELS = "aeiouyаеиоуыэюяіє"
_ENGLISH_SPELLINGS = re.compile(r"[ao](?=e)|(?<=o)u(?=r)")  # `word_key` drops these in some forms of a word only


class Inflection:
    """Get one from `inflection`."""

    def __init__(self, language: Language) -> None:
        import Stemmer

        self._language, self._stemming = language, Lock()  # a stemmer serves one thread
        try:
            self._stemmer = Stemmer.Stemmer(_STEMMERS.get(language.code, language.code), 0)
        except KeyError:
            self._stemmer = None
        self._changes = [change.split(":") for change in _CHANGES.get(language.code, "").split()]
        self.has_cases = language.code not in _WITHOUT_CASES
        self.stems = lru_cache(maxsize=_CACHED_WORDS)(self._stems)

    def may_be_inflected(self, text: str) -> bool:
        """A language without cases leaves a proper name as it is, so "Mario López" is no form of "María López"."""
        if self.has_cases or text.isupper():
            return True
        lower = (word for word in re.findall(r"[^\W\d_]{2,}", plain(text)) if word.islower())
        return any(word_key(word) not in self._language.function_words for word in lower)

    def are_forms(self, word: str, other: str) -> bool:
        """Whether they differ by inflection alone. Words with one stem may also be derived from one another."""
        if not self.share_a_stem(word, other):
            return False
        word, other = _folded(word), _folded(other)
        start = max(len(word), len(other), _LONGEST_PLURAL) - _LONGEST_PLURAL
        return self.has_cases or word[:start] == other[:start]

    def share_a_stem(self, word: str, other: str) -> bool:
        return not self.stems(word).isdisjoint(self.stems(other))

    def _stems(self, key: str) -> frozenset[str]:
        """The word is among them, since a stemmer may cut into a name: "Киев" gives "ки", and "Киеве" "киев"."""
        if len(key) < MIN_STEM or not key.isalpha() or self._language.code in _WITHOUT_ENDINGS:
            return frozenset([key])
        spellings = self._spellings(key)
        stems = {_folded(word) for word in (*spellings, *map(self.stem, spellings))}
        stems |= {word[:cut] for word in map(_folded, spellings) for cut in _cuts(word) if word[cut:] in self._endings}
        stems |= {changed for stem in stems for changed in self._changed(stem)}
        return frozenset(stem for stem in stems if len(stem) >= MIN_STEM) | {key}

    def _changed(self, stem: str) -> Iterator[str]:
        """With its last consonants changed, both with and without a vowel that follows them."""
        for vowel in {"", stem[-1:] if stem[-1:] in _VOWELS else ""} if self._changes else ():
            bare = stem.removesuffix(vowel)
            for old, new in self._changes:
                if bare.endswith(old) and len(bare) - len(old) + len(new) >= MIN_STEM + (not new):
                    yield from (bare.removesuffix(old) + new + end for end in ("", vowel))
            if len(bare) > MIN_STEM and self.has_cases:
                yield bare

    def before_changes(self, stem: str) -> list[str]:
        """The stem, and what it may have been before its last sound changed."""
        ends = {stem, stem[:-1] if stem[-1:] in _VOWELS else stem}
        return [
            stem,
            *(end[: -len(new)] + old for end in ends for old, new in self._changes if new and end.endswith(new)),
        ]

    def stem(self, word: str) -> str:
        """Snowball's, of a word as it is written, in lower case."""
        if self._stemmer is None:
            return word
        with self._stemming:
            stem = str(self._stemmer.stemWord(word))
        # German's would take the "st" of "Dienst" for a verb's.
        return stem + "st" if self._language.code == "de" and word.startswith("st", len(stem)) else stem

    def _spellings(self, key: str) -> list[str]:
        """The words that may have this key, as far as their ends go."""
        for length in _TAILS:
            if tails := self._tails.get(key[-length:]):
                least = _LIKELY_TAIL * tails.total()
                return [key[:-length] + tail for tail, count in tails.items() if count >= least]
        return [key]

    @cached_property
    def _tails(self) -> dict[str, Counter[str]]:
        """For the last letters of keys, how the common words with those keys really end."""
        tails: dict[str, Counter[str]] = defaultdict(Counter)
        for word in filter(str.isalpha, islice(self._language.frequencies, _SAMPLE)):
            bare = plain(word).casefold()
            key = word_key(bare)
            for length in _TAILS:
                if (head := len(key) - length) >= 0 and len(bare) == len(word) and key[:head] == bare[:head]:
                    tails[key[head:]][word[head:]] += 1
        return {tail: counts for tail, counts in tails.items() if counts.total() > 2}

    @cached_property
    def _endings(self) -> frozenset[str]:
        """Those that most often extend a common word, or replace its last vowel.

        They stand in for a stemmer, and fill its gaps where there are many cases: Snowball leaves "bankban" whole.
        """
        if self._stemmer is not None and self._language.code not in _MANY_CASES:
            return frozenset()
        words = sorted({_folded(word) for word in islice(self._language.frequencies, _SAMPLE) if word.isalpha()})
        bases = {*words, *(word[:-1] for word in words if word[-1:] in _VOWELS)}
        endings = Counter(word[cut:] for word in words for cut in _cuts(word) if word[:cut] in bases)
        # A consonant on its own is mostly there by chance.
        likely = (ending for ending, _ in endings.most_common() if len(ending) > 1 or ending in _VOWELS)
        return frozenset(islice(likely, _GUESSED_ENDINGS))


@cache
def inflection(language: Language) -> Inflection:
    return Inflection(language)


def _folded(word: str) -> str:
    return _ENGLISH_SPELLINGS.sub("", plain(word).casefold())


def _cuts(word: str) -> range:
    """The shortest stems are left only by a single letter."""
    return range(max(MIN_STEM + (len(word) > MIN_STEM + 1), len(word) - _LONGEST_GUESS), len(word))
