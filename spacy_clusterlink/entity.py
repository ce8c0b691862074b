"""One entry of a knowledge base."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from .errors import ClusterlinkError
from .types import NIL

MAX_NAME_LENGTH = 10_000

Priors = Mapping[str, float] | Sequence[tuple[str, float]]


@dataclass(frozen=True, slots=True)
class Entity:
    """An entity, with scispaCy's field names. `alt_ids` are other ids that mean the same entity.

    `popularity` is on any scale, `parents` are ids, and `xrefs` are codes in other vocabularies. `priors` gives
    P(entity | name) for some of the entity's own names. It may be passed as a dict, and is kept as sorted pairs.
    """

    concept_id: str
    canonical_name: str
    aliases: Sequence[str] = ()
    types: Sequence[str] = ()
    definition: str | None = None
    alt_ids: Sequence[str] = ()
    popularity: float | None = None
    parents: Sequence[str] = ()
    xrefs: Sequence[str] = ()
    priors: Priors = ()

    def __post_init__(self) -> None:
        _fill(self, *fields_of(self))


_Texts = Sequence[str]
Fields = tuple[str, str, _Texts, _Texts, str | None, _Texts, float | None, _Texts, _Texts, Priors]  # in their order

fields_of: Callable[[Entity], Fields] = attrgetter(*Entity.__slots__)
_set_id, _set_name, _set_aliases, _set_types, _set_definition, _set_alt_ids, *_setters = (
    getattr(Entity, field).__set__ for field in Entity.__slots__
)
_set_popularity, _set_parents, _set_xrefs, _set_priors = _setters


def _fill(
    entity: Entity,
    id_: Any,
    name: Any,
    aliases: Any,
    types: Any,
    definition: Any,
    alt_ids: Any,
    popularity: Any,
    parents: Any,
    xrefs: Any,
    priors: Any,
) -> None:
    """Check and clean the fields, and set them. This runs millions of times in a build."""
    id_, name = _required("concept_id", id_), _required("canonical_name", name)
    if id_.startswith(NIL) and (id_ == NIL or id_.startswith(f"{NIL}:")):
        raise ClusterlinkError(f"the id {id_!r} is reserved for unlinked mentions. Choose another.")
    if definition is not None and not isinstance(definition, str):
        raise ClusterlinkError("'definition' is not text. Make it a string or null.")
    if name in (aliases := _strings("aliases", aliases)):
        aliases = tuple([alias for alias in aliases if alias != name])
    if len(name) > MAX_NAME_LENGTH or (aliases and max(map(len, aliases)) > MAX_NAME_LENGTH):
        raise ClusterlinkError(f"a name is over {MAX_NAME_LENGTH:,} characters. Make it the definition.")
    _set_id(entity, id_)
    _set_name(entity, name)
    _set_aliases(entity, aliases)
    _set_types(entity, _strings("types", types))
    _set_definition(entity, (definition or "").strip() or None)
    _set_alt_ids(entity, _strings("alt_ids", alt_ids))
    _set_popularity(entity, None if popularity is None else _popularity(popularity))
    _set_parents(entity, () if parents is None else _strings("parents", parents))
    _set_xrefs(entity, () if xrefs is None else _strings("xrefs", xrefs))
    _set_priors(entity, () if priors is None or priors == () else _priors(priors, {name, *aliases}))


def entity_from_mapping(record: Mapping[str, Any]) -> Entity:
    get, entity = record.get, object.__new__(Entity)  # `__init__` would set each field twice
    aliases = get("aliases")
    if (synonyms := get("synonyms")) is not None:
        aliases = _strings("aliases", aliases) + _strings("synonyms", synonyms)
    _fill(
        entity,
        get("concept_id"),
        get("canonical_name"),
        aliases,
        get("types"),
        get("definition"),
        get("alt_ids"),
        get("popularity"),
        get("parents"),
        get("xrefs"),
        get("priors"),
    )
    return entity


def checked_entities(items: Iterable[Entity | Mapping[str, Any]]) -> Iterator[Entity]:
    """A caller's entities or dicts."""
    for position, item in enumerate(items, 1):
        try:
            if not isinstance(item, Entity):
                if not isinstance(item, Mapping):
                    raise ClusterlinkError(f"{item!r:.40} is not an entity. Pass Entity objects or dicts.")
                item = entity_from_mapping(item)
        except ClusterlinkError as error:
            raise ClusterlinkError(f"Entity {position}: {error}") from None
        yield item


def placed_entities(items: Iterable[Entity | Mapping[str, Any]]) -> Iterator[tuple[str, Entity]]:
    """Each with its place for messages."""
    return ((f"Entity {position}", entity) for position, entity in enumerate(checked_entities(items), 1))


def merged(*records: Entity) -> Entity:
    """One entity from several records of one id. The first gives the canonical name. The highest number counts."""
    return Entity(
        records[0].concept_id,
        records[0].canonical_name,
        [name for record in records for name in (record.canonical_name, *record.aliases)],
        [type_ for record in records for type_ in record.types],
        next((record.definition for record in records if record.definition), None),
        [id_ for record in records for id_ in record.alt_ids],
        max((record.popularity for record in records if record.popularity is not None), default=None),
        [id_ for record in records for id_ in record.parents],
        [code for record in records for code in record.xrefs],
        [pair for record in records for pair in dict(record.priors).items()],
    )


def _number(value: Any) -> float:
    """NaN for what is no number."""
    try:
        return math.nan if isinstance(value, bool) else float(value)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def _popularity(value: object) -> float | None:
    if isinstance(value, str) and not value.strip():
        return None
    if not 0 <= (number := _number(value)) < math.inf:
        raise ClusterlinkError(
            f"'popularity' holds {value!r:.40}. Write a number from 0, such as 1500, or leave it out."
        )
    return abs(number)  # -0.0 would be stored differently


def _priors(values: Any, names: set[str]) -> tuple[tuple[str, float], ...]:
    try:
        pairs = [(name, value) for name, value in (values.items() if isinstance(values, Mapping) else values)]
    except (TypeError, ValueError):
        raise ClusterlinkError("""'priors' does not pair names with numbers. Write it as {"Paris": 0.9}.""") from None
    priors: dict[str, float] = {}
    for name, value in pairs:
        if not 0 <= (prior := _number(value)) <= 1:
            raise ClusterlinkError(f"'priors' gives {value!r:.40} for {name!r:.40}. Write a number from 0 to 1.")
        if (name := _text("priors", name)) in names:
            priors[name] = max(priors.get(name, 0.0), prior)
    return tuple(sorted(priors.items()))


def _text(field: str, value: object) -> str:
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise ClusterlinkError(f"'{field}' holds {value!r:.40}, which is not text. Write it as a string.")
    return str(value).strip()


def _required(field: str, value: object) -> str:
    if value is None or not (text := value.strip() if type(value) is str else _text(field, value)):
        raise ClusterlinkError(f"'{field}' is missing or empty. Give every entity an id and a name.")
    return text


def _strings(field: str, values: object) -> tuple[str, ...]:
    if type(values) is not list and type(values) is not tuple:
        if values is None:
            return ()
        if isinstance(values, str):
            values = [values]
        if isinstance(values, Mapping) or not isinstance(values, Iterable):
            raise ClusterlinkError(f"'{field}' is not a list. Write it as a list of strings.")
    texts: dict[str, None] = {}
    for value in values:
        if value is not None and (text := value.strip() if type(value) is str else _text(field, value)):
            texts[text] = None
    return tuple(texts)
