import gzip
import random

import pytest
from typer.testing import CliRunner

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.cli import app


def atom(cui, name, source="MSH", language="ENG", status="S|VO|N", suppress="N"):
    ts, stt, preferred = status.split("|")
    return f"{cui}|{language}|{ts}|L1|{stt}|S1|{preferred}|A1||||{source}|PT|1|{name}|0|{suppress}||\n"


TABLES = {
    "MRCONSO": [
        atom("C01", "fiebre", "MSHSPA", "SPA", "P|PF|Y"),
        atom("C01", '"pyrexia', "NCI"),
        atom("C01", "fevers", status="P|VO|Y"),
        atom("C01", "fever", status="P|PF|Y"),
        *(atom("C01", "fever NOS", suppress=flag) for flag in "OEY"),
        atom("C02", "aspirin", "RXNORM"),
        atom("C03", "obsolete", suppress="O"),
    ],
    "MRSTY": ["C01|T184|A2|Sign or Symptom|AT1||\n", "C02|T116|A1|Amino Acid, Peptide, or Protein|AT2||\n"],
    "MRDEF": [
        "C01|A1|AT1||MSHSPA|Calor.|N||\n",
        "C01|A1|AT2||NCI|Withdrawn.|O||\n",
        "C01|A1|AT3||CSP|Warmth.|N||\n",
        "C01|A1|AT4||MSH|Heat.|N||\n",
        "C02|A1|AT5||MSHSPA|Aspirina.|N||\n",
    ],
    "MRCUI": ["C08|2020AA|SY|||C01|Y|\n", "C09|2020AA|RB|||C01|Y|\n", "C07|2020AA|DEL|||||\n"],
}
FEVER = Entity("C01", "fever", ['"pyrexia', "fevers"], ["T184"], "Heat.", ["C08"], xrefs=["NCI:1", "MSH:1"])
ASPIRIN = Entity("C02", "aspirin", types=["T116"], xrefs=["RXNORM:1"])


@pytest.fixture
def meta(tmp_path):
    (folder := tmp_path / "2024AB" / "META").mkdir(parents=True)
    for table, rows in TABLES.items():
        (folder / f"{table}.RRF").write_text("".join(rows))
    return folder


def read(path, **filters):
    return sorted(KnowledgeBase.read(path, **filters), key=lambda entity: entity.concept_id)


def test_the_release_its_folder_or_its_file_can_be_named(meta):
    for path in (meta, meta.parent, meta.parent.parent, meta / "MRCONSO.RRF"):
        assert list(KnowledgeBase.open(path).values()) == [FEVER, ASPIRIN]
    assert read((meta / "MRCONSO.RRF").rename(meta / "names.txt")) == [FEVER, ASPIRIN]


def test_a_source_that_the_language_rules_out_is_reported(meta, caplog):
    assert [entity.concept_id for entity in read(meta, sources="MSH,MSHSPA")] == ["C01"]
    assert "MSHSPA has no names in ENG" in caplog.text


def test_a_change_to_any_table_is_seen(meta):
    assert KnowledgeBase.open(meta / "MRCONSO.RRF")["C01"].definition == "Heat."
    (meta / "MRDEF.RRF").write_text(TABLES["MRDEF"][2])
    assert KnowledgeBase.open(meta / "MRCONSO.RRF")["C01"].definition == "Warmth."


def test_rows_may_come_in_any_order_and_in_gzipped_parts(meta):
    chance = random.Random(0)
    (meta / "MRCONSO.RRF").unlink()
    for _ in range(10):
        text = "".join(chance.sample(TABLES["MRCONSO"], len(TABLES["MRCONSO"]))).encode()
        cut = chance.randrange(1, len(text))
        (meta / "MRCONSO.RRF.aa.gz").write_bytes(gzip.compress(text[:cut]))
        (meta / "MRCONSO.RRF.ab.gz").write_bytes(gzip.compress(text[cut:]))
        fever, aspirin = read(meta)
        assert (fever.canonical_name, set(fever.aliases), aspirin) == ("fever", set(FEVER.aliases), ASPIRIN)


