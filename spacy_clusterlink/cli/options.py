"""Arguments that several commands take."""

from typing import Annotated

import typer

from ..io.documents.records import MAX_TEXT_LENGTH
from ..io.documents.writers import Format

_INPUTS_HELP = (
    "Files or folders of JSON, Parquet, CSV, TSV, PubTator, BioC, PubMed XML, brat, AIDA, .spacy or plain text. "
    "'-' is standard input."
)

Inputs = Annotated[list[str], typer.Argument(metavar="INPUT", help=_INPUTS_HELP)]
Output = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write here. By default a terminal gets a table."),
]
Lines = Annotated[bool, typer.Option("--lines", help="Read each line of plain text as a document.")]
OutputFormat = Annotated[
    Format | None, typer.Option("--format", help="The output's format. [default: by its suffix, or else jsonl]")
]
TextColumn = Annotated[
    str | None, typer.Option(metavar="NAME", help="The column or JSON field that holds the text. [default: text]")
]
SkipBad = Annotated[bool, typer.Option("--skip-bad", help="Go on past broken documents, and list each one.")]
MaxLength = Annotated[
    int | None,
    typer.Option(min=1, max=MAX_TEXT_LENGTH, metavar="N", help="Let the pipeline take texts of N characters."),
]
Lang = Annotated[str, typer.Option(metavar="CODE", help="The text's language, such as de.")]
UnderIds = Annotated[
    list[str] | None, typer.Option(metavar="ID", help="Only this entity and its descendants. Repeatable.")
]
Processes = Annotated[
    int | None, typer.Option("--n-process", min=1, metavar="N", help="Worker processes. [default: 1]")
]
