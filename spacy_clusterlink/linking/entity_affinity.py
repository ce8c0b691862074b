"""ψ: the probability that a mention means a candidate entity."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..kb.manifest import damage_reported
from ..kb.search.lexicon import Lexicon
from ..kb.storage import lists_of, owners
from ..kernels.context_evidence import CONTEXT_FEATURES, context_features
from ..kernels.name_evidence import SHORTLISTED
from ..kernels.psi import ranked_psi, scored_ids, weighed_rows
from ..types import Array
from .calibration import Calibration, Coefficients
from .context_words import ContextWords
from .lineage import has_hierarchy, lineage
from .name_shortlists import SHORTLIST_FEATURES, NameShortlist, NameShortlists, offsets_after
from .queries import Query
from .support import SUPPORT_FEATURES, Kinds, nested_support, support_features
from .word_parts import PART_FEATURES

_DOCUMENT_FEATURES = (*CONTEXT_FEATURES, "meant_by_nested", *SUPPORT_FEATURES)
FEATURES = SHORTLIST_FEATURES + _DOCUMENT_FEATURES

# These tell candidates apart, and say nothing of whether the KB holds any of them.
NOT_OF_PRESENCE = (
    "fit_among_namesakes",
    "firm_fit_among_namesakes",
    "popularity_among_namesakes",
    *PART_FEATURES,
    "meant_by_nested",
)
_COLUMN = {name: column for column, name in enumerate(FEATURES)}
_ROUNDS = 2  # of support, so that two doubtful names can settle each other


class Fit(NamedTuple):
    """Some features of the name that matched."""

    exact: float
    name_covered: float
    both_covered: float
    exact_canonical: float
    same_case: float


_FIT = [_COLUMN[name] for name in Fit._fields]
_fit = partial(tuple.__new__, Fit)  # `Fit._make` takes twice as long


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


class _Table(NamedTuple):
    """Several queries' shortlists, end to end."""

    shortlists: list[NameShortlist]
    offsets: Array  # where each starts
    records: Array
    by_name: Array  # a row of `SHORTLIST_FEATURES` for each record
    by_document: Array  # and of the rest
    name_logits: Array  # what `by_name` adds to each of the two logits


