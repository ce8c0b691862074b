"""PubTator: "id|t|title", "id|a|abstract", then a tab-separated line for each mention or relation."""

import logging
import re
from collections.abc import Iterator

from ..errors import bad_input
from ..files import Lines
from .document import Document, Record, check_length, check_span

PASSAGE = re.compile(r"([^|\s]+)\|([ta])\|(.*)")
_OFFSET = re.compile(r"-?[0-9]{1,18}")
_VARIANT_ID = re.compile(r"\|(?:SUB|DEL|INS|INDEL|DUP|FS|Allele)\|")

logger = logging.getLogger(__name__)


def pubtator_documents(source: str, lines: Lines) -> Iterator[Document]:
    """The text is the title, a space and the abstract, which is what the offsets count."""
    document: Document | None = None
    wants_abstract = False
    misquoted = []
    for number, raw in lines:
        line = raw.rstrip("\n")
        if not line.strip():
            continue
        passage = PASSAGE.match(line)
        if passage and passage[2] == "t":
            if document:
                yield document
            document, wants_abstract = Document({"id": passage[1], "text": passage[3]}, source, number), True
        elif passage:
            if not document or not wants_abstract or passage[1] != document.record["id"]:
                raise bad_input(source, number, "this abstract follows no title", f"Put '{passage[1]}|t|' before it")
            document.record["text"] += " " + passage[3]
            wants_abstract = False
        else:
            cells = line.split("\t")
            if len(cells) < 4 or not document or cells[0].strip() != document.record["id"]:
                fault = "this is not a title, an abstract or an annotation of the document above"
                raise bad_input(source, number, fault, "Write id, start, end, text, label and ids, with tabs between")
            if not _annotate(document.record, cells, source, number):
                misquoted.append(number)
        check_length(len(document.record["text"]), source, number)
    if document:
        yield document
    if misquoted:
        message = "%s: %d mentions differ from the text at their offsets, the first on line %d. The offsets are used."
        logger.warning(message, source, len(misquoted), misquoted[0])


def _annotate(record: Record, cells: list[str], source: str, number: int) -> bool:
    """Add a mention or a relation. False if the mention's own text is not the text at its offsets."""
    start, end = (_OFFSET.fullmatch(cell.strip()) for cell in cells[1:3])
    if not start and cells[1].strip()[:1].isalpha() and (len(cells) <= 5 or not end):
        record.setdefault("relations", []).append([cell.strip() for cell in cells[1:]])
        return True
    span: Record = {"start": int(start[0]) if start else None, "end": int(end[0]) if end else None}
    check_span(span, record["text"], source, number)
    label, ids, parts = (cell.strip() for cell in [*cells, "", "", ""][4:7])
    if label:
        span["label"] = label
    if gold := _gold_ids(ids):
        span["kb_ids"] = gold
    if parts:
        span["parts"] = parts.split("|")
    record.setdefault("spans", []).append(span)
    return bool(record["text"][span["start"] : span["end"]].strip() == cells[3].strip())


def _gold_ids(cell: str) -> list[str]:
    ids = [cell] if _VARIANT_ID.search(cell) else re.split(r"[|+,;]", cell)
    return [id_ for raw in ids if (id_ := raw.strip().removeprefix("MESH:")) not in ("", "-", "-1")]
