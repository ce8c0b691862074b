import csv
import datetime
import io
import json
import random

import pytest
from openpyxl import Workbook

from spacy_clusterlink import Entity, KnowledgeBase


@pytest.fixture
def read(tmp_path):
    def read(table, **options):
        """A table is text, or rows of cells."""
        if not isinstance(table, str):
            csv.writer(buffer := io.StringIO()).writerows(table)
            table = buffer.getvalue()
        (tmp_path / "kb").write_bytes(table.encode())
        return list(KnowledgeBase.read(tmp_path / "kb", **options))

    return read


def column(heading, cells):
    return [["id", "name", heading], *([f"E{number}", f"name {number}", cell] for number, cell in enumerate(cells))]


@pytest.mark.parametrize(
    "headings",
    [
        "popularity,parents,xrefs",
        "Population (2020),Parent,XREFS",
        " FREQUENCY ,Parent ID,xref",
        "prior,is_a,Db Xrefs",
    ],
)
def test_the_columns_in_any_case_and_spacing(read, caplog, headings):
    assert read(f"id,name,{headings}\nA,a,,,\nB,b,0,A,X:1\nC,c,2.5,A|B,X:2; Y:3\n") == [
        Entity("A", "a"),
        Entity("B", "b", popularity=0, parents=["A"], xrefs=["X:1"]),
        Entity("C", "c", popularity=2.5, parents=["A", "B"], xrefs=["X:2", "Y:3"]),
    ]
    assert not caplog.text


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["8,900,000", "420,000", "950", ""], [8_900_000, 420_000, 950, None]),
        (["420.000", "8.900.000", "N/A"], [420_000, 8_900_000, None]),
        (["1,5", "1,250", "NA"], [1.5, 1.25, None]),
        (["1.250", "0.125", ".5"], [1.25, 0.125, 0.5]),
        (["8 900 000", "8\u202f900,5", "8'900", "+7"], [8_900_000, 8900.5, 8900, 7]),
        (["1,23,456", "1,234.5"], [123_456, 1234.5]),
        (["8.9E+06", "1e-3", "12.5%"], [8_900_000, 0.001, 0.125]),
        (["8,9E+06", "1.234,5"], [8_900_000, 1234.5]),
    ],
)
def test_numbers_as_people_save_them(read, caplog, cells, numbers):
    assert [entity.popularity for entity in read(column("popularity", cells))] == numbers
    assert not caplog.text


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_any_column_of_formatted_numbers_comes_back(read, marks):
    chance = random.Random(0)
    for decimals in range(5):
        numbers = [round(10 ** chance.uniform(-1, 8), decimals) for _ in range(60)]
        cells = [f"{number:,.{decimals}f}".translate(str.maketrans(",.", marks)) for number in numbers]
        assert [entity.popularity for entity in read(column("frequency", cells))] == numbers


@pytest.mark.parametrize(
    ("heading", "cells", "numbers", "warning"),
    [
        ("population", ["1.234", "950"], [1234, 950], ""),
        ("population", ["1,234", "950"], [1234, 950], ""),
        ("frequency", ["1,234", "950"], [1234, 950], "line 2: in the column 'frequency', '1,234' is read as 1234."),
        ("frequency", ["1.234", "950"], [1.234, 950], "'1.234' is read as 1.234."),
        ("frequency", ["8.000", "950"], [8000, 950], "'8.000' is read as 8000."),
        ("frequency", ["daily", "twice weekly", ""], [None] * 3, ""),
        ("frequency", ["2", "daily", "weekly"], [None] * 3, "line 3: in the column 'frequency', 'daily' is no number"),
        ("popularity", ["high", "low"], [None] * 2, "so the column is left out"),
        ("prior", ["-1.5", "0", "-7"], [None] * 3, "so the column is left out"),
        ("population", ["5", "ca. 9", "1e999", "7"], [5, None, None, 7], "read as empty, as are 1 more"),
    ],
)
def test_doubtful_numbers_are_reported_and_never_stop_a_table(read, caplog, heading, cells, numbers, warning):
    assert [entity.popularity for entity in read(column(heading, cells))] == numbers
    assert warning in caplog.text and bool(warning) == bool(caplog.text)


def test_the_first_column_that_holds_numbers_counts_unless_one_is_chosen(read):
    table = "id,name,prior,frequency,Einwohner,Land\nA,a,0.5,daily,70,\nB,b,,weekly,80,A\n"
    assert [entity.popularity for entity in read(table)] == [0.5, None]
    chosen = read(table, columns={"Einwohner": "popularity", "Land": "parents"})
    assert chosen[1] == Entity("B", "b", popularity=80, parents=["A"])
    assert read(table, columns={"prior": "ignore"})[0].popularity is None


