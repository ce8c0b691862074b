"""What every reader gives: entities, each with its place for messages."""

from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from ...entity import MAX_NAME_LENGTH, Entity, entity_from_mapping
from ...errors import ClusterlinkError
from .columns import holds_names

Placed = Iterator[tuple[str, Entity]]


def entity_at(place: str, record: Mapping[str, Any]) -> Entity:
    try:
        return entity_from_mapping(record)
    except ClusterlinkError as error:
        raise ClusterlinkError(f"{place}: {error}") from None


def placed(source: object, records: Iterable[tuple[int, Mapping[str, Any]]]) -> Placed:
    for number, record in records:
        place = f"{source}, line {number}"
        yield place, entity_at(place, _with_foreign_names(record))


def _with_foreign_names(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Keys such as `synonyms` and `abbreviation` are not the format's, so only their strings are taken."""
    if not (keys := _keys_of_names(tuple(record))):
        return record
    items = [item for key in keys for item in (record[key] if isinstance(record[key], list) else [record[key]])]
    return {**record, "synonyms": [item for item in items if isinstance(item, str) and len(item) <= MAX_NAME_LENGTH]}


@lru_cache(maxsize=64)
def _keys_of_names(keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if key != "aliases" and holds_names(key)]
