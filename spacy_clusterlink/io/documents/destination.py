"""Where a command's documents go, and in which format."""

import sys
from collections.abc import Iterable

from ...errors import ClusterlinkError, bad_input
from ...extras import require_parquet
from ...types import Record
from ..files import STANDARD_STREAM, format_suffix, is_named_gzip
from .writers import Format, format_of, write_documents

# Another program would open a file of such a name as what it is not.
_UNWRITABLE_SUFFIXES = (
    *(".ann", ".xls", ".xlsx", ".ods", ".html", ".htm", ".pdf", ".docx"),
    *(".arrow", ".feather", ".avro", ".orc", ".sqlite", ".db", ".pkl", ".pickle"),
    *(".zip", ".tar", ".tgz", ".bz2", ".xz", ".zst"),
)


class Destination:
    """Refuses what cannot be written, so make it before any slow work."""

    def __init__(self, output: str | None, format_: Format | None, *, has_state: bool = False) -> None:
        self.path = output or STANDARD_STREAM
        self.format = format_ or format_of(self.path)
        self.on_terminal = self.path == STANDARD_STREAM and sys.stdout.isatty()
        self.wants_table = self.on_terminal and output is None and format_ is None
        self.keeps_layout = self.format in (Format.PUBTATOR, Format.BIOC_XML, Format.BIOC_JSON)
        suffix = format_suffix(self.path) if format_ is None else ""
        if suffix in _UNWRITABLE_SUFFIXES:
            cure = "Name the output *.jsonl, *.csv, *.tsv, *.pubtator, *.xml, *.bioc.json, *.spacy or *.parquet"
            raise bad_input(self.path, None, f"documents cannot be written as {suffix}", cure)
        if has_state and self.format is not Format.JSONL:
            raise ClusterlinkError(
                f"--state adds to its output, which {self.format.value} does not allow. "
                "Write JSON Lines, and give that file to 'clusterlink convert'."
            )
        if self.on_terminal and self.format in (Format.SPACY, Format.PARQUET):
            raise ClusterlinkError(
                f"The {self.format.value} format is binary, and a terminal cannot show it. Give --output."
            )
        if self.format is Format.PARQUET:
            if is_named_gzip(self.path):
                raise bad_input(self.path, None, "Parquet compresses its own columns", "Leave out '.gz'")
            require_parquet(self.path)

    def write(self, records: Iterable[Record]) -> None:
        write_documents(records, self.path, self.format)
