"""Which column of a table holds which field."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from ...errors import ClusterlinkError
from ..tables import heading_key

# Earlier spellings win.
_SPELLINGS = {
    "concept_id": "conceptid id entityid kbid termid cui identifier curie code conceptcode accession",
    "canonical_name": "canonicalname name preferredname preferredterm preferredlabel preflabel entityname "
    "conceptname termname term label title",
    "aliases": "aliases alias synonyms synonym altnames alternativenames alternatenames othernames altlabels",
    "types": "types type entitytype semantictype semantictypes category categories tui",
    "definition": "definition definitions def description",
    "alt_ids": "altids altid alternativeids alternateids",
    "popularity": "popularity population frequency prior",
    "parents": "parentids parentid parents parent isa",
    "xrefs": "xrefs xref dbxrefs dbxref crossreferences",
    "preferred": "preferred ispreferred ispref primary isprimary termtype nametype",
}
_FIELD_OF_SPELLING = {spelling: field for field, spellings in _SPELLINGS.items() for spelling in spellings.split()}
_ID_SPELLINGS = frozenset(_SPELLINGS["concept_id"].split())
_IGNORE = "ignore"
_EXPORT_HEADINGS = frozenset({"other_variants", "nearest_id", "first_document"})
_CTD_SUBJECTS = ("disease", "chemical", "gene", "anatomy")
# A publisher's columns of bare codes, by how their headings start, and the prefix that makes xrefs of them.
_VOCABULARIES: dict[str, dict[str, tuple[str, ...]]] = {
    "HGNC": {
        "NCBIGene": ("entrezid", "entrezgeneid", "ncbigeneid"),
        "ENSEMBL": ("ensemblgeneid", "ensemblid"),
        "UniProtKB": ("uniprotid",),
        "OMIM": ("omimid",),
    },
    "CTD": {"CAS": ("casrn",)},
}
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_NOT_THE_SUBJECT = ("alt", "parent", "child", "old", "previous", "replacement", "source", "type", "category", "row")

# An entity has one name of each of these kinds. Where there is no plain name, the earliest kind gives the main one.
_SOLE_KINDS = "preferred primary main approved official display generic scientific legal full long common short"
_LISTED_KINDS = "alias alt alternate alternative other brand trade nick prev previous former old historical variant"
_SOLE_NAME = re.compile(rf"({_SOLE_KINDS.replace(' ', '|')})(?:name|term|form|label)")
_ANY_KIND = f"{_SOLE_KINDS} {_LISTED_KINDS} name spelling".replace(" ", "|")
_SHORT_FORM = r"(?:symbol|abbreviation|abbrev|abbr|acronym)s?"
_NAME_LIST = re.compile(
    rf"(?:{_ANY_KIND})?(?:{_SHORT_FORM}|variants)|(?:{_ANY_KIND})(?:name|term|form|label|spelling)s?"
    r"|aka|alsoknownas|surfaceforms?"
)
_SYNONYMS = re.compile(r"(?:synonyms?|alias(?:es)?)$|^(?:synonyms|aliases)")
_WITHDRAWN = frozenset({"obsolete", "deprecated", "retired", "withdrawn", "excluded"})
# The words that open or end a heading whose cells are not the entity's names.
_OTHER_OPENINGS = frozenset({"parent", "parents", "child", "is", "n", "num", "number", "count", "date"})
_OTHER_ENDINGS = re.compile(
    r"(?:id|identifier|code|xref|reference|number|count|date|version|url|link|source|note|comment|remark|definition"
    r"|description|type|scope|parent)s?|status|language|lang|category|popularity|population|frequency|prior"
)


class Columns(NamedTuple):
    """Beside an entity's fields there are `preferred`, `other_names`, whose cells are seldom lists, and `ignore`."""

    fields: dict[str, list[int]]
    layout: str | None = None  # "export", "CTD" or "HGNC", whose columns and separators are known
    entity_type: str | None = None  # of every row


