"""ψ: the probability that a mention means a candidate entity."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, compress, pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..batch_cache import BatchCache
from ..kb.manifest import damage_reported
from ..kb.search.lexicon import Lexicon, lists_of
from ..kb.search.name_search import MOST_NAMES, likely_names
from ..kb.spellings import spelling
from ..kernels.context_evidence import CONTEXT_FEATURES, context_features
from ..kernels.name_evidence import FORM, NAME_FEATURES, SHORTLISTED, Candidates, shortlist_by_name
from ..kernels.psi import ranked_psi
from ..text.normalize import is_acronym
from ..types import Array
from .calibration import Calibration, Coefficients
from .context_words import ContextWords
from .queries import Origin, Query

FEATURES = NAME_FEATURES + CONTEXT_FEATURES

_CACHED_QUERIES = 10_000
_TELLS_APART = "fit_among_namesakes"  # and says nothing of whether the KB holds any of them
_ORIGIN_FLAGS = {origin: tuple(origin is other for other in Origin) for origin in Origin}
_COLUMN = {name: column for column, name in enumerate(FEATURES)}


class Fit(NamedTuple):
    """Some features of the name that matched."""

    exact: float
    name_covered: float
    both_covered: float


_FIT = [_COLUMN[name] for name in Fit._fields]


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


class Shortlist(NamedTuple):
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

    def with_features(self, extra: Mapping[str, Array]) -> "Shortlist":
        values = np.vstack([self.values, *extra.values()])
        return self._replace(feature_names=(*self.feature_names, *extra), values=values)

    def named(self) -> Array:
        """Which entities have the mention as a name, letter for letter."""
        return self.feature("exact_as_a_whole") * self.feature("same_letters") > 0


class DenseNames(Protocol):
    """What a trained name encoder adds."""

    @property
    def nearest(self) -> Callable[[Query], tuple[Array, Array]]: ...

    def evidence(self, queries: Sequence[Query], shortlists: Sequence[Shortlist | None]) -> list[dict[str, Array]]: ...


class _NameShortlist(NamedTuple):
    """One query's best entities by their names alone, before any document is seen."""

    records: bytes  # `SHORTLISTED`
    name_features: bytes
    ids: tuple[str, ...]
    named: frozenset[str]
    numbers: dict[str, int]


class _Table(NamedTuple):
    """Several queries' shortlists, end to end."""

    shortlists: list[_NameShortlist]
    offsets: Array  # where each starts
    records: Array
    features: Array  # a row for each record


_Weighing = tuple[Query, bytes, tuple[int, ...]]  # with its candidates, and those that are favoured


