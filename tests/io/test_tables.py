import csv
import io
import random

import pytest

from spacy_clusterlink import ClusterlinkError
from spacy_clusterlink.io.tables import find_header, heading_key, table_rows


def text_column(cells):
    keys = list(map(heading_key, cells))
    return keys.index("text") if "text" in keys else None


def read(text):
    header, lines = find_header(enumerate(io.StringIO(text), 1), text_column)
    return list(table_rows("table", lines, header))


@pytest.mark.parametrize("delimiter", "\t,;|")
def test_what_a_csv_writer_wrote_is_read_back(delimiter):
    chance = random.Random(0)
    rows = [[f"r{n}", *("x" + "".join(chance.choices('ab ,;|"\n', k=6)) for _ in "12")] for n in range(200)]
    csv.writer(file := io.StringIO(), delimiter=delimiter, lineterminator="\n").writerows([["id", "Text", "b"], *rows])
    assert [cells for _, cells in read(f'"Our notes\n\n{file.getvalue()}')] == rows


def test_rows_are_numbered_padded_and_never_empty_or_a_header():
    text = 'id,"full\nname",text\n1,a,"b\nc"\n,,\nID,Full name,Text\n2\n'
    assert read(text) == [(3, ["1", "a", "b\nc"]), (7, ["2", "", ""])]


def test_a_cell_may_be_long():
    text = "a word\n" * 50_000
    assert read(f'text\n"{text}"\n') == [(2, [text])]


@pytest.mark.parametrize("cells", [['"Red" spot', '"open', "plain"], ['"open', "plain"]])
def test_quotes_in_an_unquoted_tsv_are_text(cells):
    rows = read("id\ttext\n" + "".join(f"{n}\t{cell}\n" for n, cell in enumerate(cells)))
    assert rows == [(n + 2, [str(n), cell]) for n, cell in enumerate(cells)]


def test_a_quoted_tsv_cell_may_hold_tabs_and_lines():
    assert read('id\ttext\n1\t"a\nb\tc\nd"\n') == [(2, ["1", "a\nb\tc\nd"])]


def test_an_indented_line_is_no_row_and_a_doubtful_one_is_refused():
    assert read('id\ttext\n1\t"Meds:\n\taspirin"\n') == [(2, ["1", "Meds:\n\taspirin"])]
    with pytest.raises(ClusterlinkError, match="line 2: the lines within these quotes may be rows"):
        read('id\ttext\n1\t"Vitals\nBP\t120"\n')


def test_without_a_header_the_lines_come_back():
    lines = list(enumerate(["prose\n"] * 60, 1))
    header, again = find_header(iter(lines), text_column)
    assert header is None and list(again) == lines


@pytest.mark.parametrize(("row", "message"), [("1,a,b", "line 2: the row has 3"), ('1,"a\n2,b', "line 2: a double")])
def test_bad_rows_are_named(row, message):
    with pytest.raises(ClusterlinkError, match=message):
        read(f"id,text\n{row}\n")
