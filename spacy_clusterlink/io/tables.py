"""Delimited tables, however they were saved. The caller says what its header looks like."""

# `csv` splits the rows, and the delimiter is the one that yields the header. Its sniffer fails on a title above
# the header, and CleverCSV's splits a table of one column at the commas in its text.

import csv
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Generic, TypeVar

from ..errors import OnBad, bad_input, refuse
from .files import MAX_LINE_LENGTH, SPOILED, Lines

HEADER_SEARCH_LINES = 50
MAX_CELL_LENGTH = MAX_LINE_LENGTH

_DELIMITERS = "\t,;|"

ColumnsT = TypeVar("ColumnsT")
Rows = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Header(Generic[ColumnsT]):
    line: int  # its last, since a quoted heading may wrap
    delimiter: str
    cells: list[str]
    columns: ColumnsT
    is_spaced: bool  # as in "id, name"


def heading_key(cell: str) -> str:
    """Headings are compared by their letters alone."""
    return re.sub(r"[^a-z]", "", cell[:40].lower())


def find_header(
    lines: Lines,
    columns_of: Callable[[list[str]], ColumnsT | None],
    fits: Callable[[Header[ColumnsT], Lines], bool] = lambda *_: True,
) -> tuple[Header[ColumnsT] | None, Iterator[tuple[int, str]]]:
    """The first row that has columns and fits the lines around it, and all the lines again. Titles are passed over."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_LENGTH))
    rest = iter(lines)
    head = list(islice(rest, HEADER_SEARCH_LINES))
    return next((header for header in _headers(head, columns_of) if fits(header, head)), None), chain(head, rest)


def line_cells(line: str, delimiter: str) -> list[str]:
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])


def _headers(
    head: Sequence[tuple[int, str]], columns_of: Callable[[list[str]], ColumnsT | None]
) -> Iterator[Header[ColumnsT]]:
    texts = [line for _, line in head]
    for start, text in enumerate(texts):
        for delimiter in _DELIMITERS:
            try:
                reader = csv.reader([text], delimiter=delimiter, skipinitialspace=True)
                if (cells := next(reader, [])) and cells[-1].endswith("\n"):  # a heading wraps, or a quote is stray
                    reader = csv.reader(texts[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
                    cells = next(reader)
            except csv.Error:
                continue
            if (columns := columns_of(cells)) is not None:
                is_spaced = text.count(f"{delimiter} ") >= len(cells) - 1 > 0
                yield Header(head[start + reader.line_num - 1][0], delimiter, cells, columns, is_spaced)


def table_rows(source: object, lines: Lines, header: Header, *, quoted: bool = True, bad: OnBad = refuse) -> Rows:
    """The filled rows below the header, as wide as it is, each with the number of its first line.

    Spreadsheets quote the cells of a TSV file, and other programs leave quotes in them as text. Quotes count until
    a row shows that they are text. A caller that can read twice passes `quoted=uses_quotes(...)`.
    """
    cure = f"Put double quotes around cells that hold {header.delimiter!r}"
    rows = (row for row in _split(source, lines, header, quoted, bad) if SPOILED not in "".join(row[1]))
    if len(header.cells) == 1:  # such a table has no delimiter, so nothing made its writer quote one
        rows = ((number, [header.delimiter.join(cells)]) for number, cells in rows)
    return even_rows(source, rows, header.cells, cure, bad)


def even_rows(
    source: object, rows: Iterable[tuple[int, list[str]]], headings: list[str], cure: str, bad: OnBad = refuse
) -> Rows:
    """Pads short rows and refuses long ones. Empty rows are dropped, as are the headers of files that were joined."""
    width, first = len(headings), headings[0].strip().lower()
    keys = list(map(heading_key, headings))
    for number, cells in rows:
        if not any(map(str.strip, cells)):
            continue
        if any(map(str.strip, cells[width:])):
            bad(bad_input(source, number, f"the row has {len(cells)} cells, but the header has {width}", cure))
            continue
        cells = cells[:width] + [""] * (width - len(cells))
        if not (width > 1 and cells[0].strip().lower() == first and list(map(heading_key, cells)) == keys):
            yield number, cells


def uses_quotes(lines: Lines, header: Header) -> bool:
    """False for a TSV file in which some quote can only be text."""
    if header.delimiter != "\t":
        return True
    body = _Body(lines, header)
    try:
        return not any(_swallows_rows(cells) for cells in body.quoted_rows())
    except csv.Error:
        return False


def _swallows_rows(cells: list[str]) -> bool:
    return any("\t" in cell for cell in cells if "\n" in cell)


class _Body:
    """The lines below a header. Those of the current row are kept, so that it can be read again without quoting."""

    def __init__(self, lines: Lines, header: Header) -> None:
        self.rest = (numbered for numbered in lines if numbered[0] > header.line)
        self.row: list[tuple[int, str]] = []
        self._delimiter, self._is_spaced = header.delimiter, header.is_spaced
        self._spaced_quote = re.compile(f'(?:^|{re.escape(header.delimiter)}) +"')

    def _texts(self) -> Iterator[str]:
        for numbered in self.rest:
            self.row.append(numbered)
            yield numbered[1]

    def quoted_rows(self) -> Iterator[list[str]]:
        """Spaces that open a cell are text, which offsets count, unless they pad the headings or a quote too."""
        for first in (texts := self._texts()):
            is_spaced = self._is_spaced or bool(self._spaced_quote.search(first))
            rest = chain([first], texts)
            yield next(csv.reader(rest, delimiter=self._delimiter, skipinitialspace=is_spaced, strict=True))
            self.row.clear()


def _split(source: object, lines: Lines, header: Header, quoted: bool, bad: OnBad) -> Rows:
    body, is_tsv = _Body(lines, header), header.delimiter == "\t"
    while quoted:
        try:
            for cells in body.quoted_rows():
                if is_tsv and _swallows_rows(cells) and _are_whole_rows(body.row, len(header.cells)):
                    fault = "the lines within these quotes may be rows, or may be one cell"
                    bad(bad_input(source, body.row[0][0], fault, "Save the table as CSV, where quotes are never text"))
                else:
                    yield body.row[0][0], cells
            break
        except csv.Error as error:
            if "field limit" in str(error):
                fault, cure = f"a cell is over {MAX_CELL_LENGTH:,} characters", "Close its quote, or split it"
            elif is_tsv:
                break
            else:
                fault = "a double quote is not closed where its cell ends"
                cure = 'Close the quote, and write a quote inside a quoted cell as ""'
        broken = bad_input(source, body.row[0][0], fault, cure)
        if len(body.row) > 1:  # nothing tells where the next row starts
            raise broken
        bad(broken)
        body.row.clear()
    for number, line in chain(body.row, body.rest):
        cells = line.rstrip("\n").split(header.delimiter)
        yield number, [cell.lstrip(" ") for cell in cells] if header.is_spaced else cells


def _are_whole_rows(lines: Lines, width: int) -> bool:
    """An indented line belongs to a text."""
    return all(line.count("\t") == width - 1 and line[0] != "\t" for _, line in lines if line.strip())
