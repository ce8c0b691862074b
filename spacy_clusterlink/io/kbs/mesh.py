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
_CLASS_TYPES = {"1": "Chemical", "2": "Protocol", "3": "Disease", "4": "Organism", "5": "Group", "6": "Anatomy"}


def mesh_records(text: TextFile) -> Iterator[tuple[int, dict[str, Any]]]:
    """Paths start at the record, because it holds the ids and names of the records that it refers to as well."""
    for number, record in elements(text, ("DescriptorRecord", "SupplementalRecord")):
        if record.tag == "DescriptorRecord":
            kind, note = "Descriptor", "ConceptList/Concept[@PreferredConceptYN='Y']/ScopeNote"
            trees = map(_text, record.iterfind("TreeNumberList/TreeNumber"))
            types = [_BRANCH_TYPES.get(tree[:3]) or _BRANCH_TYPES.get(tree[:1]) for tree in trees]
        else:
            kind, note = "SupplementalRecord", "Note"
            types = [_CLASS_TYPES.get(record.get("SCRClass", "1").strip())]
        yield (
            number,
            {
                "concept_id": _text(record.find(f"{kind}UI")),
                "canonical_name": _text(record.find(f"{kind}Name/String")),
                "aliases": list(map(_text, record.iterfind("ConceptList/Concept/TermList/Term/String"))),
                "types": types,
                "definition": _text(record.find(note)),
            },
        )


def _text(element: Element | None) -> str:
    return " ".join(inner_text(element).split())
