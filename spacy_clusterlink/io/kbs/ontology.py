"""From an ontology's terms to entities, whether they came as OBO or as OBO Graphs JSON."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from .hierarchy import Hierarchy

# HPO's "obsolete_synonym", and Mondo's "DEPRECATED" and "EXCLUDE"
WITHDRAWN = re.compile(r"obsolet|deprecat|discard|withdrawn|exclude", re.IGNORECASE)

_MAX_REPLACEMENTS = 20

logger = logging.getLogger(__name__)

Tags = defaultdict[str, list[str]]  # by OBO's names for them
Terms = dict[str, tuple[int, Tags]]  # each id's line and tags
Records = Iterator[tuple[int, dict[str, Any]]]


def add_term(terms: Terms, id_: str, line: int, tags: Tags) -> None:
    """A term may be described in several places."""
    known = terms.setdefault(id_, (line, tags))[1]
    if known is not tags:
        for tag, values in tags.items():
            known[tag] += values


def term_records(path: Path, terms: Terms, default_types: list[str], id_prefix: str) -> Records:
    """Live terms. An obsolete term's ids pass to its one replacement."""
    obsolete = {id_: tags for id_, (_, tags) in terms.items() if "true" in map(str.lower, tags.get("is_obsolete", ()))}
    live = {id_: tags for id_, (_, tags) in terms.items() if id_ not in obsolete}
    for id_, tags in obsolete.items():
        if (heir := _heir(id_, obsolete)) in live:
            live[heir]["alt_id"] += [id_, *tags["alt_id"]]
    if obsolete:
        logger.info("%s: left out %d obsolete terms.", path, len(obsolete))
    # Ontologies declare the imported terms that they refer to by id alone. Those have nothing to be linked by.
    kept = {id_: tags for id_, tags in live.items() if tags.get("name") or tags.get("synonym")}
    current = {alt_id: id_ for id_, tags in live.items() for alt_id in tags.get("alt_id", ()) if alt_id not in kept}
    if id_prefix:
        kept = {id_: tags for id_, tags in kept.items() if id_.upper().startswith(f"{id_prefix}:")} or kept

    def parents_of(id_: str) -> list[str]:
        return [current.get(parent, parent) for parent in terms[id_][1].get("is_a", ())] if id_ in terms else []

    hierarchy = Hierarchy(parents_of, kept.__contains__)
    for id_, tags in kept.items():
        name, *aliases = tags.get("name", []) + tags.get("synonym", [])
        record = {
            "concept_id": id_,
            "canonical_name": name,
            "aliases": aliases,
            "types": tags.get("namespace") or default_types,
            "definition": " ".join(tags.get("def", ())),
            "alt_ids": tags.get("alt_id"),
            "parents": hierarchy.parents(id_),
            "xrefs": tags.get("xref"),
        }
        yield terms[id_][0], record


def _heir(id_: str, obsolete: dict[str, Tags]) -> str:
    """A replacement may be obsolete too. The steps are bounded, since they may run in a circle."""
    for _ in range(_MAX_REPLACEMENTS):
        if id_ not in obsolete or len(set(obsolete[id_]["replaced_by"])) != 1:
            break
        id_ = obsolete[id_]["replaced_by"][0]
    return id_
