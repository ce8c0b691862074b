import gzip
import random
import zipfile

import pytest

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase


def row(id_, name, kind, codes="", population=0, ascii_name="", others=""):
    country, *admins = (codes.split(".") + [""] * 4)[:5]
    cells = [id_, name, ascii_name or name, others, "45.5", "-73.1", *kind.split("."), country, "", *admins]
    return "\t".join(map(str, [*cells, population, "", "12", "America/Toronto", "2024-01-01"])) + "\n"


TOWNS = [
    row(1, "Bellépine", "P.PPL", "CA.10.06", 420_000, "Bellepine", '"Old" Bell,Бельэпин'),
    row(2, "Alder", "P.PPLA", "CA.10.07"),
    row(3, "Birch", "P.PPL", "CA.00"),
]
UNITS = [
    row(10, "Upper County", "A.ADM2", "CA.10.06"),
    row(11, "Former Province", "A.ADM1H", "CA.10"),
    row(12, "Province", "A.ADM1", "CA.10"),
    row(13, "Dominion", "A.PCLI", "CA.00"),
    row(14, "Wide Sea", "H.SEA"),
]
COUNTRIES = """# Remarks
#ISO|ISO3|CurrencyCode|CurrencyName
CA|CAN|124|CA|Dominion|Alder|99|3700|NA|.ca|CAD|Dollar|1|||en|13|US|
""".replace("|", "\t")
PROVINCES = "CA.10\tProvince\tProvince\t12\n"
FIRST = Entity(
    *("1", "Bellépine", ["Bellepine", '"Old" Bell', "Бельэпин"], ["P", "PPL"]),
    popularity=420_000,
    parents=["CA.10.06", "CA.10", "CA"],
)


def write(path, *rows):
    path.write_text("".join(rows), encoding="utf-8")
    return path


def zipped(path, text):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("readme.txt", "Readme\n")
        archive.writestr("CA.txt", text)
    return path


def parents(*paths):
    return {entity.concept_id: list(entity.parents) for entity in KnowledgeBase.read(*paths)}


def test_a_dump_however_it_is_saved(tmp_path, caplog):
    text = "".join(TOWNS)
    (tmp_path / "gzip").write_bytes(gzip.compress(text.encode()))
    (tmp_path / "windows").write_bytes(text.replace("\n", "\r\n").encode("utf-16"))
    write(tmp_path / "plain", text, "\n")
    write(tmp_path / "headed", "geonameid\tname\tasciiname\n", text)
    write(tmp_path / "quoted", text.replace('"Old" Bell,Бельэпин', '"""Old"" Bell,Бельэпин"'))
    write(tmp_path / "grouped", text.replace("420000", "420.000"))
    zipped(tmp_path / "zip", text)
    for path in tmp_path.iterdir():
        first, second, _ = KnowledgeBase.read(path)
        assert (first, second.popularity) == (FIRST, None)
    assert not caplog.text


def test_rows_under_a_tables_header_are_a_table(tmp_path):
    header = "\t".join(["# id", "name", *["x"] * 17]) + "\n"
    assert next(KnowledgeBase.read(write(tmp_path / "kb", header, TOWNS[1]))) == Entity("2", "Alder")


def test_the_parent_is_the_smallest_unit_that_has_a_row(tmp_path):
    expected = {"1": ["10"], "2": ["12"], "3": ["13"], "10": ["12"], "11": ["12"], "12": ["13"], "13": [], "14": []}
    for seed in range(5):
        assert parents(write(tmp_path / "kb", *random.Random(seed).sample(TOWNS + UNITS, 8))) == expected
    codes = {entity.concept_id: entity.alt_ids for entity in KnowledgeBase.read(tmp_path / "kb") if entity.alt_ids}
    assert codes == {"10": ("CA.10.06",), "12": ("CA.10",), "13": ("CA",)}


def test_a_dependency_does_not_take_its_states_code(tmp_path):
    path = write(tmp_path / "kb", row(20, "Isle", "A.PCLD", "CA.00"), TOWNS[2], UNITS[3])
    assert parents(path) == {"20": ["13"], "3": ["13"], "13": []}


def test_units_that_have_no_row_are_shared_by_their_codes_or_by_the_ids_in_the_lists_beside(tmp_path):
    towns = write(tmp_path / "cities500.txt", *TOWNS)
    assert parents(towns) == {"1": ["CA.10.06", "CA.10", "CA"], "2": ["CA.10.07", "CA.10", "CA"], "3": ["CA"]}
    before = KnowledgeBase.open(towns).path
    lists = write(tmp_path / "admin1CodesASCII.txt", PROVINCES), write(tmp_path / "countryInfo.txt", COUNTRIES)
    assert parents(towns) == {"1": ["CA.10.06", "12", "13"], "2": ["CA.10.07", "12", "13"], "3": ["13"]}
    assert KnowledgeBase.open(towns).path != before
    assert parents(write(tmp_path / "CA.txt", UNITS[3])) == {"13": ["6255149"]}
    assert list(KnowledgeBase.read(*lists)) == [
        Entity("12", "Province", [], ["A", "ADM1"], None, ["CA.10"], parents=["13"]),
        Entity("13", "Dominion", [], ["A"], None, ["CA"], 3700, ["6255149"]),
    ]


def test_bad_dumps_are_explained(tmp_path):
    cut = TOWNS[0] + TOWNS[1][:30]
    whole = zipped(tmp_path / "whole.zip", "".join(TOWNS)).read_bytes()
    (tmp_path / "cut.zip").write_bytes(whole[:-40])
    for path, message in {
        write(tmp_path / "cut.txt", cut): r"cut.txt, line 2: this row of GeoNames is cut short",
        zipped(tmp_path / "CA.zip", cut): r"CA.zip, CA.txt, line 2: this row",
        write(tmp_path / "first.txt", "x", *TOWNS): "line 1: this row",
        tmp_path / "cut.zip": "the zip file cannot be read",
        zipped(tmp_path / "other.zip", "id,name\n"): "a zip archive, but not",
        write(tmp_path / "hierarchy.txt", "13\t12\tADM\n"): "GeoNames' file of this name is not read",
    }.items():
        with pytest.raises(ClusterlinkError, match=message):
            parents(path)
