"""The default encoder: a mention's full name, as the stems of its words."""

import math
import re
from collections import Counter, OrderedDict, defaultdict
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from zlib import crc32

from spacy.lang.en.stop_words import STOP_WORDS

from ..clustering.clusters import Entry
from ..clustering.vectors import Block, feature_id, sparse_block
from ..text.everyday import is_everyday
from ..text.morphology import ROOTS, stem
from ..text.normalize import NEGATIONS, content_words, is_marker, name_words
from .encoder import Encoder, Mention
from .full_names import FullNames

_GRAM = 4  # as accurate as trigrams, and far fewer names share each
# The label's share of each word; the rest is its stem's n-grams. It parts "Jordan" the man from "Jordan" the country.
# Longer names are less often ambiguous than mislabelled.
_ONE_WORD_LABEL_SHARE = 0.2
_LABEL_SHARE = 0.05
# The share of the name's exact wording. It keeps "Victoria" from "Victors", and lets "hypertensive" join its noun.
_PROPER_WORDING_SHARE = 0.2
_COMMON_WORDING_SHARE = 0.02
_EVERYDAY_WEIGHT = 0.8
_GENERIC_WEIGHT = 0.6
_QUALIFIER_WEIGHT = 0.6  # "Austria" in "Vienna, Austria"

_GENERIC = frozenset(content_words("disease disorder syndrome"))
# Like numbers, these make another entity, however long the rest of the name is.
_CONTRASTS = NEGATIONS.union(
    "+#%",
    content_words(
        "anti left right upper lower anterior posterior male female acute chronic benign malignant positive negative "
        "dominant recessive primary secondary small large major minor north south east west jr sr"
    ),
)
_CONTRASTING_PREFIX = re.compile(r"hyper|hypo|micro|macro|intra|extra")
_GLUED_PREFIX = re.compile(r"\b(non|anti)(?=[a-z]{5})", re.IGNORECASE)
_LOOSE_PREFIX = re.compile(r"\b(co|re|de|pre|post|sub|multi|inter|intra|micro|hyper|hypo)-(?=[a-z]{3})", re.IGNORECASE)
_QUALIFIED = re.compile(r"([^,]+), [A-Z]")


class NameEncoder(Encoder):
    default_threshold = 0.82

    def __init__(self) -> None:
        self._full_names = FullNames()

    def encode(self, text: str, mentions: Sequence[Mention]) -> list[Entry]:
        mentions = _with_majority_labels(text, mentions)
        names = self._full_names(text, mentions)
        return [_entry(name, mention.label) for name, mention in zip(names, mentions, strict=True)]

    def to_state(self) -> dict[str, Any]:
        return {"acronyms": dict(self._full_names.acronyms)}

    def load_state(self, state: dict[str, Any]) -> None:
        self._full_names.acronyms = OrderedDict(state.get("acronyms", {}))


def _with_majority_labels(text: str, mentions: Sequence[Mention]) -> Sequence[Mention]:
    """When most of a name's mentions in a document have one label, the others are likely the NER's slips."""
    if len({mention.label for mention in mentions}) == 1:
        return mentions
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for mention in mentions:
        votes[text[mention.start : mention.end]][mention.label] += 1
    counts = (votes[text[mention.start : mention.end]] for mention in mentions)
    return [
        mention._replace(label=max((mention.label, *count), key=count.__getitem__))
        for mention, count in zip(mentions, counts, strict=True)
    ]


def _words(name: str) -> tuple[str, ...]:
    if "-" in name:
        name = _LOOSE_PREFIX.sub(r"\1", name)
    return name_words(_GLUED_PREFIX.sub(r"\1 ", name) if _GLUED_PREFIX.search(name) else name)


@lru_cache(maxsize=1 << 12)
def _entry(name: str, label: str) -> Entry:
    words = _words(name)
    markers = " ".join([*filter(None, map(_marker, words)), *([name] if _needs_capitals(name, words) else ())])
    qualified = _QUALIFIED.match(name) if "," in name and _is_proper(name) else None
    main = (_words(qualified[1]) if qualified else ()) or words
    key = "\t".join((" ".join(words), markers, label if len(main) == 1 else ""))
    return Entry(name, label, key, (_block(words, main, markers, label, _is_proper(name)),))


def _is_proper(name: str) -> bool:
    return not name[:1].islower() and not name.rpartition(" ")[2][:1].islower()


def _marker(word: str) -> str:
    if word in _CONTRASTS or is_marker(word):
        return word
    return prefix[0] if (prefix := _CONTRASTING_PREFIX.match(word)) else ""


def _needs_capitals(name: str, words: tuple[str, ...]) -> bool:
    """Whether case matters: "WHO" is not "who", and "SARS" is no plural of "SAR"."""
    if not (name.isupper() and name.isalpha() and 1 < len(name) <= 4):
        return False
    return name.lower() in STOP_WORDS or len(words[0]) < len(name) or is_everyday(words[0])


def _block(words: tuple[str, ...], main: tuple[str, ...], markers: str, label: str, proper: bool) -> Block:
    """`main` is the words before any qualifier."""
    label_salt = feature_id(label) if label else 0
    label_share = _ONE_WORD_LABEL_SHARE if len(main) == 1 else _LABEL_SHARE
    weights: dict[int, float] = {}
    for position, word in reversed(list(enumerate(words))):
        opening, grams, weight = _word(word)
        if position >= len(main):
            weight *= _QUALIFIER_WEIGHT
        weights[opening ^ label_salt] = weight * math.sqrt(label_share)
        weights |= dict.fromkeys(grams, weight * math.sqrt((1 - label_share) / len(grams)))
    share = _PROPER_WORDING_SHARE if proper else _COMMON_WORDING_SHARE
    length = math.hypot(*weights.values()) or 1.0
    weights[feature_id("=" + "".join(main)) ^ (label_salt if len(main) == 1 else 0)] = length * math.sqrt(
        share / (1 - share)
    )
    if markers:  # they salt every feature, so that names that differ in them share nothing
        salt = feature_id(f"#{markers}")
        weights = {feature ^ salt: weight for feature, weight in weights.items()}
    return sparse_block(weights)


@lru_cache(maxsize=1 << 14)
def _word(word: str) -> tuple[int, tuple[int, ...], float]:
    """The ids of the opening and of the n-grams of the word's stem, and the word's weight."""
    weight = _GENERIC_WEIGHT if word in _GENERIC else _EVERYDAY_WEIGHT if is_everyday(word) else 1.0
    padded = f"<{stem(min((word, *ROOTS[word])) if word in ROOTS else word)}>"
    grams = {crc32(padded[start : start + _GRAM].encode()): None for start in range(max(len(padded) - _GRAM, 0) + 1)}
    return crc32(padded[:5].encode()) + (1 << 32), tuple(grams), weight
