"""Tables with a header, and a row for each entity or for each of its names."""

import logging
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ...entity import merged
from ...errors import bad_input
from ...types import Record
from ..cells import NEW_PREFIX, list_items, unguarded
from ..files import read_lines
from ..tables import Header, Rows, find_header, table_rows, uses_quotes
from .columns import Columns, holds_no_names, looser_columns, plain_columns
from .filters import Filters
from .lists import ListColumn
from .parents import Parents
from .records import Placed, entity_at
from .scratch_tables import Groups, scratch_database
from .table_facts import Facts

ColumnsT = TypeVar("ColumnsT")

LIST_FIELDS = ("other_names", "aliases", "types", "alt_ids")

_PREFERRED = frozenset({"y", "yes", "true", "1", "x", "preferred", "primary", "pt"})
_HEADING = re.compile(r"\D+")  # so that the row "id1,name1" is none
_COMMENT = re.compile(r"#+(?:\s|$)")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # how programs keep Excel from dropping an id's zeros
_RESPELLED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d|\d\d?-(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)")
_HGNC_WITHDRAWN = re.compile(r"(?:entry|symbol) withdrawn", re.IGNORECASE)
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\0-\x7f]")
_NO_NAME = re.compile(r"\w+:\S+|yes|no|true|false", re.IGNORECASE)  # a code, an address or a flag
_FEW_VALUES = 100

logger = logging.getLogger(__name__)


class Table(NamedTuple):
    row_name: str  # all but the number, as in "terms.csv, line"
    headings: list[str]
    columns: Columns
    rows: Rows


def header_tests(filters: Filters) -> list[Callable[[list[str]], Columns | None]]:
    """The surer test comes first."""
    return [partial(test, renaming=filters.columns) for test in (plain_columns, looser_columns)]


def text_table(path: Path, filters: Filters) -> Table | None:
    for test in header_tests(filters):
        if headed := headed_rows(path, test):
            header, rows = headed
            return Table(f"{path}, line", header.cells, header.columns, rows)
    return None


def headed_rows(path: Path, columns_of: Callable[[list[str]], ColumnsT | None]) -> tuple[Header[ColumnsT], Rows] | None:
    header, lines = find_header(read_lines(path), columns_of)
    if not header:
        return None
    header = replace(header, is_spaced=True)  # spaces before an id or a name mean nothing
    return header, table_rows(path, lines, header, quoted=uses_quotes(read_lines(path), header))


def table_entities(source: Path, tables: Iterable[Table], filters: Filters) -> Placed:
    """Rows of one id become one entity. Lists are split last, once all of each column has been seen."""
    readers: list[_TableReader] = []
    parents = Parents()

    def rows() -> Iterator[tuple[str, tuple[int, str, Record]]]:
        for number, table in enumerate(tables):
            readers.append(_TableReader(table, filters, parents))
            yield from ((record["concept_id"], (number, place, record)) for place, record in readers[-1])

    with scratch_database(source) as database:
        groups = Groups(database, rows())
        records = (readers[number].with_lists(record) for number, _, record in groups.rows())
        parents.settle(groups.ids(), map(itemgetter("concept_id", "canonical_name", "alt_ids"), records))
        for _, group in groups:
            yield from _entities([(place, readers[number].finished(place, record)) for number, place, record in group])
    parents.report()


def _entities(rows: list[tuple[str, Record]]) -> Placed:
    """If the rows of an id differ on its name, they stay apart, for the index to report."""
    records = [record for _, record in rows]
    names = list(dict.fromkeys(record["canonical_name"] for record in records if record["canonical_name"]))
    if marked := [record for record in records if record["preferred"].lower() in _PREFERRED]:
        names = [marked[0]["canonical_name"]] if marked[0]["canonical_name"] else names or marked[0]["aliases"][:1]
    elif not names and not records[0]["has_names"]:
        names = [alias for record in records for alias in record["aliases"] if alias.strip()][:1]
    for record in records:
        record["canonical_name"] = record["canonical_name"] or next(iter(names), "")
    entities = [(place, entity_at(place, record)) for place, record in rows]
    if len(entities) == 1 or len(names) > 1:
        yield from entities
    else:
        main = next(entity for _, entity in entities if entity.canonical_name == names[0].strip())
        yield entities[0][0], merged(main, *(entity for _, entity in entities))


