"""Entities stored whole. Every other table of an index can be derived from these."""

import json
import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property

import numpy as np

from ..entity import Entity, Fields
from ..types import Array
from .storage import Folder, Strings

# Tables that are stored only if an entity has something to put in them
OPTIONAL_TABLES = ("popularity", "priors", "parent_ids", "xrefs")

_NO_STRINGS = Strings(np.zeros(0, np.uint8), np.zeros(1, np.int64))
_JSON_STRING = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')


def names_of(entities: Sequence[Fields]) -> list[str]:
    names: list[str] = []
    for _, name, aliases, *_ in entities:
        names.append(name)
        names += aliases
    return names


def append_entities(folder: Folder, entities: Sequence[Fields], type_codes: Mapping[str, int]) -> None:
    ids, _, aliases, types, definitions, alt_ids, popularity, parents, xrefs, priors = zip(*entities, strict=True)
    for name, lists in (("parent_ids", parents), ("xrefs", xrefs)):
        if folder.has(f"{name}.offsets") or any(lists):
            _begin_strings(folder, name)
            folder.append_strings(name, map(_json, lists))
    if folder.has("popularity") or popularity.count(None) < len(ids):
        _begin_numbers(folder, "popularity", "ids")
        folder.append("popularity", np.array(popularity, np.float64))
    if folder.has("priors") or any(priors):
        _begin_numbers(folder, "priors", "names")
        folder.append("priors", np.fromiter(_priors_by_name(entities), np.float64))
    folder.append_strings("ids", ids)
    folder.append_strings("names", names_of(entities))
    folder.append_offsets("entity_names", [1 + len(others) for others in aliases])
    folder.append_strings("definitions", [definition or "" for definition in definitions])
    folder.append_strings("alt_ids", map(_json, alt_ids))
    folder.append("types", np.array([type_codes[type_] for some in types for type_ in some], np.int32))
    folder.append_offsets("entity_types", map(len, types))


def _json(texts: Sequence[str]) -> str:
    return json.dumps(texts) if texts else ""


def listed(stored: str) -> list[str]:
    return json.loads(stored) if stored else []


def _priors_by_name(entities: Sequence[Fields]) -> Iterator[float]:
    for _, canonical_name, aliases, *_, pairs in entities:
        priors = dict(pairs)
        yield from (priors.get(name, math.nan) for name in (canonical_name, *aliases))


def _length(folder: Folder, strings: str) -> int:
    return len(folder.array(f"{strings}.offsets")) - 1 if folder.has(f"{strings}.offsets") else 0


def _begin_strings(folder: Folder, name: str) -> None:
    if not folder.has(f"{name}.offsets"):
        folder.put_array(f"{name}.utf8", np.zeros(0, np.uint8))
        folder.put_array(f"{name}.offsets", np.zeros(_length(folder, "ids") + 1, np.int64))


def _begin_numbers(folder: Folder, name: str, one_for_each: str) -> None:
    if not folder.has(name):
        folder.put_array(name, np.full(_length(folder, one_for_each), np.nan))


def fill_optional_tables(folder: Folder) -> None:
    """Store blank ones for those that are missing."""
    _begin_strings(folder, "parent_ids")
    _begin_strings(folder, "xrefs")
    _begin_numbers(folder, "popularity", "ids")
    _begin_numbers(folder, "priors", "names")


class EntityTable:
    """Entities and their names are numbered from 0. Entities are in the order of their ids."""

    def __init__(self, folder: Folder, type_names: list[str]) -> None:
        self.folder, self.type_names = folder, type_names
        self.ids = folder.strings("ids")
        self.names = folder.strings("names")
        self.entity_names = folder.array("entity_names")
        self.definitions = folder.strings("definitions")
        self.alt_id_lists = folder.strings("alt_ids")
        self.type_codes = folder.array("types")
        self.entity_types = folder.array("entity_types")
        # Each of these is empty if no entity has the field.
        self.exact_popularity, self.exact_priors = _numbers(folder, "popularity"), _numbers(folder, "priors")
        self.parent_lists, self.xref_lists = _strings(folder, "parent_ids"), _strings(folder, "xrefs")

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Entity]:
        return map(self.entity, range(len(self)))

    def number(self, concept_id: str) -> int | None:
        position = bisect_left(self.ids, concept_id)
        return position if position < len(self) and self.ids[position] == concept_id else None

    def number_by_any_id(self, id_: str) -> int | None:
        number = self.number(id_)
        return self.number_by_alt_id(id_) if number is None else number

    def number_by_alt_id(self, alt_id: str) -> int | None:
        """Of the first entity that has this alt id."""
        return self._by_alt_id.get(alt_id)

    @cached_property
    def _by_alt_id(self) -> dict[str, int]:
        return {alt_id: number for number in self.with_alt_ids()[::-1].tolist() for alt_id in self.alt_ids(number)}

    def with_alt_ids(self) -> Array:
        return np.flatnonzero(np.diff(self.alt_id_lists.offsets))

    def canonical_name(self, entity: int) -> str:
        return self.names[self.entity_names.item(entity)]

    def definition(self, entity: int) -> str:
        return self.definitions[entity]

    def alt_ids(self, entity: int) -> list[str]:
        return listed(self.alt_id_lists[entity])

    def parent_ids(self, entity: int) -> list[str]:
        return listed(self.parent_lists[entity]) if self.parent_lists else []

    def xrefs(self, entity: int) -> list[str]:
        return listed(self.xref_lists[entity]) if self.xref_lists else []

    def types(self, entity: int) -> list[str]:
        codes = self.type_codes[self.entity_types.item(entity) : self.entity_types.item(entity + 1)].tolist()
        return [self.type_names[code] for code in codes]

    def entity(self, entity: int) -> Entity:
        own = slice(self.entity_names.item(entity), self.entity_names.item(entity + 1))
        name, *aliases = names = self.names[own]
        popularity = self.exact_popularity.item(entity) if len(self.exact_popularity) else math.nan
        priors = zip(names, self.exact_priors[own].tolist(), strict=False)
        return Entity(
            self.ids[entity],
            name,
            aliases,
            self.types(entity),
            self.definition(entity),
            self.alt_ids(entity),
            None if math.isnan(popularity) else popularity,
            self.parent_ids(entity),
            self.xrefs(entity),
            tuple(pair for pair in priors if not math.isnan(pair[1])),
        )


def _numbers(folder: Folder, name: str) -> Array:
    return folder.array(name) if folder.has(name) else np.zeros(0)


def _strings(folder: Folder, name: str) -> Strings:
    return folder.strings(name) if folder.has(f"{name}.offsets") else _NO_STRINGS


def alt_id_owners(table: EntityTable, alt_ids: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs of one of these alt ids and the id of a stored entity that has it.

    Alt ids have no look-up table, so this passes once over their text, in which other entities take no room.
    """
    wanted = {json.dumps(alt_id).encode(): alt_id for alt_id in alt_ids}
    text, offsets = table.folder.array("alt_ids.utf8"), table.folder.array("alt_ids.offsets")
    for match in _JSON_STRING.finditer(text.data):
        if match[0] in wanted:
            yield wanted[match[0]], table.ids[int(offsets.searchsorted(match.start(), "right")) - 1]
