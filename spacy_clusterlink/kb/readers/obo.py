"""OBO flat files (format 1.2 and 1.4)."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ...errors import bad_input
from ...files import Lines

_OPENING = re.compile(r"(?:format-version|data-version|ontology|default-namespace):|\[(?:Term|Typedef)\]|!")
_TAG = re.compile(r"([\w-]+)\s*:\s*(.*)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"')
# Chemical names hold braces, so only a final {key=value} counts as a modifier.
_TRAILER = re.compile(r"(?:\s\{[^{}=]+=[^{}]*\})?\s*(?:(?<!\S)!.*)?$")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "W": " "}
_SYNONYM_TAGS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym")
_PLAIN_TAGS = ("id", "name", "namespace", "alt_id", "is_obsolete", "replaced_by", "default-namespace")

logger = logging.getLogger(__name__)

Tags = defaultdict[str, list[str]]


def looks_like_obo(first_line: str) -> bool:
    return bool(_OPENING.match(first_line))


def obo_records(path: Path, lines: Lines) -> Iterator[tuple[int, dict[str, Any]]]:
    """Live terms, with synonyms of every scope. An obsolete term's id passes to its one replacement."""
    stanzas = _stanzas(path, lines)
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
    obsolete = [terms.pop(id_)[1] for id_ in list(terms) if "true" in terms[id_][1]["is_obsolete"]]
    for tags in obsolete:
        if len(tags["replaced_by"]) == 1 and tags["replaced_by"][0] in terms:
            terms[tags["replaced_by"][0]][1]["alt_id"].append(tags["id"][0])
    # Ontologies declare the imported terms that they refer to by id alone.
    nameless = [terms.pop(id_)[0] for id_ in list(terms) if not terms[id_][1]["name"]]
    if obsolete:
        logger.info("%s: left out %d obsolete terms.", path, len(obsolete))
    if nameless:
        logger.warning("%s: left out %d terms with no name, the first on line %d.", path, len(nameless), nameless[0])
    for id_, (number, tags) in terms.items():
        yield (
            number,
            {
                "concept_id": id_,
                "canonical_name": tags["name"][0],
                "aliases": tags["name"][1:] + tags["synonym"],
                "types": tags["namespace"] or header["default-namespace"],
                "definition": " ".join(tags["def"]),
                "alt_ids": tags["alt_id"],
            },
        )


def _stanzas(path: Path, lines: Lines) -> Iterator[tuple[int, str, Tags]]:
    """The header, then each stanza, with the number of its first line."""
    start, kind = 1, ""
    tags: Tags = defaultdict(list)
    for number, raw in lines:
        line = raw.strip()
        if not line or line.startswith("!"):
            continue
        if stanza := re.match(r"\[\w+\]", line):
            yield start, kind, tags
            start, kind, tags = number, stanza[0], defaultdict(list)
        elif not (pair := _TAG.match(line)):
            raise bad_input(path, number, "this is not an OBO line", "Write 'tag: value' on one line")
        elif pair[1] == "def" or pair[1] in _SYNONYM_TAGS:
            if not (quoted := _QUOTED.match(pair[2])):
                raise bad_input(path, number, f"the {pair[1]} lacks a quote", "Put its text in double quotes")
            tags["def" if pair[1] == "def" else "synonym"].append(_unescape(quoted[1]))
        elif pair[1] in _PLAIN_TAGS:
            tags[pair[1]].append(_unescape(_TRAILER.sub("", pair[2], count=1)))
    yield start, kind, tags


def _unescape(value: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), value)