def test_mrfiles_gives_the_columns(meta):
    (meta / "MRFILES.RRF").write_text("MRSTY.RRF|Semantic Types|TUI,STY,CUI|3|1|9|\n")
    (meta / "MRSTY.RRF").write_text("T047|Disease|C01|\n")
    assert read(meta)[0].types == ("T047",)


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({"sources": "msh"}, [["fever", "fevers"]]),
        ({"sources": "NCI,RXNORM"}, [['"pyrexia'], ["aspirin"]]),
        ({"languages": "SPA"}, [["fiebre"]]),
        ({"languages": ["SPA", "ENG"], "sources": ["NCI", "MSHSPA"]}, [["fiebre", '"pyrexia']]),
        ({"languages": "all", "semantic_types": "T184"}, [["fever", "fiebre", '"pyrexia', "fevers"]]),
        ({"semantic_types": "Amino Acid, Peptide, or Protein"}, [["aspirin"]]),
    ],
)
def test_filters(meta, filters, names):
    assert [[entity.canonical_name, *entity.aliases] for entity in read(meta, **filters)] == names


def relation(first, kind, second, source="MSH", suppress="N"):
    return f"{first}|A1|AUI|{kind}|{second}|A2|AUI||R1||{source}|{source}|||{suppress}||\n"


def test_parents_come_from_the_chosen_sources(meta):
    rows = [
        relation("C01", "PAR", "C02"),
        relation("C02", "CHD", "C01"),
        relation("C05", "CHD", "C01", "NCI"),
        relation("C01", "PAR", "C01"),
        relation("C01", "PAR", "C06", suppress="O"),
        relation("C01", "RB", "C07"),
    ]
    (meta / "MRREL.RRF").write_text("".join(rows))
    assert [entity.parents for entity in read(meta)] == [("C02", "C05"), ()]
    assert [(entity.parents, entity.xrefs) for entity in read(meta, sources="MSH")] == [(("C02",), ("MSH:1",))]
    (meta / "MRREL.RRF").write_text("".join(rows)[:-9])
    with pytest.raises(ClusterlinkError, match=r"MRREL.RRF, line 6: the row has"):
        read(meta)


def test_a_concept_that_a_filter_drops_does_not_cut_the_hierarchy(meta):
    (meta / "MRCONSO.RRF").write_text(atom("C01", "a") + atom("C02", "b") + atom("C04", "c"))
    (meta / "MRSTY.RRF").write_text("".join(TABLES["MRSTY"]) + TABLES["MRSTY"][0].replace("C01", "C04"))
    (meta / "MRREL.RRF").write_text(relation("C01", "PAR", "C02") + relation("C02", "PAR", "C04"))
    assert read(meta)[0].parents == ("C02",)
    assert read(meta, semantic_types="T184")[0].parents == ("C02", "C04")


def test_mrhier_serves_without_mrrel(meta):
    (meta / "MRCONSO.RRF").write_text(atom("C01", "a") + atom("C02", "b").replace("|A1|", "|A2|"))
    (meta / "MRHIER.RRF").write_text("C01|A1|1|A2|MSH||A2|||\nC01|A1|2|A2|MSH||A2|||\nC02|A2|1||MSH|||||\n")
    assert [entity.parents for entity in read(meta)] == [("C02",), ()]


def test_codes_are_prefixed_once(meta):
    codes = {"HPO": "HP:0001945", "MTH": "NOCODE", "ICD10CM": "R50.9"}
    rows = (atom("C01", "a", source).replace("|PT|1|", f"|PT|{code}|") for source, code in codes.items())
    (meta / "MRCONSO.RRF").write_text("".join(rows))
    assert read(meta)[0].xrefs == ("HP:0001945", "ICD10CM:R50.9")