class EntityAffinity:
    def __init__(self, lexicon: Lexicon, calibration: Calibration) -> None:
        self._lexicon, self._calibration = lexicon, calibration
        self._profiles = lists_of(lexicon.index.profiles)
        self._context_words = ContextWords(lexicon.index)
        self._shortlists = BatchCache(self._weigh_names, _CACHED_QUERIES)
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
        table = self._table(texts, queries, candidates, dense, None)
        shortlists, offsets, records, values = table
        feature_names = FEATURES
        if dense and len(records):
            extended = list(filter(None, _shortlists_of(table, queries, dense)))
            feature_names, values = extended[0].feature_names, np.hstack([shortlist.values for shortlist in extended]).T
        # Not a matrix product, whose rounding depends on a row's place, and would break ties differently.
        logits, presences = np.einsum("fn,wn->wf", values, self._weights(feature_names))
        presences += self._calibration.presence.get("bias", 0.0)
        order, psi = ranked_psi(offsets, records["form"], table.features[:, _COLUMN["part"]], logits, presences)
        firsts = offsets[:-1][offsets[:-1] < offsets[1:]]
        best = firsts + order[firsts]
        fits = zip(records["name"][best].tolist(), map(Fit._make, values[best][:, _FIT].tolist()), strict=True)
        places, shares = order.tolist(), psi.tolist()
        return [
            Ranking(list(zip(map(ids.__getitem__, places[a:b]), shares[a:b], strict=True)), named, *next(fits), numbers)
            if ids
            else Ranking([])
            for (_, _, ids, named, numbers), (a, b) in zip(shortlists, pairwise(offsets.tolist()), strict=True)
        ]

    def evidence(
        self,
        text: str,
        queries: Sequence[Query],
        candidates: Sequence[Array],
        dense: DenseNames | None = None,
        favoured: Sequence[Array] | None = None,
    ) -> list[Shortlist | None]:
        """The `favoured` candidates, and the name encoder's, are shortlisted however badly their words fit."""
        table = self._table([(text, len(queries))], queries, candidates, dense, favoured)
        return _shortlists_of(table, queries, dense)

    def _table(
        self,
        texts: Sequence[tuple[str, int]],
        queries: Sequence[Query],
        candidates: Sequence[Array],
        dense: DenseNames | None,
        favoured: Sequence[Array] | None,
    ) -> _Table:
        kept: list[tuple[int, ...]] = list(map(tuple, favoured)) if favoured else [()] * len(queries)
        if dense:
            kept = [(*entities, *dense.nearest(query)[0]) for entities, query in zip(kept, queries, strict=True)]
        with damage_reported(self._lexicon.index.path):
            shortlists = self._shortlists.many(list(map(_weighing, queries, candidates, kept)))
            offsets = _offsets(len(shortlist.ids) for shortlist in shortlists)
            records = np.frombuffer(b"".join([shortlist.records for shortlist in shortlists]), SHORTLISTED)
            by_name = np.frombuffer(b"".join([shortlist.name_features for shortlist in shortlists]), np.float32)
            by_name = by_name.reshape(-1, len(NAME_FEATURES))
            by_context = context_features(
                self._profiles,
                _offsets(count for _, count in texts),
                offsets,
                records,
                by_name[:, _COLUMN["exact"]],
                by_name[:, _COLUMN["qualified"]],
                *self._context_words([query.name for query in queries] + [text for text, _ in texts]),
            )
        return _Table(shortlists, offsets, records, np.concatenate([by_name, by_context], axis=1))

    def _weigh_names(self, weighings: list[_Weighing]) -> list[_NameShortlist]:
        lexicon, queries = self._lexicon, [query for query, _, _ in weighings]
        offsets, records, features = shortlist_by_name(
            lexicon.words,
            lexicon.names,
            lexicon.generic_heads,
            lexicon.negations,
            lexicon.readings([query.texts for query in queries], 0),
            np.array([_form(number, *form) for query in queries for number, form in enumerate(query.forms)], FORM),
            self._candidates(weighings),
            self._weights(FEATURES)[0].astype(np.float32),
        )
        ids, numbers = tuple(lexicon.index.ids.take(records["entity"])), records["entity"].tolist()
        is_named = (features[:, _COLUMN["exact_as_a_whole"]] * features[:, _COLUMN["same_letters"]]).tolist()
        return [
            _NameShortlist(
                records[start:end].tobytes(),
                features[start:end].tobytes(),
                ids[start:end],
                frozenset(compress(ids[start:end], is_named[start:end])),
                dict(zip(ids[start:end], numbers[start:end], strict=True)),
            )
            for start, end in pairwise(offsets.tolist())
        ]

    def _candidates(self, weighings: list[_Weighing]) -> Candidates:
        offsets, entities = _distinct_and_sorted([packed for _, packed, _ in weighings])
        is_favoured = np.zeros(len(entities), bool)
        for position, (_, _, favoured) in enumerate(weighings):
            if favoured:
                own = slice(offsets[position], offsets[position + 1])
                is_favoured[own] = np.isin(entities[own], favoured)
        first_names = self._lexicon.index.entity_names
        name_counts, names = np.zeros(len(entities) + 1, np.int64), [np.zeros(0, np.int32)]
        for at in np.flatnonzero(first_names[entities + 1] - first_names[entities] > MOST_NAMES):
            query = weighings[offsets.searchsorted(at, "right") - 1][0]
            names.append(likely_names(self._lexicon, query.texts, entities[at]))
            name_counts[at + 1] = len(names[-1])
        return Candidates(offsets, entities, is_favoured, name_counts.cumsum(), np.concatenate(names))

    def _weights_of(self, features: tuple[str, ...]) -> Array:
        """A row for the choice within a shortlist, and one for the entity's presence."""
        choice, presence = self._calibration.choice, {**self._calibration.presence, _TELLS_APART: 0.0}
        return np.array([[weights.get(name, 0.0) for name in features] for weights in (choice, presence)])


def presence_features(shortlist: Shortlist, logits: Array) -> dict[str, float]:
    """Evidence that the KB holds the entity at all: that of the best candidate."""
    features = dict(zip(shortlist.feature_names, shortlist.values[:, logits.argmax()].tolist(), strict=True))
    del features[_TELLS_APART]
    return features


def _shortlists_of(table: _Table, queries: Sequence[Query], dense: DenseNames | None) -> list[Shortlist | None]:
    entities, names, forms = (table.records[field].copy() for field in ("entity", "name", "form"))
    values = table.features.astype(float)
    by_query = [
        Shortlist(entities[a:b], names[a:b], forms[a:b], FEATURES, values[a:b].T) if a < b else None
        for a, b in pairwise(table.offsets.tolist())
    ]
    if dense is None:
        return by_query
    return [
        shortlist and shortlist.with_features(extra)
        for shortlist, extra in zip(by_query, dense.evidence(queries, by_query), strict=True)
    ]


def _weighing(query: Query, entities: Array, favoured: tuple[int, ...]) -> _Weighing:
    return query, entities.astype(np.int32, copy=False).tobytes() if query.name else b"", favoured


def _form(number: int, text: str, origin: Origin) -> tuple[int, ...]:
    """A `FORM` record."""
    written, letters, _ = spelling(text)
    is_short = len(text) <= 4
    in_capitals = spelling(text.upper()).written if is_short else 0
    return written, letters, in_capitals, number, is_acronym(text), is_short, text.islower(), *_ORIGIN_FLAGS[origin]


def _offsets(lengths: Iterable[int]) -> Array:
    return np.array([0, *accumulate(lengths)], np.int64)


def _distinct_and_sorted(packed: Sequence[bytes]) -> tuple[Array, Array]:
    """Where each list of entities starts, and the lists end to end."""
    lists = np.arange(len(packed) + 1, dtype=np.int64) << 32
    owners = lists[:-1].repeat([len(entities) // 4 for entities in packed])
    keys = np.unique(owners + np.frombuffer(b"".join(packed), np.int32))
    return keys.searchsorted(lists), keys.astype(np.int32)
