# cython: wraparound=True
"""Each query's best entities, with all the evidence that needs no document."""

import re
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.arrays import FloatColumn, Longs, int64

from ..batch_cache import BatchCache
from ..kb.search.lexicon import Lexicon
from ..kb.search.name_search import MOST_NAMES, likely_names
from ..kb.spellings import spelling
from ..kb.storage import hash_of, owners
from ..kernels.name_evidence import FORM, NAME_FEATURES, Candidates, shortlist_by_name
from ..text.normalize import is_acronym, word_key
from ..types import Array
from .calibration import Coefficients
from .kb_evidence import KB_FEATURES, kb_features
from .priors import Priors
from .queries import Origin, Query
from .word_parts import PART_FEATURES, part_features
from .written_evidence import WRITTEN_FEATURES, written_features

SHORTLIST_FEATURES = NAME_FEATURES + WRITTEN_FEATURES + KB_FEATURES + PART_FEATURES

_CACHED_QUERIES = 10_000
_COLUMN = {name: column for column, name in enumerate(SHORTLIST_FEATURES)}
_WRITTEN, _OF_KB, _OF_PARTS = (
    slice(_COLUMN[names[0]], _COLUMN[names[-1]] + 1) for names in (WRITTEN_FEATURES, KB_FEATURES, PART_FEATURES)
)
_ORIGIN_FLAGS = {origin: tuple(origin is other for other in Origin) for origin in Origin}
_AS_WRITTEN = (Origin.WHOLE, Origin.RESPELLED)
_ONLY_WORDS = re.compile(r"[^\W\d_]{2,}(?: [^\W\d_]{2,})+")  # with no initial, number or sign
_INITIALS = re.compile(r"^[A-Z](?=\. ?[A-Za-z][a-z])|(?<![A-Za-z])[A-Z]{2,7}(?=s?\b|\d)")

# A name that the mention restates fits as an exact one does, and its own feature says how much less surely.
_RESTATING = [WRITTEN_FEATURES.index(name) for name in ("restated", "is_note", "clipped", "transliterated")]
_FULL = [
    _COLUMN[name]
    for name in (
        "cosine", "cosine_cubed", "name_covered", "both_covered", "exact", "entity_cosine",
        "entity_covers_query",
    )
]  # fmt: skip
_NONE = [
    _COLUMN[name]
    for name in (
        "through_synonyms", "name_words_missed", "query_optional", "name_optional", "query_marker_missed",
        "name_marker_missed", "markers_conflict", "name_rarest_missed", "negation_differs", "only_modifiers",
        "qualified", "acronym", "acronym_inexact", "query_rarest_missed", "word_swapped",
        "shared_weight", "name_is_longer", "query_is_longer", "only_word_missed", "name_words_absent",
        "by_initial", "by_acronym", "opposite", "code_shared", "code_begun", "code_differs",
    )
]  # fmt: skip
_EXACT = [_COLUMN[name] for name in ("exact", "exact_canonical", "exact_in_other_order", "exact_as_a_whole")]

_NONE_NAMED: frozenset[str] = frozenset()

Weighing = tuple[Query, bytes, tuple[int, ...]]  # with its candidates, and those that are favoured


@cython.final
@cython.no_gc
@cython.cclass
class NameShortlist:
    records = cython.declare(bytes, visibility="readonly")  # `SHORTLISTED`
    features = cython.declare(bytes, visibility="readonly")  # a row of `SHORTLIST_FEATURES` for each
    ids = cython.declare(tuple, visibility="readonly")
    named = cython.declare(frozenset, visibility="readonly")
    numbers = cython.declare(dict, visibility="readonly")


