"""ψ: the probability that a mention means a candidate entity."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, compress, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..batch_cache import BatchCache
from ..kb.search.kernel_tables import fixed
from ..kb.search.lexicon import Lexicon
from ..types import Array
from .calibration import Calibration, Coefficients
from .context_evidence import ContextWords, Profiles, add_context
from .name_evidence import FEATURES, FINALIST, FORM, ROW, Candidates, SpecialWords, find_finalists, form_record
from .psi import ranked_psi
from .queries import Query

_CACHED_QUERIES = 10_000
_TELLS_APART = "fit_among_namesakes"  # and says nothing of whether the KB holds any of them
_AS_A_WHOLE, _SAME_LETTERS = map(FEATURES.index, ("exact_as_a_whole", "same_letters"))


class Fit(NamedTuple):
    """Some features of the name that matched."""

    exact: float
    name_covered: float
    both_covered: float


_FIT = list(map(FEATURES.index, Fit._fields))


class Ranking(NamedTuple):
    scores: list[tuple[str, float]]  # ids with their ψ, best first
    named: frozenset[str] = frozenset()  # the entities whose name the mention is, letter for letter
    # Of the best entity:
    name: int | None = None  # the number of the name that matched
    fit: Fit | None = None
    numbers: Mapping[str, int] = {}  # of the entities in the index, where that is known without a search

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


class _ByName(NamedTuple):
    """One query's finalists, before any document is seen."""

    finalists: bytes
    rows: bytes
    ids: tuple[str, ...]
    named: frozenset[str]
    numbers: dict[str, int]


_Weighing = tuple[Query, bytes, tuple[int, ...]]  # with its candidates, and those that are favoured


