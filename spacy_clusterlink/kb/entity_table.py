"""Entities stored whole. Every other table of an index can be derived from these."""

import json
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Mapping, Sequence

import numpy as np

from ..entity import Entity, Fields
from .storage import Folder

_JSON_STRING = re.compile(rb'"[^"\\]*(?:\\.[^"\\]*)*"')


def names_of(entities: Sequence[Fields]) -> list[str]:
    names: list[str] = []
    for _, name, aliases, *_ in entities:
        names.append(name)
        names += aliases
    return names


def append_entities(folder: Folder, entities: Sequence[Fields], type_codes: Mapping[str, int]) -> None:
    ids, _, aliases, types, definitions, alt_ids, *_ = zip(*entities, strict=True)
    folder.append_strings("ids", ids)
    folder.append_strings("names", names_of(entities))
    folder.append_offsets("entity_names", [1 + len(others) for others in aliases])
    folder.append_strings("definitions", [definition or "" for definition in definitions])
    folder.append_strings("alt_ids", [json.dumps(others) if others else "" for others in alt_ids])
    folder.append("types", np.array([type_codes[type_] for some in types for type_ in some], np.int32))
    folder.append_offsets("entity_types", map(len, types))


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

    def __len__(self) -> int:
        return len(self.ids)

    def __iter__(self) -> Iterator[Entity]:
        return map(self.entity, range(len(self)))

    def number(self, concept_id: str) -> int | None:
        position = bisect_left(self.ids, concept_id)
        return position if position < len(self) and self.ids[position] == concept_id else None

    def canonical_name(self, entity: int) -> str:
        return self.names[self.entity_names.item(entity)]

    def definition(self, entity: int) -> str:
        return self.definitions[entity]

    def alt_ids(self, entity: int) -> list[str]:
        return json.loads(stored) if (stored := self.alt_id_lists[entity]) else []

    def types(self, entity: int) -> list[str]:
        codes = self.type_codes[self.entity_types[entity] : self.entity_types[entity + 1]]
        return [self.type_names[code] for code in codes]

    def entity(self, entity: int) -> Entity:
        name, *aliases = self.names[self.entity_names[entity] : self.entity_names[entity + 1]]
        return Entity(
            self.ids[entity],
            name,
            aliases,
            self.types(entity),
            self.definition(entity),
            self.alt_ids(entity),
        )


def alt_id_owners(table: EntityTable, alt_ids: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs of one of these alt ids and the id of a stored entity that has it.

    Alt ids have no look-up table, so this passes once over their text, in which other entities take no room.
    """
    wanted = {json.dumps(alt_id).encode(): alt_id for alt_id in alt_ids}
    text, offsets = table.folder.array("alt_ids.utf8"), table.folder.array("alt_ids.offsets")
    for match in _JSON_STRING.finditer(text.data):
        if match[0] in wanted:
            yield wanted[match[0]], table.ids[int(offsets.searchsorted(match.start(), "right")) - 1]
