"""A table's parents. People write them as ids, as former ids or as names, so each is looked up among the rows."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..tables import heading_key
from .lists import bar_items, is_missing

_OBO_COMMENT = re.compile(r"\s+!\s.*")  # as in "HP:0000118 ! Phenotypic abnormality"
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_NUMBER = re.compile(r"(?:0(?=\d))*+(\d+)(?:[.,]0+)?")  # spreadsheets drop an id's zeros, and pandas writes 7 as 7.0
_CODE = re.compile(r"\S*[\d:]\S*|[A-Z][A-Z_.-]*")
_ROOT_MARKS = frozenset({"0", "0.0", "-1", "-1.0", "none", "root"})
_FLAGS = frozenset({"yes", "no", "true", "false", "y", "n"})
_SEPARATORS = (";", ",", None)  # the last is white space
_MAX_NAMESAKES = 3  # enough to tell that a name is ambiguous, though one bearer is the child itself

logger = logging.getLogger(__name__)

Row = tuple[str, str, list[str]]  # an id, its name and its alt ids


class Parents:
    """Call `see` for every cell, then `settle`, then `ids` for every cell, and then `report`."""

    def __init__(self) -> None:
        self._items: set[str] = set()  # a table has far fewer distinct parents than rows
        self._ids: set[str] = set()
        self._other_ids: dict[str, set[str]] = defaultdict(set)
        self._names: dict[str, set[str]] = defaultdict(set)
        self._faults: dict[str, tuple[str, str, str]] = {}  # the place, heading and item of the first of each kind

    def see(self, cell: str) -> None:
        self._items.update(_items(cell))

    def settle(self, ids: Iterable[str], rows: Iterable[Row]) -> None:
        """The rows are read only if some parent is not among the ids."""
        if not self._items:
            return
        wanted = {piece for item in self._items for piece in _pieces(item)}
        self._ids = wanted.intersection(ids)
        unknown = {piece for item in self._items if not self._is_list_of_ids(item) for piece in _pieces(item)}
        if not unknown:
            return
        other_ids, names = set(map(_loose_id, unknown)), set(map(_loose_name, unknown))
        for id_, name, alt_ids in rows:
            for key in other_ids.intersection(map(_loose_id, [id_, *alt_ids])):
                self._other_ids[key].add(id_)
            if (key := _loose_name(name)) in names and len(self._names[key]) < _MAX_NAMESAKES:
                self._names[key].add(id_)

    def _is_list_of_ids(self, item: str) -> bool:
        return item in self._ids or self._ids.issuperset(re.split(r"\s*[;,]\s*", item))

    def ids(self, place: str, child: str, heading: str, cell: str) -> list[str]:
        parents: list[str] = []
        for piece in (piece for item in _items(cell) for piece in self._split(item, heading)):
            meant = self._meant(piece)
            if len(others := meant - {child}) == 1:
                parents += others
            elif others:
                self._faults.setdefault("several", (place, heading, piece))
            elif meant or is_missing(piece) or piece.lower() in _ROOT_MARKS:
                continue
            elif self._is_outside_id(piece, heading):
                parents.append(re.sub(r"^(\d+)\.0$", r"\1", piece))
            else:
                self._faults.setdefault("none", (place, heading, piece))
        return parents

    def _meant(self, piece: str) -> set[str]:
        if piece in self._ids:
            return {piece}
        return self._other_ids.get(_loose_id(piece)) or self._names.get(_loose_name(piece), set())

    def _is_outside_id(self, piece: str, heading: str) -> bool:
        """Whether a parent that has no row is an id, which its children can share."""
        if heading_key(heading).endswith(("id", "ids")):
            return True
        has_ids = len(self._ids) > len(self._names)
        return piece.lower() not in _FLAGS and bool(_CODE.fullmatch(piece) or (has_ids and " " not in piece))

    def _split(self, item: str, heading: str, separators: tuple[str | None, ...] = _SEPARATORS) -> list[str]:
        """A name may hold any separator, so an item stays whole unless its parts make more sense."""
        if not separators or self._meant(item):
            return [item]
        separator, rest = separators[0], separators[1:]
        parts = _parts(item, separator)
        if separator == ",":
            is_list = all(self._meant(part) or self._is_outside_id(part, heading) for part in parts)
        else:
            is_list = separator == ";" or all(part in self._ids or ":" in part for part in parts)
        return [piece for part in (parts if is_list else [item]) for piece in self._split(part, heading, rest)]

    def report(self) -> None:
        outcomes = {
            "several": "may mean several entities. Such parents are left out. Write the parent's id",
            "none": "is no row's id or name. Such parents are left out. Give each a row, or head ids 'parent id'",
        }
        for kind, (place, heading, piece) in self._faults.items():
            logger.warning("%s: in the column %r, %r %s.", place, heading.strip(), piece[:80], outcomes[kind])


def _items(cell: str) -> list[str]:
    if formula := _TEXT_FORMULA.fullmatch(cell):
        cell = formula[1]
    elif cell.startswith("[") and cell.endswith("]") and "'" not in cell and '"' not in cell:
        cell = cell[1:-1]  # a printed list of numbers
    items = (_OBO_COMMENT.sub("", item) if "!" in item else item for item in bar_items(cell))
    return list(filter(None, map(str.strip, items)))


def _parts(item: str, separator: str | None) -> list[str]:
    return list(filter(None, map(str.strip, item.split(separator))))


def _pieces(item: str, separators: tuple[str | None, ...] = _SEPARATORS) -> Iterator[str]:
    """The item, and whatever it may be split into."""
    yield item
    for position, separator in enumerate(separators, 1):
        if (parts := _parts(item, separator)) != [item]:
            for part in parts:
                yield from _pieces(part, separators[position:])


def _loose_id(text: str) -> str:
    return number[1] if (number := _NUMBER.fullmatch(text := text.strip())) else text


def _loose_name(text: str) -> str:
    return " ".join(text.casefold().split())
