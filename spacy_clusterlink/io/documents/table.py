"""CSV and TSV: a document in each row."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice

from ...errors import OnBad, bad_input
from ..files import Lines, TextFile
from ..tables import HEADER_SEARCH_LINES, Header, find_header, line_cells, table_rows
from .records import InputRecord, checked_document, sound_documents

SUFFIXES = (".csv", ".tsv")
MENTION_COLUMNS = ("doc_id", "start", "end", "text", "label", "kb_id", "name", "score", "cluster", "kb_ids")

_ID_HEADINGS = ("id", "docid", "documentid", "pmid")
_FENCE = "```"  # ends a table that was copied from Markdown
_RESERVED = ("id", "text", "spans", "merged")


def _key(heading: str) -> str:
    return re.sub(r"[\W_]", "", heading[:200].casefold()) or heading.strip()


def _text_position(column: str | None, cells: list[str]) -> int | None:
    wanted = column or "text"
    headings = [cell.strip() for cell in cells]
    for spelled in (str, str.casefold):
        if spelled(wanted) in (spellings := list(map(spelled, headings))):
            return spellings.index(spelled(wanted))
    # A whole line, split at the wrong delimiter, must not pass for the heading.
    keys = [None if re.search("[,;|\t]", heading) else _key(heading) for heading in headings]
    return keys.index(_key(wanted)) if _key(wanted) in keys else None


def _fits(column: str | None, header: Header[int], lines: Lines) -> bool:
    """The word "text" also occurs as a value in a row, and after a comma within a heading."""
    if column:  # the user has said that it is a heading
        return True
    numbered = [(number, line) for number, line in lines if line.strip()]
    if len(header.cells) > 1 and re.search(r"\d", "".join(header.cells)):
        above = (line_cells(line, header.delimiter) for number, line in numbered if number < header.line)
        if any(len(cells) == len(header.cells) and all(cells[1:]) for cells in above):
            return False
    own_and_next = [line for number, line in numbered if number >= header.line][:2]
    widths = ({len(line_cells(line, other)) for line in own_and_next} for other in "\t;|")
    return header.delimiter != "," or not any(len(counts) == 1 and counts != {1} for counts in widths)


def looks_like_table(text: TextFile, column: str | None) -> bool:
    """For a file whose name does not say. Prose has spaces after its commas, and longer stretches between them."""
    if column:
        lines = list(enumerate(text.head().split("\n")[:HEADER_SEARCH_LINES]))
        return find_header(lines, partial(_text_position, column))[0] is not None
    opening = text.opening()
    if len(opening) > 2_000 or re.search("[,;] ", opening):
        return False
    header, _ = find_header([(1, opening)], partial(_text_position, None))
    if header is None or len(header.cells) == 1 or any(len(cell.split()) > 3 for cell in header.cells):
        return False
    below = text.head().partition("\n")[2]
    return header.delimiter in below or not below.strip()


def table_documents(source: str, name: str, lines: Lines, column: str | None, bad: OnBad) -> Iterator[InputRecord]:
    """Other columns become fields, as text. Without a column of ids, an id is `name` and the row's position."""
    header, lines = find_header(lines, partial(_text_position, column), partial(_fits, column))
    if header is None:
        if filled := [line.strip()[:200] for _, line in islice(lines, HEADER_SEARCH_LINES) if line.strip()]:
            fault = f"no column is headed {column or 'text'!r}, and the table starts {filled[0]!r}"
            raise bad_input(source, None, fault, "Name the column that holds the text with --text-column")
        return
    if column is None and tuple(header.cells[: len(MENTION_COLUMNS)]) == MENTION_COLUMNS:
        fault = "this table lists mentions, and does not hold their documents"
        raise bad_input(source, header.line, fault, "Write JSON Lines, BioC or .spacy to read the output again")
    keys = [None if position == header.columns else _key(cell) for position, cell in enumerate(header.cells)]
    id_position = next((keys.index(key) for key in _ID_HEADINGS if key in keys), None)
    fields = _fields(header.cells, {header.columns, keys.index("id") if "id" in keys else None})

    def document(position: int, row: tuple[int, list[str]]) -> InputRecord:
        number, cells = row
        record = {"id": f"{name}:{position}" if id_position is None else cells[id_position].strip()}
        record["text"] = cells[header.columns]
        record |= {
            field: cells[at].strip() for at, field in fields.items() if header.cells[at].strip() or cells[at].strip()
        }
        return checked_document(record, source, number)

    rows = (row for row in table_rows(source, lines, header, bad=bad) if "".join(row[1]).strip() != _FENCE)
    yield from sound_documents(document, enumerate(rows, 1), bad)


def _fields(headings: list[str], used: set[int | None]) -> dict[int, str]:
    """A name for each of the other columns. One that is missing or taken gets the column's number."""
    fields, taken = {}, set(_RESERVED)
    for position, heading in enumerate(headings):
        if position not in used:
            field = heading.strip() or f"column_{position + 1}"
            while field in taken:
                field += f"_{position + 1}"
            taken.add(field)
            fields[position] = field
    return fields
