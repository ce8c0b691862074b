"""Read a KB file, recognising its format by content."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from ...errors import ClusterlinkError, bad_input
from ...files import first_filled, format_suffix, json_objects, read_lines
from ..entity import Entity, entity_from_mapping
from .obo import looks_like_obo, obo_records
from .table import table_records


def read_entities(path: Path) -> Iterator[Entity]:
    return (entity for _, entity in numbered_entities(path))


def numbered_entities(path: Path) -> Iterator[tuple[int, Entity]]:
    """Each entity with its line."""
    first, lines = first_filled(read_lines(path))
    suffix = format_suffix(path)
    if not first:
        records: Iterable[tuple[int, dict]] = ()
    elif suffix == ".obo" or looks_like_obo(first):
        records = obo_records(path, lines)
    elif suffix in (".jsonl", ".json", ".ndjson") or first.startswith(("{", "[{")):
        records = json_objects(str(path), lines)
    else:
        records = table_records(path)
    empty = True
    for number, record in records:
        try:
            entity = entity_from_mapping(record)
        except ClusterlinkError as error:
            raise ClusterlinkError(f"{path}, line {number}: {error}") from None
        empty = False
        yield number, entity
    if empty:
        raise bad_input(path, None, "the KB is empty", "Add at least one entity, with an id and a name")
