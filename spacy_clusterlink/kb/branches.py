"""The part of a KB that lies under some of its entities."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import numpy as np
from spacy.util import minibatch

from ..entity import Entity
from ..errors import ClusterlinkError
from .entity_table import EntityTable, append_entities
from .hierarchy import Relatives, children_of, reached, stored_parents, through_alt_ids, write_parents
from .id_order import in_id_order
from .storage import Folder, owners

Under = str | int | Iterable[str | int] | None
Roots = tuple[str, ...]  # ids, sorted. None at all means the whole KB.

_ENTITIES_AT_ONCE = 5_000


def roots_of(under: Under) -> Roots:
    ids = list(under) if isinstance(under, Iterable) and not isinstance(under, str) else [under] * (under is not None)
    if not all(isinstance(id_, str | int) and not isinstance(id_, bool) for id_ in ids):
        raise ClusterlinkError(f"'under' is {under!r:.40}. Give an id, or a list of ids.")
    return tuple(sorted({str(id_).strip() for id_ in ids}))


def numbers_under(table: EntityTable, written: tuple[Relatives, Sequence[str]], roots: Roots) -> list[int]:
    """The roots and their descendants, in order. A root may be a parent that the KB names but lacks."""
    parents, others = through_alt_ids(*written, table), written[1]
    if not len(parents.columns):
        cure = "Give its entities 'parents', or build an older index again from the KB's files"
        raise ClusterlinkError(f"The KB has no hierarchy, so nothing is under {roots[0]!r}. {cure}.")
    starts = []
    for root in roots:
        if (number := table.number_by_any_id(root)) is not None:
            starts.append(number)
            continue
        absent = [len(table) + place for place, id_ in enumerate(others) if id_ == root]
        if not len(children := owners(parents.offsets)[np.isin(parents.columns, absent)]):
            example = table.ids[len(table) // 2]
            raise ClusterlinkError(
                f"The KB has no id {root!r} to look under. Write it as the KB does, such as {example!r}."
            )
        starts += children.tolist()
    return sorted(reached(children_of(parents), starts))


def entities_under(entities: Iterable[Entity], roots: Roots) -> Iterator[Entity]:
    """A child may come before its parent, so all the entities first go to a temporary folder."""
    with TemporaryDirectory(prefix="clusterlink-", ignore_cleanup_errors=True) as name, TemporaryFile() as scratch:
        folder = Folder(Path(name))
        records, types = in_id_order(entities, scratch)
        type_codes = {type_: code for code, type_ in enumerate(types)}
        for batch in minibatch(records, _ENTITIES_AT_ONCE):
            append_entities(folder, batch, type_codes)
        write_parents(folder, table := EntityTable(folder, types))
        yield from map(table.entity, numbers_under(table, stored_parents(table), roots))