class Renaming:
    """The fields that the user has given to headings."""

    def __init__(self, fields: Mapping[str, str]) -> None:
        self._fields = {_comparable(heading): _field_named(field) for heading, field in fields.items()}
        self.unmet = {_comparable(heading): heading for heading in fields}  # in no header so far

    def plain_keys(self, cells: list[str]) -> list[str]:
        """The headings' keys, where a renamed one has its field's first spelling, and no other has that."""
        fields = [self._fields.get(_comparable(cell)) for cell in cells] if self._fields else [None] * len(cells)
        spellings = {field: _SPELLINGS.get(field, _IGNORE).split()[0] for field in fields if field}
        taken = {spellings.get(field) for field in ("concept_id", "canonical_name", "definition")}
        keys = ("" if (key := heading_key(cell)) in taken else key for cell in cells)
        return [spellings[field] if field else key for field, key in zip(fields, keys, strict=True)]

    def meet(self, headings: list[str]) -> None:
        for heading in headings:
            self.unmet.pop(_comparable(heading), None)


def _comparable(heading: str) -> str:
    return "".join(filter(str.isalnum, heading[:200].casefold()))


def _field_named(name: str) -> str:
    if (key := heading_key(name)) != _IGNORE and key not in _FIELD_OF_SPELLING:
        fields = "id, name, aliases, type, definition, alt_ids, popularity, parents, xrefs, preferred or ignore"
        raise ClusterlinkError(f"A column cannot be read as {name!r}. Choose from {fields}.")
    return _FIELD_OF_SPELLING.get(key, _IGNORE)


def plain_columns(cells: list[str], renaming: Renaming) -> Columns | None:
    """For a header with an id and a name, under their usual spellings."""
    keys = renaming.plain_keys(cells)
    if _ID_SPELLINGS.isdisjoint(keys) or "canonical_name" not in (fields := _spelled(keys)):
        return None
    if _EXPORT_HEADINGS.isdisjoint(cells):
        return Columns(_with_all_names(fields, cells, keys, ""))
    fields[_IGNORE] = [column for column, cell in enumerate(cells) if cell in _EXPORT_HEADINGS]
    return Columns(_with_all_names(fields, cells, keys, ""), "export")


def looser_columns(cells: list[str], renaming: Renaming) -> Columns | None:
    """For headings that name their subject, such as CTD's "DiseaseID", or for an id with synonyms alone."""
    keys = renaming.plain_keys(cells)
    fields, key_set = _spelled(keys), set(keys)
    words = [_words(cell, key_set) if key == heading_key(cell) else [] for cell, key in zip(cells, keys, strict=True)]

    def ending_in(*ends: str) -> dict[int, str]:
        """Columns, with the subject that comes before the end."""
        return {
            column: "".join(heading[:-1])
            for column, heading in enumerate(words)
            if 1 < len(heading) < 5 and heading[-1] in ends and heading[0] not in _NOT_THE_SUBJECT
        }

    ids = dict.fromkeys(fields.get("concept_id", [])[:1], "") or ending_in("id", "code", "identifier")
    if next(iter(ids.values()), None) == "hgnc" and not key_set.isdisjoint({"symbol", "approvedsymbol"}):
        return _hgnc_columns(fields | {"concept_id": list(ids)[:1]}, cells, keys)
    names = dict.fromkeys(fields.get("canonical_name", [])[:1], "") or ending_in("name", "term", "label")
    pairs = [(i, [n]) for i in ids for n in names if ids[i] == names[n]]
    pairs = pairs or [(i, [n]) for i in ids for n in _likeliest_names(names, keys)]
    if not names:
        aliases = [column for column, cell in enumerate(cells) if keys[column] and holds_names(cell)]
        known = {*ids, *aliases, *(column for columns in fields.values() for column in columns)}
        if (aliases or "aliases" in fields) and all(column in known for column, key in enumerate(keys) if key):
            pairs = [(i, []) for i in ids]  # with an unknown column, that one might hold the main names
    if len(pairs) != 1:
        return None
    ((id_column, name_columns),) = pairs
    subject = ids[id_column]
    name_columns += fields.get("canonical_name", [])[1:]
    if f"{subject}symbol" in keys:  # a gene goes by its symbol, and may have no name
        name_columns.insert(0, keys.index(f"{subject}symbol"))
    fields |= {"concept_id": [id_column], "canonical_name": name_columns}
    fields["alt_ids"] = fields.get("alt_ids", []) + [
        column for column, key in enumerate(keys) if key == f"alt{subject}ids" != "altids"
    ]
    fields = _with_all_names(fields, cells, keys, subject)
    if subject in _CTD_SUBJECTS and (cells[0].startswith("#") or "parentids" in keys):
        return Columns(fields, None if key_set.isdisjoint({"treenumbers", "biogridids"}) else "CTD", subject.title())
    return Columns(fields)


