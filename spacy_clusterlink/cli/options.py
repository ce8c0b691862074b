"""Arguments that several commands take, and the checks that come before any slow work."""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import ClusterlinkError, bad_input
from ..files import STANDARD_STREAM, format_suffix, refuse_folder

_UNWRITABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".xml", ".pubtator", ".spacy", ".html")

Inputs = Annotated[
    list[str],
    typer.Argument(metavar="INPUT", help="JSON Lines, PubTator, AIDA or plain text. '-' is standard input."),
]
Output = Annotated[
    str | None,
    typer.Option("--output", "-o", metavar="FILE", help="Write JSON Lines here. By default a terminal gets a table."),
]
Lines = Annotated[bool, typer.Option("--lines", help="Read each line of plain text as a document.")]


def check_sources(sources: list[str | Path | None], output: str | None, kb: str | None = None) -> None:
    given = [str(source) for source in sources if source is not None]
    if given.count(STANDARD_STREAM) > 1:
        raise ClusterlinkError("Standard input can be read only once. Give '-' for one input at most.")
    check_paths(given, output, kb)


def check_paths(inputs: list[str], output: str | None, kb: str | None = None) -> None:
    for name in inputs:
        if name != STANDARD_STREAM and not Path(name).exists():
            raise bad_input(name, None, "there is no such file", "Check the path")
    if output is None or output == STANDARD_STREAM:
        return
    if (suffix := format_suffix(output)) in _UNWRITABLE_SUFFIXES:
        raise bad_input(output, None, f"documents cannot be written as {suffix}", "Name the output *.jsonl")
    check_overwrite(inputs, output, kb)


def check_overwrite(inputs: list[str], output: str, kb: str | None) -> None:
    if output == STANDARD_STREAM:
        return
    refuse_folder(Path(output))
    if kb and Path(kb).is_dir() and Path(output).resolve().parent == Path(kb).resolve():
        raise bad_input(output, None, "the output would go into the index", "Write it to another folder")
    if Path(output).is_file() and any(
        Path(name).is_file() and Path(name).samefile(output) for name in [*inputs, kb or ""]
    ):
        raise bad_input(output, None, "the output would replace an input", "Give it another name")
