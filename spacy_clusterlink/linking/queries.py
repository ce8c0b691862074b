# cython: wraparound=True
"""Turn a mention into the texts that are looked up for it."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from enum import IntEnum
from functools import lru_cache
from operator import itemgetter
from typing import Any

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import untracked

from ..errors import ClusterlinkError
from ..kb.index import Index
from ..text.coordination import coordinated_parts
from ..text.names import other_names, punctuated
from ..text.normalize import name_words, plain
from ..text.numeric_labels import NUMERIC_LABELS, numeric_places
from ..text.short_forms import ShortForms
from ..text.variants import chemical_variants, greek_variants, without_cause, without_dose
from ..types import Abbreviation, Mention, Offsets

_NUMBER = re.compile(r"(?<=[A-Z])[1-9]\d?$")
_PLURAL = re.compile(r"(?<=[A-Z0-9]{2})s$")
_ANY_TYPE = "*"


TypesSetting = Mapping[str, str | Sequence[str]] | None


class TypeFilter:
    """The `types` setting: which KB types each label may link to. Others may link to any, unless they are numeric."""

    def __init__(self, setting: TypesSetting = None) -> None:
        named = {
            label: frozenset([types] if isinstance(types, str) else types) for label, types in (setting or {}).items()
        }
        self.by_label = {label: types for label, types in named.items() if _ANY_TYPE not in types}
        self._numeric = NUMERIC_LABELS.difference(label for label, types in named.items() if types)

    def check(self, index: Index) -> None:
        for label, types in self.by_label.items():
            if types and types.isdisjoint(index.type_names):
                known = ", ".join(index.type_names[:20]) or "none"
                raise ClusterlinkError(
                    f"'types' maps {label} to {', '.join(sorted(types))}, which the KB does not have. "
                    f"Use '{_ANY_TYPE}' for any, or one of its types: {known}."
                )

    def left_alone(self, mentions: Sequence[Mention], index: Index | None) -> set[Offsets]:
        """The offsets of dates, money and numbers. A type of the KB links, since the finder labels with those."""
        places = numeric_places(mentions, self._numeric)
        return numeric_places(mentions, self._numeric.difference(index.type_names)) if places and index else places

    def by_place(self, mentions: Iterable[Mention]) -> dict[Offsets, frozenset[str] | None]:
        """The types allowed at each mention's offsets, by all the labels there. None allows any."""
        allowed: dict[Offsets, frozenset[str] | None] = {}
        for start, end, label, *_ in mentions:
            earlier, own = allowed.get((start, end), frozenset()), self.by_label.get(label)
            allowed[start, end] = None if earlier is None or own is None else earlier | own
        return allowed


class Origin(IntEnum):
    WHOLE = 0  # the mention, with the document's abbreviations spelled out
    UNEXPANDED = 1  # as written, where that differs
    PART = 2  # one conjunct of a coordinated name
    CORE = 3  # without a modifier such as "drug-induced"
    CHEMICAL = 4  # the same substance under another convention
    RESPELLED = 5  # the same name under another: without its legal form, or with a Greek letter spelled out


_WHOLE, _UNEXPANDED = Origin.WHOLE, Origin.UNEXPANDED
_VARIANTS = (
    (Origin.PART, coordinated_parts),
    (Origin.CORE, without_cause),
    (Origin.CORE, without_dose),
    (Origin.CHEMICAL, chemical_variants),
    (Origin.RESPELLED, other_names),
    (Origin.RESPELLED, greek_variants),
)


@cython.final
@cython.no_gc  # caches hold many thousands
@cython.cclass
class Query:
    """Mentions with equal queries get equal candidates. The first form is the whole name."""

    forms = cython.declare(tuple, visibility="readonly")  # pairs of a text and its `Origin`
    types = cython.declare(object, visibility="readonly")  # the KB types that it may link to; None allows all
    # The name with the punctuation that it loses if it has accents. It is empty if the name loses none.
    punctuated = cython.declare(object, visibility="readonly")
    within = cython.declare(object, visibility="readonly")  # an ancestor's name beside it, as in "London, Ontario"
    holds = cython.declare(tuple, visibility="readonly")  # the names of the mentions that are nested in it
    name = cython.declare(object, visibility="readonly")
    texts = cython.declare(tuple, visibility="readonly")
    _fields: tuple
    _hash: cython.Py_hash_t

    def __init__(
        self, forms: Any, types: Any, punctuated: Any = "", within: Any = "", holds: tuple[str, ...] = ()
    ) -> None:
        self.forms = untracked(tuple([untracked((text, origin)) for text, origin in forms]))
        self.types, self.punctuated, self.within, self.holds = types, punctuated, within, holds
        self.texts = tuple([form[0] for form in self.forms])
        self.name, self._fields = self.texts[0], (self.forms, types, punctuated, within, holds)
        self._hash = hash(self._fields)

    def placed(self, within: Any) -> Query:
        return Query(self.forms, self.types, self.punctuated, within, self.holds)

    def holding(self, name: Any) -> Query:
        return Query(self.forms, self.types, self.punctuated, self.within, (*self.holds, name))

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Query) and self._fields == cython.cast(Query, other)._fields

    def __reduce__(self) -> tuple[Any, ...]:
        return Query, self._fields

    def __repr__(self) -> str:
        return f"Query{self._fields}"


