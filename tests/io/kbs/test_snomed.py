import random
from dataclasses import replace

import pytest

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase

FULL_NAME, SYNONYM, DEFINITION = "900000000000003001", "900000000000013009", "900000000000550004"
HEADER = "id\teffectiveTime\tactive\tmoduleId\tconceptId\tlanguageCode\ttypeId\tterm\tcaseSignificanceId"
CONCEPTS = "id\teffectiveTime\tactive\tmoduleId\tdefinitionStatusId\n100\t2002\t1\t9\t9\n200\t2002\t0\t9\t9\n"
ASTHMA = Entity("100", "Asthma (bronchial)", ['"Wheezy" chest'], ["disorder"], "Narrow airways.")


def row(id_, concept, type_, term, active=1, year=2002):
    return f"{id_}\t{year}0131\t{active}\t9\t{concept}\ten\t{type_}\t{term}\t9"


ROWS = [
    row(1, 100, FULL_NAME, "Asthma NOS (disorder)", active=0),
    row(2, 100, SYNONYM, '"Wheezy" chest'),
    row(3, 200, FULL_NAME, "Retired (finding)"),
    row(4, 100, FULL_NAME, "Asthma (bronchial) (disorder)"),
    row(5, 300, SYNONYM, "No longer a name", active=0),
]


def write(path, rows):
    path.write_bytes("\r\n".join([HEADER, *rows, ""]).encode())
    return path


@pytest.fixture
def descriptions(tmp_path):
    (folder := tmp_path / "Snapshot" / "Terminology").mkdir(parents=True)
    (folder / "sct2_Concept_Snapshot_INT_2025.txt").write_text(CONCEPTS)
    write(folder / "sct2_TextDefinition_Snapshot-en_INT_2025.txt", [row(9, 100, DEFINITION, "Narrow airways.")])
    return write(folder / "sct2_Description_Snapshot-en_INT_2025.txt", ROWS)


def test_active_descriptions_of_active_concepts_are_read(descriptions, caplog):
    for path in (descriptions, *descriptions.parents[:3]):
        assert list(KnowledgeBase.read(path)) == [ASTHMA]
    assert not caplog.text


def test_of_a_rows_versions_the_latest_counts(descriptions):
    rows = [*ROWS, row(1, 100, FULL_NAME, "Asthma NOS (disorder)", year=2001), row(2, 100, SYNONYM, "Typo", year=2001)]
    for seed in range(5):
        write(descriptions, random.Random(seed).sample(rows, len(rows)))
        assert list(KnowledgeBase.read(descriptions)) == [ASTHMA]


def test_parents_are_the_is_a_relationships_that_are_still_active(descriptions):
    header = "id effectiveTime active moduleId sourceId destinationId relationshipGroup typeId"
    rows = [
        "2 2002 1 9 100 500 0 116680003",
        "3 2005 0 9 100 600 0 116680003",
        "3 2002 1 9 100 600 0 116680003",
        "4 2002 1 9 100 700 0 363698007",
        "5 2002 1 9 800 500 0 116680003",
    ]
    for kind, lines in {"Relationship": rows, "StatedRelationship": ["6 2002 1 9 100 900 0 116680003"]}.items():
        text = "\n".join([header, *lines]).replace(" ", "\t")
        descriptions.with_name(f"sct2_{kind}_Snapshot_INT_2025.txt").write_text(text)
    assert list(KnowledgeBase.read(descriptions)) == [replace(ASTHMA, parents=["500"])]


def test_descriptions_alone_cannot_tell_retired_concepts(tmp_path, caplog):
    assert [entity.concept_id for entity in KnowledgeBase.read(write(tmp_path / "names", ROWS))] == ["100", "200"]
    assert "no sct2_Concept file" in caplog.text


def test_a_change_to_the_concepts_is_seen(descriptions):
    assert list(KnowledgeBase.open(descriptions)) == ["100"]
    next(descriptions.parent.glob("*Concept*")).write_text(CONCEPTS.replace("\t0\t", "\t1\t"))
    assert list(KnowledgeBase.open(descriptions)) == ["100", "200"]


def test_bad_files_are_explained(descriptions):
    with pytest.raises(ClusterlinkError, match="Name the sct2_Description file"):
        list(KnowledgeBase.read(next(descriptions.parent.glob("*Concept*"))))
    with pytest.raises(ClusterlinkError, match="line 3: the row is cut short"):
        list(KnowledgeBase.read(write(descriptions, [ROWS[0], ROWS[1][:25]])))
