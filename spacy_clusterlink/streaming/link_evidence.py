"""What the linker's `why`, and the stream so far, say of a doubtful link."""

from collections import Counter, OrderedDict
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from ..linking.calibration import logit_of
from ..text.everyday import is_everyday
from ..text.morphology import GENERIC_HEADS, stem
from ..text.normalize import is_acronym, query_words
from ..types import Record
from .memory.vectors import feature_id

_WEIGHED = 3  # of the candidates
_REMEMBERED = 10_000  # names
_MOST_TYPES = 1_000  # pairs of a label and a type
_GENERIC = frozenset(map(stem, GENERIC_HEADS))


class Doubt(NamedTuple):
    """A name that may or may not mean a known entity."""

    name: str
    candidates: Sequence[Record]  # with `kb_id`, `name` and `score`, best first
    is_linked: bool  # to the first
    mentions: float  # in its document
    is_abbreviated: bool = False  # there, as well as spelled out
    sure: Collection[str] = ()  # the entities that other names there surely mean
    label: str = ""


class Past(NamedTuple):
    """How the linker took a name in earlier documents."""

    documents: int = 0
    linked: int = 0
    log_odds: float = 0.0  # their sum


class LinkHistory:
    """The names that were last in doubt, as hashes, and the KB's types that each label has been linked to."""

    def __init__(self) -> None:
        self._names: OrderedDict[int, Past] = OrderedDict()
        self._types: Counter[tuple[str, str | None]] = Counter()  # None counts all of a label's links

    def __getitem__(self, name: str) -> Past:
        return self._names.get(_key(name), Past())

    def add(self, doubt: Doubt) -> None:
        documents, linked, total = self._names.pop(key := _key(doubt.name), Past())
        total = round(total + logit_of(doubt.candidates[0]["score"]), 4)
        self._names[key] = Past(documents + 1, linked + doubt.is_linked, total)
        if len(self._names) > _REMEMBERED:
            self._names.popitem(last=False)

    def add_types(self, label: str, types: Sequence[str]) -> None:
        for pair in ((label, each) for each in (None, *types)):
            if pair in self._types or len(self._types) < _MOST_TYPES:
                self._types[pair] += 1

    def type_share(self, label: str, types: Sequence[str]) -> float:
        """How many of the label's links had such a type. It is 1 until something tells against it."""
        return max(((self._types[label, each] + 2) / (self._types[label, None] + 2) for each in types), default=1.0)

    def to_state(self) -> dict[str, Any]:
        names = [[key, *past] for key, past in self._names.items()]
        return {"names": names, "types": [[*pair, count] for pair, count in self._types.items()]}

    def load_state(self, state: dict[str, Any]) -> None:
        self._names = OrderedDict((key, Past(*past)) for key, *past in state["names"])
        self._types = Counter({(label, type_): count for label, type_, count in state["types"]})


def options(doubt: Doubt, past: Past, type_shares: Sequence[float] = ()) -> list[dict[str, float]]:
    """The evidence for each of the first few candidates."""
    shares = [*type_shares, *[1.0] * _WEIGHED]
    ranks = range(min(len(doubt.candidates), _WEIGHED))
    return [_evidence(doubt, rank, past) | {"type_share": shares[rank]} for rank in ranks]


def _evidence(doubt: Doubt, rank: int, past: Past) -> dict[str, float]:
    """A name that is only ever a part of the KB's names, and that texts keep using, is likely one that the KB lacks."""
    name, candidate = doubt.name, doubt.candidates[rank]
    words, names = _stems(name), [_stems(each["name"] or "") for each in doubt.candidates]
    score, nearest, letters = logit_of(candidate["score"]), names[rank], _trigrams(name)
    return {
        "score": score,
        "runner_up": rank > 0,
        "linked": doubt.is_linked and not rank,
        "rival": max((other["score"] for other in doubt.candidates if other is not candidate), default=0.0),
        "same_words": words == nearest,
        "name_says_more": words < nearest,
        "name_adds_a_generic_head": words < nearest and nearest - words <= _GENERIC,
        "name_adds_everyday_words": words < nearest and all(map(is_everyday, nearest - words)),
        "mention_says_more": nearest < words,
        "both_say_more": 0 < len(words & nearest) < min(len(words), len(nearest)),
        "shared_words": len(words & nearest) / max(len(words | nearest), 1),
        "shared_letters": len(letters & _trigrams(candidate["name"] or "")) / max(len(letters), 1),
        "part_of_candidates": sum(words < each for each in names) / len(names),
        "holds_a_candidate": any(each < words for each in names),
        "generic_head": not _GENERIC.isdisjoint(words),
        "words": len(words),
        "everyday_words": sum(map(is_everyday, query_words(name))) / max(len(query_words(name)), 1),
        "acronym": is_acronym(name),
        "capitalised": not (name.islower() or is_acronym(name)),
        "digits": any(map(str.isdigit, name)),
        "mentions": doubt.mentions,
        "abbreviated": doubt.is_abbreviated,
        "named_otherwise": candidate["kb_id"] in doubt.sure,
        "earlier_documents": past.documents,
        "earlier_linked": past.linked / max(past.documents, 1),
        "earlier_unlinked": (past.documents - past.linked) / max(past.documents, 1),
        "earlier_score": past.log_odds / past.documents - score if past.documents else 0.0,
    }


@lru_cache(maxsize=1 << 12)
def _stems(name: str) -> frozenset[str]:
    return frozenset(map(stem, query_words(name)))


def _key(name: str) -> int:
    return feature_id(" ".join(sorted(_stems(name))))


def _trigrams(name: str) -> set[str]:
    padded = f" {name.casefold()} "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}
