"""A name as a vector, shaped so that the default threshold joins variants and parts look-alikes.

Its length is shared between the words, the head word and the exact wording. With the shares below, one more
modifier on three or more words stays above the threshold. Another word, or another head, falls below it.
"""

import math
import re
from functools import lru_cache

from spacy.lang.en.stop_words import STOP_WORDS

from ...text.everyday import is_everyday
from ...text.morphology import ROOTS, stem
from ...text.normalize import NEGATIONS, content_words, is_marker, query_words
from ..clustering.clusters import Entry
from ..memory.vectors import Block, feature_id, sparse_block

THRESHOLD = 0.82

_HEAD_SHARE = 0.08
# The wording keeps "Victoria" from "Victors", and lets "hypertensive" join its noun.
_PROPER_WORDING_SHARE = 0.2
_COMMON_WORDING_SHARE = 0.02
_ONE_WORD_CHANGED = 0.8  # the most that two names score if they differ in a word, however long they are
# Within a word, the label has a share, and the stem and its consonants halve the rest. The label parts "Jordan" the
# man from "Jordan" the country. Longer names are less often ambiguous than mislabelled.
_ONE_WORD_LABEL_SHARE = 0.25
_LABEL_SHARE = 0.1
_QUALIFIER_WEIGHT = 0.65  # "Austria" in "Vienna, Austria"
_MIN_MISSPELLED = 6  # letters. Shorter words that differ in a vowel are different words.

# Like numbers, these make another entity, however long the rest of the name is.
_CONTRASTS = NEGATIONS.union(
    "+#%",
    content_words(
        "no anti left right upper lower anterior posterior male female acute chronic benign malignant positive "
        "negative dominant recessive primary secondary small large major minor north south east west jr sr"
    ),
)
_CONTRASTING_PREFIX = re.compile(r"hyper|hypo|micro|macro|intra|extra")
_SIGN = re.compile(r"(?<=\d)-(?!\w)|(?<![\w)])-(?=\d)|\$")
_SYNONYMS = {word: min(word, *others) for word, others in ROOTS.items()} | {"disorder": "disease"}
_GLUED_PREFIX = re.compile(r"\b(non|anti)(?=[a-z]{5})", re.IGNORECASE)
_LOOSE_PREFIX = re.compile(r"\b(co|re|de|pre|post|sub|multi|inter|intra|micro|hyper|hypo)-(?=[a-z]{3})", re.IGNORECASE)
_QUALIFIED = re.compile(r"[^\s,]+(?=, [A-Z])")
_PREPOSITION = re.compile(r" (?:of|in|with|for|to) ")
_NOT_CONSONANT = re.compile(r"(?<=.)[aeiouy]|(.)(?=\1)")


@lru_cache(maxsize=1 << 12)
def name_entry(name: str, label: str, signs: str = "") -> Entry:
    words = _words(name)
    marks = [*filter(None, map(_marker, words)), *(_SIGN.findall(name) or signs)]
    markers = " ".join([*marks, name] if _needs_capitals(name, words) else marks)
    proper = not name[:1].islower() and not name.rpartition(" ")[2][:1].islower()
    qualified = _QUALIFIED.match(name) if proper and not label.upper().startswith("PER") else None
    main = (_words(qualified[0]) if qualified else ()) or words
    before_preposition = _words(name[: preposition.start()]) if (preposition := _PREPOSITION.search(name)) else ()
    head = next((word for word in reversed(before_preposition or main) if not _marker(word)), "")
    key = "\t".join((" ".join(words), markers, label if len(main) == 1 else ""))
    return Entry(name, label, key, (_block(words, main, head, markers, label, proper),))


def markers_of(entry: Entry) -> str:
    """The numbers, letters and contrasts in the name of one of `name_entry`'s entries."""
    return entry.key.split("\t")[1]


def word_skeletons(name: str) -> tuple[int, ...]:
    """A sorted set of hashes of the name's words, which their inflections and misspellings share."""
    return tuple(sorted({_word_features(word)[1] for word in _words(name)}))


def _words(name: str) -> tuple[str, ...]:
    if "-" in name:
        name = _LOOSE_PREFIX.sub(r"\1", name)
    return query_words(_GLUED_PREFIX.sub(r"\1 ", name) if _GLUED_PREFIX.search(name) else name)


@lru_cache(maxsize=1 << 12)
def _marker(word: str) -> str:
    if word in _CONTRASTS or is_marker(word):
        return word
    return prefix[0] if (prefix := _CONTRASTING_PREFIX.match(word)) else ""


def _needs_capitals(name: str, words: tuple[str, ...]) -> bool:
    """Whether case matters: "WHO" is not "who", and "SARS" is no plural of "SAR"."""
    if not (1 < len(name) <= 4 and name.isupper() and name.isalpha()):
        return False
    return name.lower() in STOP_WORDS or len(words[0]) < len(name) or is_everyday(words[0])


def _block(words: tuple[str, ...], main: tuple[str, ...], head: str, markers: str, label: str, proper: bool) -> Block:
    """`main` is the words before any qualifier."""
    salt = feature_id(f"#{markers}") if markers else 0  # so that names with other markers share no feature
    label_salt = feature_id(label) if label else 0
    label_share = _ONE_WORD_LABEL_SHARE if len(main) == 1 else _LABEL_SHARE
    labelled, unlabelled = math.sqrt(label_share), math.sqrt((1 - label_share) / 2)
    weights: dict[int, float] = {}
    for position in reversed(range(len(words))):
        whole, consonants, opening = _word_features(words[position])
        weight = 1.0 if position < len(main) else _QUALIFIER_WEIGHT
        weights[whole ^ salt] = weights[consonants ^ salt] = weight * unlabelled
        weights[opening ^ salt ^ label_salt] = weight * labelled
    words_share = 1 - _HEAD_SHARE - (_PROPER_WORDING_SHARE if proper else _COMMON_WORDING_SHARE)
    if len(words) > 1:
        words_share = min(words_share, (_ONE_WORD_CHANGED - _HEAD_SHARE) * len(words) / (len(words) - 1))
    scale = (math.hypot(*weights.values()) or 1.0) / math.sqrt(words_share)
    weights[(_word_features(head)[1] ^ salt) // 2] = scale * math.sqrt(_HEAD_SHARE)
    wording = feature_id("=" + "".join(main)) ^ salt ^ (label_salt if len(main) == 1 else 0)
    weights[wording] = scale * math.sqrt(1 - _HEAD_SHARE - words_share)
    return sparse_block(weights)


@lru_cache(maxsize=1 << 14)
def _word_features(word: str) -> tuple[int, int, int]:
    """The ids of the word's stem, of the consonants that a misspelling keeps, and of its opening."""
    root = stem(_SYNONYMS.get(word, word))
    consonants = _NOT_CONSONANT.sub("", root) if len(root) >= _MIN_MISSPELLED else root
    return feature_id(root), feature_id(f"~{consonants}"), feature_id(f"<{root[:4]}")
