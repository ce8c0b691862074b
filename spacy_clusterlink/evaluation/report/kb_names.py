"""The KB's names for the page, so that a curator can pick an entity that no document mentions."""

from ...kb.index import Index
from ...types import Record
from .page import embedded


def kb_names(index: Index | None, size: float) -> Record:
    """Each entity as [id, names, alt ids], in at most `size` bytes. `holds` says which names there was room for."""
    if index is None:
        return {"holds": None, "entities": []}
    for holds in ("all", "main"):
        if (entities := _fitting(index, size, with_aliases=holds == "all")) is not None:
            return {"holds": holds, "entities": entities}
    return {"holds": "none", "entities": []}


def _fitting(index: Index, size: float, *, with_aliases: bool) -> list[list[object]] | None:
    rows: list[list[object]] = []
    for entity in index:
        names = [entity.canonical_name, *(entity.aliases if with_aliases else ())]
        rows.append([entity.concept_id, names, *([entity.alt_ids] if entity.alt_ids else ())])
        if (size := size - len(embedded(rows[-1])) - 1) < 0:
            return None
    return rows