class NameShortlists:
    def __init__(self, lexicon: Lexicon, choice: Coefficients, reach: float) -> None:
        self._lexicon, self.priors, self._reach = lexicon, Priors(lexicon.index), reach
        self._choice = np.array([choice.get(name, 0.0) for name in NAME_FEATURES], np.float32)
        self._popularity_weight = choice.get("popularity", 0.0) / 4
        self._cache = BatchCache(self._weigh, _CACHED_QUERIES)

    def __call__(
        self, queries: Sequence[Query], candidates: Sequence[Array], favoured: Sequence[tuple[int, ...]]
    ) -> list[NameShortlist]:
        """The `favoured` candidates are shortlisted however badly their words fit."""
        return self._cache.many(list(map(_weighing, queries, candidates, favoured)))

    def _weigh(self, weighings: list[Weighing]) -> list[NameShortlist]:
        lexicon, queries = self._lexicon, [query for query, _, _ in weighings]
        offsets, records, by_words = shortlist_by_name(
            lexicon.word_facts,
            lexicon.names,
            lexicon.readings([query.texts for query in queries], 0),
            np.array([_form(number, *form) for query in queries for number, form in enumerate(query.forms)], FORM),
            self._candidates(weighings),
            self._choice,
            self._reach,
        )
        written = self._written(queries, offsets, records, by_words[:, _COLUMN["exact"]])
        rows = np.empty((len(records), len(SHORTLIST_FEATURES)), np.float32)
        rows[:, : len(NAME_FEATURES)], rows[:, _WRITTEN] = by_words, written
        restated = np.flatnonzero(written[:, _RESTATING].any(axis=1))[:, None]
        rows[restated, _FULL], rows[restated, _NONE] = 1, 0
        if not lexicon.language.reads_as_english:
            # The rules for given names do not know its endings and articles, and the comparison of words does.
            only_words = np.array([bool(_ONLY_WORDS.fullmatch(query.name)) for query in queries], bool)[owners(offsets)]
            rows[only_words & (rows[:, _COLUMN["entity_covers_query"]] > 0.99), _COLUMN["conflicts"]] = 0
        rows[np.flatnonzero(rows[:, _COLUMN["conflicts"]])[:, None], _EXACT] = 0
        rows[:, _OF_KB] = kb_features(
            lexicon,
            self.priors,
            offsets,
            records,
            namesakes(rows),
            [query.within for query in queries],
        )
        names = [query.name for query in queries]
        rows[:, _OF_PARTS] = part_features(
            lexicon.index, names, offsets, records["entity"], rows[:, _COLUMN["exact_as_a_whole"]]
        )
        is_named = rows[:, _COLUMN["exact_as_a_whole"]] * rows[:, _COLUMN["same_letters"]]
        return _cut(offsets, records, rows, tuple(lexicon.index.ids.take(records["entity"])), is_named)

    def _written(self, queries: Sequence[Query], offsets: Array, records: Array, exact: Array) -> Array:
        # A respelling has lost what may tell two names apart, such as a legal form.
        texts = [
            [query.punctuated or query.name if origin in _AS_WRITTEN else text for text, origin in query.forms]
            for query in queries
        ]
        return written_features(self._lexicon, texts, offsets, records, exact)

    def _candidates(self, weighings: list[Weighing]) -> Candidates:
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
        priors = np.float32(self._popularity_weight) * self.priors.popularity(entities)
        return Candidates(offsets, entities, is_favoured, priors, name_counts.cumsum(), np.concatenate(names))


def _cut(offsets: Longs, records: Array, rows: Array, ids: tuple, is_named: FloatColumn) -> list[NameShortlist]:
    all_records: bytes = records.tobytes()
    all_features: bytes = rows.tobytes()
    record_size: int64 = records.itemsize
    row_size: int64 = rows.itemsize * rows.shape[1]
    numbers: list = records["entity"].tolist()
    shortlists = []
    for query in range(len(offsets) - 1):
        start, end = offsets[query], offsets[query + 1]
        shortlist: NameShortlist = NameShortlist()
        shortlist.records = all_records[start * record_size : end * record_size]
        shortlist.features = all_features[start * row_size : end * row_size]
        shortlist.ids = ids[start:end]
        named = [ids[at] for at in range(start, end) if is_named[at]]
        shortlist.named = frozenset(named) if named else _NONE_NAMED
        shortlist.numbers = {ids[at]: numbers[at] for at in range(start, end)}
        shortlists.append(shortlist)
    return shortlists


def namesakes(rows: Array) -> Array:
    """Which rows of features are of a name that the whole mention is."""
    return rows[:, _COLUMN["exact"]] > rows[:, _COLUMN["part"]] + rows[:, _COLUMN["core"]]


def offsets_after(lengths: Iterable[int]) -> Array:
    return np.array([0, *accumulate(lengths)], np.int64)


def _weighing(query: Query, entities: Array, favoured: tuple[int, ...]) -> Weighing:
    return query, entities.astype(np.int32, copy=False).tobytes() if query.name else b"", favoured


def _form(number: int, text: Any, origin: Origin) -> tuple[int, ...]:
    """A `FORM` record."""
    written, letters, _ = spelling(text)
    is_short = len(text) <= 4
    in_capitals = spelling(text.upper()).written if is_short else 0
    flags = is_acronym(text), is_short, text.islower(), *_ORIGIN_FLAGS[origin]
    return *_initials(text), written, letters, in_capitals, number, *flags


def _initials(text: Any) -> tuple[int, int]:
    """The letters of the first word that may be the initials of others, and its hash."""
    found = None if text.islower() else _INITIALS.search(text)
    if not found or (key := word_key(letters := found[0].lower())).isdigit():
        return 0, 0
    return int.from_bytes(letters.encode(), "little"), hash_of(key)


def _distinct_and_sorted(packed: Sequence[bytes]) -> tuple[Array, Array]:
    """Where each list of entities starts, and the lists end to end."""
    lists = np.arange(len(packed) + 1, dtype=np.int64) << 32
    owners = lists[:-1].repeat([len(entities) // 4 for entities in packed])
    keys = np.unique(owners + np.frombuffer(b"".join(packed), np.int32))
    return keys.searchsorted(lists), keys.astype(np.int32)
