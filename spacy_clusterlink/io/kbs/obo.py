"""OBO flat files (format 1.2 and 1.4).

fastobo refuses common forms, such as a synonym with no scope or a chemical name with braces. obonet leaves synonyms
unparsed, cuts them at " ! ", and keeps only the last synonyms of a term that has two stanzas.
"""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import bad_input
from ..files import Lines
from .filters import SCOPES, Filters

_OPENING = re.compile(r"(?:format-version|data-version|ontology|default-namespace):|\[(?:Term|Typedef)\]|!")
_STANZA = re.compile(r"^\[Term\] *\n[\w-]+:", re.MULTILINE)
_STANZA_KIND = re.compile(r"\[\w+\]")
_TAG = re.compile(r"([\w-]+)\s*:\s*(.*)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"([^\[{!]*)')  # the text, and then a synonym's scope and type
_SYNONYM_TYPE = re.compile(r'(\S+)\s+"([^"]*)')
# HPO's "obsolete_synonym", and Mondo's "DEPRECATED" and "EXCLUDE"
_WITHDRAWN = re.compile(r"obsolet|deprecat|discard|withdrawn|exclude", re.IGNORECASE)
# Chemical names hold braces, so only a final {key=value} counts as a modifier.
_TRAILER = re.compile(r"(?:\s\{[^{}=]+=[^{}]*\}\s*+(?:(?<!\S)!.*)?|(?<!\S)!.*)$")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "W": " "}
_SYNONYM_TAGS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym")
_MAX_REPLACEMENTS = 20
_PLAIN_TAGS = ("id", "name", "namespace", "alt_id", "is_obsolete", "replaced_by", "default-namespace")

logger = logging.getLogger(__name__)

Tags = defaultdict[str, list[str]]


def looks_like_obo(head: str) -> bool:
    return bool(_OPENING.match(head) or (_TAG.match(head) and _STANZA.search(head)))


def obo_records(path: Path, lines: Lines, filters: Filters) -> Iterator[tuple[int, dict[str, Any]]]:
    """Live terms. An obsolete term's ids pass to its one replacement."""
    stanzas = _stanzas(path, lines, filters.synonym_scopes or SCOPES)
    _, _, header = next(stanzas)
    terms: dict[str, tuple[int, Tags]] = {}
    for number, kind, tags in stanzas:
        if kind != "[Term]":
            continue
        if len(tags["id"]) != 1:
            raise bad_input(path, number, "a term needs exactly one id", "Give each [Term] one 'id:' line")
        known = terms.setdefault(tags["id"][0], (number, defaultdict(list)))[1]
        for tag, values in tags.items():
            known[tag] += values
    obsolete = {id_: terms.pop(id_)[1] for id_ in list(terms) if "true" in map(str.lower, terms[id_][1]["is_obsolete"])}
    for id_, tags in obsolete.items():
        if (heir := _heir(id_, obsolete)) in terms:
            terms[heir][1]["alt_id"] += [id_, *tags["alt_id"]]
    if filters.id_prefix:
        terms = {id_: term for id_, term in terms.items() if id_.upper().startswith(f"{filters.id_prefix}:")} or terms
    if obsolete:
        logger.info("%s: left out %d obsolete terms.", path, len(obsolete))
    for id_, (number, tags) in terms.items():
        # Ontologies declare the imported terms that they refer to by id alone. Those have nothing to be linked by.
        if names := tags["name"] + tags["synonym"]:
            record = {
                "concept_id": id_,
                "canonical_name": names[0],
                "aliases": names[1:],
                "types": tags["namespace"] or header["default-namespace"],
                "definition": " ".join(tags["def"]),
                "alt_ids": tags["alt_id"],
            }
            yield number, record


def _heir(id_: str, obsolete: dict[str, Tags]) -> str:
    """A replacement may be obsolete too. The steps are bounded, since they may run in a circle."""
    for _ in range(_MAX_REPLACEMENTS):
        if id_ not in obsolete or len(set(obsolete[id_]["replaced_by"])) != 1:
            break
        id_ = obsolete[id_]["replaced_by"][0]
    return id_


def _stanzas(path: Path, lines: Lines, scopes: tuple[str, ...]) -> Iterator[tuple[int, str, Tags]]:
    """The header, then each stanza, with the number of its first line."""
    start, kind = 1, ""
    type_labels: dict[str, str] = {}
    tags: Tags = defaultdict(list)
    for number, raw in lines:
        line = raw.strip()
        if not line or line.startswith("!"):
            continue
        if stanza := _STANZA_KIND.match(line):
            yield start, kind, tags
            start, kind, tags = number, stanza[0], defaultdict(list)
        elif not (pair := _TAG.match(line)):
            raise bad_input(path, number, "this is not an OBO line", "Write 'tag: value' on one line")
        elif pair[1] == "def" or pair[1] in _SYNONYM_TAGS:
            if not (quoted := _QUOTED.match(pair[2])):
                raise bad_input(path, number, f"the {pair[1]} lacks a quote", "Put its text in double quotes")
            if pair[1] == "def":
                tags["def"].append(_unescape(quoted[1]))
            elif _scope(pair[1], quoted[2]) in scopes and not _is_withdrawn(quoted[2], type_labels):
                tags["synonym"].append(_unescape(quoted[1]))
        elif pair[1] == "synonymtypedef" and (synonym_type := _SYNONYM_TYPE.match(pair[2])):
            type_labels[synonym_type[1]] = synonym_type[2]
        elif pair[1] in _PLAIN_TAGS:
            tags[pair[1]].append(_unescape(_TRAILER.sub("", pair[2], count=1).rstrip()))
    yield start, kind, tags


def _is_withdrawn(scope_and_type: str, type_labels: dict[str, str]) -> bool:
    """A type's id may be a bare number, and then only its label tells."""
    synonym_type = "".join(scope_and_type.split()[-1:])
    return synonym_type not in SCOPES and bool(_WITHDRAWN.search(f"{synonym_type} {type_labels.get(synonym_type)}"))


def _scope(tag: str, scope_and_type: str) -> str:
    """Format 1.0 put the scope in the tag. A synonym that has none is related."""
    scope = (tag.partition("_")[0] if "_" in tag else "".join(scope_and_type.split()[:1])).upper()
    return scope if scope in SCOPES else "RELATED"


def _unescape(value: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), value) if "\\" in value else value
