"""What every reader gives: entities, each with its place for messages."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...entity import MAX_NAME_LENGTH, Entity, entity_from_mapping
from ...errors import ClusterlinkError

Placed = Iterator[tuple[str, Entity]]


def entity_at(place: str, record: Mapping[str, Any]) -> Entity:
    try:
        return entity_from_mapping(record)
    except ClusterlinkError as error:
        raise ClusterlinkError(f"{place}: {error}") from None


def placed(source: object, records: Iterable[tuple[int, Mapping[str, Any]]]) -> Placed:
    for number, record in records:
        place = f"{source}, line {number}"
        yield place, entity_at(place, _without_foreign_synonyms(record))


def _without_foreign_synonyms(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """`synonyms` is not a field of the format, so whatever it holds besides names is passed over like any other."""
    if (synonyms := record.get("synonyms")) is None:
        return record
    items = synonyms if isinstance(synonyms, list) else [synonyms]
    return {**record, "synonyms": [item for item in items if isinstance(item, str) and len(item) <= MAX_NAME_LENGTH]}
