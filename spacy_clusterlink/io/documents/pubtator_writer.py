"""Write PubTator. Its one column of ids holds the links, or for spans that have none, the gold labels."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from ...types import Record, is_document_id
from .losses import Losses
from .pubtator import gold_ids

_BREAKS = re.compile("[\0\t\n\v\f\r\x1c-\x1e\x85\u2028\u2029]")
_NOT_IN_ID = re.compile(r"[|{\s\0\ufeff]")
_TITLE_ENDS = (re.compile(r"\n|(?<=[.?!]) "), re.compile(" "))
_NO_ID = "-1"


def pubtator_bytes(records: Iterable[Record], losses: Losses) -> Iterator[bytes]:
    for position, record in enumerate(records, 1):
        yield ("\n".join(_lines(record, position, losses)) + "\n\n").encode()


def _lines(record: Record, position: int, losses: Losses) -> Iterator[str]:
    given = str(position if record.get("id") in (None, "") else record["id"])
    if (id_ := _NOT_IN_ID.sub("_", given)) != given:
        losses.add("spaces, '|' and '{' in ids, which become '_'")
    text, cut = _one_line(record["text"], losses), _title_end(record, losses)
    yield f"{id_}|t|{text[:cut]}"
    if cut < len(text):
        yield f"{id_}|a|{text[cut + 1 :]}"
    for span in record.get("spans", ()):
        ids, held = _ids(span)
        cells = [span["start"], span["end"], text[span["start"] : span["end"]], span.get("label") or "", ids]
        if _are_cells(span.get("parts")) and not any("|" in part for part in span["parts"]):
            cells.append("|".join(span["parts"]))
            held.append("parts")
        losses.add_fields("spans", span, ["start", "end", "text", "label", "name", "score", *held])
        yield "\t".join([id_, *(_one_line(str(cell), losses) for cell in cells)])
    relations = record.get("relations")
    if not (isinstance(relations, list) and all(map(_is_relation, relations))):
        relations = []
    yield from ("\t".join([id_, *(_one_line(cell, losses) for cell in cells)]) for cells in relations)
    losses.add_fields("documents", record, ["id", "text", "spans", "passages", *(["relations"] if relations else [])])


def _one_line(text: str, losses: Losses) -> str:
    text, count = _BREAKS.subn(" ", text)
    if count:
        losses.add("line breaks and tabs, which become spaces")
    return text


def _title_end(record: Record, losses: Losses) -> int:
    """The end of the first passage, or else of the first line, sentence or word."""
    text, passages = record["text"], record.get("passages")
    match passages:
        case [{"start": 0, "end": int(end)}, *others] if end >= 0 and text[end : end + 1] in ("", " "):
            if len(others) > 1:
                losses.add("the division of an abstract into passages")
            return min(end, len(text))
    losses.add_fields("documents", {"passages": passages}, ())
    return next((match.start() for pattern in _TITLE_ENDS if (match := pattern.search(text))), len(text))


def _ids(span: Record) -> tuple[str, list[str]]:
    """The cell, and the fields that it holds."""
    if span.get("kb_id") is not None:
        return str(span["kb_id"]), ["kb_id", "cluster"]
    if span.get("cluster") is not None and not is_document_id(span["cluster"]):
        return str(span["cluster"]), ["cluster"]
    if "kb_id" in span or not span.get("kb_ids"):
        return _NO_ID, ["cluster"]
    ids = list(map(str, span["kb_ids"]))
    return "|".join(ids), ["kb_ids"] if gold_ids("|".join(ids)) == ids else []


def _are_cells(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(cell, str) for cell in value)


def _is_relation(value: Any) -> bool:
    return _are_cells(value) and len(value) >= 3 and value[0][:1].isalpha() and not (value[1].isdigit() and value[4:])