class EntityAffinity:
    def __init__(self, lexicon: Lexicon, calibration: Calibration) -> None:
        self._lexicon, self._calibration = lexicon, calibration
        profiles = lexicon.index.profiles
        self._profiles = Profiles(
            fixed(profiles.offsets, np.int32), fixed(profiles.columns, np.int32), fixed(profiles.values, np.float32)
        )
        self._special = SpecialWords(lexicon.generic_heads, lexicon.negations)
        self._context_words = ContextWords(lexicon.index)
        self._by_name = BatchCache(self._weigh_names, _CACHED_QUERIES)
        self._weights = lru_cache(maxsize=2)(self._weights_of)

    def __reduce__(self) -> tuple[Any, ...]:
        return EntityAffinity, (self._lexicon, self._calibration)

    def rankings(
        self,
        texts: Sequence[tuple[str, int]],
        queries: Sequence[Query],
        candidates: Sequence[Array],
        dense: DenseNames | None = None,
    ) -> list[Ranking]:
        """Each query's likeliest candidates with their ψ, best first.

        Each text comes with how many of the queries are its own. With `dense`, there is one text.
        """
        by_name, offsets, finalists, rows = self._table(texts, queries, candidates, dense, None)
        names, values = FEATURES, _matrix(rows)
        if dense and len(rows):
            found = [each for each in self._with_dense(queries, offsets, finalists, rows, dense) if each]
            names, values = found[0].feature_names, np.hstack([each.values for each in found]).T
        # Not a matrix product, whose rounding depends on a row's place, and would break ties differently.
        logits, presences = np.einsum("fn,wn->wf", values, self._weights(names))
        presences += self._calibration.presence.get("bias", 0.0)
        order, psi = ranked_psi(offsets, finalists, rows, logits, presences)
        firsts = offsets[:-1][offsets[:-1] < offsets[1:]]
        best = firsts + order[firsts]
        fits = zip(finalists["name"][best].tolist(), map(Fit._make, values[best][:, _FIT].tolist()), strict=True)
        places, shares = order.tolist(), psi.tolist()
        return [
            Ranking(list(zip(map(ids.__getitem__, places[a:b]), shares[a:b], strict=True)), named, *next(fits), numbers)
            if ids
            else Ranking([])
            for (_, _, ids, named, numbers), (a, b) in zip(by_name, pairwise(offsets.tolist()), strict=True)
        ]

    def evidence(
        self,
        text: str,
        queries: Sequence[Query],
        candidates: Sequence[Array],
        dense: DenseNames | None = None,
        favoured: Sequence[Array] | None = None,
    ) -> list[Finalists | None]:
        """The `favoured` candidates, and the name encoder's, are finalists however badly their words fit."""
        table = self._table([(text, len(queries))], queries, candidates, dense, favoured)
        return self._with_dense(queries, *table[1:], dense)

    def _table(
        self,
        texts: Sequence[tuple[str, int]],
        queries: Sequence[Query],
        candidates: Sequence[Array],
        dense: DenseNames | None,
        favoured: Sequence[Array] | None,
    ) -> tuple[list[_ByName], Array, Array, Array]:
        """All the queries' finalists and rows of features, end to end, after where each query's start."""
        kept: list[tuple[int, ...]] = list(map(tuple, favoured)) if favoured else [()] * len(queries)
        if dense:
            kept = [(*its, *dense.nearest(query)[0]) for its, query in zip(kept, queries, strict=True)]
        by_name = self._by_name.many(list(map(_weighing, queries, candidates, kept)))
        offsets = np.array([0, *accumulate(len(each.ids) for each in by_name)])
        finalists = np.frombuffer(b"".join([each.finalists for each in by_name]), FINALIST)
        rows = np.frombuffer(bytearray().join([each.rows for each in by_name]), ROW)
        starts, words = self._context_words([query.name for query in queries] + [text for text, _ in texts])
        documents = np.array([0, *accumulate(count for _, count in texts)])
        add_context(self._profiles, documents, offsets, finalists, rows, starts, words)
        return by_name, offsets, finalists, rows

    def _weigh_names(self, weighings: list[_Weighing]) -> list[_ByName]:
        lexicon = self._lexicon
        starts, entities = _distinct_and_sorted([packed for _, packed, _ in weighings])
        is_favoured = np.zeros(len(entities), bool)
        for position, (_, _, favoured) in enumerate(weighings):
            if favoured:
                its = slice(starts[position], starts[position + 1])
                is_favoured[its] = np.isin(entities[its], favoured)
        forms = [form_record(number, *form) for query, _, _ in weighings for number, form in enumerate(query.forms)]
        offsets, finalists, rows = find_finalists(
            lexicon.words,
            lexicon.names,
            self._special,
            lexicon.readings([query.texts for query, _, _ in weighings], 0),
            np.array(forms, FORM),
            Candidates(starts, entities, is_favoured),
            self._weights(FEATURES)[0].astype(np.float32),
        )
        entities, values = finalists["entity"][: offsets[-1]], _matrix(rows)[: offsets[-1]]
        ids, numbers = tuple(lexicon.index.ids.take(entities)), entities.tolist()
        named = (values[:, _AS_A_WHOLE] * values[:, _SAME_LETTERS]).tolist()
        return [
            _ByName(
                finalists[start:end].tobytes(),
                values[start:end].tobytes(),
                ids[start:end],
                frozenset(compress(ids[start:end], named[start:end])),
                dict(zip(ids[start:end], numbers[start:end], strict=True)),
            )
            for start, end in pairwise(offsets.tolist())
        ]

    def _weights_of(self, features: tuple[str, ...]) -> Array:
        """A row for the choice among finalists, and one for the entity's presence."""
        choice, presence = self._calibration.choice, {**self._calibration.presence, _TELLS_APART: 0.0}
        return np.array([[weights.get(name, 0.0) for name in features] for weights in (choice, presence)])

    def _with_dense(
        self, queries: Sequence[Query], offsets: Array, finalists: Array, rows: Array, dense: DenseNames | None
    ) -> list[Finalists | None]:
        entities, names, forms = (finalists[field].copy() for field in ("entity", "name", "form"))
        values = _matrix(rows).astype(float)
        found = [
            Finalists(entities[a:b], names[a:b], forms[a:b], FEATURES, values[a:b].T) if a < b else None
            for a, b in pairwise(offsets.tolist())
        ]
        if dense is None:
            return found
        return [
            each and each.with_features(extra)
            for each, extra in zip(found, dense.evidence(queries, found), strict=True)
        ]


def presence_features(found: Finalists, logits: Array) -> dict[str, float]:
    """Evidence that the KB holds the entity at all: that of the best candidate."""
    features = dict(zip(found.feature_names, found.values[:, logits.argmax()].tolist(), strict=True))
    del features[_TELLS_APART]
    return features


def _weighing(query: Query, entities: Array, favoured: tuple[int, ...] = ()) -> _Weighing:
    return query, entities.astype(np.int32, copy=False).tobytes() if query.name else b"", favoured


def _distinct_and_sorted(packed: Sequence[bytes]) -> tuple[Array, Array]:
    """Where each list of entities starts, and the lists end to end."""
    lists = np.arange(len(packed) + 1) << 32
    keys = np.unique(lists[:-1].repeat([len(each) // 4 for each in packed]) + np.frombuffer(b"".join(packed), np.int32))
    return keys.searchsorted(lists), keys.astype(np.int32)


def _matrix(rows: Array) -> Array:
    return rows.view(np.float32).reshape(-1, len(FEATURES))
