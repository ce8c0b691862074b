"""How documents are to be read."""

from dataclasses import dataclass

from .records import MAX_TEXT_LENGTH


@dataclass(frozen=True)
class Reading:
    lines: bool = False  # each line of plain text is a document
    text_column: str | None = None
    skip_bad: bool = False
    max_length: int = MAX_TEXT_LENGTH  # the pipeline's
    keeps_layout: bool = False  # the output has a place for where a PubTator title ends
