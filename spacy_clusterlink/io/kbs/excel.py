"""Excel workbooks. A cell is read as Excel shows it, or refused if Excel may have changed what was typed.

Plain values, calamine's or openpyxl's, will not do: they turn the id 007 into 7, and an unsaved result into nothing.
"""

import logging
import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from ...errors import ClusterlinkError, bad_input, first_sentence
from ..files import open_bytes
from ..tables import HEADER_SEARCH_LINES, Rows, even_rows
from .columns import Columns
from .filters import Filters
from .lists import is_missing
from .numbers import NumberCell
from .table import LIST_FIELDS, Table, header_tests

MAX_UNPACKED_BYTES = 1_000_000_000
MAX_ROWS = 1_048_576  # Excel's own

_EXACT_BELOW = 10**15  # Excel keeps 15 digits
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|\[[^\]]*\]|[_*].|(.)')
_RETYPE = "Format the column as Text, and type or import it again"

logger = logging.getLogger(__name__)


class _Doubtful(NumberCell):
    """A cell that is refused if it lies in a column that is read."""

    fault: str
    cure: str
    is_for_ids_only: bool


def _doubtful(shown: object, fault: str, cure: str = _RETYPE, *, ids_only: bool = False) -> _Doubtful:
    cell = _Doubtful(shown)
    cell.fault, cell.cure, cell.is_for_ids_only = fault, cure, ids_only
    return cell


def excel_tables(path: Path, filters: Filters) -> Iterator[Table]:
    """Every visible sheet that has a header. Take each table's rows before the next table."""
    _check_archive(path)
    tests, read, left_out = header_tests(filters), [], []
    with _workbook(path, formulas=True) as workbook:
        for sheet in workbook.worksheets:
            source, rows = f"{path}, sheet {sheet.title!r}", _rows(path, sheet)
            head = list(islice(rows, HEADER_SEARCH_LINES))
            headers = ((at, header) for test in tests for at, (_, row) in enumerate(head) if (header := test(row)))
            at, columns = next(headers, (0, None))
            if columns and sheet.sheet_state == "visible":
                read.append(repr(sheet.title))
                headings = [*head[at][1], ""]
                below = ((number, _folded(cells, len(headings))) for number, cells in chain(head[at + 1 :], rows))
                even = even_rows(source, below, headings, "")
                yield Table(f"{source}, row", headings, columns, _checked(source, even, columns))
            elif head:
                left_out.append(f"{sheet.title!r} ({'hidden' if columns else 'no header'})")
    if not read:
        fault = "no visible sheet has a header that names one id column and one name column"
        raise bad_input(path, None, fault, "Start the table with the headings id, name and aliases")
    if left_out or len(read) > 1:
        others = f" Left out: {', '.join(left_out)}." if left_out else ""
        logger.warning("%s: the sheets read are %s.%s", path, ", ".join(read), others)


def _folded(cells: list[str], width: int) -> list[str]:
    """Unlike a row of text, a long row has not slipped. Its last cells are notes beside the table, and become one."""
    return [*cells[: width - 1], "".join(cells[width - 1 :])]


@contextmanager
def _library_errors(path: Path) -> Iterator[None]:
    """openpyxl raises errors of many kinds on a damaged file, and warns of features that do not matter here."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (ClusterlinkError, MemoryError):
        raise
    except Exception as error:
        fault = f"the workbook cannot be read ({first_sentence(error) or type(error).__name__})"
        raise bad_input(path, None, fault, "Save it from Excel again, as .xlsx or CSV") from None


def _check_archive(path: Path) -> None:
    with open_bytes(path) as raw, _library_errors(path), ZipFile(raw) as archive:
        members = archive.infolist()
    if not any(member.filename.startswith("xl/workbook.xml") for member in members):
        fault = "this is a zip archive, but not an .xlsx workbook"
        raise bad_input(path, None, fault, "Unpack it, or if it is a spreadsheet, save it as .xlsx or CSV")
    if sum(member.file_size for member in members) > MAX_UNPACKED_BYTES:  # no member is read past the size it states
        raise bad_input(path, None, f"the workbook unpacks to over {MAX_UNPACKED_BYTES:,} bytes", "Save it as CSV")


@contextmanager
def _workbook(path: Path, *, formulas: bool) -> Iterator[Any]:
    from openpyxl import load_workbook

    with open_bytes(path) as raw:
        with _library_errors(path):
            workbook = load_workbook(raw, read_only=True, data_only=not formulas, keep_links=False)
        with closing(workbook):
            yield workbook


def _cells(sheet: Any) -> Iterator[tuple[int, Any]]:
    sheet.reset_dimensions()  # some programs state too few rows
    return enumerate(sheet.iter_rows(), 1)


def _results(path: Path, title: str) -> Iterator[tuple[int, Any]]:
    """The same rows with each formula's stored result. The workbook is opened again only if it has a formula."""
    with _workbook(path, formulas=False) as workbook:
        yield from _cells(workbook[title])


