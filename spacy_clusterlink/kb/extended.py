"""A KB with further entities, which leaves its own folder as it is."""

from collections.abc import Iterable
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from ..entity import Entity, placed_entities
from .add import add_to_index
from .cache import cached_index
from .index import Index
from .knowledge_base import KnowledgeBase


def extended(kb: KnowledgeBase, entities: Iterable[Entity]) -> KnowledgeBase:
    """Those whose ids the KB has are left out, unless they tell more of the same entity. It lies in the cache."""
    index = kb.index
    if not (new := [added for each in entities if (added := _addition(index, each))]):
        return kb

    def build(folder: Path) -> None:
        index.copy_to(folder)
        add_to_index(placed_entities(new), folder)

    return KnowledgeBase(cached_index(sha256(repr((index.fingerprint, new)).encode()).hexdigest()[:32], build))


def _addition(index: Index, entity: Entity) -> Entity | None:
    if (number := index.number_by_any_id(entity.concept_id)) is None:
        return entity
    known = index.entity(number)
    parents = () if known.parents else entity.parents
    tells_more = parents or not set(known.aliases).issuperset(entity.aliases)
    return replace(entity, parents=parents) if tells_more and known.canonical_name == entity.canonical_name else None
