"""What every reader gives: entities, each with its place for messages."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import Any

from ...entity import MAX_NAME_LENGTH, Entity, entity_from_mapping
from ...errors import ClusterlinkError
from .columns import holds_names
from .lists import is_missing
from .numbers import readings

Placed = Iterator[tuple[str, Entity]]

_FACTS = ("popularity", "parents", "xrefs", "priors")

logger = logging.getLogger(__name__)


def entity_at(place: str, record: Mapping[str, Any]) -> Entity:
    try:
        return entity_from_mapping(record)
    except ClusterlinkError as error:
        raise ClusterlinkError(f"{place}: {error}") from None


def placed(source: object, records: Iterable[tuple[int, Mapping[str, Any]]]) -> Placed:
    reported: set[str] = set()
    for number, record in records:
        place, record = f"{source}, line {number}", _with_foreign_names(record)
        if isinstance(record.get("popularity"), str):
            record = {**record, "popularity": _written_number(record["popularity"])}
        try:
            entity = entity_from_mapping(record)
        except ClusterlinkError:
            entity = entity_at(place, _without_bad_facts(place, record, reported))
        yield place, entity


def _written_number(text: str) -> float | str:
    """As JSON has it, a point is the decimal mark wherever it can be."""
    return next(iter(readings(text.strip()).values()), text)


def _without_bad_facts(place: str, record: Mapping[str, Any], reported: set[str]) -> Mapping[str, Any]:
    """A file may use these keys for things of its own, and its entities can be linked without them."""
    sound = dict(record)
    for key in _FACTS:
        try:
            entity_from_mapping({"concept_id": "id", "canonical_name": "name", key: record.get(key)})
        except ClusterlinkError as error:
            if not is_missing(str(sound.pop(key))) and key not in reported:  # pandas writes NaN for none
                reported.add(key)
                logger.warning("%s: %s Such values are read as empty.", place, error)
    return sound


def _with_foreign_names(record: Mapping[str, Any]) -> Mapping[str, Any]:
    """Keys such as `synonyms` and `abbreviation` are not the format's, so only their strings are taken."""
    if not (keys := _keys_of_names(tuple(record))):
        return record
    items = [item for key in keys for item in (record[key] if isinstance(record[key], list) else [record[key]])]
    return {**record, "synonyms": [item for item in items if isinstance(item, str) and len(item) <= MAX_NAME_LENGTH]}


@lru_cache(maxsize=64)
def _keys_of_names(keys: tuple[str, ...]) -> list[str]:
    return [key for key in keys if key != "aliases" and holds_names(key)]