def _rows(path: Path, sheet: Any) -> Rows:
    """The rows that hold anything."""
    rows, results = _cells(sheet), _results(path, sheet.title)
    while True:
        with _library_errors(path):
            number, row = next(rows, (0, ()))
            if any(cell.data_type == "f" for cell in row):
                stored = next(cells for at, cells in results if at == number)
                texts = [_result(b) if a.data_type == "f" else _text(a) for a, b in zip(row, stored, strict=True)]
            else:
                texts = list(map(_text, row))
        if not number:
            return
        if number > MAX_ROWS:
            raise bad_input(path, None, f"the sheet {sheet.title!r} has over {MAX_ROWS:,} rows", "Save it as CSV")
        if any(texts):
            yield number, texts


def _result(cell: Any) -> str:
    if cell.value is None and cell.data_type == "n":
        return _doubtful("=", "is a formula with no stored result", "Open the workbook in Excel and save it")
    return _text(cell)


def _text(cell: Any) -> str:
    value = cell.value
    if cell.data_type == "e":
        return _doubtful(value, f"holds the error {value}", "Correct or clear it")
    if value is None or isinstance(value, str):
        return (value or "").replace("_x000D_", "")  # a carriage return
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        shown = _number(value, cell.number_format or "General")
        number = shown if isinstance(shown, NumberCell) else NumberCell(shown)
        number.number = value
        return number
    return _doubtful(value, f"holds the date or time {str(value).removesuffix(' 00:00:00')}, not text")


def _number(value: float, number_format: str) -> str:
    if not abs(value) < _EXACT_BELOW:
        return _doubtful(value, "holds a number of over 15 digits, whose last digits Excel has dropped")
    plain = str(int(value)) if value == int(value) else f"{value:.15g}"
    parts = _FORMAT_PART.findall(number_format.partition(";")[0].replace("General", "@"))
    codes = "".join(code for _, _, code in parts)
    if re.search(r"[%?]|[Ee][-+]", codes):
        return _doubtful(plain, f"holds {plain} as a percentage, a fraction or a power of ten")
    whole, point, decimals = re.sub(r"[^0#.@]", "", codes).partition(".")
    if whole == "@" or "0" not in whole + decimals or value < 0 or round(value, len(decimals)) != float(plain):
        if value != int(value):
            return _doubtful(plain, f"holds the number {plain}, which may have lost zeros", ids_only=True)
        if whole != "@":
            return plain
    if "," in codes and not point:  # an id has no thousands
        return plain.zfill(whole.count("0") if whole.startswith("0") else 0)
    digits, _, fraction = f"{value:.{len(decimals)}f}".partition(".")
    fraction = fraction.rstrip("0").ljust(decimals.count("0"), "0")
    return _filled(parts, digits.zfill(whole.count("0")), len(whole), fraction)


def _filled(parts: list[tuple[str, str, str]], digits: str, slots: int, fraction: str) -> str:
    """The digits within the format's own text, as in "HP:"0000000 or 000-00. The first slot takes any surplus."""
    shown, pieces = "", iter([digits[: max(0, len(digits) - slots + 1)], *_last(digits, slots - 1), *fraction])
    for quoted, escaped, code in parts:
        if code in ("0", "#", "@"):
            shown += next(pieces, "")
        elif code == "." and not slots:
            shown += next(pieces) + code
        elif code != "," and (code != "." or fraction):
            shown += quoted + escaped + code
    return shown


def _last(digits: str, count: int) -> list[str]:
    return ([""] * count + list(digits))[-count:] if count > 0 else []


def _checked(source: str, rows: Rows, columns: Columns) -> Rows:
    from openpyxl.utils import get_column_letter

    ids = [columns.fields["concept_id"][0], *columns.fields.get("alt_ids", ())]
    lists = [column for field in LIST_FIELDS for column in columns.fields.get(field, ())]
    read = ids + lists + columns.fields["canonical_name"][:1] + columns.fields.get("definition", [])[:1]
    links = {column: False for field in ("parents", "xrefs") for column in columns.fields.get(field, ())}  # warned?
    for number, cells in rows:
        for column, is_reported in links.items():  # an entity can do without these
            if isinstance(cell := cells[column], _Doubtful) and not cell.is_for_ids_only:
                cells[column] = ""
                if not (is_reported or is_missing(cell)):
                    address, links[column] = f"{get_column_letter(column + 1)}{number}", True
                    message = "%s: cell %s %s. Such cells of its column are read as empty. %s."
                    logger.warning(message, source, address, cell.fault, cell.cure)
        for column in read:
            if isinstance(cell := cells[column], _Doubtful) and (column in ids or not cell.is_for_ids_only):
                raise bad_input(source, None, f"cell {get_column_letter(column + 1)}{number} {cell.fault}", cell.cure)
        yield number, cells
