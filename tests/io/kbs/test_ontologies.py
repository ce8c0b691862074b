import json
import random

import pytest

from spacy_clusterlink import ClusterlinkError, Entity, KnowledgeBase
from spacy_clusterlink.io.kbs.hierarchy import Hierarchy

OBO = """format-version: 1.2
default-namespace: signs
synonymtypedef: OMO:9 "discarded synonym"

[Term]
id: X:1
name: pain
alt_id: X:8
namespace: roots
is_a: A_B:7

[Term]
id: X:2
name: headache
def: "Pain in the head." [PMID:1]
synonym: "cephalalgia" EXACT []
synonym: "sore head" BROAD layperson []
synonym: "megrim" EXACT obsolete_synonym []
synonym: "head ague" EXACT OMO:9 []
xref: MSH:D1 "Headache" {source="x"}
xref: Wikipedia:Head\\ ache ! a comment
is_a: X:8 ! pain, by a former id
is_a: X:3 {gci_relation="part_of", gci_filler="T:1"}
relationship: part_of X:3

[Term]
id: X:3
name: migraine
is_a: X:9 {source="y"} ! an obsolete term

[Term]
id: X:9
name: obsolete head pain
is_obsolete: true
replaced_by: X:2

[Typedef]
id: part_of
name: part of
is_a: overlaps
"""
PURL, IN_OWL = "http://purl.obolibrary.org/obo/", "http://www.geneontology.org/formats/oboInOwl#"
ENTITIES = [
    Entity("X:1", "pain", [], ["roots"], None, ["X:8"], parents=["A_B:7"]),
    Entity(
        *("X:2", "headache", ["cephalalgia", "sore head"], ["signs"], "Pain in the head.", ["X:9"]),
        parents=["X:1"],
        xrefs=["MSH:D1", "Wikipedia:Head ache"],
    ),
    Entity("X:3", "migraine", [], ["signs"], parents=["X:2"]),
]


def node(id_, label, kind="CLASS", properties=(), **meta):
    meta["basicPropertyValues"] = [{"pred": pred, "val": value} for pred, value in properties]
    return {"id": PURL + id_, "lbl": label, "type": kind, "meta": meta}


def edge(child, relation, parent):
    return {"sub": PURL + child, "pred": relation, "obj": PURL + parent}


GRAPH = {
    "id": f"{PURL}x.owl",
    "lbl": "The ontology's own name",
    "meta": {"basicPropertyValues": [{"pred": f"{IN_OWL}default-namespace", "val": "signs"}]},
    "nodes": [
        node("X_1", "pain", properties=[(f"{IN_OWL}hasAlternativeId", "X:8"), (f"{IN_OWL}hasOBONamespace", "roots")]),
        node(
            "X_2",
            "headache",
            definition={"val": "Pain in the head.", "xrefs": ["PMID:1"]},
            synonyms=[
                {"pred": "hasExactSynonym", "val": "cephalalgia"},
                {"pred": "hasBroadSynonym", "val": "sore head", "synonymType": f"{PURL}x#layperson"},
                {"pred": "hasExactSynonym", "val": "megrim", "synonymType": f"{PURL}x#obsolete_synonym"},
                {"pred": "hasExactSynonym", "val": "head ague", "synonymType": f"{PURL}OMO_9"},
            ],
            xrefs=[{"val": "MSH:D1"}, {"val": "Wikipedia:Head ache"}],
        ),
        node("X_3", "migraine"),
        node("X_8", None, properties=[(f"{PURL}IAO_0100001", f"{PURL}X_1")], deprecated=True),
        node("X_9", "obsolete head pain", properties=[(f"{PURL}IAO_0100001", "X:2")], deprecated=True),
        {"id": f"{PURL}A_B_7", "type": "CLASS"},
        node("BFO_0000050", "part of", "PROPERTY"),
        node("OMO_9", "discarded synonym", "PROPERTY"),
    ],
    "edges": [
        edge("X_1", "is_a", "A_B_7"),
        edge("X_2", "is_a", "X_8"),
        edge("X_2", f"{PURL}BFO_0000050", "X_3"),
        edge("X_3", "is_a", "X_9"),
    ],
    "logicalDefinitionAxioms": [{"definedClassId": f"{PURL}X_2", "genusIds": [f"{PURL}X_3"]}],
}
FORMS = {
    "obo": OBO,
    "json": json.dumps({"graphs": [GRAPH]}, indent=1),
    "edges first": json.dumps({"@context": {}, "graphs": [dict(reversed(GRAPH.items()))]}),
    "two graphs": json.dumps({"graphs": [GRAPH | {"edges": []}, {"edges": GRAPH["edges"]}]}),
    "other spellings": json.dumps({"graphs": [GRAPH]})
    .replace("#default-namespace", "#hasDefaultNamespace")
    .replace(f"{PURL}IAO_0100001", f"{IN_OWL}replacedBy")
    .replace("MSH:D1", f"{PURL}MSH_D1"),
    "one graph alone": json.dumps(GRAPH),
}


