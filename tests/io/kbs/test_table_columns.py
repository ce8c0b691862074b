import csv
import io

import pytest
from typer.testing import CliRunner

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.cli import app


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


def synonyms(cells):
    return [["id", "name", "synonyms"], *([number, name, cell] for number, (name, cell) in enumerate(cells.items()))]


@pytest.mark.parametrize("separator", ["|", " | ", ";", "; ", ",", ", ", "\n"])
def test_any_usual_separator_gives_the_same_names(read, caplog, separator):
    names = {
        "paracetamol": ("acetaminophen", "Tylenol"),
        "ibuprofen": ("Advil", "Motrin"),
        "propylene glycol": ("1,2-propanediol", "PG", "E1520 (food, drink)"),
        "dimethyltryptamine": ("N,N-dimethyltryptamine",),
        "translocation": ("t(9;22)",),
        "ampersand": ("R&amp;D",),
        "water": (),
    }
    entities = read(synonyms({name: separator.join(aliases) for name, aliases in names.items()}))
    assert {entity.canonical_name: entity.aliases for entity in entities} == names
    assert not caplog.text


@pytest.mark.parametrize(
    ("cells", "aliases"),
    [
        (["acetaminophen; Tylenol"], ["acetaminophen", "Tylenol"]),
        (["acetaminophen, Tylenol"], ["acetaminophen", "Tylenol"]),
        (["P53, LFS1"], ["P53", "LFS1"]),
        (["Carcinoma, Renal Cell; RCC"], ["Carcinoma, Renal Cell", "RCC"]),
        (["Carcinoma, Renal Cell|"], ["Carcinoma, Renal Cell"]),
        (["Carcinoma, Renal Cell", "a|b"], ["Carcinoma, Renal Cell"]),
        (["a; b", "c|d"], ["a", "b"]),
        (["a; b", "c; d", "e; f|g"], ["a", "b"]),
        (["ASA, acetylsalicylic acid", "a; b"], ["ASA", "acetylsalicylic acid"]),
        (["cis,cis-muconic acid"], ["cis,cis-muconic acid"]),
        (["a; b", "c; d", "e|f"], ["a", "b"]),
        (['"Korea, South", "ROK"'], ["Korea, South", "ROK"]),
        (["NA", "NA"], []),
        (["NA", ""], ["NA"]),
        (["NULL"], []),
    ],
)
def test_the_whole_column_tells_how_its_first_cell_is_read(read, caplog, cells, aliases):
    assert list(read(synonyms({f"name {n}": cell for n, cell in enumerate(cells)}))[0].aliases) == aliases
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("kidney cancer", "Carcinoma, Renal Cell"),
        ("thymoma", "Carcinoma, Thymic"),
        ("Mark Twain", "Clemens, Samuel"),
    ],
)
def test_commas_that_may_belong_to_a_name_are_refused_until_the_separator_is_given(read, name, cell):
    table = synonyms({"water": "aqua", name: cell})
    with pytest.raises(ClusterlinkError, match=f"line 3: in the column 'synonyms', '{cell}' may be one.*--separator"):
        read(table)
    assert read(table, separator="|")[1].aliases == (cell,)
    assert read(table, separator=",")[1].aliases == tuple(cell.split(", "))


def test_two_cells_of_whole_names_show_a_list(read, caplog):
    entities = read(synonyms({"ibuprofen": "Advil, Motrin", "aspirin": "Bayer, Ecotrin", "water": "aqua"}))
    assert [entity.aliases for entity in entities] == [("Advil", "Motrin"), ("Bayer", "Ecotrin"), ("aqua",)]
    assert not caplog.text


def test_one_turned_name_outweighs_a_few_lists(read):
    with pytest.raises(ClusterlinkError, match=r"line 3: .*'Carcinoma, Renal Cell'"):
        read(synonyms({"paracetamol": "acetaminophen, Tylenol", "renal cell carcinoma": "Carcinoma, Renal Cell"}))


SINGLE_NAMES = {
    "renal cell carcinoma": "Carcinoma, Renal Cell",
    "NIDDM": "Diabetes Mellitus, Type 2",
    "AML": "Leukemia, Myeloid, Acute",
    "heart block": "Block, AV",
    "Paris": "Paris, Texas",
    "Austin": "Austin, TX",
    "Washington": "Washington, D.C.",
    "Kansas City": "Kansas City, Kansas",
    "iPhone 15": "iPhone 15, 128 GB",
    "Acme": "Acme, Corp.",
    "Meta": "Facebook, Inc.",
    "John Smith": "Smith, John",
    "South Korea": "Korea, Republic of",
}


