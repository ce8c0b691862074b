"""Split a table's cells into lists. Names hold commas too, so a whole column must show what its separator is."""

import ast
import json
import logging
import re
import warnings
from array import array
from collections import Counter
from contextlib import suppress

import numpy as np

from ...entity import MAX_NAME_LENGTH
from ...errors import bad_input
from .commas import Look, look_of_codes, look_of_names

SEPARATORS = ("|", ";", ",")  # the later, the likelier to be part of a name

_STRING = re.compile(r""" '(?:[^'\\\n]|\\.)*+' | "(?:[^"\\\n]|\\.)*+" """, re.VERBOSE)
_PRINTED_LIST = re.compile(rf"\s*\[\s*+(?:(?:{_STRING.pattern})[,\s]*+)*+\]\s*", re.VERBOSE)
_QUOTED_LIST = re.compile(r'"[^"]*+"(?:\s*+,\s*+"[^"]*+")*+')
_MISSING = frozenset({"N/A", "#N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "\\N", "<NA>", "-"})
_MISSING_IN_R = "NA"  # also noradrenaline
# What a separator does not split: "&amp;", and the places in "1,2-diol" or "N,N-dimethyl". Nor anything in brackets.
_MARK = re.compile(r"&#?\w+;|\b(?:\d+[a-zA-Z]?|[a-zA-Zα-ω]|alpha|beta|cis|trans)['′]*,(?=\S)|[()\[\]{};,]")
_SUBTITLE = re.compile(r"; (?:or|and)\b")
_PLURAL = re.compile(r"(?<!alia)s\b|\b(?:aka|a\.k\.a)\b", re.IGNORECASE)
_LISTS_FOR_A_NAME, _NAMES_FOR_A_LIST = 10, 3  # how many cells outweigh one. A wrong split does the more harm.
_CURE = "Put '|' between names, or give 'clusterlink index' --separator '{}' to split there, or --separator '|' not to"

logger = logging.getLogger(__name__)


class ListColumn:
    """Call `see` for every row, then `settle`, and then `items`. `separators` that are known need no evidence."""

    def __init__(self, field: str, heading: str, separators: str | None) -> None:
        self.field, self._heading, self._known = field, heading.strip(), separators
        self._holds_names = field in ("aliases", "other_names")
        self._separators = [mark for mark in separators or "" if mark != "|"]  # bars always separate
        self._cells: Counter[str | Look] = Counter()  # by their first of SEPARATORS, or for commas by their look
        self._first: dict[str | Look, tuple[str, str]] = {}  # the place and text of the first such cell
        self._commas_are_text = False
        self._ids = array("q")  # hashes, since there may be millions
        self._places_of_na: list[str] = []
        self._has_empty_cells = False

    def see(self, place: str, id_: str, name: str, cell: str) -> None:
        self._has_empty_cells |= not cell
        if cell == _MISSING_IN_R:
            self._places_of_na[1:] = [place]
        if not cell or self._known or _spelled_out(cell) is not None:
            return
        self._ids.append(hash(id_))
        held = [mark for mark in SEPARATORS if mark in cell and (mark == "|" or len(_split(cell, mark)) > 1)]
        self._commas_are_text |= "," in held[1:]
        if ";" in held:
            self._first.setdefault(";", (place, cell))
        if held == [","]:
            look = look_of_names(_split(cell, ","), name) if self._holds_names else look_of_codes(_split(cell, ","))
            self._cells[look] += 1
            self._first.setdefault(look, (place, cell))
        elif held and not _SUBTITLE.search(cell):
            self._cells[held[0]] += 1

    def settle(self) -> None:
        if len(self._places_of_na) == 1 and not self._has_empty_cells and self.field == "aliases":
            logger.warning("%s: 'NA' is read as an alias. If it means none, leave the cell empty.", *self._places_of_na)
        if self._known:
            return
        further_rows = len(self._ids) - len(np.unique(self._ids)) if self._holds_names else 0
        if self._cells[";"] >= max(1, self._cells["|"], further_rows):
            self._separators.append(";")
        else:
            self._warn(";", "is not split", ";")
        self._settle_commas(self._cells["|"] + self._cells[";"], further_rows)

    def _settle_commas(self, other_lists: int, further_rows: int) -> None:
        cells = self._cells
        is_plural = not self._holds_names or bool(_PLURAL.search(self._heading))
        with_commas = sum(cells[look] for look in Look)
        lists = cells[Look.LIST] + (cells[Look.LIKELY_LIST] // 2 if is_plural else 0)
        names = cells[Look.NAME] + cells[Look.LIKELY_NAME]
        if not is_plural and further_rows >= with_commas:  # a row for each name
            if lists > names:
                self._warn(",", "is not split", Look.LIST)
        elif self._commas_are_text or max(other_lists, further_rows) > with_commas:
            if lists + cells[Look.LIKELY_LIST] > names:
                self._warn(",", "is not split", Look.LIST, Look.LIKELY_LIST)
        elif lists and lists >= _LISTS_FOR_A_NAME * (names + cells[Look.INVERTED]):
            self._separators.append(",")
            self._warn(",", "is split, as the other cells are", Look.NAME, Look.LIKELY_NAME, Look.INVERTED)
        elif not self._holds_names:
            return
        elif not lists and other_lists == with_commas:
            self._warn(",", "is not split", Look.LIKELY_LIST, Look.UNCLEAR)
        elif not is_plural or further_rows == with_commas or names >= max(1, _NAMES_FOR_A_LIST * lists):
            doubts = () if cells[Look.NAME] else (Look.UNCLEAR, Look.LIKELY_NAME)
            self._warn(",", "is not split", Look.LIST, Look.LIKELY_LIST, *doubts)
        else:
            place, cell = next(self._first[look] for look in reversed(Look) if look in self._first)
            fault = f"in the column {self._heading!r}, {cell[:80]!r} may be one name or several"
            raise bad_input(place, None, fault, _CURE.format(",") + ". A '|' at the end of this cell keeps it whole")

    def _warn(self, mark: str, outcome: str, *kinds: str | Look) -> None:
        """Names a cell of the first of these kinds that the column has."""
        for place, cell in [self._first[kind] for kind in kinds if kind in self._first][:1]:
            message = "%s: in the column %r, %r %s. %s."
            logger.warning(message, place, self._heading, cell[:80], outcome, _CURE.format(mark))

    def items(self, cell: str) -> list[str]:
        if cell in _MISSING or (cell == _MISSING_IN_R and len(self._places_of_na) > 1):
            return []
        if (items := _spelled_out(cell)) is not None:
            return items
        items = _between_bars(cell)
        for separator in self._separators:
            if separator in cell:
                items = [part for item in items for part in _split(item, separator)]
        return items


def is_missing(cell: str) -> bool:
    """For a cell that holds no names, so that "NA" is none."""
    return not cell or cell in _MISSING or cell == _MISSING_IN_R


def bar_items(cell: str) -> list[str]:
    """The cell, split only where no name could go on."""
    return _between_bars(cell) if (items := _spelled_out(cell)) is None else items


def _between_bars(cell: str) -> list[str]:
    return cell.replace("\n", "|").split("|")


def _split(cell: str, separator: str) -> list[str]:
    parts, start, depth = [], 0, 0
    for mark in _MARK.finditer(cell):
        if mark.start() - start > MAX_NAME_LENGTH:
            break  # this name will be refused
        if mark[0] == separator and not depth:
            parts.append(cell[start : mark.start()])
            start = mark.end()
        depth = max(0, depth + (mark[0] in "([{") - (mark[0] in ")]}"))
    return [*parts, cell[start:]]


def _spelled_out(cell: str) -> list[str] | None:
    """pandas writes a list as Python or NumPy prints it, databases as JSON, and HGNC as quoted names."""
    if cell.startswith("[") and _PRINTED_LIST.fullmatch(cell):
        with suppress(SyntaxError, ValueError):
            return list(map(_unquoted, _STRING.findall(cell)))
    if cell.startswith('"') and _QUOTED_LIST.fullmatch(cell):
        return "|".join(cell.split('"')[1::2]).split("|")
    return None


def _unquoted(string: str) -> str:
    try:
        text: str = json.loads(string)
    except ValueError:
        with warnings.catch_warnings(action="ignore"):  # of unknown escapes
            text = ast.literal_eval(string)
    return text.encode().decode()  # half of a character raises
