"""Write documents in any format, one at a time."""

import codecs
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from enum import Enum
from functools import partial
from pathlib import Path

from ...types import Record
from ..files import STANDARD_STREAM
from ..whole_writes import whole_file
from .bioc_writer import bioc_json_bytes, bioc_xml_bytes
from .docbin import docbin_bytes
from .losses import Losses
from .parquet_writer import parquet_bytes
from .pubtator_writer import pubtator_bytes
from .table_writer import table_bytes

# Legal in JSON, but many programs split lines at them.
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


class Format(Enum):
    JSONL = "jsonl"
    CSV = "csv"
    TSV = "tsv"
    PUBTATOR = "pubtator"
    BIOC_XML = "bioc-xml"
    BIOC_JSON = "bioc-json"
    SPACY = "spacy"
    PARQUET = "parquet"


_ENDINGS = {
    Format.CSV: (".csv",),
    Format.TSV: (".tsv",),
    Format.PUBTATOR: (".pubtator",),
    Format.BIOC_XML: (".xml", ".bioc", ".biocxml"),
    Format.BIOC_JSON: (".bioc.json", ".biocjson"),
    Format.SPACY: (".spacy",),
    Format.PARQUET: (".parquet",),
}


def format_of(output: str) -> Format:
    name = Path(output).name.lower().removesuffix(".gz")
    return next((format_ for format_, endings in _ENDINGS.items() if name.endswith(endings)), Format.JSONL)


def json_line(record: Record) -> bytes:
    line = json.dumps(record, ensure_ascii=False)
    if not line.isascii():
        for character, escape in _LINE_BREAKS.items():
            line = line.replace(character, escape)
    return line.encode() + b"\n"


_WRITERS: dict[Format, Callable[[Iterable[Record], Losses], Iterator[bytes]]] = {
    Format.JSONL: lambda records, _: map(json_line, records),
    Format.CSV: partial(table_bytes, delimiter=","),
    Format.TSV: partial(table_bytes, delimiter="\t"),
    Format.PUBTATOR: pubtator_bytes,
    Format.BIOC_XML: bioc_xml_bytes,
    Format.BIOC_JSON: bioc_json_bytes,
    Format.SPACY: lambda records, _: docbin_bytes(records),
    Format.PARQUET: lambda records, _: parquet_bytes(records),
}


def write_documents(records: Iterable[Record], output: str, format_: Format | None = None) -> None:
    """A file appears only once every record is written. Standard output gets each as it comes."""
    format_, losses, streaming = format_ or format_of(output), Losses(), output == STANDARD_STREAM
    with nullcontext(sys.stdout.buffer) if streaming else whole_file(Path(output)) as file:
        if format_ in (Format.CSV, Format.TSV) and not streaming:
            file.write(codecs.BOM_UTF8)  # without it, Excel does not read UTF-8
        for piece in _WRITERS[format_](records, losses):
            file.write(piece)
            if streaming:
                file.flush()
    losses.report("standard output" if streaming else output)
