"""Bring together what shares an id: the rows of one KB, or the entities of several."""

import json
import logging
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import Any

import numpy as np

from ...errors import bad_input
from .records import Placed

_EXAMPLES = 10

logger = logging.getLogger(__name__)


def grouped(source: object, rows: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, list[Any]]]:
    """Each id with its rows, which are JSON values. Ids and rows come in the order in which they were first given.

    All the rows are read, into a temporary file, before the first id is given.
    """
    import sqlite3

    try:
        # With no name, the database goes to disk once it outgrows its cache, and is deleted however the process ends.
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.execute("CREATE TABLE waiting (id, row)")
            database.executemany("INSERT INTO waiting VALUES (?, ?)", ((id_, json.dumps(row)) for id_, row in rows))
            ordered = database.execute("SELECT id, row FROM waiting ORDER BY min(rowid) OVER (PARTITION BY id), rowid")
            for id_, group in groupby(ordered, itemgetter(0)):
                yield id_, json.loads(f"[{','.join(row for _, row in group)}]")
    except sqlite3.Error as error:
        cure = "Set TMPDIR to a folder with room for a copy of the KB"
        raise bad_input(source, None, f"the rows cannot be sorted ({error})", cure) from None


def joined(kbs: Sequence[tuple[str, Placed]]) -> Placed:
    """The entities of each named KB in turn. Ids are remembered as hashes, since there may be millions."""
    earlier: list[tuple[str, np.ndarray]] = []
    for position, (name, entities) in enumerate(kbs, 1):
        hashes = array("q")
        shared: list[set[str]] = [set() for _ in earlier]
        for place, entity in entities:
            key = hash(entity.concept_id)
            if position < len(kbs):
                hashes.append(key)
            for ids, (_, known) in zip(shared, earlier, strict=True):
                if (at := known.searchsorted(key)) < len(known) and known[at] == key:
                    ids.add(entity.concept_id)
            yield place, entity
        for ids, (other, _) in zip(shared, earlier, strict=True):
            if ids:
                listed = ", ".join(sorted(ids)[:_EXAMPLES]) + (" and others" if len(ids) > _EXAMPLES else "")
                logger.warning(
                    "%s and %s collide on %s: %s. Each became one entity, with the names from both.",
                    *(other, name, f"{len(ids):,} ids" if len(ids) > 1 else "1 id", listed),
                )
        earlier.append((name, np.sort(hashes)))
