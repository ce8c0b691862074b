"""AIDA CoNLL-YAGO: "-DOCSTART- (id)", then a token on each line, with more columns if it is part of a mention."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter
from pathlib import Path

from ...errors import ClusterlinkError, OnBad, bad_input, refuse
from ...types import Record
from ..files import SPOILED, Lines, read_lines, source_name
from .records import InputRecord, check_length, check_mentions
from .splits import Split

OPENING = "-DOCSTART- ("

_HEADER = re.compile(r"-DOCSTART- \((.+)\)")
_HELD_OUT = re.compile(r"[0-9]+test([ab])\b")
_OTHER_DELIMITER = re.compile(r".([ ,;|]) *[BI]\1")
_ESCAPES = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")
_NO_ENTITY = "--NME--"


def aida_stream(path: str | Path, split: Split | None = None) -> Iterator[InputRecord]:
    """File order, without the mentions that have no entity. Dev starts at 947testa, and test at 1163testb."""
    current = Split.TRAIN
    for document in aida_documents(source_name(path), read_lines(path)):
        record = document.record
        if held_out := _HELD_OUT.match(record["id"]):
            current = Split.DEV if held_out[1] == "a" else Split.TEST
        if split in (None, current):
            record["spans"] = [span for span in record["spans"] if span["kb_ids"]]
            yield document


def aida_documents(source: str, lines: Lines, bad: OnBad = refuse) -> Iterator[InputRecord]:
    """A mention that has no entity is a gold NIL."""
    for _, own_lines in groupby(_by_document(lines), itemgetter(0)):
        try:
            document = _document(source, (line for _, line in own_lines))
        except ClusterlinkError as error:
            bad(error)
        else:
            if document:
                yield document


def _by_document(lines: Lines) -> Iterator[tuple[int, tuple[int, str]]]:
    """Each numbered line, after the number of its document's first line."""
    first = 0
    for number, line in lines:
        line = line.rstrip()
        if line.startswith("-DOCSTART-") or (line and not first) or _HEADER.fullmatch(line.lstrip()):
            first = number
        if first:
            yield first, (number, line)


def _document(source: str, lines: Iterator[tuple[int, str]]) -> InputRecord | None:
    """Spaces join the tokens, and line breaks the sentences. A document with a spoiled line gives None."""
    first, opening = next(lines)
    if SPOILED in opening:
        return None
    if not (header := _HEADER.fullmatch(opening.lstrip())):
        cure = "Start each document with a line such as '-DOCSTART- (1 EU)'"
        raise bad_input(source, first, "this is not the first line of an AIDA document", cure)
    parts: list[str] = []
    spans: list[Record] = []
    length, gap = 0, ""
    for number, line in lines:
        if SPOILED in line:
            return None
        if not line:
            gap = gap and "\n"
            continue
        token, *cells = (_unquoted(cell.strip()) for cell in line.split("\t"))
        if _OTHER_DELIMITER.search(token) or (cells and not (token and len(cells) >= 3 and cells[0] in ("B", "I"))):
            cure = "Write a token alone, or the token, B or I, the mention and the entity, with tabs between"
            raise bad_input(source, number, "this is not a token line of AIDA", cure)
        start = length + len(gap)
        end = start + len(token)
        check_length(end, source, number)
        if cells:
            ids = _gold_ids(cells[2], source, number)
            if cells[0] == "B":
                spans.append({"start": start, "end": end, "kb_ids": ids})
                check_mentions(len(spans), source, first)
            elif spans and spans[-1]["end"] == length and spans[-1]["kb_ids"] == ids:
                spans[-1]["end"] = end
            else:
                fault = "this token is tagged I, but continues no mention of its entity"
                raise bad_input(source, number, fault, "Tag the first token of a mention B")
        parts.append(gap + token)
        length, gap = end, " "
    return InputRecord({"id": header[1], "text": "".join(parts), "spans": spans}, source, first)


def _unquoted(cell: str) -> str:
    """Spreadsheets quote the cells that hold a comma or a quote."""
    return cell[1:-1].replace('""', '"') if len(cell) > 2 and cell[0] == cell[-1] == '"' else cell


def _gold_ids(entity: str, source: str, line: int) -> list[str]:
    if not entity:
        raise bad_input(source, line, "the mention has no entity", f"Write its YAGO name, or {_NO_ENTITY}")
    try:  # a run of escapes is decoded at once, because two may make one character
        name = _ESCAPES.sub(lambda run: bytes.fromhex(run[0].replace("\\u", "")).decode("utf-16-be"), entity)
    except UnicodeDecodeError:
        raise bad_input(source, line, "a \\u escape holds half of a character", "Remove it") from None
    return [] if name == _NO_ENTITY else [name]
