"""Rows that wait on disk, so that a KB of any size can be sorted and looked up in little memory."""

import json
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from itertools import groupby
from operator import itemgetter
from typing import TYPE_CHECKING, Any

from ...errors import bad_input

if TYPE_CHECKING:
    from sqlite3 import Connection


@contextmanager
def scratch_database(source: object) -> Iterator["Connection"]:
    import sqlite3

    try:
        # With no name, the database goes to disk once it outgrows its cache, and is deleted however the process ends.
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            yield database
    except sqlite3.Error as error:
        cure = "Set TMPDIR to a folder with room for a copy of the KB"
        raise bad_input(source, None, f"the rows cannot be sorted ({error})", cure) from None


class Groups:
    """Each id with its rows, which are JSON values. Ids and rows come in the order in which they were first given."""

    def __init__(self, database: "Connection", rows: Iterable[tuple[str, Any]]) -> None:
        self._database = database
        database.execute("CREATE TABLE waiting (id, row)")
        database.executemany("INSERT INTO waiting VALUES (?, ?)", ((id_, json.dumps(row)) for id_, row in rows))

    def __iter__(self) -> Iterator[tuple[str, list[Any]]]:
        query = "SELECT id, row FROM waiting ORDER BY min(rowid) OVER (PARTITION BY id), rowid"
        for id_, group in groupby(self._database.execute(query), itemgetter(0)):
            yield id_, json.loads(f"[{','.join(row for _, row in group)}]")

    def ids(self) -> Iterator[str]:
        """One for each row."""
        return map(itemgetter(0), self._database.execute("SELECT id FROM waiting"))

    def rows(self) -> Iterator[Any]:
        return (json.loads(row) for (row,) in self._database.execute("SELECT row FROM waiting"))


def grouped(source: object, rows: Iterable[tuple[str, Any]]) -> Iterator[tuple[str, list[Any]]]:
    """All the rows are read before the first id is given."""
    with scratch_database(source) as database:
        yield from Groups(database, rows)


class Lookup:
    """Each key's distinct values, sorted. `name` tells it from the others in its database."""

    def __init__(self, database: "Connection", name: str, pairs: Iterable[tuple[str, str]]) -> None:
        self._database, self._query = database, f"SELECT DISTINCT value FROM {name} WHERE key = ? ORDER BY value"
        database.execute(f"CREATE TABLE {name} (key, value)")
        database.executemany(f"INSERT INTO {name} VALUES (?, ?)", pairs)
        database.execute(f"CREATE INDEX {name}_keys ON {name} (key, value)")

    def get(self, key: str) -> list[str]:
        return [value for (value,) in self._database.execute(self._query, (key,))]
