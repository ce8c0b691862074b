"""Write a row for each mention, as CSV or TSV."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from ...types import Record
from ..cells import without_formula
from .losses import Losses
from .table import MENTION_COLUMNS


def table_bytes(records: Iterable[Record], losses: Losses, delimiter: str) -> Iterator[bytes]:
    """The first document that has mentions decides the further columns: its spans' fields, and its plain ones."""
    span_keys: list[str] = []
    document_keys: list[str] = []
    for position, record in enumerate(records, 1):
        if not (spans := record.get("spans")):
            continue
        if not span_keys:
            span_keys = list(dict.fromkeys([*MENTION_COLUMNS[1:], *(k for s in spans for k in s if k != "doc_id")]))
            document_keys = [k for k, v in record.items() if k not in ("id", "text") and not isinstance(v, list | dict)]
            headings = [f"doc_{key}" if key in (*span_keys, "doc_id") else key for key in document_keys]
            yield _rows([["doc_id", *span_keys, *headings]], delimiter)
        losses.add_fields("documents", record, {"id", "text", "spans", "passages", *document_keys})
        rows = []
        for span in spans:
            losses.add_fields("spans", span, span_keys)
            fields = span | {"text": record["text"][span["start"] : span["end"]]}
            if span.get("kb_ids") is not None:
                fields["kb_ids"] = "|".join(map(str, span["kb_ids"])) or "NIL"
            for key in ("ancestors", "xrefs") if "kb_id" in span else ():
                if isinstance(ids := span.get(key), list) and all(isinstance(i, str) and "|" not in i for i in ids):
                    fields[key] = "|".join(ids)
            rows.append([record.get("id", position), *map(fields.get, span_keys), *map(record.get, document_keys)])
        yield _rows(rows, delimiter)
    if not span_keys:
        yield _rows([MENTION_COLUMNS], delimiter)


def _rows(rows: Iterable[Iterable[Any]], delimiter: str) -> bytes:
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return without_formula(value)
    return "" if value is None else json.dumps(value, ensure_ascii=False)
