"""Tables with a header, and a row for each entity or for each of its names."""

import ast
import json
import logging
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from ...entity import merged
from ...errors import bad_input
from ..cells import NEW_PREFIX, list_items, unguarded
from ..files import read_lines
from ..tables import Rows, find_header, heading_key, table_rows, uses_quotes
from .columns import Columns, looser_columns, plain_columns
from .grouping import grouped
from .records import Placed, entity_at

HEADER_TESTS = (plain_columns, looser_columns)

_LIST_FIELDS = ("aliases", "types", "alt_ids")
_PREFERRED = frozenset({"y", "yes", "true", "1", "x", "preferred", "primary", "pt"})
_HEADING = re.compile(r"\D+")  # so that the row "id1,name1" is none
_COMMENT = re.compile(r"#+(?:\s|$)")
_TEXT_FORMULA = re.compile(r'="([^"]*)"')  # how programs keep Excel from dropping an id's zeros
_RESPELLED = re.compile(r"\d(?:[.,]\d+)?E\+\d\d|\d\d?-(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)")
_STRING = re.compile(r""" '(?:[^'\\\n]|\\.)*+' | "(?:[^"\\\n]|\\.)*+" """, re.VERBOSE)
_PRINTED_LIST = re.compile(rf"\s*\[\s*+(?:(?:{_STRING.pattern})[,\s]*+)*+\]\s*", re.VERBOSE)
_MISSING = frozenset({"NA", "N/A", "#N/A", "n/a", "NaN", "nan", "NULL", "None", "\\N"})
_MAY_HOLD_NAMES = re.compile(r"(?:synonym|alias|abbreviation|acronym|symbol|aliasname)(?:e?s)?$")

logger = logging.getLogger(__name__)


class Table(NamedTuple):
    row_name: str  # all but the number, as in "terms.csv, line"
    headings: list[str]
    columns: Columns
    rows: Rows


def text_table(path: Path) -> Table | None:
    for test in HEADER_TESTS:
        header, lines = find_header(read_lines(path), test)
        if header:
            header = replace(header, is_spaced=True)  # spaces before an id or a name mean nothing
            rows = table_rows(path, lines, header, quoted=uses_quotes(read_lines(path), header))
            return Table(f"{path}, line", header.cells, header.columns, rows)
    return None


def table_entities(source: Path, tables: Iterable[Table]) -> Placed:
    """Rows of one id become one entity. If they differ on its name, they stay apart, for the index to report."""
    for _, rows in grouped(source, (row for table in tables for row in _records(table))):
        records = [record for _, record in rows]
        names = list(dict.fromkeys(record["canonical_name"] for record in records if record["canonical_name"]))
        if marked := [record for record in records if record["preferred"].lower() in _PREFERRED]:
            names = [marked[0]["canonical_name"]] if marked[0]["canonical_name"] else names or marked[0]["aliases"][:1]
        elif not names and not records[0]["has_names"]:
            names = [alias for record in records for alias in record["aliases"] if alias.strip()][:1]
        if len({record["term"] for record in records}) > 1:  # "term" beside "preferred name"
            for record in records:
                record["aliases"].append(record["term"])
        for record in records:
            record["canonical_name"] = record["canonical_name"] or next(iter(names), "")
        entities = [(place, entity_at(place, record)) for place, record in rows]
        if len(entities) == 1 or len(names) > 1:
            yield from entities
        else:
            main = next(entity for _, entity in entities if entity.canonical_name == names[0].strip())
            yield entities[0][0], merged(main, *(entity for _, entity in entities))


def _records(table: Table) -> Iterator[tuple[str, tuple[str, dict[str, Any]]]]:
    doubts, id_above = _Doubts(), ""
    left_out = _left_out(table)
    for number, cells in table.rows:
        if _COMMENT.match(cells[0]) and not any(map(str.strip, cells[1:])):
            continue
        place, record = f"{table.row_name} {number}", _record(cells, table.columns)
        if _HEADING.fullmatch(record["concept_id"]) and (again := plain_columns(cells)):
            if again.fields == table.columns.fields:
                continue
            if plain_columns([record["concept_id"], record["canonical_name"]]):
                raise bad_input(place, None, "a second header has other columns", "Give each table a file or a sheet")
        for column, doubt in left_out.items():
            if cells[column].strip():
                doubts.note(place, doubt)
        if id_above and not (record["concept_id"] or record["canonical_name"]) and any(record["aliases"]):
            record["concept_id"] = id_above  # merged cells are saved so
            doubts.note(place, "a row with synonyms but no id or name goes to the entity above it")
        if not (id_above := record["concept_id"]):
            fault = (
                f"the id, in the column {table.headings[table.columns.fields['concept_id'][0]].strip()!r}, is missing"
            )
            raise bad_input(place, None, fault, "Fill it in, or head another column 'id'")
        doubts.look_at(place, record)
        yield id_above, (place, record)
    doubts.report()