def test_a_definition_is_in_the_chosen_language(meta):
    assert read(meta, languages="SPA")[0].definition == "Calor."


def test_the_command_takes_the_filters(meta, tmp_path):
    command = ["index", str(meta), "-o", str(tmp_path / "index")]
    assert not CliRunner().invoke(app, [*command, "--semantic-type", "T116"]).exit_code
    assert not CliRunner().invoke(app, [*command, "--add", "--source", "MSHSPA", "--language", "spa"]).exit_code
    assert [entity.canonical_name for entity in KnowledgeBase.open(tmp_path / "index").values()] == [
        "fiebre",
        "aspirin",
    ]


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"sources": "MSH,MESH"}, "no source 'MESH'. Choose from MSH, MSHSPA, NCI, RXNORM"),
        ({"languages": "es"}, "no language 'ES'"),
        ({"semantic_types": "T999"}, "no semantic type 'T999'. Choose from T116, T184"),
        ({"sources": "MSHSPA"}, "no name passes the filters"),
        ({"synonym_scopes": "exact"}, "Synonym scopes filter OBO"),
        ({"synonym_scopes": "exakt"}, "no synonym scope 'EXAKT'"),
        ({"refresh": True}, "Only a public:NAME"),
    ],
)
def test_a_filter_that_cannot_work_is_an_error(meta, filters, message):
    with pytest.raises(ClusterlinkError, match=message):
        read(meta, **filters)


def rxnorm_atom(cui, source, term_type, name, suppress="N"):
    return f"{cui}|ENG||||||829|829|{cui}||{source}|{term_type}|{cui}|{name}||{suppress}|4096|\n"


def test_rxnorm_is_read_by_its_own_ids_and_normal_names(tmp_path):
    (rrf := tmp_path / "RxNorm_full" / "rrf").mkdir(parents=True)
    atoms = [
        ("161", "MSH", "MH", "Paracetamol"),
        ("161", "RXNORM", "SY", "APAP"),
        ("161", "RXNORM", "IN", "acetaminophen"),
        ("161", "MMSL", "BN", "withdrawn", "O"),
        ("38", "RXNORM", "BN", "Parlodel"),
    ]
    (rrf / "RXNCONSO.RRF").write_text("".join(rxnorm_atom(*row) for row in atoms))
    (rrf / "RXNSTY.RRF").write_text("161|T121|A1.4|Pharmacologic Substance||4096|\n")
    (rrf / "RXNCUI.RRF").write_text("7|V1|V2|1|161|\n8|V1|V2|2|161|\n8|V1|V2|2|38|\n38|V1|V2|1|38|\n")
    expected = [
        Entity("161", "acetaminophen", ["Paracetamol", "APAP"], ["T121"], None, ["7"], xrefs=["MSH:161"]),
        Entity("38", "Parlodel"),
    ]
    for path in (rrf / "RXNCONSO.RRF", rrf, rrf.parent, tmp_path):
        assert read(path) == expected
    assert read(rrf, sources="RXNORM", semantic_types="T121")[0].aliases == ("APAP",)


def test_missing_and_damaged_tables(meta, caplog):
    with pytest.raises(ClusterlinkError, match="not the rows of MRCONSO"):
        read(meta / "MRSTY.RRF")
    with pytest.raises(ClusterlinkError, match="filter UMLS RRF"):
        read(meta / "MRSTY.RRF", sources="MSH")
    (meta / "MRSTY.RRF").unlink()
    with pytest.raises(ClusterlinkError, match="semantic types need MRSTY"):
        read(meta, semantic_types="T184")
    assert read(meta)[0].types == () and "have no types" in caplog.text
    (meta / "MRCONSO.RRF").write_text("".join(TABLES["MRCONSO"])[:-9])
    with pytest.raises(ClusterlinkError, match=r"MRCONSO.RRF, line 9: the row has 14 fields"):
        read(meta)
