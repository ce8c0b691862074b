"""One entry of a knowledge base."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ..errors import ClusterlinkError

NIL = "NIL"
MAX_NAME_LENGTH = 10_000


@dataclass(frozen=True, slots=True)
class Entity:
    """An entity, with scispaCy's field names. `alt_ids` are other ids that mean the same entity."""

    concept_id: str
    canonical_name: str
    aliases: Sequence[str] = ()
    types: Sequence[str] = ()
    definition: str | None = None
    alt_ids: Sequence[str] = ()

    def __post_init__(self) -> None:
        concept_id = _required("concept_id", self.concept_id)
        name = _required("canonical_name", self.canonical_name)
        if concept_id == NIL or concept_id.startswith(f"{NIL}:"):
            raise ClusterlinkError(f"the id {concept_id!r} is reserved for unlinked mentions. Choose another.")
        if not isinstance(self.definition, str | None):
            raise ClusterlinkError("'definition' is not text. Make it a string or null.")
        aliases = tuple(alias for alias in _strings("aliases", self.aliases) if alias != name)
        if max(map(len, (name, *aliases))) > MAX_NAME_LENGTH:
            raise ClusterlinkError(f"a name is over {MAX_NAME_LENGTH:,} characters. Make it the definition.")
        for field, value in (
            ("concept_id", concept_id),
            ("canonical_name", name),
            ("aliases", aliases),
            ("types", _strings("types", self.types)),
            ("definition", (self.definition or "").strip() or None),
            ("alt_ids", _strings("alt_ids", self.alt_ids)),
        ):
            object.__setattr__(self, field, value)


def entity_from_mapping(record: Mapping[str, Any]) -> Entity:
    fields: dict[str, Any] = {field: record.get(field) for field in Entity.__slots__}
    fields["aliases"] = _strings("aliases", fields["aliases"]) + _strings("synonyms", record.get("synonyms"))
    return Entity(**fields)


def placed_entities(items: Iterable[Entity | Mapping[str, Any]]) -> Iterator[tuple[str, Entity]]:
    """A caller's entities or dicts, each with its place for messages."""
    for position, item in enumerate(items, 1):
        try:
            if not isinstance(item, Entity | Mapping):
                raise ClusterlinkError(f"{item!r:.40} is not an entity. Pass Entity objects or dicts.")
            entity = item if isinstance(item, Entity) else entity_from_mapping(item)
        except ClusterlinkError as error:
            raise ClusterlinkError(f"Entity {position}: {error}") from None
        yield f"Entity {position}", entity


def merged(*records: Entity) -> Entity:
    """One entity from several records of one id. The first gives the canonical name."""
    return Entity(
        records[0].concept_id,
        records[0].canonical_name,
        [name for record in records for name in (record.canonical_name, *record.aliases)],
        [type_ for record in records for type_ in record.types],
        next((record.definition for record in records if record.definition), None),
        [id_ for record in records for id_ in record.alt_ids],
    )


def _text(field: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ClusterlinkError(f"'{field}' holds {value!r:.40}, which is not text. Write it as a string.")
    return str(value).strip()


def _required(field: str, value: object) -> str:
    if value is None or not (text := _text(field, value)):
        raise ClusterlinkError(f"'{field}' is missing or empty. Give every entity an id and a name.")
    return text


def _strings(field: str, values: object) -> tuple[str, ...]:
    if values is None:
        return ()
    if isinstance(values, str):
        values = [values]
    if isinstance(values, Mapping) or not isinstance(values, Iterable):
        raise ClusterlinkError(f"'{field}' is not a list. Write it as a list of strings.")
    return tuple(dict.fromkeys(text for value in values if value is not None and (text := _text(field, value))))