def test_a_row_for_each_alias(read):
    table = "id,name,alias,population,parent,xref\n1,a,b,9,P1,X:1\n1,a,c,,P2,\n1,,d,12,P1,X:2\n"
    assert read(table) == [Entity("1", "a", ["b", "c", "d"], popularity=12, parents=["P1", "P2"], xrefs=["X:1", "X:2"])]


def test_a_prior_that_differs_between_an_entitys_rows_is_that_of_each_name(read):
    entities = read("id,alias,prior\nQ1,Paris,0.9\nQ2,Paris,0.1\nQ1,City of Light,1\n")
    assert [dict(entity.priors) for entity in entities] == [{"Paris": 0.9, "City of Light": 1}, {"Paris": 0.1}]
    assert read("id,alias,prior\nQ1,Paris,0.9\nQ1,Lutetia,0.9\n") == [
        Entity("Q1", "Paris", ["Lutetia"], popularity=0.9)
    ]


PLACES = [["id", "name", "alt_ids", "parent"], ["007", "Korea, South", "OLD", ""], ["8", "Asia", "", ""]]


@pytest.mark.parametrize(
    ("cell", "parents"),
    [
        *((cell, ["007", "8"]) for cell in ("007|8", "007; 8", "007,8", "007 8", "['007', '8']", "[7, 8]", "7.0|8.0")),
        *((cell, ["007"]) for cell in ("OLD", "korea,  south", '="007"', "007 ! Korea")),
        *((cell, []) for cell in ("9", "Seoul", "0", "-1", "NA", "NULL", "[]", "-")),
        ("Korea, South; Asia", ["007", "8"]),
        ("Asia, OLD", ["8", "007"]),
        ("X:1, 8", ["X:1", "8"]),
        ("55.0", ["55"]),
    ],
)
def test_parents_by_id_by_former_id_or_by_name(read, caplog, cell, parents):
    assert read([PLACES[0], ["9", "Seoul", "", cell], *PLACES[1:]])[0].parents == tuple(parents)
    assert not caplog.text


def test_a_name_that_is_nobodys_or_several_entities_is_no_parent(read, caplog):
    table = "id,name,parent\n1,Georgia,\n2,Georgia,\n3,Atlanta,Georgia\n4,Acme,Acme Holdings\n5,Bolt,yes\n"
    assert not any(entity.parents for entity in read(table))
    assert "line 4: in the column 'parent', 'Georgia' may mean several entities" in caplog.text
    assert "line 5: in the column 'parent', 'Acme Holdings' is no row's id or name" in caplog.text


def test_a_parent_may_share_its_childs_name(read):
    assert read("id,name,parent\n1,Luxembourg,\n2,Luxembourg,Luxembourg\n")[1].parents == ("1",)


def test_ids_that_have_no_row_are_kept(read, caplog):
    assert read("id,name,parent\nparis,P,france\nfrance,F,europe\n")[1].parents == ("europe",)
    assert read("id,name,parent,parent id\nparis,P,The Republic,france\n")[0].parents == ("france",)
    assert not caplog.text


def test_a_workbooks_numbers_are_taken_as_stored(tmp_path, caplog):
    workbook = Workbook()
    rows = [(1, "a", 8_900_000), (2, "b", 1.234, 1), (3, "c", 0.25, "a"), (4, "d", "#N/A", datetime.date(2020, 1, 2))]
    for row in [("id", "name", "population", "parent"), *rows]:
        workbook.active.append(row)
    for address, number_format in {"C2": '0.0,," M"', "C4": "0%", "A2": "000"}.items():
        workbook.active[address].number_format = number_format
    workbook.save(tmp_path / "kb.xlsx")
    facts = [(entity.popularity, entity.parents) for entity in KnowledgeBase.read(tmp_path / "kb.xlsx")]
    assert facts == [(8_900_000, ()), (1.234, ("001",)), (0.25, ("001",)), (None, ())]
    assert len(caplog.records) == 1 and "cell D5 holds the date" in caplog.text


def test_json_gives_all_the_fields(read):
    facts = {"popularity": 9, "parents": ["2"], "xrefs": ["X:1"], "priors": {"a": 0.5}}
    record = {"concept_id": "1", "canonical_name": "a"}
    assert read(json.dumps(record | facts)) == [Entity("1", "a", **facts)]
    assert read(json.dumps(record | {"popularity": "8,900,000", "parents": 2}))[0].popularity == 8_900_000


def test_json_that_uses_these_keys_for_other_things_still_reads(read, caplog):
    others = [{"popularity": float("nan")}, {"popularity": "high", "parents": [{"id": 2}]}, {"popularity": -1}]
    records = [{"concept_id": n, "canonical_name": "a", "xrefs": ["X:1"]} | other for n, other in enumerate(others)]
    assert read("\n".join(map(json.dumps, records))) == [Entity(id_, "a", xrefs=["X:1"]) for id_ in "012"]
    assert [message.partition(", ")[2][:20] for message in caplog.messages] == [
        "line 2: 'popularity'",
        "line 2: 'parents' ho",
    ]
