"""The Rich Release Format of the UMLS Metathesaurus, and of RxNorm."""

import logging
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...errors import bad_input
from ..files import read_lines
from .filters import Filters, check_known
from .hierarchy import Hierarchy
from .records import Placed, entity_at
from .scratch_tables import Groups, Lookup, scratch_database

if TYPE_CHECKING:
    from sqlite3 import Connection

_NAME_COLUMNS = "CUI,LAT,TS,LUI,STT,SUI,ISPREF,AUI,SAUI,SCUI,SDUI,SAB,TTY,CODE,STR,SRL,SUPPRESS,CVF"
_TYPE_COLUMNS = "CUI,TUI,STN,STY,ATUI,CVF"
_COLUMNS = {
    "RXNCONSO": _NAME_COLUMNS,
    "RXNSTY": _TYPE_COLUMNS,
    "RXNCUI": "CUI1,VER_START,VER_END,CARDINALITY,CUI2",
    "MRCONSO": _NAME_COLUMNS,
    "MRSTY": _TYPE_COLUMNS,
    "MRDEF": "CUI,AUI,ATUI,SATUI,SAB,DEF,SUPPRESS,CVF",
    "MRCUI": "CUI1,VER,REL,RELA,MAPREASON,CUI2,MAPIN",
    "MRREL": "CUI1,AUI1,STYPE1,REL,CUI2,AUI2,STYPE2,RELA,RUI,SRUI,SAB,SL,RG,DIR,SUPPRESS,CVF",
    "MRHIER": "CUI,AUI,CXN,PAUI,SAB,RELA,PTR,HCD,CVF",
    "MRFILES": "FIL,DES,FMT,CLS,RWS,BTS",
}
_FILE = re.compile(rf"({'|'.join(_COLUMNS)})\.RRF(\.(?!GZ)[A-Z]{{2}})?(?:\.GZ)?")
_ATOM = re.compile(r"C\w\d+\|[A-Z]{3}\|[PSps]\|(?:[^|]*\|){14}")
_RXNORM_ATOM = re.compile(r"\d+\|[A-Z]{3}\|(?:[^|]*\|){15}")
_RXNORM_SYNONYMS = frozenset({"SY", "TMSY", "PSN", "ET"})  # its other term types are a concept's normal name
_PREFIXES = ("MR", "RXN")  # of the tables of UMLS and of RxNorm
_DEFINERS = frozenset({"NCI_BRIDG", "NCI_NCI-GLOSS", "NCI", "GO", "MSH", "NCI_FDA"})  # the ones that scispaCy prefers
_ALL = "ALL"
_PARENT_OR_CHILD = re.compile(r"PAR\||CHD\|")
_PREFIXED = re.compile(r"[A-Z]+:\d+")  # as the codes of GO, HPO and HGNC are

logger = logging.getLogger(__name__)

Release = dict[str, list[Path]]  # each table's file, or its parts


def looks_like_rrf(first_line: str) -> bool:
    return bool(_ATOM.match(first_line) or _RXNORM_ATOM.match(first_line))


def release_in(folder: Path) -> Release | None:
    """The tables in a folder, in its META or RxNorm's rrf, or in that of the one release that it holds."""
    for patterns in ([], ["[Mm][Ee][Tt][Aa]/", "rrf/"], ["*/META/", "*/rrf/"]):
        places = sorted(place for pattern in patterns for place in folder.glob(pattern)) if patterns else [folder]
        tables = [(prefix, _tables(place, prefix)) for place in places for prefix in _PREFIXES]
        releases = [release for prefix, release in tables if f"{prefix}CONSO" in release]
        if len(releases) > 1:
            raise bad_input(folder, None, "this folder holds several releases of UMLS or RxNorm", "Name one of them")
        if releases:
            return releases[0]
    return None


def release_of(names: Path, first_line: str) -> Release:
    """The tables beside a file of names."""
    prefix = "RXN" if _RXNORM_ATOM.match(first_line) else "MR"
    release = _tables(names.parent, prefix)
    return release if names in release.get(f"{prefix}CONSO", ()) else release | {f"{prefix}CONSO": [names]}


def _tables(folder: Path, prefix: str) -> Release:
    tables: dict[str, dict[str, Path]] = {}
    for path in sorted(folder.glob("*.[Rr][Rr][Ff]*")):
        if (name := _FILE.fullmatch(path.name.upper())) and name[1].startswith(prefix) and path.is_file():
            tables.setdefault(name[1], {}).setdefault(name[2] or "", path)  # an unpacked copy sorts first, and wins
    if "MRREL" in tables:  # MRHIER says the same, and takes longer to read
        tables.pop("MRHIER", None)
    return {table: [parts[""]] if "" in parts else list(parts.values()) for table, parts in tables.items()}


