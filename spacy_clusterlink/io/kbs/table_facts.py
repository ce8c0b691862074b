"""What a table says of an entity beside its names: its popularity, its parents and its xrefs."""

from typing import Any

from ...types import Record
from ..tables import heading_key
from .columns import Columns, vocabulary_of
from .lists import ListColumn, is_missing
from .numbers import NumberCell, NumberColumn
from .parents import Parents


class Facts:
    """Call `see` for every row, then `settle`, and then `fields`."""

    def __init__(self, headings: list[str], columns: Columns, separator: str | None, parents: Parents) -> None:
        self._headings, self._parents, fields = headings, parents, columns.fields
        self._numbers = {column: NumberColumn(headings[column]) for column in fields.get("popularity", ())}
        # Beside "parent id", a column "parent" repeats the same parents by their names.
        named = fields.get("parents", [])
        has_ids = any(heading_key(headings[column]).startswith("parentid") for column in named)
        self._parent_columns = [
            column for column in named if not (has_ids and heading_key(headings[column]) in ("parent", "parents"))
        ]
        vocabularies = {column: vocabulary_of(heading, columns.layout) for column, heading in enumerate(headings)}
        self._prefixes = {column: f"{name}:" for column, name in vocabularies.items() if name}
        self._xrefs = {column: ListColumn("xrefs", headings[column], separator) for column in fields.get("xrefs", ())}
        self._xrefs |= {column: ListColumn("xrefs", headings[column], ",") for column in self._prefixes}

    def see(self, place: str, id_: str, cells: list[str]) -> list[Any]:
        """The row's cells that `fields` needs, as JSON values."""
        kept: list[Any] = []
        for column, numbers in self._numbers.items():
            cell = cells[column]
            kept.append(cell.number if isinstance(cell, NumberCell) and cell.number is not None else cell.strip())
            numbers.see(place, id_, kept[-1])
        for column in self._parent_columns:
            kept.append(cells[column].strip())
            self._parents.see(kept[-1])
        for column, lists in self._xrefs.items():
            kept.append(cells[column].strip())
            lists.see(place, id_, "", kept[-1])
        return kept

    def settle(self) -> None:
        for numbers in self._numbers.values():
            numbers.settle()
        for lists in self._xrefs.values():
            lists.settle()

    def fields(self, place: str, record: Record) -> Record:
        """Columns of numbers may be on different scales, so only the first gives the popularity."""
        cells, facts = iter(record["facts"]), dict[str, Any]()
        for numbers, cell in zip(self._numbers.values(), cells, strict=False):
            if numbers.holds_numbers:
                facts.setdefault("popularity", number := numbers.number(cell))
                if numbers.is_for_each_name and number is not None:
                    names = [name for name in record["aliases"] if name.strip()] or [record["canonical_name"]]
                    facts["priors"] = dict.fromkeys(names, min(1.0, number))
        for column, cell in zip(self._parent_columns, cells, strict=False):
            ids = self._parents.ids(place, record["concept_id"], self._headings[column], cell)
            facts.setdefault("parents", []).extend(ids)
        for (column, lists), cell in zip(self._xrefs.items(), cells, strict=False):
            codes = (code for code in map(str.strip, lists.items(cell)) if not is_missing(code))
            if prefix := self._prefixes.get(column):
                codes = (prefix + code.removesuffix(".0") for code in codes)  # as pandas writes a number
            facts.setdefault("xrefs", []).extend(codes)
        return facts
