"""Replace or remove entities of an index folder, or take aliases from them."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..entity import Entity, merged
from ..errors import bad_input
from .changes import Change, change_index, check_changeable, stored
from .index import Index


def correct_index(
    path: Path,
    *,
    entities: Iterable[Entity] = (),
    aliases: Iterable[tuple[str, str]] = (),
    ids: Iterable[str] = (),
) -> list[Change]:
    """In one step: `entities` replace those of their ids, then `aliases` (after their ids) go, and then `ids` go."""
    check_changeable(path)
    records: dict[str, list[Entity]] = defaultdict(list)
    for entity in entities:
        records[entity.concept_id].append(entity)
    replacements = [merged(*same) for same in records.values()]
    return change_index(path, partial(_plan, replacements, list(dict.fromkeys(aliases)), list(dict.fromkeys(ids))))


def _plan(
    entities: Sequence[Entity], aliases: Sequence[tuple[str, str]], ids: Sequence[str], index: Index
) -> dict[str, Entity | None]:
    plan: dict[str, Entity | None] = {entity.concept_id: entity for entity in entities}

    def known(id_: str) -> Entity:
        if entity := plan.get(id_) or stored(index, id_):
            return entity
        if (number := index.number_by_alt_id(id_)) is not None:  # the user may mean to remove only the alt id
            fault = f"{id_!r} is an alt id of {index.ids[number]!r}, so nothing was changed"
            raise bad_input(index.path, None, fault, "Write the entity's own id, or replace the entity")
        raise bad_input(index.path, None, f"there is no entity {id_!r}, so nothing was changed", "Check the id")

    for id_, alias in aliases:
        entity = known(id_)
        if alias == entity.canonical_name:
            fault = f"{alias!r} is the main name of {id_!r}, so nothing was changed"
            raise bad_input(index.path, None, fault, "Replace the entity to give it another")
        if alias not in entity.aliases:
            alike = [other for other in entity.aliases if other.casefold() == alias.casefold()]
            cure = f"Write it as the KB does: {alike[0]!r}" if alike else "Write it as the KB does"
            raise bad_input(index.path, None, f"{id_!r} has no alias {alias!r}, so nothing was changed", cure)
        plan[id_] = replace(entity, aliases=[other for other in entity.aliases if other != alias])
    return plan | {known(id_).concept_id: None for id_ in ids}
