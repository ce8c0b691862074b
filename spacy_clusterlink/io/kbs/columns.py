"""Which column of a table holds which field."""

import re
from typing import NamedTuple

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
    "preferred": "preferred ispreferred ispref primary isprimary termtype nametype",
}
_ID_SPELLINGS = frozenset(_SPELLINGS["concept_id"].split())
_EXPORT_HEADINGS = frozenset({"other_variants", "nearest_id", "first_document"})
_CTD_SUBJECTS = ("disease", "chemical", "gene", "anatomy")
_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+")
_NOT_THE_SUBJECT = ("alt", "parent", "child", "old", "previous", "replacement", "source", "type", "category", "row")


class Columns(NamedTuple):
    fields: dict[str, list[int]]
    is_export: bool = False
    entity_type: str | None = None  # of every row


def plain_columns(cells: list[str]) -> Columns | None:
    """For a header with an id and a name, under their usual spellings."""
    keys = list(map(heading_key, cells))
    if _ID_SPELLINGS.isdisjoint(keys) or "canonical_name" not in (fields := _spelled(keys)):
        return None
    terms = [column for column in fields["canonical_name"][1:] if keys[column] not in ("label", "title")]
    return Columns(fields | {"term": terms[:1]}, not _EXPORT_HEADINGS.isdisjoint(cells))


def looser_columns(cells: list[str]) -> Columns | None:
    """For headings that name their subject, such as CTD's "DiseaseID", or for an id with synonyms alone."""
    keys = list(map(heading_key, cells))
    fields, key_set = _spelled(keys), set(keys)
    words = [_words(cell, key_set) for cell in cells]

    def ending_in(*ends: str) -> dict[int, str]:
        """Columns, with the subject that comes before the end."""
        found = {i: "".join(each[:-1]) for i, each in enumerate(words) if 1 < len(each) < 5 and each[-1] in ends}
        return {i: subject for i, subject in found.items() if words[i][0] not in _NOT_THE_SUBJECT}

    ids = dict.fromkeys(fields.get("concept_id", [])[:1], "") or ending_in("id", "code", "identifier")
    names = dict.fromkeys(fields.get("canonical_name", [])[:1], "") or ending_in("name", "term", "label")
    aliases = fields.get("aliases", []) + list(ending_in("synonyms", "synonym", "aliases", "alias"))
    pairs = [(i, [n]) for i in ids for n in names]
    known = {*ids, *aliases, *(column for columns in fields.values() for column in columns)}
    if aliases and not names and all(i in known for i, key in enumerate(keys) if key):  # or one may hold the names
        pairs = [(i, []) for i in ids]
    if len(pairs) > 1:
        pairs = [(i, [n]) for i in ids for n in names if ids[i] == names[n]]
    if len(pairs) != 1:
        return None
    ((id_column, name_columns),) = pairs
    subject = ids[id_column]
    fields |= {"concept_id": [id_column], "canonical_name": name_columns, "aliases": list(dict.fromkeys(aliases))}
    fields["alt_ids"] = fields.get("alt_ids", []) + [
        i for i, key in enumerate(keys) if key == f"alt{subject}ids" != "altids"
    ]
    if f"{subject}symbol" in keys:  # a gene goes by its symbol, and may have no name
        fields |= {"canonical_name": [keys.index(f"{subject}symbol")], "aliases": name_columns + fields["aliases"]}
    is_ctd = subject in _CTD_SUBJECTS and (cells[0].startswith("#") or "parentids" in keys)
    return Columns(fields, entity_type=subject.title() if is_ctd else None)


def _words(cell: str, keys: set[str]) -> list[str]:
    """Without capitals to part them, "diseaseid" is two words only beside "diseasename", which keeps "acid" whole."""
    words = [word.lower() for word in _WORD.findall(cell[:40])]
    run_on = re.fullmatch(r"(.+)(id|name|synonyms)", words[0]) if len(words) == 1 else None
    if run_on and (run_on[2] == "synonyms" or {f"{run_on[1]}id", f"{run_on[1]}name"} <= keys):
        return list(run_on.groups())
    return words


def _spelled(keys: list[str]) -> dict[str, list[int]]:
    return {
        field: found
        for field, spellings in _SPELLINGS.items()
        if (found := [i for spelling in spellings.split() for i, key in enumerate(keys) if key == spelling])
    }
