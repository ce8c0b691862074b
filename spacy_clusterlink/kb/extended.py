"""A KB with further entities, which leaves its own folder as it is."""

from collections.abc import Iterable
from hashlib import sha256
from pathlib import Path

from ..entity import Entity, placed_entities
from .add import add_to_index
from .cache import cached_index
from .knowledge_base import KnowledgeBase


def extended(kb: KnowledgeBase, entities: Iterable[Entity]) -> KnowledgeBase:
    """Those whose ids the KB has are left out. The result lies in the cache."""
    index = kb.whole_index
    if not (new := [each for each in entities if index.number_by_any_id(each.concept_id) is None]):
        return kb

    def build(folder: Path) -> None:
        index.copy_to(folder)
        add_to_index(placed_entities(new), folder)

    return KnowledgeBase(cached_index(sha256(repr((index.fingerprint, new)).encode()).hexdigest()[:32], build))
