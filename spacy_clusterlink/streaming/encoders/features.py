"""The feature encoder of Shrimpton et al. (2015) and Logan et al. (2021)."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from ...text.normalize import spelled_words
from ..clustering.clusters import Entry
from ..memory.vectors import Block, feature_id, sparse_block
from .encoder import Encoder, StreamMention, plain_key

_SURFACE_SHARE = 0.8
_VOCABULARY = 10_000
_MAX_SKIP = 1
_MAX_CONTEXT_WORDS = 1_000  # the heaviest, so that a book costs no more memory than an article

_cached_id = lru_cache(maxsize=1 << 14)(feature_id)


class FeatureEncoder(Encoder):
    """0.8 × the cosine of the names' character skip bigrams + 0.2 × the cosine of the documents' tf-idf."""

    default_threshold = 0.78

    def __init__(self) -> None:
        self._idf: dict[str, float] = {}  # empty: every word counts, and all equally

    def draft(self, text: str, mentions: Sequence[StreamMention]) -> list[Entry]:
        context, names = self._context(text), [mention.name(text) for mention in mentions]
        return [
            Entry(name, mention.label, plain_key(name), (surface_block(name, _SURFACE_SHARE), context))
            for name, mention in zip(names, mentions, strict=True)
        ]

    def _context(self, text: str) -> Block:
        counts = Counter(spelled_words(text))
        weights = Counter({w: n * self._idf[w] for w, n in counts.items() if w in self._idf}) if self._idf else counts
        heaviest = weights.most_common(_MAX_CONTEXT_WORDS)
        return sparse_block({_cached_id(word): weight for word, weight in heaviest}, 1 - _SURFACE_SHARE)

    def fit(self, texts: Iterable[str]) -> None:
        holders: Counter[str] = Counter()
        total = 0
        for text in texts:
            holders.update(set(spelled_words(text)))
            total += 1
        if total < 2:  # given no examples, `nlp.initialize` makes one up
            return
        commonest = sorted(holders, key=lambda word: (-holders[word], word))[:_VOCABULARY]
        self._idf = {word: round(1 + math.log((1 + total) / (1 + holders[word])), 6) for word in commonest}

    def fitted(self) -> dict[str, Any]:
        return {"idf": self._idf} if self._idf else {}

    def load_state(self, state: dict[str, Any]) -> None:
        self._idf = dict(state.get("idf", {}))


def surface_block(name: str, share: float) -> Block:
    padded = f" {name.casefold()} "
    pairs = (a + b for step in range(1, _MAX_SKIP + 2) for a, b in zip(padded, padded[step:], strict=False))
    return sparse_block(dict.fromkeys(map(_cached_id, pairs), 1.0), share)
