import datetime
import zipfile

import pytest
from openpyxl import Workbook

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.io.kbs import excel

HEADER = ["ID", "Name", "Synonyms"]


def saved(tmp_path, **sheets):
    """A cell is a value, or (value, number format). The file's name does not give its format away."""
    workbook = Workbook()
    workbook.remove(workbook.active)
    for title, rows in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "old" else "visible"
        for number, row in enumerate(rows, 1):
            for column, cell in enumerate(row, 1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(number, column, value)
                written.number_format = number_format or written.number_format
    workbook.save(tmp_path / "kb")
    return tmp_path / "kb"


def rewritten(path, old, new):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    assert any(old in content for content in members.values())
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(old, new))
    return path


def read(path):
    return list(KnowledgeBase.read(path))


def test_a_sheet_as_people_lay_it_out(tmp_path):
    rows = [
        ["Our terms"],
        [],
        [None, *HEADER, "Added"],
        [None, "007", "Sjögren", "a|b", datetime.date(2020, 1, 1)],
        [],
        [None, None, None, "c"],
        [None, 8, 1.5, True, "#N/A", "a note"],
    ]
    kb = KnowledgeBase.open(saved(tmp_path, terms=rows))
    assert list(kb.values()) == [Entity("007", "Sjögren", ["a", "b", "c"]), Entity("8", "1.5", ["TRUE"])]


def test_ids_are_read_as_excel_shows_them(tmp_path):
    shown = {
        (7, "000"): "007",
        (1234, "000"): "1234",
        (12.0, "General"): "12",
        (0, "General"): "0",
        (123456789012345, "General"): "123456789012345",
        (1250, '"HP:"0000000'): "HP:0001250",
        (45, "\\D000000"): "D000045",
        (5078, "00\\-00\\-0"): "05-07-8",
        (250.1, "000.00"): "250.10",
        (1.5, "000.0#"): "001.5",
        (54321, "#,##0"): "54321",
        (99, "@"): "99",
        (98, "0_);[Red](0)"): "98",
    }
    entities = read(saved(tmp_path, terms=[HEADER, *([cell, "x"] for cell in shown)]))
    assert [entity.concept_id for entity in entities] == list(shown.values())


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ([datetime.date(2020, 1, 2), "x"], "sheet 'terms': cell A2 holds the date or time 2020-01-02, not text"),
        (["1", (44076, "d-mmm")], "cell B2 holds the date"),
        ([250.1, "x"], "cell A2 holds the number 250.1, which may have lost zeros"),
        ([(250.15, "0.0"), "x"], "may have lost zeros"),
        ([2.310009e19, "x"], "over 15 digits"),
        ([(100000, "0.00E+00"), "x"], "a power of ten"),
        (["1", "x", "#N/A"], "cell C2 holds the error #N/A"),
        (["1", "x", "=B2"], "cell C2 is a formula with no stored result"),
        (["1"], "sheet 'terms', row 2: 'canonical_name' is missing"),
    ],
)
def test_what_excel_may_have_changed_is_refused(tmp_path, row, message):
    with pytest.raises(ClusterlinkError, match=message):
        read(saved(tmp_path, terms=[HEADER, row]))


def test_a_formula_gives_its_stored_result(tmp_path):
    path = saved(tmp_path, terms=[HEADER, ["1", "x"], [("=A2+1", "00"), "y"]])
    assert read(rewritten(path, b"</f><v />", b"</f><v>2</v>"))[1] == Entity("02", "y")


def test_rows_past_the_stated_size_are_read(tmp_path):
    path = saved(tmp_path, terms=[HEADER, ["1", "x"]])
    assert read(rewritten(path, b'ref="A1:C2"', b'ref="A1:A1"')) == [Entity("1", "x")]


def test_every_visible_sheet_with_a_header_is_read(tmp_path, caplog):
    sheets = {"about": [["Read me"]], "terms": [HEADER, [1, "x"]], "old": [HEADER, [2, "y"]], "blank": []}
    assert read(saved(tmp_path, **sheets, more=[["synonym", "id"], ["z", 1]])) == [Entity("1", "x", ["z"])]
    assert "read are 'terms', 'more'. Left out: 'about' (no header), 'old' (hidden)." in caplog.text
    with pytest.raises(ClusterlinkError, match="no visible sheet has a header"):
        read(saved(tmp_path, about=[["Read me"]]))


def test_limits_and_other_archives(tmp_path, monkeypatch):
    path = saved(tmp_path, terms=[HEADER, ["1", "x"]])
    with pytest.raises(ClusterlinkError, match=r"cannot be read"):
        read(rewritten(path, b"<worksheet", b'<!DOCTYPE x [<!ENTITY a "b">]><worksheet'))
    path = saved(tmp_path, terms=[HEADER, ["1", "x"]])
    monkeypatch.setattr(excel, "MAX_ROWS", 1)
    with pytest.raises(ClusterlinkError, match="over 1 rows"):
        read(path)
    monkeypatch.setattr(excel, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(ClusterlinkError, match="unpacks to over 1,000 bytes"):
        read(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("terms.csv", "id,name")
    with pytest.raises(ClusterlinkError, match=r"not an \.xlsx workbook"):
        read(path)
