"""Ontologies in OBO Graphs JSON, as ROBOT writes them. Nodes are turned into the tags that OBO would have."""

import re
from collections import defaultdict
from pathlib import Path
from typing import Any

from ...errors import bad_input, refuse
from ..files import open_text
from ..json_files import json_records
from .filters import SCOPES, Filters
from .ontology import WITHDRAWN, Records, Tags, Terms, add_term, term_records

_GRAPHS = re.compile(r'"graphs"\s*:\s*\[')
_NODES = re.compile(r'"nodes"\s*:\s*\[')
# The axioms are not used, but are streamed too, since they may be too long for one value.
_LISTS = frozenset({"graphs", "nodes", "edges", "logicalDefinitionAxioms", "equivalentNodesSets"})
_OBO_IRI = re.compile(
    r"https?://(?:purl\.obolibrary\.org/obo|www\.ebi\.ac\.uk/efo|www\.orpha\.net/ORDO)/"
    r"(?:([\w-]+)_(\d+)|([A-Za-z0-9-]+)_([^/#]+))"  # a prefix may hold an underscore, as in APOLLO_SV_00000008
)
_IS_A = frozenset({"is_a", "subClassOf"})
_TAG_OF_PROPERTY = {
    "hasOBONamespace": "namespace",
    "default-namespace": "default-namespace",
    "hasDefaultNamespace": "default-namespace",
    "hasAlternativeId": "alt_id",
    "IAO_0100001": "replaced_by",
    "replacedBy": "replaced_by",
    "deprecated": "is_obsolete",
}
_SCOPE_OF_PROPERTY = {f"has{scope.title()}Synonym": scope for scope in SCOPES}

Object = dict[str, Any]


def looks_like_obo_graphs(head: str) -> bool:
    """A document of graphs, or one graph alone."""
    is_graph = _GRAPHS.search(head) or (_NODES.search(head) and '"lbl"' in head)
    return head.startswith("{") and bool(is_graph) and '"concept_id"' not in head


def obo_graphs_records(path: Path, filters: Filters) -> Records:
    graph = _Graph(filters.synonym_scopes or SCOPES)
    with open_text(path) as text:
        for line, item in json_records(text, _LISTS, "", refuse, with_wrappers=True):
            try:
                graph.add(line, item)
            except (AttributeError, KeyError, TypeError):
                fault = "this node or edge lacks a part, or has one of the wrong kind"
                raise bad_input(path, line, fault, "Write the file again with 'robot convert'") from None
    yield from term_records(path, graph.terms(), graph.default_types, filters.id_prefix)


class _Graph:
    """All of a file's graphs together. Nodes and edges may come in any order."""

    def __init__(self, scopes: tuple[str, ...]) -> None:
        self._scopes = scopes
        self._terms: Terms = {}
        self._parents: Tags = defaultdict(list)
        self._withdrawn_types: set[str] = set()
        self.default_types: list[str] = []

    def add(self, line: int, item: Object) -> None:
        if not _LISTS.isdisjoint(item):
            self.default_types = self.default_types or _properties(item.get("meta") or {})["default-namespace"]
        elif "pred" in item:
            if _local_name(item["pred"]) in _IS_A:
                self._parents[_curie(item.get("sub") or item["subj"])].append(_curie(item["obj"]))
        elif (item.get("type") or "CLASS").strip().upper() != "CLASS":
            if WITHDRAWN.search(item.get("lbl") or ""):  # a synonym type's id may be a bare number
                self._withdrawn_types.add(_curie(item["id"]))
        elif "id" in item or "lbl" in item:
            add_term(self._terms, _curie(item["id"]), line, self._tags(item))

    def _tags(self, node: Object) -> Tags:
        meta = node.get("meta") or {}
        tags = _properties(meta)
        if name := (node.get("lbl") or "").strip():
            tags["name"].append(name)
        if definition := (meta.get("definition") or {}).get("val"):
            tags["def"].append(definition.strip())
        if meta.get("deprecated"):
            tags["is_obsolete"].append(str(meta["deprecated"]))
        xrefs = (xref if isinstance(xref, str) else xref.get("val") for xref in meta.get("xrefs") or ())
        tags["xref"] += map(_curie, filter(None, xrefs))
        for synonym in meta.get("synonyms") or ():
            scope = _SCOPE_OF_PROPERTY.get(_local_name(synonym.get("pred") or ""), "RELATED")
            if scope in self._scopes and (text := (synonym.get("val") or "").strip()):
                tags["synonym"].append(text)
                tags["synonym type"].append(_curie(synonym.get("synonymType") or ""))
        return tags

    def terms(self) -> Terms:
        for id_, (_, tags) in self._terms.items():
            tags["is_a"] = self._parents.pop(id_, [])
            typed = zip(tags["synonym"], tags.pop("synonym type", ()), strict=True)
            tags["synonym"] = [synonym for synonym, type_ in typed if not (type_ and self._is_withdrawn(type_))]
        return self._terms

    def _is_withdrawn(self, synonym_type: str) -> bool:
        return synonym_type in self._withdrawn_types or bool(WITHDRAWN.search(_local_name(synonym_type)))


def _properties(meta: Object) -> Tags:
    tags: Tags = defaultdict(list)
    for pair in meta.get("basicPropertyValues") or ():
        if (tag := _TAG_OF_PROPERTY.get(_local_name(pair["pred"].replace("IAO:", "IAO_")))) and "val" in pair:
            tags[tag].append(_curie(str(pair["val"])))
    return tags


def _local_name(iri: str) -> str:
    return iri[max(map(iri.rfind, "#/:")) + 1 :]


def _curie(iri: str) -> str:
    """Other IRIs stay whole, since their last parts need not be unique."""
    return ":".join(filter(None, parts.groups())) if (parts := _OBO_IRI.fullmatch(iri)) else iri.strip()