@pytest.mark.parametrize(("name", "cell"), SINGLE_NAMES.items())
def test_a_single_name_stays_whole_and_is_refused_beside_a_list(read, name, cell):
    assert read(synonyms({name: cell, "water": "aqua"}))[0].aliases == (cell,)
    with pytest.raises(ClusterlinkError, match=r"line 2: .* may be one name or several"):
        read(synonyms({name: cell, "paracetamol": "acetaminophen, Tylenol"}))


def test_a_column_of_single_names_is_read_in_silence(read, caplog):
    assert {entity.canonical_name: entity.aliases[0] for entity in read(synonyms(SINGLE_NAMES))} == SINGLE_NAMES
    assert read([["id", "name", "alias"], ["1", "thymoma", "Carcinoma, Thymic"]])[0].aliases == ("Carcinoma, Thymic",)
    assert not caplog.text


@pytest.mark.parametrize(
    ("cells", "aliases", "warning"),
    [
        (["pain; abdominal", "a|b", "c|d"], ["pain; abdominal"], "is not split"),
        (["Frankenstein; or, Prometheus"], ["Frankenstein; or, Prometheus"], "is not split"),
        (["acetaminophen, Tylenol", "a|b", "c|d"], ["acetaminophen, Tylenol"], "is not split"),
        (["acetaminophen, Tylenol", *["Acme, Inc."] * 3], ["acetaminophen, Tylenol"], "is not split"),
        (["Acme, Inc.", *["acetaminophen, Tylenol"] * 10], ["Acme", "Inc."], "is split"),
    ],
)
def test_a_cell_that_its_column_outweighs_is_reported(read, caplog, cells, aliases, warning):
    assert list(read(synonyms({f"name {n}": cell for n, cell in enumerate(cells)}))[0].aliases) == aliases
    assert f"line 2: in the column 'synonyms', {cells[0]!r} {warning}" in caplog.text


@pytest.mark.parametrize("separator", [None, ";"])
@pytest.mark.parametrize("heading", ["synonym", "aliases", "short name", "common name"])
def test_semicolons_separate_in_every_column_of_names_though_an_id_repeats(read, heading, separator):
    table = f"id,name,{heading}\n1,paracetamol,APAP; PCM\n2,aspirin,ASA\n2,aspirin,AAS\n"
    assert [entity.aliases for entity in read(table, separator=separator)] == [("APAP", "PCM"), ("ASA", "AAS")]


def test_with_a_row_for_each_synonym_no_cell_is_split(read):
    cells = ("Carcinoma, Renal Cell", "cancer; kidney", "RCC")
    assert read([["id", "name", "synonyms"], *(["1", "x", cell] for cell in cells)]) == [Entity("1", "x", cells)]


def test_types_and_alt_ids_are_lists_too(read):
    header = ["id", "name", "types", "alt_ids"]
    assert read([header, ["1", "x", "T047; T048", "A:1, A:2"]]) == [
        Entity("1", "x", [], ["T047", "T048"], None, ["A:1", "A:2"])
    ]
    assert read([header, ["1", "x", "Amino Acid, Peptide, or Protein"]])[0].types == (
        "Amino Acid, Peptide, or Protein",
    )


@pytest.mark.parametrize(
    "heading",
    [
        *("symbol", "abbreviation", "Acronyms", "abbr.", "A.K.A.", "also known as", "short name", "Brand Name"),
        *("trade_names", "variants", "prev_symbol", "Old synonyms", "Synonym(s)", "synonyms (English)", "term"),
        *("preferred name", "FULLNAME", "nickname", "hasExactSynonym"),
    ],
)
@pytest.mark.parametrize("header", ["id,name", "drug id,drug name"])
def test_columns_of_names_are_read(read, caplog, header, heading):
    (entity,) = read(f"{header},{heading}\n1,tumor protein p53,TP53\n")
    assert {entity.canonical_name, *entity.aliases} == {"tumor protein p53", "TP53"}
    assert not caplog.text


@pytest.mark.parametrize("heading", ["Handelsname", "别名", "gene symbol", "label", "name_fr", "obsolete synonyms"])
def test_any_other_column_of_words_is_reported_and_can_be_mapped(read, caplog, heading):
    table = f"id,name,{heading}\n1,paracetamol,Doliprane\n"
    assert read(table, columns={heading.upper(): "aliases"}) == [Entity("1", "paracetamol", ["Doliprane"])]
    assert read(table, columns={heading: "ignore"}) == [Entity("1", "paracetamol")] and not caplog.text
    assert read(table) == [Entity("1", "paracetamol")]
    assert f"line 2: the column '{heading}' is left out" in caplog.text and f"'{heading}=aliases'" in caplog.text


