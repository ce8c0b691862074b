"""CSV and TSV tables with a header."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import bad_input
from ...files import MAX_LINE_LENGTH, read_lines
from .cells import NEW_PREFIX, list_items, unguarded

_HEADER_SEARCH_LINES = 50
# Headers are compared by their letters alone. Earlier spellings win.
_SPELLINGS = {
    "concept_id": "conceptid id entityid kbid termid cui identifier curie code conceptcode accession",
    "canonical_name": "canonicalname name preferredname preferredterm preferredlabel preflabel entityname "
    "conceptname termname term label title",
    "aliases": "aliases alias synonyms synonym altnames alternativenames alternatenames othernames altlabels",
    "types": "types type entitytype semantictype semantictypes category categories tui",
    "definition": "definition definitions def description",
    "alt_ids": "altids altid alternativeids alternateids",
}
_ID_SPELLINGS = frozenset(_SPELLINGS["concept_id"].split())
_LIST_FIELDS = ("aliases", "types", "alt_ids")
_EXPORT_COLUMNS = frozenset({"other_variants", "nearest_id", "first_document"})


class _Header(NamedTuple):
    line: int
    delimiter: str
    width: int
    columns: dict[str, list[int]]
    is_export: bool


def table_records(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_LENGTH))
    header = _find_header(path)
    for number, cells in _rows(path, header, _uses_quoting(path, header)):
        if not any(cell.strip() for cell in cells) or _columns(cells) == header.columns:
            continue
        if any(cell.strip() for cell in cells[header.width :]):
            fault = f"the row has {len(cells)} cells, but the header has {header.width}"
            raise bad_input(path, number, fault, f"Put double quotes around cells that hold {header.delimiter!r}")
        cells += [""] * (header.width - len(cells))
        # In any other table, apostrophes and backslashes are text.
        is_export = header.is_export or cells[header.columns["concept_id"][0]].startswith(NEW_PREFIX)
        record: dict[str, Any] = {}
        for field, columns in header.columns.items():
            if field in _LIST_FIELDS:
                lists = [list_items(cells[column]) if is_export else cells[column].split("|") for column in columns]
                record[field] = [value for values in lists for value in values]
            else:
                record[field] = unguarded(cells[columns[0]]) if is_export else cells[columns[0]]
        yield number, record


def _columns(cells: list[str]) -> dict[str, list[int]] | None:
    """The columns of each field, if the cells are a header."""
    keys = [re.sub(r"[^a-z]", "", cell[:40].lower()) for cell in cells]
    if _ID_SPELLINGS.isdisjoint(keys):
        return None
    columns = {
        field: found
        for field, spellings in _SPELLINGS.items()
        if (found := [i for spelling in spellings.split() for i, key in enumerate(keys) if key == spelling])
    }
    return columns if "canonical_name" in columns else None


def _find_header(path: Path) -> _Header:
    for number, line in islice(read_lines(path), _HEADER_SEARCH_LINES):
        for delimiter in "\t,;|":
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            if columns := _columns(cells):
                return _Header(number, delimiter, len(cells), columns, not _EXPORT_COLUMNS.isdisjoint(cells))
    raise bad_input(
        path,
        1,
        "this is not JSON Lines or OBO, and no header names an id column and a name column",
        "Start the table with a line such as 'id,name,aliases'",
    )


def _uses_quoting(path: Path, header: _Header) -> bool:
    """Spreadsheets quote the cells of a TSV file. Other programs leave quotes in them as text."""
    if header.delimiter != "\t":
        return True
    try:
        return not any("\t" in cell for _, cells in _rows(path, header, True) for cell in cells if "\n" in cell)
    except ValueError:
        return False


def _rows(path: Path, header: _Header, quoting: bool) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        (line for _, line in islice(read_lines(path), header.line, None)),
        delimiter=header.delimiter,
        quoting=csv.QUOTE_MINIMAL if quoting else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    number = header.line + 1
    try:
        for cells in reader:
            yield number, cells
            number = header.line + reader.line_num + 1
    except csv.Error:
        cure = 'Close the quote, and write a quote inside a quoted cell as ""'
        raise bad_input(path, number, "a double quote is not closed where its cell ends", cure) from None
