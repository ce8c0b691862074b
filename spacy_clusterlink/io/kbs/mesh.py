"""MeSH descriptors and supplementary concept records, in NLM's XML."""

from collections.abc import Iterator
from typing import Any
from xml.etree.ElementTree import Element

from ..files import TextFile
from ..xml_files import elements, inner_text

MESH_ROOTS = ("DescriptorRecordSet", "SupplementalRecordSet", "DescriptorRecord", "SupplementalRecord")

# By the start of a tree number. Mental disorders are diseases here, as they are in CTD's MEDIC.
_BRANCH_TYPES = {
    "A": "Anatomy",
    "B": "Organism",
    "C": "Disease",
    "D": "Chemical",
    "E": "Technique",
    "F": "Psychology",
    "F03": "Disease",
    "G": "Phenomenon",
    "H": "Discipline",
    "I": "Society",
    "J": "Technology",
    "K": "Humanities",
    "L": "Information",
    "M": "Group",
    "N": "HealthCare",
    "V": "Publication",
    "Z": "Place",
}
_MAX_TREE_LENGTH = 200
_CLASS_TYPES = {"1": "Chemical", "2": "Protocol", "3": "Disease", "4": "Organism", "5": "Group", "6": "Anatomy"}


def mesh_records(text: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Descriptors wait until the whole tree is known. There are some 30,000, and ten times as many other records."""
    descriptors = []
    for number, element in elements(text, ("DescriptorRecord", "SupplementalRecord")):
        if element.tag == "DescriptorRecord":
            trees = list(map(_text, element.iterfind("TreeNumberList/TreeNumber")))
            record = _record(element, "Descriptor", "ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote")
            record["types"] = [_BRANCH_TYPES.get(tree[:3]) or _BRANCH_TYPES.get(tree[:1]) for tree in trees]
            descriptors.append((number, record, trees))
        else:
            headings = element.iterfind("HeadingMappedToList/HeadingMappedTo/DescriptorReferredTo/DescriptorUI")
            record = _record(element, "SupplementalRecord", "Note")
            record["types"] = [_CLASS_TYPES.get(element.get("SCRClass", "1").strip())]
            yield number, record | {"parents": [_text(heading).lstrip("*") for heading in headings]}
    owners = {tree: record["concept_id"] for _, record, trees in descriptors for tree in trees}
    for number, record, trees in descriptors:
        parents = (_owner_above(tree, owners) for tree in trees)
        yield number, record | {"parents": [parent for parent in parents if parent != record["concept_id"]]}


def _record(element: Element, kind: str, note: str) -> dict[str, Any]:
    """Paths start at the record, because it holds the ids and names of the records that it refers to as well."""
    return {
        "concept_id": _text(element.find(f"{kind}UI")),
        "canonical_name": _text(element.find(f"{kind}Name/String")),
        "aliases": list(map(_text, element.iterfind("ConceptList/Concept/TermList/Term/String"))),
        "definition": _text(element.find(note)),
    }


def _owner_above(tree: str, owners: dict[str, str]) -> str | None:
    """The nearest, since an excerpt of MeSH has gaps."""
    while tree := tree[:_MAX_TREE_LENGTH].rpartition(".")[0]:
        if tree in owners:
            return owners[tree]
    return None


def _text(element: Element | None) -> str:
    return " ".join(inner_text(element).split())