@cython.final
@cython.cclass
class Expander:
    """Spells out one document's abbreviations. A short form means its latest definition, or else its first."""

    _definitions: dict  # for each short form, where each definition starts, and its long form
    _shorts: Any
    is_fixed: cython.bint

    def __init__(self, text: Any, abbreviations: Iterable[Abbreviation]) -> None:
        self._definitions = {}
        for found in sorted(abbreviations):
            short, long = (
                plain(text[found.short_start : found.short_end]),
                plain(text[found.long_start : found.long_end]),
            )
            start = min(found.short_start, found.long_start)
            # In "complement (C9)", the number is part of the meaning.
            if (number := _NUMBER.search(short)) and number[0] not in name_words(long):
                long = f"{long} {number[0]}"
            self._definitions.setdefault(_PLURAL.sub("", short), []).append((start, long))
        self._shorts = ShortForms(self._definitions)
        self.is_fixed = max(map(len, self._definitions.values()), default=1) == 1

    @cython.ccall
    def expand(self, name: str, position: int, depth: cython.int = 2) -> str:
        if not depth:
            return name
        parts, done = [], 0
        for start, end, short in self._shorts.uses(name):
            long = self._meaning(short, position)
            if long.casefold() in name.casefold():  # the mention holds the definition itself
                parts.append(name[done:start])
            elif end - start == 1 < len(name):  # "T" in "T cell" is not testosterone
                parts.append(name[done:end])
            else:
                parts += name[done:start], self.expand(long, position, depth - 1)
            done = end
        return " ".join("".join([*parts, name[done:]]).replace("()", "").split()) or name

    def _meaning(self, short: str, position: int) -> str:
        definitions = self._definitions[short]
        return definitions[max(bisect_right(definitions, position, key=itemgetter(0)) - 1, 0)][1]


def queries_for(
    text: Any, mentions: Sequence[Mention], abbreviations: Iterable[Abbreviation], type_filter: TypeFilter | None = None
) -> list[Query]:
    """A query for each mention."""
    expander: Expander = Expander(text, abbreviations)
    allowed = type_filter.by_place(mentions) if type_filter and type_filter.by_label else {}
    queries = []
    earlier: dict = {}
    for start, end, _, _, _, found in mentions:
        types = allowed.get((start, end))
        if found:
            queries.append(_query_of_reading(found.reading, types))
            continue
        key = text[start:end], types
        if not expander.is_fixed or key not in earlier:
            written = plain(key[0]) or key[0].strip()
            name = expander.expand(written, start)
            whole = punctuated(key[0]) if name == written and not key[0].isascii() else name
            earlier[key] = query_of(name, written, types, whole if whole != name else "")
        queries.append(earlier[key])
    return queries


@lru_cache(maxsize=10_000)
def _query_of_reading(reading: Any, types: frozenset[str] | None) -> Query:
    """The finder has allowed for the document's abbreviations."""
    name = plain(reading) or reading
    whole = name if reading.isascii() else punctuated(reading)
    return query_of(name, name, types, whole if whole != name else "")


@lru_cache(maxsize=10_000)
def query_of(name: str, written: str, types: frozenset[str] | None, punctuated: str = "") -> Query:
    """For a mention that is `written` so, and reads as `name` with its abbreviations spelled out."""
    forms = {name: _WHOLE}
    forms.setdefault(written, _UNEXPANDED)
    for origin, variants in _VARIANTS:
        for variant in variants(punctuated or name):
            forms.setdefault(variant, origin)
    return Query(forms.items(), types, punctuated)
