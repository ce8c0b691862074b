"""From a labelled record to a `GoldDocument`."""

from ..entity import Entity, checked_entities
from ..errors import ClusterlinkError
from ..io.documents.records import InputRecord, are_extents
from ..types import Offsets
from .labels import GoldDocument, GoldSpan


def gold_of_record(document: InputRecord) -> GoldDocument:
    record = document.record
    if not isinstance(is_partial := record.get("partial") or False, bool):
        raise document.error(f"'partial' is {is_partial!r:.40}", "Write true or false, with no quotes")
    spans = [
        GoldSpan(s["start"], s["end"], s.get("label") or "", None if s.get("kb_ids") is None else _ids(s["kb_ids"]))
        for s in record.get("spans", ())
    ]
    entities = _entities(document) if is_partial else ()
    return GoldDocument(record["text"], tuple(spans), _ignored(document), is_partial, entities)


def teaches(document: InputRecord) -> bool:
    """An empty list of spans says that there is no mention. No list says nothing, nor do spans without `kb_ids`."""
    if (spans := document.record.get("spans")) == []:
        return not document.record.get("partial")
    return any(span.get("kb_ids") is not None for span in spans or ())


def _ids(ids: list[str | int]) -> tuple[str, ...]:
    return tuple(filter(None, (str(id_).strip() for id_ in ids)))


def _ignored(document: InputRecord) -> tuple[Offsets, ...]:
    """A user's own field may be called "ignore", but then it is no list of objects."""
    extents = document.record.get("ignore")
    if not (isinstance(extents, list) and any(isinstance(each, dict) for each in extents)):
        return ()
    if not are_extents(extents):
        raise document.error("'ignore' is not a list of extents", 'Write it as [{"start": 0, "end": 7}]')
    return tuple((each["start"], each["end"]) for each in extents)


def _entities(document: InputRecord) -> tuple[Entity, ...]:
    entities = document.record.get("entities") or []
    try:
        if not isinstance(entities, list):
            raise ClusterlinkError("it is no list")
        return tuple(checked_entities(entities))
    except ClusterlinkError as error:
        cure = 'Write it as [{"concept_id": "X1", "canonical_name": "..."}]'
        raise document.error(f"'entities' cannot be read ({str(error).partition('. ')[0]})", cure) from None
