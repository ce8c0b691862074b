"""OBO flat files (format 1.2 and 1.4).

fastobo refuses common forms, such as a synonym with no scope or a chemical name with braces. obonet leaves synonyms
unparsed, cuts them at " ! ", and keeps only the last synonyms of a term that has two stanzas.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...errors import bad_input
from ..files import Lines
from .filters import SCOPES, Filters
from .ontology import WITHDRAWN, Records, Tags, Terms, add_term, term_records

_OPENING = re.compile(r"(?:format-version|data-version|ontology|default-namespace):|\[(?:Term|Typedef)\]|!")
_STANZA = re.compile(r"^\[Term\] *\n[\w-]+:", re.MULTILINE)
_STANZA_KIND = re.compile(r"\[\w+\]")
_TAG = re.compile(r"([\w-]+)\s*:\s*(.*)")
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*+)"([^\[{!]*)')  # the text, and then a synonym's scope and type
_SYNONYM_TYPE = re.compile(r'(\S+)\s+"([^"]*)')
# Chemical names hold braces, so only a final {key=value} counts as a modifier.
_TRAILER = re.compile(r"(?:\s\{[^{}=]+=[^{}]*\}\s*+(?:(?<!\S)!.*)?|(?<!\S)!.*)$")
_ESCAPE = re.compile(r"\\(.)")
_ESCAPED = {"n": "\n", "t": "\t", "W": " "}
_SYNONYM_TAGS = ("synonym", "exact_synonym", "narrow_synonym", "broad_synonym", "related_synonym")
_LINK_TAGS = {"is_a": "is_a", "xref": "xref", "xref_analog": "xref", "xref_unknown": "xref"}
_AFTER_LINK = re.compile(r'\s[!{"\[]')  # a comment, modifiers or a description
_PLAIN_TAGS = ("id", "name", "namespace", "alt_id", "is_obsolete", "replaced_by", "default-namespace")


def looks_like_obo(head: str) -> bool:
    return bool(_OPENING.match(head) or (_TAG.match(head) and _STANZA.search(head)))


def obo_records(path: Path, lines: Lines, filters: Filters) -> Records:
    stanzas = _stanzas(path, lines, filters.synonym_scopes or SCOPES)
    _, _, header = next(stanzas)
    terms: Terms = {}
    for number, kind, tags in stanzas:
        if kind != "[Term]":
            continue
        if len(tags["id"]) != 1:
            raise bad_input(path, number, "a term needs exactly one id", "Give each [Term] one 'id:' line")
        add_term(terms, tags["id"][0], number, tags)
    yield from term_records(path, terms, header["default-namespace"], filters.id_prefix)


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
        elif pair[1] in _LINK_TAGS:
            if "gci_relation" not in pair[2]:  # such an is_a holds only on a condition, as in one species
                tags[_LINK_TAGS[pair[1]]].append(_unescape(_AFTER_LINK.split(pair[2], 1)[0].rstrip()))
        elif pair[1] in _PLAIN_TAGS:
            tags[pair[1]].append(_unescape(_TRAILER.sub("", pair[2], count=1).rstrip()))
    yield start, kind, tags


def _is_withdrawn(scope_and_type: str, type_labels: dict[str, str]) -> bool:
    """A type's id may be a bare number, and then only its label tells."""
    synonym_type = "".join(scope_and_type.split()[-1:])
    return synonym_type not in SCOPES and bool(WITHDRAWN.search(f"{synonym_type} {type_labels.get(synonym_type)}"))


def _scope(tag: str, scope_and_type: str) -> str:
    """Format 1.0 put the scope in the tag. A synonym that has none is related."""
    scope = (tag.partition("_")[0] if "_" in tag else "".join(scope_and_type.split()[:1])).upper()
    return scope if scope in SCOPES else "RELATED"


def _unescape(value: str) -> str:
    return _ESCAPE.sub(lambda escape: _ESCAPED.get(escape[1], escape[1]), value) if "\\" in value else value
