"""Split a table's cells into lists. Names hold commas too, so a whole column must show what its separator is."""

import ast
import json
import logging
import re
import warnings
from array import array
from collections import Counter
from contextlib import suppress
from itertools import combinations

import numpy as np

from ...entity import MAX_NAME_LENGTH
from ...errors import bad_input
from ...text.normalize import FUNCTION_WORDS, content_words, is_acronym, is_marker

SEPARATORS = ("|", ";", ",")  # the later, the likelier to be part of a name

_STRING = re.compile(r""" '(?:[^'\\\n]|\\.)*+' | "(?:[^"\\\n]|\\.)*+" """, re.VERBOSE)
_PRINTED_LIST = re.compile(rf"\s*\[\s*+(?:(?:{_STRING.pattern})[,\s]*+)*+\]\s*", re.VERBOSE)
_QUOTED_LIST = re.compile(r'"[^"]*+"(?:\s*+,\s*+"[^"]*+")*+')
_MISSING = frozenset({"N/A", "#N/A", "n/a", "NaN", "nan", "NULL", "null", "None", "\\N", "<NA>", "-"})
_MISSING_IN_R = "NA"  # also noradrenaline
# What a separator does not split: "&amp;", and the places in "1,2-diol" or "N,N-dimethyl". Nor anything in brackets.
_MARK = re.compile(r"&#?\w+;|\b(?:\d+[a-zA-Z]?|[a-zA-Zα-ω]|alpha|beta)['′]*,(?=\S)|[()\[\]{};,]")
_QUALIFIERS = FUNCTION_WORDS | {
    "with",
    "without",
    "not",
    "type",
    "nos",
    "nec",
    "unspecified",
    "inc",
    "ltd",
    "llc",
    "jr",
}
_NUMBERING = re.compile(r"[IVX]{1,4}|\d+[A-Za-z]")
_SYMBOL = re.compile(r"[A-Za-z]{1,2}\d{1,4}")
# A cell's vote on its commas. They separate if the column's votes add up to that of one list, and to half the cells.
_LIST, _LIKELY_LIST, _UNSURE, _ONE_NAME = 1, 0.5, 0, -10

logger = logging.getLogger(__name__)


class ListColumn:
    """Call `see` for every row, then `settle`, and then `items`. `separators` that are known need no evidence."""

    def __init__(self, field: str, heading: str, separators: str | None) -> None:
        self.field, self._heading, self._known = field, heading.strip(), separators
        self._separators = [mark for mark in separators or "" if mark != "|"]  # bars always separate
        self._alone: Counter[str] = Counter()  # the cells in which each separator is the first of SEPARATORS to occur
        self._within: set[str] = set()  # the separators that occur beside an earlier one, and so are text
        self._votes = 0.0
        self._doubted: tuple[float, str, str] | None = None  # the lowest vote, with its place and cell
        self._ids, self._cells = array("q"), array("q")  # hashes, since there may be millions
        self._places_of_na: list[str] = []
        self._has_empty_cells = False

    def see(self, place: str, id_: str, name: str, cell: str) -> None:
        self._has_empty_cells |= not cell
        if cell == _MISSING_IN_R:
            self._places_of_na[1:] = [place]
        if not cell or self._known or _spelled_out(cell) is not None:
            return
        self._ids.append(hash(id_))
        self._cells.append(hash((id_, cell)))
        undecided = (mark for mark in SEPARATORS if mark in cell and mark not in self._within)
        if not (held := [mark for mark in undecided if mark == "|" or len(_split(cell, mark)) > 1]):
            return
        self._alone[held[0]] += 1
        self._within.update(held[1:])
        if held[0] == ",":
            parts = _split(cell, ",")
            vote = _vote_on_names(parts, name) if self.field == "aliases" else _vote_on_codes(parts)
            self._votes += vote
            if not self._doubted or vote < self._doubted[0]:
                self._doubted = vote, place, cell

    def settle(self) -> None:
        if len(self._places_of_na) == 1 and not self._has_empty_cells and self.field == "aliases":
            logger.warning("%s: 'NA' is read as an alias. If it means none, leave the cell empty.", *self._places_of_na)
        if self._known:
            return
        stronger = self._alone["|"]
        if self._alone[";"] > stronger and ";" not in self._within and not self._has_a_row_for_each_name(";"):
            self._separators.append(";")
            stronger += self._alone[";"]
        if self._alone[","] <= stronger or "," in self._within or self._has_a_row_for_each_name(","):
            return
        if self._votes >= max(_LIST, self._alone[","] / 2):
            self._separators.append(",")
        elif self.field == "aliases" and not stronger and self._doubted:
            _, place, cell = self._doubted
            fault = f"in the column {self._heading!r}, {cell[:80]!r} may be one name or several"
            cure = (
                "Put '|' between names, and at the end of this cell. "
                "Or give 'clusterlink index' --separator ',' to split on commas, or --separator '|' not to"
            )
            raise bad_input(place, None, fault, cure)

    def items(self, cell: str) -> list[str]:
        if cell in _MISSING or (cell == _MISSING_IN_R and len(self._places_of_na) > 1):
            return []
        if (items := _spelled_out(cell)) is not None:
            return items
        items = cell.replace("\n", "|").split("|")
        for separator in self._separators:
            if separator in cell:
                items = [part for item in items for part in _split(item, separator)]
        return items

    def _has_a_row_for_each_name(self, separator: str) -> bool:
        further_rows = len(np.unique(self._cells)) - len(np.unique(self._ids))
        is_singular = not self._heading.lower().endswith("s")
        return self.field == "aliases" and further_rows >= (1 if is_singular else self._alone[separator])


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


def _vote_on_names(parts: list[str], name: str) -> float:
    """Whether the parts between a cell's commas are names, or one name that has been turned about."""
    if len(parts := [part.strip() for part in parts[:20] if part.strip()]) < 2:
        return _UNSURE
    words, own = [set(content_words(part)) for part in parts], set(content_words(name))
    has_qualifier = any(part.split()[0].rstrip(".").lower() in _QUALIFIERS for part in parts[1:])
    if has_qualifier or any(is_marker(part.lower()) or _NUMBERING.fullmatch(part) for part in parts[1:]):
        return _ONE_NAME  # "Diabetes Mellitus, Type 2"
    if any(left & right for left, right in combinations(words, 2)):
        return _LIST  # "stomach ulcer, gastric ulcer"
    if own and own <= set().union(*words) and not any(own <= part for part in words):
        return _ONE_NAME  # "Carcinoma, Renal Cell" beside "renal cell carcinoma"
    if len(words[0]) == 1 and words[0] < own:
        return _UNSURE  # "Block, AV" beside "heart block"
    acronyms = [part for part in parts if is_acronym(part) or _SYMBOL.fullmatch(part)]
    if acronyms and (not "".join(parts).isupper() or sum(len(part) <= 5 for part in acronyms) > 1):
        return _LIST  # "ASA, acetylsalicylic acid"
    if parts[0].islower() and any(part.istitle() for part in parts[1:]):
        return _LIST  # "acetaminophen, Tylenol"
    is_each_whole = own in words or all(len(part) >= min(len(own), 2) for part in words)
    return _LIKELY_LIST if is_each_whole else _UNSURE


def _vote_on_codes(parts: list[str]) -> float:
    """Ids and most types are single words, but "Amino Acid, Peptide, or Protein" is one type."""
    return _ONE_NAME if any(" " in part.strip() for part in parts) else _LIST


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
