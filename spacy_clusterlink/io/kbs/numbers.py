"""A table's popularity. "1.500" is 1.5 to some and 1500 to others, so a whole column must show which it means."""

import logging
import math
import re
from array import array
from collections import Counter

import numpy as np

from ..tables import heading_key
from .lists import is_missing

_MARKS = ".,"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    """Groups have three digits, or two as in India's 1,23,456."""
    gap = f"[{thousands}'’_\\s]"
    whole = rf"[1-9]\d{{0,2}}(?:{gap}\d{{3}})+|[1-9]\d?(?:{gap}\d\d)+{gap}\d{{3}}|\d+|(?=[{decimal}]\d)"
    return re.compile(rf"\+?({whole})(?:[{decimal}](\d*))?([eE][-+]?\d+)?\s*(%?)")


_PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}

logger = logging.getLogger(__name__)


class NumberCell(str):
    """A workbook's cell as it is shown, with the number that it holds."""

    number: float | None = None


def readings(cell: str | float) -> dict[str, float]:
    """The cell's number from 0, for each decimal mark with which it is one."""
    if not isinstance(cell, str) or (cell.isdecimal() and len(cell) < 300):
        return dict.fromkeys(_MARKS, float(cell)) if 0 <= float(cell) < math.inf else {}
    numbers = {}
    for mark, pattern in _PATTERNS.items():
        if len(cell) < 300 and (parts := pattern.fullmatch(cell)):
            whole, fraction, power, percent = parts.groups("")
            numbers[mark] = float(f"0{''.join(filter(str.isdecimal, whole))}.{fraction}{power}") / (
                100 if percent else 1
            )
    return {mark: number for mark, number in numbers.items() if number < math.inf}


class NumberColumn:
    """Call `see` for every row, then `settle`, and then `number` if the column `holds_numbers`."""

    def __init__(self, heading: str) -> None:
        self._heading, self._key = heading.strip(), heading_key(heading)
        self._cells: Counter[str] = Counter()  # by their decimal mark, or as "plain", "doubtful" or "text"
        self._first: dict[str, tuple[str, str]] = {}  # the place and text of the first such cell
        self._decimal_mark = "."
        self._has_digits = self._has_round_doubts = False
        self._priors = array("q"), array("d")  # hashes of ids, since there may be millions, and their numbers
        self.holds_numbers = False
        self.is_for_each_name = False  # whether it holds P(entity | the row's name)

    def see(self, place: str, id_: str, cell: str | float) -> None:
        if not (numbers := readings(cell)):
            if is_missing(cell := str(cell)):
                return
            kind = "text"
            self._has_digits |= any(map(str.isdecimal, cell))
        elif len(numbers) == 1:
            (kind,) = numbers
        else:
            kind = "plain" if numbers["."] == numbers[","] else "doubtful"
            self._has_round_doubts |= kind == "doubtful" and str(cell).endswith("0")
        self._cells[kind] += 1
        self._first.setdefault(kind, (place, str(cell)))
        if numbers and self._key == "prior":
            self._priors[0].append(hash(id_))
            self._priors[1].append(min(numbers.values()))

    def settle(self) -> None:
        texts = self._cells["text"]
        self.holds_numbers = self._cells.total() - texts >= max(1, texts)
        if self.holds_numbers:
            self._settle_mark()
            self._settle_priors()
        if texts and self.holds_numbers:
            others = f", as are {texts - 1:,} more" if texts > 1 else ""
            self._warn("text", f"is no number from 0, and is read as empty{others}. Write a number such as 1500")
        elif texts and (texts < self._cells.total() or self._has_digits or self._key == "popularity"):
            # Words alone, such as a frequency of "daily", were never meant as a popularity.
            cure = f"Write numbers such as 1500, or give 'clusterlink index' --columns '{self._heading}=ignore'"
            self._warn("text", f"is no number from 0, nor are most cells, so the column is left out. {cure}")

    def _settle_mark(self) -> None:
        shown = [mark for mark in _MARKS if self._cells[mark]]
        if len(shown) == 1:
            self._decimal_mark = shown[0]
        elif self._cells["doubtful"]:
            cell, counts_people = self._first["doubtful"][1], self._key == "population"
            # What writes 8.000 for eight would not write 950 beside it.
            if "." in cell and (counts_people or (self._has_round_doubts and self._cells["plain"])):
                self._decimal_mark = ","
            if shown or not counts_people:
                cure = "If that is wrong, write the numbers with a decimal point and no mark between thousands"
                self._warn("doubtful", f"is read as {self.number(cell):g}. {cure}")

    def _settle_priors(self) -> None:
        """A prior that differs between the rows of an entity is that of each row's name."""
        ids, priors = map(np.asarray, self._priors)
        order = np.argsort(ids)
        differs = (np.diff(ids[order]) == 0) & (np.diff(priors[order]) != 0)
        self.is_for_each_name = bool(differs.any() and priors.max() <= 1)

    def _warn(self, kind: str, outcome: str) -> None:
        place, cell = self._first[kind]
        logger.warning("%s: in the column %r, %r %s.", place, self._heading, cell[:80], outcome)

    def number(self, cell: str | float) -> float | None:
        numbers = readings(cell)
        return numbers.get(self._decimal_mark, next(iter(numbers.values()), None))
