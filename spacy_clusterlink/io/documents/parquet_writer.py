"""Write Parquet: a row for each document, and a column for each field that any of them has."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import IO, Any

from ...types import Record
from ..scratch import scratch_file
from .parquet import AS_JSON, NULL_IS_ABSENT, NULL_IS_NONE

_ROW_GROUP_BYTES = 1 << 23
_CHUNK = 1 << 16
_EXACT = 2**53  # a larger integer would be rounded in a column of floats, which is what pandas makes of one with gaps


@dataclass
class _Column:
    """What the values of one field have been."""

    kinds: set[str] = field(default_factory=set)
    has_none: bool = False

    def add(self, value: Any) -> None:
        if value is None:
            self.has_none = True
        elif isinstance(value, list) and all(isinstance(item, str) for item in value):
            self.kinds.add("strings")
        else:
            self.kinds.add("huge" if isinstance(value, int) and abs(value) > _EXACT else type(value).__name__)

    def arrow_field(self, name: str) -> Any:
        """Values that share no plain type, such as the [id, score] pairs of `candidates`, are written as JSON."""
        import pyarrow as pa

        plain = [
            ({"str"}, pa.string()),
            ({"bool"}, pa.bool_()),
            ({"int"}, pa.int64()),
            ({"int", "float"}, pa.float64()),
            ({"strings"}, pa.list_(pa.string())),
        ]
        type_ = next((type_ for kinds, type_ in plain if self.kinds <= kinds), None)
        notes = (NULL_IS_NONE if self.has_none else NULL_IS_ABSENT) | (AS_JSON if type_ is None else {})
        return pa.field(name, pa.string() if type_ is None else type_, metadata=notes)


def parquet_bytes(records: Iterable[Record]) -> Iterator[bytes]:
    """Nothing comes out until the records have ended, because the last of them may add a column or change a type."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with scratch_file() as spool, scratch_file() as table:
        schema = _spooled(records, spool)
        spool.seek(0)
        with pq.ParquetWriter(table, schema) as writer:
            while lines := spool.readlines(_ROW_GROUP_BYTES):
                writer.write_table(pa.Table.from_pylist(_rows(list(map(json.loads, lines)), schema), schema))
        table.seek(0)
        yield from iter(partial(table.read, _CHUNK), b"")


def _spooled(records: Iterable[Record], spool: IO[bytes]) -> Any:
    """Writes the records as JSON Lines, and returns the schema that holds them all."""
    import pyarrow as pa

    columns: dict[str, _Column] = {}
    span_columns = {"start": _Column({"int"}), "end": _Column({"int"})}
    for record in records:
        spool.write(json.dumps(record).encode() + b"\n")
        _add(columns, record)
        for span in record.get("spans") or ():
            _add(span_columns, span)
    columns.setdefault("text", _Column())
    span_type = pa.struct([column.arrow_field(name) for name, column in span_columns.items()])
    spans = pa.field("spans", pa.list_(span_type), metadata=NULL_IS_ABSENT)
    return pa.schema([spans if name == "spans" else column.arrow_field(name) for name, column in columns.items()])


def _add(columns: dict[str, _Column], fields: Record) -> None:
    for name, value in fields.items():
        if name not in columns:
            columns[name] = _Column()
        columns[name].add(value)


def _rows(records: list[Record], schema: Any) -> list[Record]:
    _encode(records, schema)
    if "spans" in schema.names:
        spans = [span for record in records for span in record.get("spans") or ()]
        _encode(spans, schema.field("spans").type.value_type)
    return records


def _encode(rows: list[Record], fields: Iterable[Any]) -> None:
    for name in (column.name for column in fields if AS_JSON.items() <= column.metadata.items()):
        for row in rows:
            if row.get(name) is not None:
                row[name] = json.dumps(row[name], ensure_ascii=False)