def _left_out(table: Table) -> dict[int, str]:
    """Columns that are not read, though they may hold names. A first column with no heading numbers the rows."""
    doubts, fields = {}, table.columns.fields
    read = [*fields.get("aliases", ()), *fields["canonical_name"][:1]]
    for column, heading in enumerate(table.headings):
        if column and not heading.strip():
            doubts[column] = "a column with no heading is left out"
        elif _MAY_HOLD_NAMES.search(heading_key(heading)):
            doubts[column] = f"the column {heading.strip()!r} is left out. Call it 'synonyms' to have it read"
    return {column: doubt for column, doubt in doubts.items() if column not in read}


def _record(cells: list[str], columns: Columns) -> dict[str, Any]:
    # In any other table, apostrophes and backslashes are text.
    is_export = columns.is_export or cells[columns.fields["concept_id"][0]].startswith(NEW_PREFIX)
    record: dict[str, Any] = {"has_names": bool(columns.fields["canonical_name"])}
    for field in _LIST_FIELDS:
        lists = (cells[column] for column in columns.fields.get(field, ()))
        record[field] = [item for cell in lists for item in (list_items(cell) if is_export else _items(cell))]
    for field in ("concept_id", "canonical_name", "definition", "preferred", "term"):
        cell = cells[found[0]] if (found := columns.fields.get(field)) else ""
        record[field] = unguarded(cell) if is_export else cell.strip()
    if not is_export and (formula := _TEXT_FORMULA.fullmatch(record["concept_id"])):
        record["concept_id"] = formula[1].strip()
    record["types"].append(columns.entity_type)
    return record


def _items(cell: str) -> list[str]:
    """pandas writes a list as Python or NumPy prints it, and databases write it as JSON."""
    if _PRINTED_LIST.fullmatch(cell):
        with suppress(SyntaxError, ValueError):
            return list(map(_unquoted, _STRING.findall(cell)))
    return cell.split("|")


def _unquoted(string: str) -> str:
    try:
        text: str = json.loads(string)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            text = ast.literal_eval(string)
    return text.encode().decode()  # half of a character raises


class _Doubts:
    """What was read as it stands, but may have been meant otherwise. Each kind is reported once."""

    def __init__(self) -> None:
        self._places: dict[str, str] = {}
        self._first_semicolon = ""
        self._lists = self._with_semicolons = self._with_bars = 0

    def note(self, place: str, doubt: str) -> None:
        self._places.setdefault(doubt, place)

    def look_at(self, place: str, record: dict[str, Any]) -> None:
        if _RESPELLED.fullmatch(record["concept_id"]) or _RESPELLED.fullmatch(record["canonical_name"]):
            self.note(place, "a spreadsheet seems to have made a number or a date of an id or a name")
        if aliases := [alias for alias in record["aliases"] if alias.strip()]:
            if aliases[0].strip() in _MISSING and len(aliases) == 1:
                self.note(place, f"{aliases[0].strip()!r} is read as an alias. If it means none, leave the cell empty")
            if any("\n" in alias.strip() for alias in aliases):
                self.note(place, "aliases are split on '|' alone, so a cell with several lines is one alias")
            self._lists += 1
            self._with_bars += len(aliases) > 1
            if ";" in aliases[0]:
                self._with_semicolons += 1
                self._first_semicolon = self._first_semicolon or place

    def report(self) -> None:
        if not self._with_bars and 5 * self._with_semicolons > self._lists:
            self.note(self._first_semicolon, "aliases are split on '|' alone, so a cell with ';' is one alias")
        for doubt, place in self._places.items():
            logger.warning("%s: %s.", place, doubt)