def umls_entities(release: Release, filters: Filters) -> Placed:
    """One entity for each concept that has a name left."""
    rows = _Rows(release, filters)
    source, types = rows.source, f"{rows.prefix}STY"
    if types not in release:
        if filters.semantic_types:
            raise bad_input(source, None, f"semantic types need {types}.RRF", "Put it in the same folder")
        logger.warning("%s: there is no %s.RRF beside it, so the entities have no types.", source, types)
    with scratch_database(source) as database:
        groups = Groups(database, rows)
        hierarchy = _hierarchy(database, release, rows, groups)
        for cui, fields in rows.concepts(groups):
            _, number, name, _ = min(fields["name"])
            record = {
                "concept_id": cui,
                "canonical_name": name,
                "aliases": [alias for _, _, alias, _ in fields["name"]],
                "types": fields["type"],
                "definition": min(fields["definition"], default=[None])[-1],
                "alt_ids": fields["retired"],
                "parents": hierarchy and hierarchy.parents(cui),
                "xrefs": [xref for _, _, _, xref in fields["name"]],
            }
            place = f"{source}, line {number}"
            yield place, entity_at(place, record)


def _hierarchy(database: "Connection", release: Release, rows: "_Rows", groups: Groups) -> Hierarchy | None:
    if "MRREL" in release:
        pairs = rows.related_parents()
    elif "MRHIER" in release:
        pairs = rows.tree_parents(Lookup(database, "atoms", rows.atoms()))
    else:
        return None
    parents = Lookup(database, "parents", pairs)
    kept = Lookup(database, "kept", ((cui, "") for cui, _ in rows.concepts(groups)))
    return Hierarchy(parents.get, lambda cui: bool(kept.get(cui)))