def _likeliest_names(names: dict[int, str], keys: list[str]) -> list[int]:
    """Of "drug name", "generic name" and "brand name", each is likelier than the next to be the main one."""
    kinds = _SOLE_KINDS.split()
    sole = sorted((column for column in names if names[column] in kinds), key=lambda column: kinds.index(names[column]))
    return [column for column in names if not _NAME_LIST.fullmatch(keys[column])] or sole[:1] or list(names)


def _hgnc_columns(fields: dict[str, list[int]], cells: list[str], keys: list[str]) -> Columns:
    """The complete set, or a custom download. Their many other ids and names are not the gene's own."""
    names = [keys.index(key) for key in ("symbol", "approvedsymbol", "name", "approvedname") if key in keys]
    status = [column for column, key in enumerate(keys) if key == "status"]
    return Columns(
        _with_all_names(fields | {"canonical_name": names, "status": status}, cells, keys, ""), "HGNC", "Gene"
    )


def _with_all_names(
    fields: dict[str, list[int]], cells: list[str], keys: list[str], subject: str
) -> dict[str, list[int]]:
    """A "label" or a "title" beside a name is often no name, and is left to the user."""
    main, rest = fields["canonical_name"][:1], fields["canonical_name"][1:]
    others = [column for column in rest if keys[column] not in ("label", "title")]
    aliases = list(fields.get("aliases", ()))
    taken = {column for columns in fields.values() for column in columns}
    for column, (cell, key) in enumerate(zip(cells, keys, strict=True)):
        if column in taken or not key:
            continue
        if _SOLE_NAME.fullmatch(key) or key == f"{subject}name":
            others.append(column)
        elif holds_names(cell) or re.fullmatch(subject + _SHORT_FORM, key):
            aliases.append(column)
    return fields | {"canonical_name": main, "other_names": others, "aliases": aliases}


def vocabulary_of(heading: str, layout: str | None) -> str | None:
    """The vocabulary whose codes a publisher keeps under this heading."""
    vocabularies = _VOCABULARIES.get(layout or "", {})
    return next((prefix for prefix, starts in vocabularies.items() if heading_key(heading).startswith(starts)), None)


def holds_names(heading: str) -> bool:
    """Whether a heading surely stands for further names of the entity. "Gene symbol" may be another thing's."""
    key = heading_key(heading)
    if holds_no_names(heading) or not _WITHDRAWN.isdisjoint(_words(heading, set())):
        return False
    return bool(_NAME_LIST.fullmatch(key) or _SYNONYMS.search(key))


def holds_no_names(heading: str) -> bool:
    words = _words(heading, set())
    return bool(words and (words[0] in _OTHER_OPENINGS or _OTHER_ENDINGS.fullmatch(words[-1])))


def _words(cell: str, keys: set[str]) -> list[str]:
    """Without capitals to part them, "diseaseid" is two words only beside "diseasename", which keeps "acid" whole."""
    words = [word.lower() for word in _WORD.findall(cell[:40])]
    run_on = re.fullmatch(r"(.+)(id|name)", words[0]) if len(words) == 1 else None
    return list(run_on.groups()) if run_on and {f"{run_on[1]}id", f"{run_on[1]}name"} <= keys else words


def _spelled(keys: list[str]) -> dict[str, list[int]]:
    return {
        field: columns
        for field, spellings in (_SPELLINGS | {_IGNORE: _IGNORE}).items()
        if (columns := [column for spelling in spellings.split() for column, key in enumerate(keys) if key == spelling])
    }
