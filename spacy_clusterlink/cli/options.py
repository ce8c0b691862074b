"""Arguments that several commands take."""

from typing import Annotated

import typer

from ..errors import ClusterlinkError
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
AnswerBad = Annotated[
    bool, typer.Option("--answer-bad", help="Answer every line of the input, and a broken one with its error.")
]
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
ModelLang = Annotated[
    str | None, typer.Option(metavar="CODE", help="The text's language, such as de. [default: en, or the model's]")
]
Nested = Annotated[bool, typer.Option("--nested", help="Also find names that lie within longer ones.")]
Negation = Annotated[bool, typer.Option("--negation", help="Say of each mention whether the text denies it.")]
Attributes = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Add this Span._ attribute, which --model sets. Repeatable.")
]
IgnoreNames = Annotated[
    str | None, typer.Option(metavar="FILE", help="Never find these names, which stand one on a line.")
]
Types = Annotated[
    list[str] | None,
    typer.Option(metavar="LABEL=TYPE", help="Link this label only to this KB type, or * for any. Repeatable."),
]


def parsed_types(pairs: list[str]) -> dict[str, list[str]]:
    types: dict[str, list[str]] = {}
    for pair in pairs:
        label, _, type_ = (part.strip() for part in pair.partition("="))
        if not label or not type_:
            raise ClusterlinkError(f"--types got {pair!r}. Write it as LABEL=TYPE, such as DRUG=Chemical.")
        types.setdefault(label, []).append(type_)
    return types