class _Rows:
    """What the tables say of each concept, as (CUI, (field, value)). Names and definitions lead with their rank."""

    def __init__(self, release: Release, filters: Filters) -> None:
        self._release, self._filters = release, filters
        self.prefix = "RXN" if "RXNCONSO" in release else "MR"
        self.source = release[f"{self.prefix}CONSO"][0]
        self._columns = {table: columns.split(",") for table, columns in _COLUMNS.items()}
        for _, (file, columns) in list(self._read("MRFILES", "FIL", "FMT")):
            self._columns[file.upper().removesuffix(".RRF")] = columns.split(",")
        self._foreign_sources: set[str] = set()
        self._wanted_types: set[str] = set()

    def __iter__(self) -> Iterator[tuple[str, tuple[str, Any]]]:
        yield from self._types()
        yield from self._names()
        for number, (cui, source, text, suppress) in self._read("MRDEF", "CUI", "SAB", "DEF", "SUPPRESS"):
            if suppress == "N" and (source := source.upper()) not in self._foreign_sources:
                yield cui, ("definition", (source not in self._filters.sources, source not in _DEFINERS, number, text))
        for _, (retired, relation, cui) in self._read("MRCUI", "CUI1", "REL", "CUI2"):
            if relation == "SY":  # merged, where the other relations point to a different concept
                yield cui, ("retired", retired)
        for _, (retired, heirs, cui) in self._read("RXNCUI", "CUI1", "CARDINALITY", "CUI2"):
            if heirs == "1" and retired != cui:
                yield cui, ("retired", retired)

    def concepts(self, groups: Groups) -> Iterator[tuple[str, dict[str, list[Any]]]]:
        """Those that pass the filters, with the values of each field."""
        for cui, group in groups:
            fields: dict[str, list[Any]] = {"name": [], "type": [], "definition": [], "retired": []}
            for field, value in group:
                fields[field].append(value)
            if fields["name"] and not (self._wanted_types and self._wanted_types.isdisjoint(fields["type"])):
                yield cui, fields

    def related_parents(self) -> Iterator[tuple[str, str]]:
        """Each CUI with a parent. REL is what the second concept is to the first."""
        wanted = ("CUI1", "REL", "CUI2", "SAB", "SUPPRESS")
        for _, (first, relation, second, source, suppress) in self._read("MRREL", *wanted, holding=_PARENT_OR_CHILD):
            if relation in ("PAR", "CHD") and suppress in ("N", "") and self._is_chosen(source):
                yield (first, second) if relation == "PAR" else (second, first)

    def atoms(self) -> Iterator[tuple[str, str]]:
        return ((atom, cui) for _, (atom, cui) in self._read("MRCONSO", "AUI", "CUI"))

    def tree_parents(self, atoms: Lookup) -> Iterator[tuple[str, str]]:
        """MRHIER names a parent by its atom, once for each path to the root."""
        rows = self._read("MRHIER", "CUI", "PAUI", "SAB")
        for (cui, atom), _ in groupby((cui, atom) for _, (cui, atom, source) in rows if self._is_chosen(source)):
            yield from ((cui, parent) for parent in atoms.get(atom) if atom)

    def _is_chosen(self, source: str) -> bool:
        return not self._filters.sources or source.upper() in self._filters.sources

    def _types(self) -> Iterator[tuple[str, tuple[str, Any]]]:
        tuis: dict[str, str] = {}
        for _, (cui, tui, name) in self._read(f"{self.prefix}STY", "CUI", "TUI", "STY"):
            tuis[tui] = tuis[name.upper()] = tui
            yield cui, ("type", tui)
        unknown = [type_ for type_ in self._filters.semantic_types if type_ not in tuis]
        check_known("semantic type", unknown, set(tuis.values()), self.source)
        self._wanted_types = {tuis[type_] for type_ in self._filters.semantic_types}

    def _names(self) -> Iterator[tuple[str, tuple[str, Any]]]:
        path, sources = self.source, self._filters.sources
        languages = [language for language in self._filters.languages if language != _ALL] or ["ENG"]
        is_any_language = _ALL in self._filters.languages
        seen: set[tuple[str, str]] = set()
        ranked_by, rank_of = (
            (("SAB", "TTY"), _rxnorm_rank) if self.prefix == "RXN" else (("TS", "STT", "ISPREF"), _rank)
        )
        atoms = self._read(f"{self.prefix}CONSO", "CUI", "LAT", "SAB", "CODE", "STR", "SUPPRESS", *ranked_by)
        for number, (cui, language, source, code, name, suppress, *marks) in atoms:
            source = source.upper()
            seen.add((source, language))
            order = languages.index(language) if language in languages else len(languages)
            is_chosen = (is_any_language or order < len(languages)) and (not sources or source in sources)
            if is_chosen and suppress in ("N", ""):
                yield cui, ("name", (8 * order + rank_of(marks), number, name, self._xref(source, code)))
        if seen:
            check_known("source", sources, {source for source, _ in seen}, path)
            check_known("language", self._filters.languages or languages, {_ALL, *(lang for _, lang in seen)}, path)
        if not is_any_language:  # MRDEF has no language, but its sources do
            self._foreign_sources = {s for s, _ in seen} - {s for s, language in seen if language in languages}
        if unused := sorted(self._foreign_sources.intersection(sources)):
            message = "%s: %s has no names in %s, and so adds none. Choose its language too."
            logger.warning(message, path, ", ".join(unused), " or ".join(languages))

    def _xref(self, source: str, code: str) -> str:
        if code in ("", "NOCODE") or (self.prefix, source) == ("RXN", "RXNORM"):  # there the code is the id
            return ""
        return code if ":" in code and _PREFIXED.fullmatch(code) else f"{source}:{code}"

    def _read(
        self, table: str, *wanted: str, holding: re.Pattern[str] | None = None
    ) -> Iterator[tuple[int, Sequence[str]]]:
        """`holding` passes over most of a long table before its rows are split."""
        parts, columns = self._release.get(table, []), self._columns[table]
        if not parts:
            return
        if missing := [column for column in wanted if column not in columns]:
            raise bad_input(parts[0], None, f"MRFILES.RRF gives it no column {missing[0]}", "Export all the columns")
        pick = itemgetter(*map(columns.index, wanted))
        for part, number, line in _joined_lines(parts):
            if holding and line.endswith("|\n") and not holding.search(line):
                continue
            cells = line.rstrip().split("|")
            if len(cells) == len(columns) + 1 and not cells[-1]:
                yield number, pick(cells)
            elif table != "MRFILES" and line.strip():  # which may be cut short with no harm
                fault = f"the row has {len(cells) - 1} fields that end in '|', and {table} has {len(columns)}"
                raise bad_input(part, number, fault, "Copy the file from the release again")


def _rank(marks: list[str]) -> int:
    """How far a name is from being the main one, from 0 to 7."""
    status, form, preferred = marks
    return 4 * (status != "P") + 2 * (form != "PF") + (preferred != "Y")


def _rxnorm_rank(marks: list[str]) -> int:
    source, term_type = marks
    return 2 * (source != "RXNORM") + (term_type in _RXNORM_SYNONYMS)


def _joined_lines(parts: list[Path]) -> Iterator[tuple[Path, int, str]]:
    """A release cuts its large tables into parts, and a cut may fall within a line."""
    cut = ""
    for part in parts:
        for number, line in read_lines(part):
            line, cut = cut + line, ""
            if line.endswith("\n") or part is parts[-1]:
                yield part, number, line
            else:
                cut = line
    if cut:
        yield parts[-1], 1, cut