class _TableReader:
    """Gives a record for each row, whose lists are still cells."""

    def __init__(self, table: Table, filters: Filters, parents: Parents) -> None:
        self._table, self._fields, self._renaming = table, table.columns.fields, filters.columns
        self._renaming.meet(table.headings)
        self._lists = {
            column: ListColumn(field, table.headings[column], _separators(table, field, column, filters.separator))
            for field in LIST_FIELDS
            for column in self._fields.get(field, ())
        }
        self._facts = Facts(table.headings, table.columns, filters.separator, parents)
        self._doubts: dict[str, str] = {}  # what may have been meant otherwise, and where it first was

    def __iter__(self) -> Iterator[tuple[str, Record]]:
        unread, id_above = _unread_columns(self._table), ""
        for number, cells in self._table.rows:
            place, record = f"{self._table.row_name} {number}", self._record(cells)
            if self._holds_no_entity(place, cells, record):
                continue
            if id_above and not (record["concept_id"] or record["canonical_name"]) and self._has_aliases(cells):
                record["concept_id"] = id_above  # merged cells are saved so
                self._doubts.setdefault("a row with synonyms but no id or name goes to the entity above it", place)
            if not (id_above := record["concept_id"]):
                fault = (
                    f"the id, in the column {self._table.headings[self._fields['concept_id'][0]].strip()!r}, is missing"
                )
                raise bad_input(place, None, fault, "Fill it in, or head another column 'id'")
            if _RESPELLED.fullmatch(id_above) or _RESPELLED.fullmatch(record["canonical_name"]):
                self._doubts.setdefault("a spreadsheet seems to have made a number or a date of an id or a name", place)
            if not record["is_export"]:
                for lists, cell in zip(self._lists.values(), record["lists"], strict=True):
                    lists.see(place, id_above, record["canonical_name"], cell)
            for column, values in unread.items():
                values.see(place, id_above, cells[column].strip())
            record["facts"] = self._facts.see(place, id_above, cells)
            yield place, record
        for lists in self._lists.values():
            lists.settle()
        self._facts.settle()
        for doubt, place in self._doubts.items():
            logger.warning("%s: %s.", place, doubt)
        for values in unread.values():
            values.report()

    def finished(self, place: str, record: Record) -> Record:
        record = self.with_lists(record)
        return record | self._facts.fields(place, record)

    def with_lists(self, record: Record) -> Record:
        items: dict[str, list[Any]] = {field: [] for field in LIST_FIELDS}
        for lists, cell in zip(self._lists.values(), record["lists"], strict=True):
            items[lists.field] += list_items(cell) if record["is_export"] else lists.items(cell)
        items["aliases"][:0] = items.pop("other_names")
        items["types"].append(self._table.columns.entity_type)
        return record | items | {"has_names": bool(self._fields["canonical_name"])}

    def _record(self, cells: list[str]) -> Record:
        # In any other table, apostrophes and backslashes are text.
        is_export = self._table.columns.layout == "export" or cells[self._fields["concept_id"][0]].startswith(
            NEW_PREFIX
        )
        record: Record = {"is_export": is_export, "lists": [cells[column].strip() for column in self._lists]}
        for field in ("concept_id", "canonical_name", "definition", "preferred"):
            cell = cells[columns[0]] if (columns := self._fields.get(field)) else ""
            record[field] = unguarded(cell) if is_export else cell.strip()
        if not is_export and (formula := _TEXT_FORMULA.fullmatch(record["concept_id"])):
            record["concept_id"] = formula[1].strip()
        return record

    def _has_aliases(self, cells: list[str]) -> bool:
        return any(cells[column].strip() for field in LIST_FIELDS[:2] for column in self._fields.get(field, ()))

    def _holds_no_entity(self, place: str, cells: list[str], record: Record) -> bool:
        """A comment, the header again, or a gene that HGNC has withdrawn."""
        if _COMMENT.match(cells[0]) and not any(map(str.strip, cells[1:])):
            return True
        if self._table.columns.layout == "HGNC":
            return any(_HGNC_WITHDRAWN.match(cells[i]) for i in self._fields["status"] + self._fields["other_names"])
        if _HEADING.fullmatch(record["concept_id"]) and (again := plain_columns(cells, self._renaming)):
            if again.fields == self._fields:
                return True
            if plain_columns([record["concept_id"], record["canonical_name"]], self._renaming):
                raise bad_input(place, None, "a second header has other columns", "Give each table a file or a sheet")
        return False


def _separators(table: Table, field: str, column: int, chosen: str | None) -> str | None:
    """The separators that need no evidence. HGNC's custom downloads put commas between symbols, and quote names."""
    if field == "other_names" and table.columns.layout:
        return "|"
    if chosen or not table.columns.layout:
        return chosen
    holds_symbols = table.columns.layout == "HGNC" and "name" not in table.headings[column].lower()
    return ";," if holds_symbols else "|"


class _UnreadColumn:
    """A column that is left out. It may hold names if it holds words, and not just a few that many entities share."""

    def __init__(self, heading: str) -> None:
        self._heading, self._place, self._last_id = heading, "", ""
        self._values: set[str] = set()
        self._entities = 0

    def see(self, place: str, id_: str, cell: str) -> None:
        if len(self._values) < _FEW_VALUES and _WORD.search(cell) and not _NO_NAME.fullmatch(cell):
            self._values.add(cell)
            self._entities += id_ != self._last_id
            self._place, self._last_id = self._place or place, id_

    def report(self) -> None:
        if len(self._values) < _FEW_VALUES and 2 * len(self._values) <= self._entities:
            return
        if self._heading:
            message = (
                "%s: the column %r is left out. If it holds names, head it 'synonyms', or give 'clusterlink index' "
            )
            logger.warning(f"{message}--columns '%s=aliases'.", self._place, self._heading, self._heading)
        else:
            logger.warning(
                "%s: a column with no heading is left out. If it holds names, head it 'synonyms'.", self._place
            )


def _unread_columns(table: Table) -> dict[int, _UnreadColumn]:
    fields = table.columns.fields
    read = {column for columns in fields.values() for column in columns}
    return {
        column: _UnreadColumn(heading.strip())
        for column, heading in enumerate(table.headings)
        if not (table.columns.layout or column in read or holds_no_names(heading))
    }
