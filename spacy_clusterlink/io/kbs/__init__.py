"""Read a KB file or folder, recognising its format by content."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from ...errors import ClusterlinkError, bad_input, refuse
from ..files import format_suffix, open_bytes, open_text, read_errors, read_lines
from ..json_files import json_objects, json_records
from ..xml_files import root_tag
from .excel import excel_tables
from .filters import Filters
from .geonames import geonames_entities
from .geonames_files import COUNTRIES, PLACES, ZIP_MAGIC, Layout, code_files_beside, is_zipped_dump, layout_of
from .mesh import MESH_ROOTS, mesh_records
from .obo import looks_like_obo, obo_records
from .obo_graphs import looks_like_obo_graphs, obo_graphs_records
from .records import Placed, placed
from .snomed import descriptions_in, looks_like_descriptions, release_files, snomed_entities
from .spacy_kb import SPACY_KB_FILES, spacy_kb_entities, spacy_kb_in
from .table import table_entities, text_table
from .umls import Release, looks_like_rrf, release_in, release_of, umls_entities

_OLD_OFFICE_MAGIC = b"\xd0\xcf\x11\xe0"
_ARRAY = re.compile(r"\[\s*[{\]]")
_TITLE_LINES = 5


class KbFile(NamedTuple):
    """A KB whose format is known, and whose entities are not yet read."""

    path: Path
    format: str
    files: list[Path]  # all that the entities depend on
    read: Callable[[Filters], Placed]

    def entities(self, filters: Filters) -> Placed:
        is_empty = True
        for entity in self.read(filters):
            is_empty = False
            yield entity
        if is_empty and self.format == "UMLS":
            raise bad_input(self.path, None, "the KB is empty: no name passes the filters unsuppressed", "Widen them")
        if is_empty:
            raise bad_input(self.path, None, "the KB is empty", "Add at least one entity, with an id and a name")


def kb_folder(path: Path) -> KbFile | None:
    if not path.is_dir():
        return None
    if release := release_in(path):
        return _umls(path, release)
    if descriptions := descriptions_in(path):
        return _snomed(path, descriptions)
    if folder := spacy_kb_in(path):
        files = [folder / name for name in SPACY_KB_FILES]
        return KbFile(path, "spaCy", files, lambda _: spacy_kb_entities(folder, str(folder)))
    return None


def kb_file(path: Path) -> KbFile:
    with open_bytes(path) as raw, read_errors(str(path)):
        magic = raw.read(4)
    if magic == ZIP_MAGIC and is_zipped_dump(path):
        return _geonames(path, PLACES)
    if magic == ZIP_MAGIC:
        return KbFile(path, "Excel", [path], lambda filters: table_entities(path, excel_tables(path, filters), filters))
    if magic == _OLD_OFFICE_MAGIC:
        fault = "this is an old .xls workbook, or one with a password"
        raise bad_input(path, None, fault, "Save it as .xlsx with no password, or as CSV")
    if path.name in SPACY_KB_FILES and (saved := kb_folder(path.parent)) and path in saved.files:
        return saved
    with open_text(path) as text:
        head, root = text.head(), root_tag(text)
    suffix = format_suffix(path)
    if (suffix == ".obo" and root is None) or looks_like_obo(head):
        return KbFile(path, "OBO", [path], lambda filters: placed(path, obo_records(path, read_lines(path), filters)))
    if looks_like_rrf(head):
        return _umls(path, release_of(path, head))
    if looks_like_obo_graphs(head):
        return KbFile(path, "OBO", [path], lambda filters: placed(path, obo_graphs_records(path, filters)))
    if root in MESH_ROOTS or _ARRAY.match(head):
        return KbFile(path, "MeSH" if root else "JSON", [path], lambda _: _streamed(path, is_mesh=bool(root)))
    if (suffix in (".jsonl", ".json", ".ndjson") and root is None) or head.startswith("{"):
        return KbFile(path, "JSON", [path], lambda _: placed(path, json_objects(str(path), read_lines(path))))
    if root is None and looks_like_descriptions(head):
        return _snomed(path, [path])
    if layout := layout_of(head, _TITLE_LINES):
        dump = _geonames(path, layout)
        if layout.row.match(head.partition("\n")[0]):
            return dump
        return KbFile(path, "table", dump.files, lambda filters: _table_or_dump(dump, layout, filters))
    return KbFile(path, "table", [path], lambda filters: _table(path, root, filters))


def _geonames(path: Path, layout: Layout) -> KbFile:
    code_files = code_files_beside(path)
    files = list(dict.fromkeys([path, *code_files]))
    return KbFile(path, "GeoNames", files, lambda _: geonames_entities(path, layout, code_files))


def _snomed(path: Path, descriptions: list[Path]) -> KbFile:
    files = release_files(descriptions)
    return KbFile(path, "SNOMED CT", files, lambda _: snomed_entities(files))


def _umls(path: Path, release: Release) -> KbFile:
    files = [part for table in sorted(release) for part in release[table]]
    return KbFile(path, "UMLS", files, lambda filters: umls_entities(release, filters))


def _streamed(path: Path, *, is_mesh: bool) -> Placed:
    with open_text(path) as text:
        yield from placed(path, mesh_records(text) if is_mesh else json_records(text, (), "", refuse))


def _table_or_dump(dump: KbFile, layout: Layout, filters: Filters) -> Placed:
    """GeoNames' rows under a header are someone's table. But countryInfo's own header would make one of currencies."""
    if (layout is not COUNTRIES or filters.columns.unmet) and (table := text_table(dump.path, filters)):
        yield from table_entities(dump.path, [table], filters)
    else:
        yield from dump.read(filters)


def _table(path: Path, root: str | None, filters: Filters) -> Placed:
    if table := text_table(path, filters):
        yield from table_entities(path, [table], filters)
    elif any(line.strip() for _, line in read_lines(path)):
        raise _unrecognised(path, root)


def _unrecognised(path: Path, root: str | None) -> ClusterlinkError:
    if root and root.lower() == "html":
        return bad_input(path, None, "this is a web page, not a KB", "Download the file itself")
    if root in ("rdf:RDF", "Ontology"):
        cure = "Use the ontology's .obo or .json file, or convert it with 'robot convert'"
        return bad_input(path, None, "this is an ontology in OWL", cure)
    if root:
        return bad_input(path, None, f"this XML is <{root[:50]}>", "Of XML, give MeSH's descriptors or supplement")
    if ".rrf" in path.name.lower():
        fault = "these are not the rows of MRCONSO.RRF or RXNCONSO.RRF"
        return bad_input(path, 1, fault, "Name that file, or the folder that holds it")
    if "sct2_" in path.name.lower():
        fault = "these are not SNOMED CT's descriptions"
        return bad_input(path, 1, fault, "Name the sct2_Description file, or the folder that holds it")
    if path.name.lower().startswith(("hierarchy.", "alternatenames")):
        fault = "this is in no KB format, and GeoNames' file of this name is not read"
        return bad_input(path, 1, fault, "Name its places, such as cities500.txt, or start a table with 'id,name'")
    fault = "this is in no KB format, and no header names an id column and a name column"
    cure = (
        "Start the table with a line such as 'id,name,aliases'. If it has other headings, or several ids or names, "
        "give 'clusterlink index' --columns HEADING=id and --columns HEADING=name"
    )
    return bad_input(path, 1, fault, cure)
