"""Write documents as JSON Lines."""

import json
import sys
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path

from ..errors import bad_input
from ..files import STANDARD_STREAM, whole_file
from .document import Record
from .formats import Format

# Legal in JSON, but many programs split lines at them.
_LINE_BREAKS = {"\x85": "\\u0085", "\u2028": "\\u2028", "\u2029": "\\u2029"}


def json_line(record: Record) -> bytes:
    line = json.dumps(record, ensure_ascii=False)
    if not line.isascii():
        for character, escape in _LINE_BREAKS.items():
            line = line.replace(character, escape)
    return line.encode() + b"\n"


def write_documents(records: Iterable[Record], output: str, format_: Format = Format.JSONL) -> None:
    """A file appears only once every record is written. Standard output gets each as it comes."""
    if format_ is not Format.JSONL:
        raise bad_input(output, None, f"documents cannot be written as .{format_.value}", "Name the output *.jsonl")
    streaming = output == STANDARD_STREAM
    with nullcontext(sys.stdout.buffer) if streaming else whole_file(Path(output)) as file:
        for record in records:
            file.write(json_line(record))
            if streaming:
                file.flush()