class EntityAffinity:
    """`reach` shortens the shortlists: it is how far below the best logit by words an entity is still weighed."""

    def __init__(self, lexicon: Lexicon, calibration: Calibration, reach: float = math.inf) -> None:
        self._lexicon, self._calibration, self._reach = lexicon, calibration, reach
        self._profiles = lists_of(lexicon.index.profiles)
        self._context_words = ContextWords(lexicon.index)
        self._shortlists = NameShortlists(lexicon, calibration.choice, reach)
        self._weights = lru_cache(maxsize=4)(self._weights_of)

    def __reduce__(self) -> tuple[Any, ...]:
        return EntityAffinity, (self._lexicon, self._calibration, self._reach)

    def rankings(
        self,
        texts: Sequence[tuple[str, int]],
        queries: Sequence[Query],
        candidates: Sequence[Array],
        dense: DenseNames | None = None,
        favoured: Sequence[Sequence[int]] | None = None,
    ) -> list[Ranking]:
        """Each query's likeliest candidates with their ψ, best first.

        Each text comes with how many of the queries are its own. With `dense`, there is one text.
        """
        table = self._table(texts, queries, candidates, dense, favoured)
        if dense and len(table.records):
            extended = list(filter(None, _shortlists_of(table, queries, dense)))
            values = np.hstack([shortlist.values for shortlist in extended]).T
            order, psi = self._ranked(table, self._logits(values, extended[0].feature_names))
        else:
            order, psi = self._ranked(table)
        offsets = table.offsets
        firsts = offsets[:-1][offsets[:-1] < offsets[1:]]
        best = firsts + order[firsts]
        fits = map(_fit, table.by_name[best[:, None], _FIT].tolist())
        bests = zip(table.records["name"][best].tolist(), fits, strict=True)
        all_scores = scored_ids(offsets, [shortlist.ids for shortlist in table.shortlists], order, psi)
        return [
            Ranking(scores, shortlist.named, *next(bests), shortlist.numbers) if scores else Ranking([])
            for shortlist, scores in zip(table.shortlists, all_scores, strict=True)
        ]

    def evidence(
        self,
        texts: Sequence[tuple[str, int]],
        queries: Sequence[Query],
        candidates: Sequence[Array],
        dense: DenseNames | None = None,
        favoured: Sequence[Sequence[int]] | None = None,
    ) -> list[Shortlist | None]:
        """The `favoured` candidates, and the name encoder's, are shortlisted however badly their words fit."""
        table = self._table(texts, queries, candidates, dense, favoured)
        return _shortlists_of(table, queries, dense)

    def _table(
        self,
        texts: Sequence[tuple[str, int]],
        queries: Sequence[Query],
        candidates: Sequence[Array],
        dense: DenseNames | None,
        favoured: Sequence[Sequence[int]] | None,
    ) -> _Table:
        kept: list[tuple[int, ...]] = list(map(tuple, favoured)) if favoured else [()] * len(queries)
        if dense:
            kept = [(*entities, *dense.nearest(query)[0]) for entities, query in zip(kept, queries, strict=True)]
        with damage_reported(self._lexicon.index.path):
            shortlists = self._shortlists(queries, candidates, kept)
            self._lexicon.index.folder.pages.trim()
            documents = offsets_after(count for _, count in texts)
            offsets = offsets_after(len(shortlist.ids) for shortlist in shortlists)
            records = np.frombuffer(b"".join([shortlist.records for shortlist in shortlists]), SHORTLISTED)
            by_name = np.frombuffer(b"".join([shortlist.features for shortlist in shortlists]), np.float32)
            by_name = by_name.reshape(-1, len(SHORTLIST_FEATURES))
            by_context = context_features(
                self._profiles,
                documents,
                offsets,
                records,
                by_name[:, _COLUMN["exact"]],
                by_name[:, _COLUMN["qualified"]],
                *self._context_words([query.name for query in queries] + [text for text, _ in texts]),
            )
            self._discount_stray_words(by_context, by_name[:, _COLUMN["defined_namesake"]])
            by_document = np.zeros((len(records), len(_DOCUMENT_FEATURES)), np.float32)
            by_document[:, : len(CONTEXT_FEATURES)] = by_context
            table = _Table(
                shortlists, offsets, records, by_name, by_document, self._logits(by_name, SHORTLIST_FEATURES)
            )
            self._add_support(table, documents, queries)
        return table

    def _discount_stray_words(self, by_context: Array, is_defined: Array) -> None:
        """Against a prior, one word of a definition proves nothing. Nor does a word that is only in other names."""
        if "firm_fit_among_namesakes" not in self._calibration.choice:
            return  # stored coefficients that weigh any fit alike would be left with no context at all
        any_fit, firm_fit = map(CONTEXT_FEATURES.index, ("fit_among_namesakes", "firm_fit_among_namesakes"))
        needs_firm_fit = self._shortlists.priors.has_popularity | (is_defined == 0)
        by_context[needs_firm_fit, any_fit] = by_context[~needs_firm_fit, firm_fit] = 0

    def _add_support(self, table: _Table, documents: Array, queries: Sequence[Query]) -> None:
        _, offsets, records, features, by_document, _ = table
        is_proper = np.array([not query.name[:1].islower() for query in queries], bool).repeat(np.diff(offsets))
        likeness = np.maximum(features[:, _COLUMN["cosine"]], features[:, _COLUMN["acronym"]])
        likeness = np.maximum(likeness, by_document[:, _DOCUMENT_FEATURES.index("mention_in_profile")])
        kinds = Kinds(features[:, _COLUMN["contested"]], is_proper, features[:, _COLUMN["one_word"]] * likeness)
        family = lineage(self._lexicon.index, records["entity"])
        starts, psi = offsets[owners(offsets)], np.empty(len(records))
        for _ in range(_ROUNDS if has_hierarchy(self._lexicon.index) else 1):  # by the KB, never by the batch
            order, ranked = self._ranked(table)
            psi[starts + order] = ranked
            support = support_features(documents, offsets, records["entity"], family, psi, kinds)
            by_document[:, -len(SUPPORT_FEATURES) :] = support
            # Who marks one mention inside another means two things, unless the outer one is a name of the same.
            nested = nested_support(documents, offsets, records["entity"], queries, psi)
            by_document[:, len(CONTEXT_FEATURES)] = nested * (1 - features[:, _COLUMN["exact_as_a_whole"]])

    def _ranked(self, table: _Table, logits: Array | None = None) -> tuple[Array, Array]:
        """Each query's entities, best first, as places in its shortlist; and their ψ in that order."""
        choice, presence = (
            table.name_logits + self._logits(table.by_document, _DOCUMENT_FEATURES) if logits is None else logits
        )
        presence = presence + self._calibration.presence.get("bias", 0.0)
        return ranked_psi(table.offsets, table.records["form"], table.by_name[:, _COLUMN["part"]], choice, presence)

    def _logits(self, values: Array, feature_names: tuple[str, ...]) -> Array:
        return weighed_rows(np.ascontiguousarray(values, np.float32), self._weights(feature_names))

    def _weights_of(self, features: tuple[str, ...]) -> Array:
        """A row for the choice within a shortlist, and one for the entity's presence."""
        choice, presence = (
            self._calibration.choice,
            {**self._calibration.presence, **dict.fromkeys(NOT_OF_PRESENCE, 0.0)},
        )
        return np.array([[weights.get(name, 0.0) for name in features] for weights in (choice, presence)])


def presence_features(shortlist: Shortlist, logits: Array) -> dict[str, float]:
    """Evidence that the KB holds the entity at all: that of the best candidate."""
    features = dict(zip(shortlist.feature_names, shortlist.values[:, logits.argmax()].tolist(), strict=True))
    return {name: value for name, value in features.items() if name not in NOT_OF_PRESENCE}


def _shortlists_of(table: _Table, queries: Sequence[Query], dense: DenseNames | None) -> list[Shortlist | None]:
    entities, names, forms = (table.records[field].copy() for field in ("entity", "name", "form"))
    values = np.hstack([table.by_name, table.by_document], dtype=float)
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
