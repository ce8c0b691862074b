"""GeoNames' places, countries and divisions. A place's parents follow from its country and admin codes."""

from functools import lru_cache
from pathlib import Path
from typing import Any

from .geonames_files import COUNTRIES, DIVISIONS, PLACES, Layout, rows_of
from .numbers import readings
from .records import Placed, entity_at

_CONTINENTS = {
    "AF": "6255146",
    "AS": "6255147",
    "EU": "6255148",
    "NA": "6255149",
    "SA": "6255150",
    "OC": "6255151",
    "AN": "6255152",
}
# How many codes name the unit that a place of this kind is. Historical units, such as ADM1H, contain nothing.
_DEPTHS = dict.fromkeys(("PCLI", "PCLD", "PCLF", "PCLS", "PCLIX", "PCL"), 1) | {f"ADM{n}": n + 1 for n in range(1, 5)}
_NO_CODE = ("", "00")
_SHARED_DEPTH = 3  # a unit below the second level gets no stand-in
_CACHED = 10_000

Codes = tuple[str, ...]  # the country's, and then those of its divisions


def geonames_entities(path: Path, layout: Layout, code_files: dict[Path, Layout]) -> Placed:
    units = _Units(code_files)
    if layout is PLACES:
        units.add_rows_of(path)
    record_of = {PLACES: _place, COUNTRIES: _country, DIVISIONS: _division}[layout]
    for place, cells in rows_of(path, layout):
        if layout is PLACES or cells[layout.width - 1].strip():  # a former country may have no id
            yield place, entity_at(place, record_of(cells, units))


class _Units:
    """Countries and divisions by their joined codes, such as "US.TX". Of the whole dump, only these are held."""

    def __init__(self, code_files: dict[Path, Layout]) -> None:
        self._ids: dict[str, str] = {}
        self._continents: dict[str, str | None] = {}
        self._in_file: set[str] = set()  # ids
        self.above = lru_cache(_CACHED)(self._above)
        for path, layout in code_files.items():
            for _, cells in rows_of(path, layout):
                if id_ := cells[layout.width - 1].strip():
                    self._ids[cells[0]] = id_
                if layout is COUNTRIES:
                    self._continents[cells[0]] = _CONTINENTS.get(cells[8])

    def add_rows_of(self, path: Path) -> None:
        """A unit's row may follow those of the places within it, so the file is read twice."""
        lesser_countries: dict[str, str] = {}  # a dependency may bear the code of its state
        for _, cells in rows_of(path, PLACES, holding="\tA\t"):
            if key := _own_key(cells):
                is_lesser = "." not in key and cells[7] != "PCLI"
                (lesser_countries if is_lesser else self._ids).setdefault(key, cells[0])
                self._in_file.add(cells[0])
        for key, id_ in lesser_countries.items():
            self._ids.setdefault(key, id_)

    def is_named(self, key: str, id_: str) -> bool:
        return self._ids.get(key) == id_

    def continent(self, country: str) -> str | None:
        return self._continents.get(country)

    def _above(self, codes: Codes) -> tuple[str, ...]:
        """The smallest division that has a row. Failing that, every level is a parent, since no row joins them."""
        keys = {depth: ".".join(codes[:depth]) for depth in range(len(codes), 0, -1) if codes[0] and codes[depth - 1]}
        for depth, key in keys.items():
            if depth > 1 and self._ids.get(key) in self._in_file:
                return (self._ids[key],)
        known = (key for depth, key in keys.items() if depth <= _SHARED_DEPTH and codes[depth - 1] not in _NO_CODE)
        return tuple(self._ids.get(key, key) for key in known)


def _codes(cells: list[str]) -> Codes:
    return cells[8].strip().upper(), *cells[10:14]


def _own_key(cells: list[str]) -> str | None:
    depth = _DEPTHS.get(cells[7])
    return ".".join(codes) if depth and (codes := _codes(cells)[:depth])[-1] and codes[0] else None


def _place(cells: list[str], units: _Units) -> dict[str, Any]:
    id_, name, ascii_name, other_names = cells[:4]
    codes, key = _codes(cells), _own_key(cells)
    if units.is_named(codes[0], id_):
        key, parents = codes[0], [units.continent(codes[0])]
    else:
        depth = max(1, _DEPTHS.get(cells[7], len(codes) + 1) - 1)
        parents = [parent for parent in units.above(codes[:depth]) if parent != id_]
    return {
        "concept_id": id_,
        "canonical_name": name.strip() or ascii_name,
        "aliases": [ascii_name, *_other_names(other_names)],
        "types": cells[6:8],
        "alt_ids": [key] if key and units.is_named(key, id_) else None,
        "popularity": _population(cells[14]),
        "parents": parents,
    }


def _other_names(cell: str) -> list[str]:
    """A spreadsheet puts quotes around a cell that has commas."""
    if cell.startswith('"') and cell.endswith('"') and '"' not in cell[1:-1].replace('""', ""):
        cell = cell[1:-1].replace('""', '"')
    return cell.split(",")


def _country(cells: list[str], _: _Units) -> dict[str, Any]:
    return {
        "concept_id": cells[16],
        "canonical_name": cells[4],
        "types": ["A"],
        "alt_ids": [cells[0]],
        "popularity": _population(cells[7]),
        "parents": [_CONTINENTS.get(cells[8])],
    }


def _division(cells: list[str], units: _Units) -> dict[str, Any]:
    key, name, ascii_name, id_ = cells[:4]
    codes = tuple(key.split(".", 2))
    return {
        "concept_id": id_,
        "canonical_name": name.strip() or ascii_name,
        "aliases": [ascii_name],
        "types": ["A", f"ADM{len(codes) - 1}"],
        "alt_ids": [key],
        "parents": units.above(codes[:-1]),
    }


def _population(cell: str) -> float | None:
    """GeoNames writes 0 where it does not know."""
    return max(readings(cell.strip()).values(), default=0) or None  # people are whole, so 1.500 is 1500
