"""An index as the two dictionaries of scispaCy's KB. Each look-up reads the index, so they hold nothing."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from ..entity import Entity
from .index import Index


class Concept(NamedTuple):
    """scispaCy's `Entity` is a tuple with lists, and its users index and unpack it."""

    concept_id: str
    canonical_name: str
    aliases: list[str]
    types: list[str]
    definition: str | None


class CuiToEntity(Mapping[str, Concept]):
    def __init__(self, kb: Mapping[str, Entity]) -> None:
        self._kb = kb

    def __getitem__(self, concept_id: str) -> Concept:
        if (entity := self._kb[concept_id]).concept_id != concept_id:  # scispaCy knows no alt ids
            raise KeyError(concept_id)
        return Concept(concept_id, entity.canonical_name, list(entity.aliases), list(entity.types), entity.definition)

    def __iter__(self) -> Iterator[str]:
        return iter(self._kb)

    def __len__(self) -> int:
        return len(self._kb)


class AliasToCuis(Mapping[str, set[str]]):
    def __init__(self, index: Index) -> None:
        self._index = index

    def __getitem__(self, alias: str) -> set[str]:
        if not (isinstance(alias, str) and (names := self._numbers(alias))):
            raise KeyError(alias)
        return {self._index.ids[self._index.name_entities[name]] for name in names}

    def __iter__(self) -> Iterator[str]:
        return (name for number, name in enumerate(self._index.names) if number == min(self._numbers(name)))

    def __len__(self) -> int:
        return self._size

    def __bool__(self) -> bool:
        """Without counting: no index is empty."""
        return True

    @cached_property
    def _size(self) -> int:
        return sum(1 for _ in self)

    def _numbers(self, name: str) -> list[int]:
        return [number for number in self._index.names_with_letters(name) if self._index.names[number] == name]
