"""Bring together the rows of each id, in any order and any number. They wait in a temporary file."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import groupby
from operator import itemgetter
from typing import Any

from ...errors import bad_input


def grouped(source: object, rows: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, list[Any]]]:
    """Each id with its rows, which are JSON values. Ids and rows come in the order in which they were first given."""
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
