"""The entities that a corpus's gold id can mean."""

from .index import Index


def bare_id(id_: object) -> str:
    """Corpora and KBs disagree on whether to write these prefixes."""
    return str(id_).removeprefix("MESH:").removeprefix("UMLS:")


def entity_of_gold_id(index: Index, id_: str) -> int | None:
    spellings = (id_, (bare := bare_id(id_)), f"MESH:{bare}", f"UMLS:{bare}")
    return next((number for number in map(index.number_by_any_id, spellings) if number is not None), None)


def entities_by_gold_id(index: Index) -> dict[str, list[int]]:
    """Keyed by each bare id and bare `alt_id`."""
    entities: dict[str, list[int]] = {}
    for number, id_ in enumerate(index.ids):
        for spelling in (id_, *index.alt_ids(number)):
            entities.setdefault(bare_id(spelling), []).append(number)
    return entities
