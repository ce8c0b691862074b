"""Read documents from Parquet: a row for each, with the fields of the JSON format as columns."""

import base64
import datetime
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import bad_input, first_sentence
from ...extras import require_parquet
from ...types import Record
from ..files import STANDARD_STREAM, format_suffix, is_named_gzip

# Notes in a field's metadata, which tell how to get back the records that the writer was given.
AS_JSON = {b"clusterlink.encoding": b"json"}
NULL_IS_ABSENT = {b"clusterlink.null": b"absent"}
NULL_IS_NONE = {b"clusterlink.null": b"none"}

_OPENING = b"PAR1\x15"  # with the first byte of a page's header, since a text may open with that receptor's name
_ROWS = 256  # decoded at a time
_BUFFER = 1 << 20

Converter = Callable[[Any], Any]


def is_parquet(path: str | Path, head: bytes) -> bool:
    return head.startswith(_OPENING) or (format_suffix(path) == ".parquet" and head.startswith(_OPENING[:4]))


def parquet_records(path: str | Path, source: str, text_column: str | None) -> Iterator[tuple[int, Record]]:
    """Rows numbered from 1, with the values that JSON lacks as strings."""
    if path == STANDARD_STREAM or not Path(path).is_file() or is_named_gzip(path):
        raise bad_input(source, None, "Parquet cannot be read from a pipe or through gzip", "Give the plain file")
    require_parquet(source)
    import pyarrow as pa
    import pyarrow.parquet as pq

    number = 0
    try:
        with Path(path).open("rb") as raw, pq.ParquetFile(raw, buffer_size=_BUFFER) as file:
            names = _field_names(file.schema_arrow.names, source, text_column)
            converters = list(map(_field_converter, file.schema_arrow))
            optional, span_nulls = _null_meanings(file.schema_arrow)
            for batch in file.iter_batches(_ROWS, use_threads=False):
                columns = [_values(*pair) for pair in zip(batch.columns, converters, strict=True)]
                for row in zip(*columns, strict=True):
                    number += 1
                    yield number, _without_gaps(dict(zip(names, row, strict=True)), optional, span_nulls)
    except (pa.ArrowException, OSError, OverflowError, UnicodeError, json.JSONDecodeError, RecursionError) as error:
        fault = f"the Parquet data cannot be read ({first_sentence(error)})"
        raise bad_input(source, number + 1 if number else None, fault, "Copy or write the file again") from None


def _field_names(columns: list[str], source: str, text_column: str | None) -> list[str]:
    wanted = text_column or "text"
    text = wanted if wanted in columns else next((name for name in columns if name.lower() == wanted.lower()), None)
    if text is None:
        cure = f"Give --text-column with one of {', '.join(columns[:20])}"
        raise bad_input(source, None, f"there is no column '{wanted}'", cure)
    names = ["text" if name == text else name for name in columns]
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise bad_input(source, None, f"two columns would be the field '{repeated}'", "Rename one of them")
    return names


def _values(column: Any, converter: Converter | None) -> list[Any]:
    values = column.to_pylist()
    return values if converter is None else [_converted(converter, value) for value in values]


def _converted(converter: Converter | None, value: Any) -> Any:
    return value if converter is None or value is None else converter(value)


def _has_note(field: Any, note: dict[bytes, bytes]) -> bool:
    return note.items() <= (field.metadata or {}).items()


def _field_converter(field: Any) -> Converter | None:
    return json.loads if _has_note(field, AS_JSON) and field.type == "string" else _converter(field.type)


def _converter(type_: Any) -> Converter | None:
    """What makes JSON of a type's values. None if they are JSON already, which saves walking through every span."""
    from pyarrow import types

    if types.is_dictionary(type_):
        return _converter(type_.value_type)
    if types.is_map(type_):
        return partial(_map, _converter(type_.key_type), _converter(type_.item_type))
    if types.is_struct(type_):
        inner = {field.name: converter for field in type_ if (converter := _field_converter(field))}
        return (lambda value: {key: _converted(inner.get(key), part) for key, part in value.items()}) if inner else None
    if types.is_nested(type_):
        item = _converter(type_.value_type)
        return item and (lambda values: [_converted(item, value) for value in values])
    plain = (types.is_null, types.is_boolean, types.is_integer, types.is_string, types.is_large_string)
    return None if any(test(type_) for test in plain) else _scalar


def _map(key_converter: Converter | None, converter: Converter | None, pairs: list[tuple[Any, Any]]) -> Record:
    keys = (_converted(key_converter, key) for key, _ in pairs)
    names = (key if isinstance(key, str) else json.dumps(key) for key in keys)
    return {name: _converted(converter, value) for name, (_, value) in zip(names, pairs, strict=True)}


def _scalar(value: Any) -> Any:
    if isinstance(value, float):
        return None if value != value else value  # data frames write a missing number as NaN, which JSON lacks
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    return value if isinstance(value, str | int | list | dict) else str(value)


def _null_meanings(schema: Any) -> tuple[set[str], set[str]]:
    """The documents' fields in which a null stands for no field, and the spans' fields in which it is a value."""
    from pyarrow import types

    lists = [field.type.value_type for field in schema if field.name == "spans" and types.is_list(field.type)]
    span_fields = [field for type_ in lists if types.is_struct(type_) for field in type_]
    optional = {field.name for field in schema if _has_note(field, NULL_IS_ABSENT)}
    return optional, {field.name for field in span_fields if _has_note(field, NULL_IS_NONE)}


def _without_gaps(record: Record, optional: set[str], span_nulls: set[str]) -> Record:
    """A column gives every span every field, so a null there means that the span has no such field, unless noted."""
    if isinstance(record.get("spans"), list):
        record["spans"] = [
            {key: value for key, value in span.items() if value is not None or key in span_nulls}
            if isinstance(span, dict)
            else span
            for span in record["spans"]
        ]
    return {key: value for key, value in record.items() if value is not None or key not in optional}
