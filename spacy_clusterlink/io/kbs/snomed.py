"""SNOMED CT's descriptions and is-a relationships, in Release Format 2."""

import logging
import re
from collections.abc import Callable, Iterator
from io import StringIO
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

from ...errors import bad_input
from ..tables import find_header, heading_key
from .records import Placed, entity_at
from .scratch_tables import grouped
from .table import headed_rows

_VERSION = ("id", "effectiveTime", "active")  # what every file says of a row
_DESCRIPTION = (*_VERSION, "conceptId", "typeId", "term")
_RELATIONSHIP = (*_VERSION, "sourceId", "typeId", "destinationId")
_IS_A = "116680003"
_FULL_NAME, _DEFINITION = "900000000000003001", "900000000000550004"  # any other type is a synonym
_TAGGED = re.compile(r"(.+)\s\(([^()]+)\)")  # a full name ends in its kind: "Asthma (disorder)"
_FILE = re.compile(r"x?sct2_(Concept|Description|TextDefinition|Relationship)_(Snapshot|Full|Delta)?", re.IGNORECASE)

logger = logging.getLogger(__name__)


def looks_like_descriptions(head: str) -> bool:
    return find_header(enumerate(StringIO(head), 1), _header_test(_DESCRIPTION))[0] is not None


def descriptions_in(folder: Path) -> list[Path]:
    """The files of descriptions in a folder, or in the snapshot of the release that it is."""
    for place in (folder, folder / "Terminology", folder / "Snapshot" / "Terminology"):
        if files := [path for path in sorted(place.glob("*sct2_*")) if _kind(path)[0] == "description"]:
            return files
    return []


def release_files(descriptions: list[Path]) -> list[Path]:
    """The descriptions, and then the other files of the same release type that lie beside them."""
    release_type = _kind(descriptions[0])[1]
    wanted = [(kind, release_type) for kind in ("concept", "textdefinition", "relationship")]
    beside = [path for path in sorted(descriptions[0].parent.glob("*sct2_*")) if _kind(path) in wanted]
    return list(dict.fromkeys(descriptions + beside))


def snomed_entities(files: list[Path]) -> Placed:
    """One entity for each active concept, with its active descriptions."""
    concept_files = [path for path in files[1:] if _kind(path)[0] == "concept"]
    relationship_files = [path for path in files[1:] if _kind(path)[0] == "relationship"]
    if not concept_files:  # a retired concept's descriptions stay active
        logger.warning("%s: there is no sct2_Concept file beside it, so retired concepts are read too.", files[0])
    concepts = ((row[0], (place, *row, "", "")) for path in concept_files for place, row in _rows(path, _VERSION))
    descriptions = (
        (concept, (place, id_, time, active, type_, term))
        for path in files
        if path not in concept_files + relationship_files
        for place, (id_, time, active, concept, type_, term) in _rows(path, _DESCRIPTION)
    )
    parents = (
        (concept, ("", f"relationship {id_}", time, active, type_, parent))
        for path in relationship_files
        for _, (id_, time, active, concept, type_, parent) in _rows(path, _RELATIONSHIP)
        if type_ == _IS_A
    )
    for concept, rows in grouped(files[0], chain(concepts, descriptions, parents)):
        latest: dict[str, list[str]] = {}  # a full release holds every version of each row
        for row in rows:
            if row[1] not in latest or (row[2] or "unpublished") >= latest[row[1]][2]:
                latest[row[1]] = row
        terms = [(place, type_, term) for place, _, _, active, type_, term in latest.values() if active == "1" and term]
        is_retired = any(active != "1" and not type_ for _, _, _, active, type_, _ in latest.values())
        if not is_retired and any(type_ not in (_DEFINITION, _IS_A) for _, type_, _ in terms):
            yield terms[0][0], entity_at(terms[0][0], _record(concept, terms))


def _record(concept: str, terms: list[tuple[str, str, str]]) -> dict[str, Any]:
    names, types = [], []
    for full_name in (term for _, type_, term in terms if type_ == _FULL_NAME):
        tagged = _TAGGED.fullmatch(full_name)
        names.append(tagged[1] if tagged else full_name)
        types.append(tagged and tagged[2])
    names += [term for _, type_, term in terms if type_ not in (_FULL_NAME, _DEFINITION, _IS_A)]
    definition = next((term for _, type_, term in terms if type_ == _DEFINITION), None)
    return {
        "concept_id": concept,
        "canonical_name": names[0],
        "aliases": names,
        "types": types,
        "definition": definition,
        "parents": [parent for _, type_, parent in terms if type_ == _IS_A],
    }


def _kind(path: Path) -> tuple[str, str]:
    """What a file holds and its release type, as its name gives them."""
    name = _FILE.match(path.name)
    return (name[1].lower(), (name[2] or "").lower()) if name else ("", "")


def _header_test(headings: tuple[str, ...]) -> Callable[[list[str]], list[int] | None]:
    def columns_of(cells: list[str]) -> list[int] | None:
        keys, wanted = list(map(heading_key, cells)), list(map(heading_key, headings))
        return list(map(keys.index, wanted)) if set(wanted) <= set(keys) else None

    return columns_of


def _rows(path: Path, headings: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    if not (headed := headed_rows(path, _header_test(headings))):
        raise bad_input(path, 1, f"the header lacks {', '.join(headings)}", "Copy the file from the release again")
    header, rows = headed
    pick = itemgetter(*header.columns)
    for number, cells in rows:
        row = list(map(str.strip, pick(cells)))
        if row[2] not in ("0", "1") or not all(row[3:]):
            raise bad_input(path, number, "the row is cut short or damaged", "Copy the file from the release again")
        yield f"{path}, line {number}", row
