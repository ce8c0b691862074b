"""What every reader gives: entities, each with its place for messages."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ...errors import ClusterlinkError
from ..entity import Entity, entity_from_mapping

Placed = Iterator[tuple[str, Entity]]


def entity_at(place: str, record: Mapping[str, Any]) -> Entity:
    try:
        return entity_from_mapping(record)
    except ClusterlinkError as error:
        raise ClusterlinkError(f"{place}: {error}") from None


def placed(source: object, records: Iterable[tuple[int, Mapping[str, Any]]]) -> Placed:
    for number, record in records:
        place = f"{source}, line {number}"
        yield place, entity_at(place, record)
