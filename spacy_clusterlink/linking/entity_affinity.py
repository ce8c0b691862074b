"""ψ: the probability that a mention means a candidate entity."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import compress
from typing import Any, NamedTuple, Protocol

import numpy as np
from scipy.special import softmax

from ..kb.lexicon import Lexicon
from ..kb.storage import Array, owners, positions, top
from .calibration import Calibration, Coefficients, probability, weighted_sum
from .context_evidence import Context
from .name_evidence import name_evidence
from .queries import Query

_FINALISTS = 16  # entities whose names fit worse than these are not weighed against the document
_CACHED_QUERIES = 10_000


class Ranking(NamedTuple):
    scores: list[tuple[str, float]]  # ids with their ψ, best first
    named: frozenset[str] = frozenset()  # the entities whose name the mention is, letter for letter
    # Of the best entity:
    name: int | None = None  # the number of the name that matched
    evidence: Mapping[str, float] = {}

    @property
    def confidence(self) -> float:
        return self.scores[0][1] if self.scores else 0.0


class Finalists(NamedTuple):
    """The candidates whose names fit best, each with the evidence of its best name."""

    entities: Array
    names: Array
    forms: Array
    feature_names: tuple[str, ...]
    values: Array

    def feature(self, name: str) -> Array:
        return self.values[self.feature_names.index(name)]

    def logits(self, choice: Coefficients) -> Array:
        return np.array([choice.get(name, 0.0) for name in self.feature_names]) @ self.values

    def with_features(self, extra: Mapping[str, Array]) -> "Finalists":
        values = np.vstack([self.values, *extra.values()])
        return self._replace(feature_names=(*self.feature_names, *extra), values=values)

    def named(self) -> Array:
        """Which entities have the mention as a name, letter for letter."""
        return self.feature("exact_as_a_whole") * self.feature("same_letters") > 0


class DenseNames(Protocol):
    """What a trained name encoder adds."""

    @property
    def nearest(self) -> Callable[[Query], tuple[Array, Array]]: ...

    def evidence(self, queries: Sequence[Query], finalists: Sequence[Finalists | None]) -> list[dict[str, Array]]: ...


class EntityAffinity:
    def __init__(self, lexicon: Lexicon, calibration: Calibration) -> None:
        self._lexicon = lexicon
        self._calibration = calibration
        self._finalists = lru_cache(maxsize=_CACHED_QUERIES)(self._find_finalists)

    def __reduce__(self) -> tuple[Any, ...]:
        return EntityAffinity, (self._lexicon, self._calibration)

    def rankings(
        self, text: str, queries: Sequence[Query], candidates: Sequence[Array], dense: DenseNames | None = None
    ) -> list[Ranking]:
        """Each query's likeliest candidates with their ψ, best first."""
        evidence = self.evidence(text, queries, candidates, dense)
        return [self._ranking(found) if found else Ranking([]) for found in evidence]

    def evidence(
        self,
        text: str,
        queries: Sequence[Query],
        candidates: Sequence[Array],
        dense: DenseNames | None = None,
        favoured: Sequence[Array] | None = None,
    ) -> list[Finalists | None]:
        """The `favoured` candidates, and the name encoder's, are finalists however badly their words fit."""
        by_name = []
        for position, (query, entities) in enumerate(zip(queries, candidates, strict=True)):
            kept = [*(favoured[position] if favoured else ()), *(dense.nearest(query)[0] if dense else ())]
            by_name.append(self._finalists(query, _packed(entities), _packed(kept)) if len(entities) else None)
        clear = [found.entities[named][0] for found in by_name if found and (named := _namesakes(found)).sum() == 1]
        context = Context(self._lexicon.index, text, clear)
        return [
            found and found.with_features(context.features(query.name, found.entities, _namesakes(found)) | extra)
            for query, found, extra in zip(
                queries, by_name, dense.evidence(queries, by_name) if dense else [{}] * len(queries), strict=True
            )
        ]

    def _find_finalists(self, query: Query, packed_entities: bytes, packed_favoured: bytes) -> Finalists | None:
        if not query.name:
            return None
        entities = np.frombuffer(packed_entities, np.int32)
        evidence = name_evidence(self._lexicon, query, entities)
        logits = weighted_sum(self._calibration.choice, evidence.features)
        by_name = logits.max(axis=0)
        names = np.lexsort((-by_name, owners(evidence.offsets)))[evidence.offsets[:-1]]
        readings = logits.argmax(axis=0)[names]
        # However many entities share the name, the document gets to choose among them all.
        exact = evidence.features["exact"][readings, names] > 0
        sure = exact | (positions(np.frombuffer(packed_favoured, np.int32), entities) >= 0)
        kept = top(by_name[names], len(names))
        kept = kept[sure[kept] | (np.arange(len(kept)) < _FINALISTS)]
        values = np.stack([values[readings[kept], names[kept]] for values in evidence.features.values()])
        forms = evidence.forms[readings[kept]]
        return Finalists(entities[kept], evidence.names[names[kept]], forms, tuple(evidence.features), values)

    def _ranking(self, found: Finalists) -> Ranking:
        logits = found.logits(self._calibration.choice)
        order = np.lexsort((found.entities, -logits.round(6)))
        shares = softmax(logits)
        # The parts of a coordinated name are all right, so they do not compete.
        parts = order[found.feature("part")[order] > 0]
        parts = parts[np.unique(found.forms[parts], return_index=True)[1]]
        if order[0] in parts:
            shares[parts] *= shares[parts].sum() / shares[order[0]]
        evidence = presence_features(found, logits)
        presence = probability(self._calibration.presence, evidence)
        ids = self._lexicon.index.ids.take(found.entities[order])
        scores = list(zip(ids, (presence * shares[order]).tolist(), strict=True))
        return Ranking(scores, frozenset(compress(ids, found.named()[order])), int(found.names[order[0]]), evidence)


def presence_features(found: Finalists, logits: Array) -> dict[str, float]:
    """Evidence that the KB holds the entity at all: that of the best candidate."""
    features = dict(zip(found.feature_names, found.values[:, logits.argmax()].tolist(), strict=True))
    del features["fit_among_namesakes"]  # it tells them apart, and says nothing of them together
    return features


def _packed(entities: Array | Sequence[int]) -> bytes:
    return np.unique(entities).astype(np.int32).tobytes()


def _namesakes(found: Finalists) -> Array:
    """Which entities bear exactly the mention's name, or if none does, that name and a qualifier."""
    exact, qualified = ((found.feature(name) > 0) & (found.forms == 0) for name in ("exact", "qualified"))
    return exact if exact.any() else qualified
