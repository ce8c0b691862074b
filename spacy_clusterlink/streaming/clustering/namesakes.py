"""Whether two bearers of a common name are one, by context. `benchmarks/stream_namesakes.py` fits the weights."""

import math
from array import array
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any, NamedTuple, Self

NAME, WORD, EVERYDAY = range(3)  # a feature's kind is its remainder by `KINDS`
KINDS = 4

# The log-odds that a mention belongs to a cluster and not to a new one.
WEIGHTS = {
    "bias": 0.65, "rarity": 0.69, "documents": 0.52, "shared_names": 1.19, "other_names": -1.65, "shared_words": 0.96,
    "other_words": -0.52, "years_apart": -0.54,
}  # fmt: skip
MERGE, MERGE_BY_SIZE = 2.0, 0.5  # the log-odds that two clusters need, which rise with the smaller one's size

_TELLING = 3  # features. With fewer on either side, there is no evidence to part a name on.
_SHORT_NAME = 3  # the rarity of an initial and an unlisted surname, which sharing nothing does not part by itself
_NOVELTY = 3  # how much each distinct feature raises the chance that a cluster's next one is new
_PRIOR_DOCUMENTS, _PRIOR_SHARES = 100, {NAME: 0.001, WORD: 0.02, EVERYDAY: 0.06}
_UNKNOWN_GAP, _WIDEST_GAP = 1, 20  # years
_MOST_FEATURES, _MOST_YEARS, _MOST_COUNTED = 400, 50, 50_000


class Context(NamedTuple):
    """Of one name in one document."""

    rarity: int
    features: tuple[int, ...]
    years: tuple[int, ...]


class Contexts:
    """Those of a cluster: how many of its documents had each of its commonest features."""

    __slots__ = ("counts", "distinct", "documents", "features", "totals", "years")

    def __init__(self, documents: int, counts: Mapping[int, int], years: Iterable[int]) -> None:
        kept = sorted(counts)
        if len(kept) > _MOST_FEATURES:  # names tell most, so they stay longest
            kept = sorted(sorted(kept, key=lambda each: -counts[each] - (each % KINDS == NAME))[:_MOST_FEATURES])
        self.documents, self.years = documents, sorted(set(years))[-_MOST_YEARS:]
        self.features, self.counts = array("I", kept), array("I", map(counts.__getitem__, kept))
        names = [counts[feature] for feature in kept if feature % KINDS == NAME]
        self.totals = (sum(names), sum(self.counts) - sum(names))  # of names, and of words
        self.distinct = (len(names), len(kept) - len(names))

    @classmethod
    def of(cls, context: Context) -> Self:
        return cls(1, dict.fromkeys(context.features, 1), context.years)

    def __add__(self, other: "Contexts") -> "Contexts":
        counts = Counter(self._as_dict())
        counts.update(other._as_dict())
        return Contexts(self.documents + other.documents, counts, self.years + other.years)

    def without(self, features: Collection[int]) -> "Contexts":
        kept = {feature: count for feature, count in self._as_dict().items() if feature not in features}
        return Contexts(self.documents, kept, self.years)

    def count(self, feature: int) -> int:
        return self.counts[bisect_left(self.features, feature)]

    def _as_dict(self) -> dict[int, int]:
        return dict(zip(self.features, self.counts, strict=True))

    def to_state(self) -> list[Any]:
        return [self.documents, self.features.tolist(), self.counts.tolist(), self.years]

    @classmethod
    def from_state(cls, state: list[Any]) -> Self:
        documents, features, counts, years = state
        return cls(documents, dict(zip(features, counts, strict=True)), years)


class Background:
    """How many of the stream's documents had each feature. What they all have tells nothing."""

    def __init__(self) -> None:
        self.documents = 0
        self._counts: Counter[int] = Counter()

    def add(self, features: Iterable[int]) -> None:
        self.documents += 1
        self._counts.update(features)
        while len(self._counts) > _MOST_COUNTED:
            self.documents //= 2
            self._counts = Counter({feature: count // 2 for feature, count in self._counts.items() if count > 1})

    def keep_only(self, features: Collection[int]) -> None:
        self._counts = Counter({feature: count for feature, count in self._counts.items() if feature in features})

    def share(self, feature: int) -> float:
        prior = _PRIOR_DOCUMENTS * _PRIOR_SHARES[feature % KINDS]
        return (self._counts[feature] + prior) / (self.documents + _PRIOR_DOCUMENTS)

    def to_state(self) -> list[Any]:
        features = sorted(self._counts)
        return [self.documents, features, [self._counts[feature] for feature in features]]

    def load_state(self, state: list[Any]) -> None:
        self.documents, self._counts = state[0], Counter(dict(zip(state[1], state[2], strict=True)))


def evidence(known: Contexts, new: Contexts, rarity: int, background: Background) -> dict[str, float]:
    """Each feature of `new` is drawn from the cluster or from the stream at large, smoothed as by Witten and Bell."""
    reuse = [total / (total + _NOVELTY * size + 1) for total, size in zip(known.totals, known.distinct, strict=True)]
    shared = [0.0, 0.0]
    for feature in sorted(set(new.features).intersection(known.features)):
        part = int(feature % KINDS != NAME)
        lift = known.count(feature) / known.documents / background.share(feature)
        shared[part] += new.count(feature) * math.log1p(lift * reuse[part] / (1 - reuse[part]))
    gaps = (abs(year - other) for year in new.years for other in known.years)
    found = {"bias": 1.0, "rarity": rarity, "documents": math.log(known.documents)}
    found["years_apart"] = math.log1p(min(min(gaps, default=_UNKNOWN_GAP), _WIDEST_GAP))
    for part, kind in enumerate(("names", "words")):
        # A document's features come in bunches, so many of them count for less than their number.
        scale = new.documents * math.sqrt(max(new.totals[part] / new.documents, 1))
        found[f"shared_{kind}"] = shared[part] / scale
        found[f"other_{kind}"] = -new.totals[part] * math.log(1 - reuse[part]) / scale
    return found


def _log_odds(found: Mapping[str, float]) -> float:
    return sum(WEIGHTS[name] * value for name, value in found.items())


def margin(known: Contexts, new: Contexts, rarity: int, background: Background) -> float:
    """A mention may join the cluster if this is not negative."""
    found = evidence(known, new, rarity, background)
    above = _log_odds(found)
    if min(len(known.features), len(new.features)) < _TELLING:
        return max(above, 0.0)
    if not (found["shared_names"] or found["shared_words"]) and rarity < _SHORT_NAME:
        return -math.inf
    return above


def should_merge(one: Contexts, other: Contexts, rarity: int, background: Background) -> bool:
    smaller, larger = sorted((one, other), key=lambda contexts: contexts.documents)
    found = evidence(larger, smaller, rarity, background)
    is_shared = bool(found["shared_names"] or found["shared_words"])
    return is_shared and _log_odds(found) > MERGE + MERGE_BY_SIZE * math.log(smaller.documents)
