import gzip
import json

import pytest

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.io.files import TextFile

ENTITIES = [
    Entity("007", "Sjögren syndrome", ["sicca", "dry, eyes"], ["Disease"], "Dryness."),
    Entity("008", "aspirin"),
]
CSV = 'id,name,aliases,type,definition\n007,Sjögren syndrome,"sicca|dry, eyes",Disease,Dryness.\n008,aspirin,,,\n'
TSV = "id\tname\taliases\ttype\tdefinition\n007\tSjögren syndrome\tsicca|dry, eyes\tDisease\tDryness.\n008\taspirin\n"
JSONL = "".join(json.dumps({field: getattr(e, field) for field in Entity.__slots__}) + "\n" for e in ENTITIES)
ARRAY = json.dumps(list(map(json.loads, JSONL.splitlines())), indent=2, ensure_ascii=False)
ROW_PER_SYNONYM = """id,name,synonym,type,definition
007,Sjögren syndrome,sicca,Disease,
008,aspirin,,,
007,,"dry, eyes",,Dryness.
"""
CTD = """# The Comparative Toxicogenomics Database, "CTD"
# Fields:
# DiseaseName\tDiseaseID\tAltDiseaseIDs\tDefinition\tParentIDs\tSynonyms
#
Sjögren syndrome\tMESH:D1\tOMIM:1|OMIM:2\tDryness.\tMESH:C\tsicca|dry, eyes
"""
MESH = """<?xml version="1.0"?>
<!DOCTYPE DescriptorRecordSet SYSTEM "nlmdescriptorrecordset.dtd">
<DescriptorRecordSet><DescriptorRecord>
  <SeeRelatedList><DescriptorUI>9</DescriptorUI><DescriptorName><String>other</String></DescriptorName></SeeRelatedList>
  <DescriptorUI>007</DescriptorUI><DescriptorName><String>Sjögren
    syndrome</String></DescriptorName>
  <TreeNumberList><TreeNumber>C05.550</TreeNumber><TreeNumber>F03.1</TreeNumber></TreeNumberList>
  <ConceptList>
    <Concept PreferredConceptYN="N"><ScopeNote>No.</ScopeNote><TermList><Term><String>sicca</String></Term></TermList>
    </Concept><Concept PreferredConceptYN="Y"><ScopeNote>Dryness.
    </ScopeNote><TermList><Term><String>dry, eyes</String></Term></TermList></Concept>
  </ConceptList></DescriptorRecord>
  <DescriptorRecord><DescriptorUI>008</DescriptorUI><DescriptorName><String>aspirin</String></DescriptorName>
</DescriptorRecord></DescriptorRecordSet>
"""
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
    return list(KnowledgeBase.read(path))


@pytest.mark.parametrize("save", SAVED)
@pytest.mark.parametrize(
    "text",
    [CSV, TSV, JSONL, OBO, ARRAY, ROW_PER_SYNONYM, MESH],
    ids=["csv", "tsv", "jsonl", "obo", "array", "synonyms", "mesh"],
)
def test_every_format_reads_however_it_was_saved(tmp_path, text, save):
    assert read(tmp_path, SAVED[save](text)) == ENTITIES