def test_columns_that_hold_no_names_pass_in_silence(read, caplog):
    headings = "parent name,notes,synonym type,weight,page,checked,continent"
    rows = (f"{n},town {n},land {n},see {n},exact,{n}.5,https://x/{n},yes,Asia" for n in "12")
    assert read("\n".join([f"id,name,{headings}", *rows])) == [Entity("1", "town 1"), Entity("2", "town 2")]
    assert not caplog.text


def test_the_likeliest_of_several_kinds_of_name_is_the_main_one(read):
    assert read("id,brand name,generic name\n1,Advil,ibuprofen\n") == [Entity("1", "ibuprofen", ["Advil"])]
    assert read("id,symbol\n1,TP53\n") == [Entity("1", "TP53")]


@pytest.mark.parametrize("header", ["disease id,disease name,parent ids", "hgnc_id,symbol,status"])
def test_a_table_that_only_resembles_a_publishers_is_split_like_any_other(read, header):
    assert read(f"{header},synonyms\n1,a,,b; c\n")[0].aliases == ("b", "c")


def test_a_column_of_names_that_is_added_to_an_export_is_read(read):
    assert read("id,name,other_variants,symbol\nNEW:1,a,held back,AB\n") == [Entity("NEW:1", "a", ["AB"])]


def test_the_command_maps_headings(tmp_path):
    (tmp_path / "kb").write_text("id;Nr;Wirkstoff;Marke\n9;1;Ibuprofen;Dolormin, Nurofen\n")
    command = ["index", str(tmp_path / "kb"), "-o", str(tmp_path / "index"), "--separator", ","]
    flags = [word for pair in ("Nr=id", "Wirkstoff=name", "Marke=synonyms") for word in ("--columns", pair)]
    assert not CliRunner().invoke(app, command + flags).exit_code
    assert list(KnowledgeBase.open(tmp_path / "index").values()) == [Entity("1", "Ibuprofen", ["Dolormin", "Nurofen"])]


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        ("id,name\n1,a", {"columns": {"Marke": "aliases"}}, "No table has the column 'Marke'"),
        ("id,name\n1,a", {"columns": {"name": "nom"}}, "cannot be read as 'nom'"),
        ("id,name\n1,a", {"columns": "name"}, "not a mapping"),
        ("id,name\n1,a", {"separator": "and"}, "cannot be the separator"),
        ("[Term]\nid: 1\nname: a", {"separator": ","}, "are for tables"),
    ],
)
def test_a_choice_that_cannot_work_is_an_error(read, table, options, message):
    with pytest.raises(ClusterlinkError, match=message):
        read(table, **options)


@pytest.mark.parametrize(
    "lines",
    [
        [
            "hgnc_id|symbol|name|status|alias_symbol|alias_name|prev_symbol|gene_group|gene_group_id|entrez_id",
            'HGNC:1|AB1|alpha, beta 1|Approved|"p5/LF1"|"one, two/three"|OLD|Greek genes|4|7',
            "HGNC:2|CD2|gamma|Approved||||||8",
        ],
        [
            "HGNC ID|Approved symbol|Approved name|Status|Alias symbols|Alias names|Previous symbols|NCBI Gene ID",
            'HGNC:1|AB1|alpha, beta 1|Approved|p5, LF1|"one, two", "three"|OLD|7',
            'HGNC:2|CD2|gamma|Approved||"gamma"||8',
            "HGNC:3|OLD|symbol withdrawn, see [HGNC:1]|Symbol Withdrawn||||",
            "HGNC:4|EF3|delta|Entry Withdrawn||||",
        ],
    ],
    ids=["complete set", "custom download"],
)
def test_hgnc(read, caplog, lines):
    assert read("\n".join(lines).replace("|", "\t").replace("/", "|")) == [
        Entity(
            "HGNC:1", "AB1", ["alpha, beta 1", "p5", "LF1", "one, two", "three", "OLD"], ["Gene"], xrefs=["NCBIGene:7"]
        ),
        Entity("HGNC:2", "CD2", ["gamma"], ["Gene"], xrefs=["NCBIGene:8"]),
    ]
    assert not caplog.text
