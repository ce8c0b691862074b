"""What the linker's `why`, and the stream so far, say of a doubtful link. `benchmarks/discovery_weights.py` fits it."""

import json
import math
from collections import OrderedDict
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

from ..linking.calibration import probability
from ..text.everyday import is_everyday
from ..text.morphology import GENERIC_HEADS, stem
from ..text.normalize import is_acronym, query_words
from ..types import Record
from .memory.vectors import feature_id

WEIGHTS_FILE = "link_weights.json"

_SUREST = 0.997
_REMEMBERED = 10_000  # names
_GENERIC = frozenset(map(stem, GENERIC_HEADS))


class Doubt(NamedTuple):
    """A name that may or may not mean a known entity."""

    name: str
    candidates: Sequence[Record]  # with `kb_id`, `name` and `score`, best first
    is_linked: bool  # to the first
    mentions: float  # in its document
    is_abbreviated: bool = False  # there, as well as spelled out
    is_named_otherwise: bool = False  # another name there is surely the first candidate


class Past(NamedTuple):
    """How the linker took a name in earlier documents."""

    documents: int = 0
    linked: int = 0
    log_odds: float = 0.0  # their sum


class LinkHistory:
    """For the names that were last in doubt. It holds only their hashes."""

    def __init__(self) -> None:
        self._names: OrderedDict[int, Past] = OrderedDict()

    def __getitem__(self, name: str) -> Past:
        return self._names.get(_key(name), Past())

    def add(self, doubt: Doubt) -> None:
        documents, linked, total = self._names.pop(key := _key(doubt.name), Past())
        total = round(total + _log_odds(doubt.candidates[0]["score"]), 4)
        self._names[key] = Past(documents + 1, linked + doubt.is_linked, total)
        if len(self._names) > _REMEMBERED:
            self._names.popitem(last=False)

    def to_state(self) -> list[Any]:
        return [[key, *past] for key, past in self._names.items()]

    def load_state(self, state: list[Any]) -> None:
        self._names = OrderedDict((key, Past(*past)) for key, *past in state)


def chances(found: Mapping[str, float]) -> tuple[float, float]:
    """The probabilities that the first candidate is right, and that the KB lacks the entity."""
    return probability(_weights()["right"], found), probability(_weights()["new"], found)


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(files(__package__).joinpath(WEIGHTS_FILE).read_bytes())


def evidence(doubt: Doubt, past: Past) -> dict[str, float]:
    """A name that is only ever a part of the KB's names, and that texts keep using, is likely one that the KB lacks."""
    name, (best, *others) = doubt.name, doubt.candidates
    words, names = _stems(name), [_stems(candidate["name"] or "") for candidate in doubt.candidates]
    score, nearest, letters = _log_odds(best["score"]), names[0], _trigrams(name)
    found = {
        "score": score,
        "linked": doubt.is_linked,
        "linked_score": doubt.is_linked * score,
        "rival": others[0]["score"] if others else 0.0,
        "same_words": words == nearest,
        "name_says_more": words < nearest,
        "name_adds_a_generic_head": words < nearest and nearest - words <= _GENERIC,
        "mention_says_more": nearest < words,
        "shared_words": len(words & nearest) / max(len(words | nearest), 1),
        "no_shared_word": words.isdisjoint(nearest),
        "shared_letters": len(letters & _trigrams(best["name"] or "")) / max(len(letters), 1),
        "part_of_candidates": sum(words < each for each in names) / len(names),
        "holds_a_candidate": any(each < words for each in names),
        "generic_head": not _GENERIC.isdisjoint(words),
        "words": math.log(len(words) or 1),
        "acronym": is_acronym(name),
        "digits": any(map(str.isdigit, name)),
        "mentions": math.log(doubt.mentions),
        "abbreviated": doubt.is_abbreviated,
        "named_otherwise": doubt.is_named_otherwise,
        "one_word": len(words) == 1,
        "capitalised": not (name.islower() or is_acronym(name)),
        "everyday_words": sum(map(is_everyday, query_words(name))) / max(len(query_words(name)), 1),
        "name_adds_everyday_words": words < nearest and all(map(is_everyday, nearest - words)),
        "both_say_more": 0 < len(words & nearest) < min(len(words), len(nearest)),
    }
    if past.documents:
        found |= {
            "earlier_documents": math.log1p(past.documents),
            "earlier_linked": past.linked / past.documents,
            "earlier_unlinked": 1 - past.linked / past.documents,
            "earlier_score": past.log_odds / past.documents - score,
        }
    return found


@lru_cache(maxsize=1 << 12)
def _stems(name: str) -> frozenset[str]:
    return frozenset(map(stem, query_words(name)))


def _key(name: str) -> int:
    return feature_id(" ".join(sorted(_stems(name))))


def _trigrams(name: str) -> set[str]:
    padded = f" {name.casefold()} "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}


def _log_odds(score: float) -> float:
    score = min(max(score, 1 - _SUREST), _SUREST)
    return math.log(score / (1 - score))