def read(tmp_path, text, **filters):
    (tmp_path / "kb").write_text(text)
    return list(KnowledgeBase.read(tmp_path / "kb", **filters))


@pytest.mark.parametrize("form", FORMS)
def test_both_formats_give_the_same_entities(tmp_path, caplog, form):
    assert read(tmp_path, FORMS[form]) == ENTITIES
    assert read(tmp_path, FORMS[form], synonym_scopes="broad")[1].aliases == ("sore head",)
    assert not caplog.text


def test_only_iris_that_stand_for_curies_are_shortened(tmp_path):
    ids = {f"{PURL}NCIT_C12": "NCIT:C12", "http://www.ebi.ac.uk/efo/EFO_01": "EFO:01", "X:1": "X:1"}
    ids["https://example.org/a/Class_1"] = "https://example.org/a/Class_1"
    text = json.dumps({"graphs": [{"nodes": [{"id": id_, "lbl": "a"} for id_ in ids]}]})
    assert [entity.concept_id for entity in read(tmp_path, text)] == list(ids.values())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"graphs": [{"nodes": [\n{"lbl": "a"}]}]}', "line 2: this node or edge lacks a part"),
        ('{"graphs": [{"nodes": [\n{"id": "1", "meta": {"synonyms": [3]}}]}]}', "line 2: this node or edge"),
        ('{"graphs": [{"edges": [\n{"pred": "is_a"}]}]}', "line 2: this node or edge"),
        (FORMS["json"][:-3], "cut short"),
    ],
    ids=["id", "synonym", "edge", "cut"],
)
def test_bad_graphs_are_explained(tmp_path, text, message):
    with pytest.raises(ClusterlinkError, match=message):
        read(tmp_path, text)


def test_a_term_that_is_left_out_does_not_cut_the_hierarchy(tmp_path):
    text = "[Term]\nid: 1\nname: a\n[Term]\nid: 2\nis_a: 1\n[Term]\nid: 3\nname: c\nis_a: 2\n"
    assert [entity.parents for entity in read(tmp_path, text)] == [(), ("2", "1")]


@pytest.mark.parametrize("seed", range(20))
def test_in_a_tree_with_a_loop_every_kept_ancestor_stays_one(seed):
    chance = random.Random(seed)
    parents = {str(id_): [str(chance.randrange(15))] for id_ in range(15)}
    kept = set(chance.sample(sorted(parents), 7))

    def ancestors(id_, parents_of):
        found = {id_}
        for _ in parents:
            found |= {parent for child in found for parent in parents_of(child)}
        return found & kept

    hierarchy = Hierarchy(parents.get, kept.__contains__)
    for id_ in kept:
        assert ancestors(id_, lambda child: hierarchy.parents(child) if child in kept else []) == ancestors(
            id_, parents.get
        )


def descriptor(id_, *trees):
    numbers = "".join(f"<TreeNumber>{tree}</TreeNumber>" for tree in trees)
    name = f"<DescriptorUI>{id_}</DescriptorUI><DescriptorName><String>a</String></DescriptorName>"
    return f"<DescriptorRecord>{name}<TreeNumberList>{numbers}</TreeNumberList></DescriptorRecord>"


def test_mesh_parents_come_from_the_tree_and_from_mapped_headings(tmp_path):
    records = descriptor("D3", "C01.1.2", "F03.5.6.7") + descriptor("D2", "C01.1") + descriptor("D1", "C01", "F03")
    entities = read(tmp_path, f"<DescriptorRecordSet>{records}</DescriptorRecordSet>")
    assert [entity.parents for entity in entities] == [("D2", "D1"), ("D1",), ()]
    supplement = """<SupplementalRecord><SupplementalRecordUI>C1</SupplementalRecordUI>
    <SupplementalRecordName><String>a</String></SupplementalRecordName><HeadingMappedToList><HeadingMappedTo>
    <DescriptorReferredTo><DescriptorUI>*D2</DescriptorUI></DescriptorReferredTo>
    </HeadingMappedTo></HeadingMappedToList></SupplementalRecord>"""
    assert read(tmp_path, supplement)[0].parents == ("D2",)


@pytest.mark.slow
def test_every_term_of_the_human_phenotype_ontology_but_its_root_has_parents(hpo):
    entities = {entity.concept_id: entity for entity in KnowledgeBase.read(hpo)}
    assert [id_ for id_, entity in entities.items() if not entity.parents] == ["HP:0000001"]
    assert {parent for entity in entities.values() for parent in entity.parents} <= entities.keys()
    assert "UMLS:C0026827" in entities["HP:0001252"].xrefs
