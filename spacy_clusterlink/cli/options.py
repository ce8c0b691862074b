"""Arguments that several commands take, and the checks that come before any slow work."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import ClusterlinkError, bad_input
from ..io.documents.brat import is_annotations, text_file_of
from ..io.documents.formats import Format
from ..io.documents.records import MAX_TEXT_LENGTH
from ..io.files import STANDARD_STREAM, refuse_folder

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
Processes = Annotated[
    int | None, typer.Option("--n-process", min=1, metavar="N", help="Worker processes. [default: 1]")
]


def are_files(inputs: list[str]) -> bool:
    """Unlike a pipe, they can be read again, and never keep a reader waiting."""
    return all(name != STANDARD_STREAM and (Path(name).is_file() or Path(name).is_dir()) for name in inputs)


def check_sources(sources: list[str | Path | None], output: str | None, kb: str | None = None) -> None:
    given = [str(source) for source in sources if source is not None]
    if given.count(STANDARD_STREAM) > 1:
        raise ClusterlinkError("Standard input can be read only once. Give '-' for one input at most.")
    check_paths(given, output, kb)
    if output is not None:
        check_outside(given, output)


def check_paths(inputs: list[str], output: str | None, kb: str | None = None) -> None:
    for name in inputs:
        if name != STANDARD_STREAM and not Path(name).exists():
            raise bad_input(name, None, "there is no such file", "Check the path")
    if output is not None:
        check_overwrite(inputs, output, kb)


def check_outside(inputs: list[str], written: str | Path) -> None:
    """What is written into a folder of documents could replace one of them, or be read as one."""
    for folder in (Path(name) for name in inputs if STANDARD_STREAM not in (name, written)):
        if folder.is_dir() and Path(written).resolve().is_relative_to(folder.resolve()):
            raise bad_input(written, None, f"this is inside the input folder {folder}", "Put it outside that folder")


def check_overwrite(inputs: list[str], output: str, kb: str | None) -> None:
    if output == STANDARD_STREAM:
        return
    refuse_folder(Path(output))
    if kb and Path(kb).is_dir() and Path(output).resolve().parent == Path(kb).resolve():
        raise bad_input(output, None, "the output would go into the index", "Write it to another folder")
    read = [*inputs, kb, *(text_file_of(name) for name in inputs if is_annotations(name))]
    if Path(output).is_file() and any(Path(each).is_file() and Path(each).samefile(output) for each in read if each):
        raise bad_input(output, None, "the output would replace an input", "Give it another name")
