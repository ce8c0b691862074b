"""Choose a discovered entity's name, and the variants that are safe as its aliases.

A KB's name links in every later document. A variant that needed its own document to be understood must stay out.
"""

from collections import Counter
from collections.abc import Sequence
from itertools import combinations, starmap
from typing import NamedTuple

from spacy.lang.en.stop_words import STOP_WORDS

from ...kb.index import Index
from ...kb.spellings import letters_of
from ...streaming.encoders.conventions import tidied
from ...streaming.encoders.name_vectors import markers_of, name_entry
from ...streaming.encoders.shapes import shape_of
from ...text.everyday import THINGS, is_everyday
from ...text.morphology import GENERIC_HEADS
from ...text.names import compare, punctuated
from ...text.normalize import content_words, is_acronym, name_words, spelled_words
from .tally import MAX_VARIANT_LENGTH, TalliedCluster

_DISTINCTIVE_ACRONYM = 5  # letters and digits
_COMPARED = 20  # of the variants that a general one is a part of
_KINDS = frozenset(content_words("drug compound substance medication illness infection symptom gene protein"))


class Names(NamedTuple):
    name: str
    aliases: list[str]
    held_back: list[str]
    doubt: str  # what is wrong with the name, if no variant is safe


class Namer:
    def __init__(self, clusters: Sequence[TalliedCluster], index: Index | None) -> None:
        """`clusters` are all the discovered ones."""
        self._index = index
        self._acronym_uses = Counter(
            letters
            for cluster in clusters
            for letters in {letters_of(text) for text in cluster.variants if is_acronym(text)}
        )
        self._last_words = {word for cluster in clusters for text in cluster.variants for word in _surname(text)}

    def names(self, cluster: TalliedCluster) -> Names:
        words = {text: frozenset(name_words(text)) for text in cluster.commonest_variants() if text}
        if not words:
            return Names("(blank)", [], [], "blank")
        doubts = {text: self._doubt(text, cluster, words) for text in words}
        # Of equals, `min` takes the first, which is the commonest.
        name = min(words, key=lambda text: (_is_vague(text), is_acronym(text), bool(doubts[text])))
        others = [text for text in words if text != name]
        aliases = _agreeing(name, [text for text in others if not doubts[text]], list(words), cluster.label)
        return Names(name, aliases, [text for text in others if text not in aliases], doubts[name])

    def _doubt(self, text: str, cluster: TalliedCluster, words: dict[str, frozenset[str]]) -> str:
        documents, size = cluster.variants[text].documents, sum(map(str.isalnum, text))
        if len(text) >= MAX_VARIANT_LENGTH:
            return "cut short"
        if _is_vague(text):
            return "vague"
        if self._index is not None and self._index.names_with_letters(text):
            return "already in the KB"
        if size <= 2 and text.isascii():
            return "very short"
        if is_acronym(text) and size < _DISTINCTIVE_ACRONYM:
            if documents == 1:
                return "an abbreviation from one document"
            if self._acronym_uses[letters_of(text)] > 1:
                return "an abbreviation with several meanings"
        for longer, longer_words in words.items():
            # "dystrophy" beside "Duchenne dystrophy". One that is far commoner than the longer is the real name.
            is_part = words[text] < longer_words and not all(map(_is_filler, longer_words - words[text]))
            if is_part and 2 * cluster.variants[longer].documents >= documents:
                return "part of a longer name"
        if text in self._last_words or any(text in _surname(candidate.name or "") for candidate in cluster.nearest):
            return "part of a longer name"
        return ""


def _agreeing(name: str, aliases: Sequence[str], variants: Sequence[str], label: str) -> list[str]:
    """Without those that conflict with the name or a commoner alias, and those that would stand for both sides."""
    shapes = {text: shape_of(tidied(punctuated(text), label), label) for text in variants}

    def conflicts(text: str, other: str) -> bool:
        one, another = shapes[text], shapes[other]
        return one.conflicts(another) or (not set(one.words).isdisjoint(another.words) and _are_opposed(text, other))

    kept: list[str] = []
    for text in aliases:
        specific = [other for other in variants if shapes[other] != shapes[text] and shapes[other].covers(shapes[text])]
        is_general = any(starmap(conflicts, combinations(specific[:_COMPARED], 2)))
        if not is_general and not any(conflicts(text, other) for other in (name, *kept)):
            kept.append(text)
    return kept


def _are_opposed(text: str, other: str) -> bool:
    """As "type 1" and "type 2", "acute" and "chronic", or two given names, which other encoders may join."""
    marks = [set(markers_of(name_entry(each, "")).split()) for each in (text, other)]
    if marks[0] - marks[1] and marks[1] - marks[0]:
        return True
    return compare(text, other).conflicts or compare(other, text).conflicts


def _surname(name: str) -> list[str]:
    """The last word of a proper name such as "Angela Merkel", if this is one."""
    words = name.split()
    return words[-1:] if len(words) > 1 and all(word[0].isupper() for word in words) else []


def _is_filler(word: str) -> bool:
    return word not in THINGS and (is_everyday(word) or word in STOP_WORDS)


def _is_vague(text: str) -> bool:
    """As "it", "the disease" or "this new drug". Capitals make "ALL" and "New Deal" names, and "head injury" is one."""
    if is_acronym(text) or any(word.istitle() for word in text.split()[1:]):
        return False
    words = content_words(" ".join(word for word in spelled_words(text) if word not in STOP_WORDS))
    if len(words) == 1 and words[0] in THINGS:
        return True
    return all(word in GENERIC_HEADS or word in _KINDS or _is_filler(word) for word in words)