@pytest.mark.parametrize(
    "text",
    [
        TSV.replace("\t", ";"),
        JSONL.replace('"aliases"', '"synonyms"'),
        CSV.replace("id,name,aliases,type,definition", "Concept ID,Preferred_Name,SYNONYMS,Semantic type,Description"),
        CSV.replace("id,name,aliases", "HPO ID,Phenotype name,Exact synonyms").replace("type,def", "Type,def"),
        CSV.replace("008,", '="008",'),
        CSV.replace("sicca|dry, eyes", "['sicca', 'dry, eyes']").replace("aspirin,,", "aspirin,[],[]"),  # pandas
        CSV.replace("sicca|dry, eyes", "['sicca'\n 'dry, eyes']").replace("Disease", "['Disease']"),  # from NumPy
        TSV.replace("sicca|dry, eyes", '["sicca","dry,\\u0020eyes"]'),
        JSONL.replace('"alt_ids"', '"synonyms": [{"name": "x"}], "alt_ids"'),
        CSV.replace("008,", "# a remark\nID,Name,Aliases,Type,Definition\n008,"),
        OBO.replace("format-version: 1.2", "date: 01:01:2020 10:00"),
        'id,term,type,def,preferred\n007,sicca,Disease\n007,"dry, eyes"\n008,aspirin\n007,Sjögren syndrome,,Dryness.,Y',
        'id,synonym,type,def\n007,Sjögren syndrome,Disease,Dryness.\n008,aspirin\n007,sicca\n007,"dry, eyes"',
        'id,term,preferred name,type,def\n007,sicca,Sjögren syndrome,Disease,Dryness.\n007,"dry, eyes"\n008,,aspirin',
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


def test_ids_pass_along_a_chain_of_replacements_but_not_round_a_circle(tmp_path):
    stanza = "[Term]\nid: {}\nalt_id: {}\nis_obsolete: true\nreplaced_by: {}\n".format
    text = OBO + stanza("a", "a2", "b") + stanza("b", "b2", "008") + stanza("c", "c2", "d") + stanza("d", "d2", "c")
    assert [entity.alt_ids for entity in read(tmp_path, text)] == [(), ("a", "a2", "b", "b2")]


@pytest.mark.parametrize(("scopes", "aliases"), [("exact", "ae"), ("NARROW,broad", "bc"), (["related"], "df")])
def test_synonyms_can_be_chosen_by_scope(tmp_path, scopes, aliases):
    lines = ['"a" EXACT layperson []', '"b" NARROW []', '"c" BROAD []', '"d" []', '"f" RELATED []']
    text = "[Term]\nid: 1\nname: x\n" + "".join(f"synonym: {line}\n" for line in lines) + 'exact_synonym: "e" []'
    (tmp_path / "kb").write_text(text)
    (entity,) = KnowledgeBase.read(tmp_path / "kb", synonym_scopes=scopes)
    assert entity.aliases == tuple(aliases)


@pytest.mark.parametrize("scopes", [None, "exact"])
def test_withdrawn_synonyms_are_left_out(tmp_path, scopes):
    withdrawn = ["EXACT obsolete_synonym", "EXACT DEPRECATED", "RELATED EXCLUDE", "DEPRECATED", "EXACT X:7"]
    lines = [f'"gone" {words} []' for words in withdrawn] + ['"obsolete word" EXACT layperson [deprecated:1]']
    header = 'synonymtypedef: X:7 "discarded synonym"\n\n[Term]\nid: 1\nname: x\n'
    (tmp_path / "kb").write_text(header + "".join(f"synonym: {line}\n" for line in lines))
    assert list(KnowledgeBase.read(tmp_path / "kb", synonym_scopes=scopes)) == [Entity("1", "x", ["obsolete word"])]


def test_json_keys_that_hold_names_are_read(tmp_path):
    record = {"concept_id": "1", "canonical_name": "a", "symbol": "b", "brand_names": ["c"], "synonym_count": "2"}
    assert read(tmp_path, json.dumps(record)) == [Entity("1", "a", ["b", "c"])]


@pytest.mark.parametrize(("delimiter", "case"), [("\t", str), (";", str.upper), ("\t", str.lower)])
def test_ctd_keeps_its_header_in_a_comment(tmp_path, delimiter, case):
    header = CTD.splitlines()[2]
    expected = Entity(
        "MESH:D1",
        "Sjögren syndrome",
        ["sicca", "dry, eyes"],
        ["Disease"],
        "Dryness.",
        ["OMIM:1", "OMIM:2"],
        parents=["MESH:C"],
    )
    assert read(tmp_path, CTD.replace(header, case(header)).replace("\t", delimiter)) == [expected]


def test_ctd_chemicals_and_genes(tmp_path):
    chemicals = (
        "# ChemicalName,ChemicalID,CasRN,ParentIDs,MESHSynonyms,CTDCuratedSynonyms,TreeNumbers\nAspirin,D1,2,D0,a|b,c"
    )
    assert read(tmp_path, chemicals) == [
        Entity("D1", "Aspirin", ["a", "b", "c"], ["Chemical"], parents=["D0"], xrefs=["CAS:2"])
    ]
    genes = "# GeneSymbol,GeneName,GeneID,AltGeneIDs,Synonyms,BioGRIDIDs\nTP53,tumor protein,7157,1|2,p53,9\nX,,3"
    assert read(tmp_path, genes) == [
        Entity("7157", "TP53", ["tumor protein", "p53"], ["Gene"], None, ["1", "2"]),
        Entity("3", "X", types=["Gene"]),
    ]


def test_a_printed_list_with_a_broken_escape_is_text(tmp_path):
    for cell in (r"['\ud800']", r"['\x']"):
        assert read(tmp_path, f"id,name,aliases\n1,a,{cell}\n") == [Entity("1", "a", [cell])]


def test_a_row_that_resembles_a_header_is_kept(tmp_path):
    assert read(tmp_path, "id,name\nid1,name1\n") == [Entity("id1", "name1")]


@pytest.mark.parametrize(
    ("rows", "aliases", "warning"),
    [
        ("1,a,b\n,,c", ("b", "c"), "line 3: a row with synonyms but no id or name goes to the entity above"),
        ("1,a,NA", ("NA",), "line 2: 'NA' is read as an alias"),
        ("1.23457E+11,a,b", ("b",), "line 2: a spreadsheet seems to have made a number or a date"),
        ("1,a,[3H]b,,Tylenol", ("[3H]b",), "line 2: the column 'Marke' is left out"),
        ("1,a,b,Tylenol", ("b",), "line 2: a column with no heading is left out"),
    ],
)
def test_a_doubtful_table_gets_a_warning(tmp_path, caplog, rows, aliases, warning):
    assert [entity.aliases for entity in read(tmp_path, f"id,name,aliases,,Marke\n{rows}\n")] == [aliases]
    assert warning in caplog.text


def test_only_rows_that_differ_on_the_name_are_reported(tmp_path, caplog):
    (tmp_path / "kb").write_text(ROW_PER_SYNONYM, encoding="utf-8")
    assert len(KnowledgeBase.open(tmp_path / "kb")) == 2 and not caplog.text
    (tmp_path / "kb").write_text("id,name\n1,a\n2,b\n1,c\n")
    assert KnowledgeBase.open(tmp_path / "kb")["1"] == Entity("1", "a", ["c"])
    assert "more than one record" in caplog.text


def test_an_array_reads_the_same_wherever_its_chunks_end(tmp_path, monkeypatch):
    text = json.dumps(json.loads(ARRAY), indent=1)
    for size in range(1, 40):
        chunks = [text[start : start + size] for start in range(0, len(text), size)]
        monkeypatch.setattr(TextFile, "chunks", lambda _, chunks=chunks: iter(chunks))
        assert read(tmp_path, text) == ENTITIES


def test_several_kbs_make_one_index_and_their_collisions_are_reported(tmp_path, caplog):
    (tmp_path / "a").write_text(OBO, encoding="utf-8")
    (tmp_path / "b").write_text("id,name\n9,x\n")
    (tmp_path / "c").write_text("id,name\n008,ASA\n10,y\n")
    kb = KnowledgeBase.build(KnowledgeBase.read(*(tmp_path / name for name in "abc")), tmp_path / "index")
    assert list(kb) == ["007", "008", "10", "9"] and kb["008"] == Entity("008", "aspirin", ["ASA"])
    assert caplog.text.count("collide") == 1
    assert f"{tmp_path / 'a'} and {tmp_path / 'c'} collide on 1 id: 008." in caplog.text


@pytest.mark.parametrize(
    ("sample", "counts"),
    [
        ("umls-rrf", (2, 3, 1)),
        ("umls-rrf/MRCONSO.RRF", (2, 3, 1)),
        ("scispacy-kb.json", (11, 99, 7)),
        ("mesh-desc.xml", (43, 308, 41)),
        ("mesh-supp.xml", (19, 70, 14)),
        ("CTD_diseases.tsv.gz", (11865, 77994, 4691)),
    ],
)
@pytest.mark.slow
def test_the_publishers_samples(data, sample, counts):
    """Entities, distinct names and definitions, as counted by other means."""
    entities = list(KnowledgeBase.read(data / "formats" / sample))
    names = sum(1 + len(entity.aliases) for entity in entities)
    assert (len(entities), names, sum(bool(entity.definition) for entity in entities)) == counts


def test_an_obo_term_without_a_name_takes_its_first_synonym(tmp_path, caplog):
    [entity] = read(tmp_path, '[Term]\nid: 1\nsynonym: "a" EXACT []\nsynonym: "b" EXACT []\n\n[Term]\nid: 2\n')
    assert (entity, caplog.text) == (Entity("1", "a", ["b"]), "")


def test_an_obo_tag_that_runs_over_two_lines_is_refused(tmp_path):
    with pytest.raises(ClusterlinkError, match=r"line 4: this is not an OBO line.*on one line"):
        read(tmp_path, "[Term]\nid: 1\nname: asp\\\nirin\n")


def test_braces_in_an_obo_name_are_kept(tmp_path):
    [entity] = read(tmp_path, "[Term]\nid: 1\nname: N-{2-[(amino)ethyl]}amide\n")
    assert entity.canonical_name == "N-{2-[(amino)ethyl]}amide"


@pytest.mark.slow
def test_the_human_phenotype_ontology(hpo):
    kb = KnowledgeBase.open(hpo)
    assert len(kb) > 15_000
    assert "Low muscle tone" in kb["HP:0001252"].aliases
    assert "HP:0004715" in kb["HP:0000003"].alt_ids
    assert "Nevus of Ota" not in [kb[id_].canonical_name for id_ in kb.alias_to_cuis.get("Mongolian spot", ())]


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
        (CSV + ",nameless\n", "line 4: the id, in the column 'id', is missing"),
        ("id,disease,synonyms\n1,flu,grippe\n", "no header names an id column and a name"),
        ("1,aspirin\n", "no header names an id column"),
        (OBO + "synonym: ASA\n", "line 18: the synonym lacks a quote"),
        (OBO + "[Term]\nname: x\n", "line 18: a term needs exactly one id"),
        (CSV.encode() + "9,é\n".encode("cp1252"), "line 4: the file mixes text encodings"),
        (gzip.compress(JSONL.encode())[:-12], "cut short or damaged"),
        (b"\x7fELF\2\1\1\0\0\0", "binary data"),
        (b"PK\x03\x04\x14\0\0\0", "the workbook cannot be read"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", r"old \.xls workbook"),
        ("<!DOCTYPE html><html></html>", "a web page"),
        ('<rdf:RDF xmlns:rdf="x"/>', "in OWL"),
        ("<QualifierRecordSet/>", "this XML is <QualifierRecordSet>"),
        ('{\n "graphs" : []}', "the KB is empty"),
        ("<DescriptorRecordSet>\n<DescriptorRecord/></DescriptorRecordSet>", "line 2: 'concept_id' is missing"),
        ("[]", "the KB is empty"),
        (ARRAY[:-2], "may be cut short"),
        (ARRAY.replace('"008"', "008"), "line 20: invalid JSON"),
        (ARRAY[:-2] + ",\n3]", "line 31: this is JSON, but not an object"),
        ('[{"a":' + "[" * 100_000, "line 1: the JSON is too deep"),
        (CSV + "009,,ASA\n", "line 4: 'canonical_name' is missing"),
        ("Class ID,Label,CUI\nX:1,a,\n", "line 2: the id, in the column 'CUI', is missing"),
        (CSV + "id,name,type,aliases\n", "line 4: a second header"),
        ("DiseaseID,DiseaseName,GeneID,GeneName\n1,a,2,b\n", "several ids or names"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 45 else "",
)
def test_bad_files_are_explained(tmp_path, content, message):
    with pytest.raises(ClusterlinkError, match=message):
        read(tmp_path, content)
