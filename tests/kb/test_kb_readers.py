import gzip
import json

import pytest

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.kb.readers import read_entities

ENTITIES = [
    Entity("007", "Sjögren syndrome", ["sicca", "dry, eyes"], ["Disease"], "Dryness."),
    Entity("008", "aspirin"),
]
CSV = 'id,name,aliases,type,definition\n007,Sjögren syndrome,"sicca|dry, eyes",Disease,Dryness.\n008,aspirin,,,\n'
TSV = "id\tname\taliases\ttype\tdefinition\n007\tSjögren syndrome\tsicca|dry, eyes\tDisease\tDryness.\n008\taspirin\n"
JSONL = "".join(json.dumps({field: getattr(e, field) for field in Entity.__slots__}) + "\n" for e in ENTITIES)
OBO = """format-version: 1.2

[Term]
id: 007
name: Sjögren syndrome ! a comment
namespace: Disease
def: "Dryness." [PMID:1]
synonym: "sicca" EXACT []
synonym: "dry\\, eyes" RELATED [] {source="x"}

[Typedef]
id: part_of
name: part of

[Term]
id: 008
name: aspirin
"""
SAVED = {
    "plain": str.encode,
    "gzip": lambda text: gzip.compress(text.encode()),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "blank lines": lambda text: f"\n{text}\n\n".encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
}


def read(tmp_path, content, name="kb"):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_entities(path))


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize("text", [CSV, TSV, JSONL, OBO], ids=["csv", "tsv", "jsonl", "obo"])
def test_every_format_reads_however_it_was_saved(tmp_path, text, save):
    assert read(tmp_path, SAVED[save](text)) == ENTITIES


@pytest.mark.parametrize(
    "text",
    [
        TSV.replace("\t", ";"),
        JSONL.replace('"aliases"', '"synonyms"'),
        CSV.replace("id,name,aliases,type,definition", "Concept ID,Preferred_Name,SYNONYMS,Semantic type,Description"),
        f"Our terms,,,,\n,,,,\n{CSV},,,,\n",
        CSV.replace("id,name,", "id, name ,").replace("008,", "008 , "),
        TSV.replace("sicca|dry, eyes", '"sicca|dry, eyes"'),
    ],
)
def test_files_as_people_write_them(tmp_path, text):
    assert read(tmp_path, text) == ENTITIES


def test_a_quote_in_an_unquoted_tsv_is_text(tmp_path):
    entities = read(tmp_path, 'id\tname\n1\t"Cherry red" spot\n2\t"unclosed\n3\tnormal\n')
    assert [entity.canonical_name for entity in entities] == ['"Cherry red" spot', '"unclosed', "normal"]


def test_an_obsolete_term_passes_its_id_on(tmp_path):
    text = OBO + "\n[Term]\nid: 009\nname: obsolete ASA\nis_obsolete: true\nreplaced_by: 008\n"
    assert read(tmp_path, text) == [ENTITIES[0], Entity("008", "aspirin", alt_ids=["009"])]


def test_braces_in_an_obo_name_are_kept(tmp_path):
    [entity] = read(tmp_path, "[Term]\nid: 1\nname: N-{2-[(amino)ethyl]}amide\n")
    assert entity.canonical_name == "N-{2-[(amino)ethyl]}amide"


def test_the_human_phenotype_ontology(hpo):
    kb = KnowledgeBase.open(hpo)
    assert len(kb) > 15_000
    assert "Low muscle tone" in kb["HP:0001252"].aliases
    assert "HP:0004715" in kb["HP:0000003"].alt_ids


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "kb: the KB is empty"),
        ("id,name\n", "kb: the KB is empty"),
        ("format-version: 1.2\n", "kb: the KB is empty"),
        (JSONL + '{"concept_id": "9", \n', "line 3: invalid JSON"),
        (JSONL + '{"concept_id": "9"}\n', "line 3: 'canonical_name' is missing"),
        (JSONL + '{"concept_id": "9", "canonical_name": "x", "aliases": 3}\n', "line 3: 'aliases' is not a list"),
        (JSONL + '{"concept_id": "NIL", "canonical_name": "x"}\n', "line 3: the id 'NIL' is reserved"),
        (JSONL + '{"concept_id": "9", "canonical_name": "\\ud83d"}\n', "line 3: .*half of a character"),
        (JSONL + "[" * 100_000, "line 3: the JSON is too deep"),
        (CSV + "009,a,b,c,d,e\n", "line 4: the row has 6 cells"),
        (CSV + '009,"open\n010,next\n', "line 4: a double quote is not closed"),
        (CSV + ",nameless\n", "line 4: 'concept_id' is missing"),
        ("1,aspirin\n", "no header names an id column"),
        (OBO + "synonym: ASA\n", "line 18: the synonym lacks a quote"),
        (OBO + "[Term]\nname: x\n", "line 18: a term needs exactly one id"),
        (CSV.encode() + "9,é\n".encode("cp1252"), "line 4: the file mixes text encodings"),
        (gzip.compress(JSONL.encode())[:-12], "cut short or damaged"),
        (b"PK\x03\x04\x14\0\0\0", "binary data"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_bad_files_are_explained(tmp_path, content, message):
    with pytest.raises(ClusterlinkError, match=message):
        read(tmp_path, content)
