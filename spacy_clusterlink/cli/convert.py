"""`clusterlink convert`"""

from collections.abc import Iterator
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ClusterlinkError, bad_input
from ..io.documents.aida import aida_stream
from ..io.documents.destination import Destination
from ..io.documents.medmentions import medmentions_stream
from ..io.documents.readers import Reading, documents_in
from ..io.documents.records import InputRecord
from ..io.documents.splits import Split
from ..io.documents.zeshel import zeshel_stream
from ..io.files import STANDARD_STREAM, source_name
from ..run.paths import check_paths, check_sources
from .options import Inputs, Lines, OutputFormat, SkipBad, TextColumn
from .terminal import counted


class Corpus(Enum):
    AIDA = "aida"
    MEDMENTIONS = "medmentions"
    ZESHEL = "zeshel"


def convert(
    inputs: Inputs,
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE", help="The file to write, or '-'.")],
    lines: Lines = False,
    text_column: TextColumn = None,
    skip_bad: SkipBad = False,
    format_: OutputFormat = None,
    corpus: Annotated[
        Corpus | None,
        typer.Option(help="Put this corpus in the order of Logan et al. 2021. For Zeshel, INPUT is its folder."),
    ] = None,
    split: Annotated[Split | None, typer.Option(help="Write only this part of the corpus.")] = None,
    dates: Annotated[
        str | None,
        typer.Option(metavar="FILE", help="A table of PMIDs and publication dates, for MedMentions."),
    ] = None,
) -> None:
    """Write documents in another format."""
    if dates is not None and corpus is not Corpus.MEDMENTIONS:
        raise ClusterlinkError("--dates applies only to --corpus medmentions. Leave it out, or name that corpus.")
    if split and not corpus:
        raise ClusterlinkError("--split applies only to a benchmark corpus. Leave it out, or add --corpus.")
    if corpus and lines:
        raise ClusterlinkError("--lines applies only to plain text. Leave out --lines or --corpus.")
    if corpus and (text_column or skip_bad):
        raise ClusterlinkError("A benchmark is read whole, as it is. Leave out --text-column and --skip-bad.")
    if corpus and len(inputs) > 1:
        raise ClusterlinkError("--corpus takes one INPUT. Name the corpus's file, or Zeshel's folder.")
    destination = Destination(output, format_)
    if corpus:
        check_paths([*inputs, dates] if dates else inputs, output)
    else:
        check_sources([*inputs], output)
    if corpus is Corpus.ZESHEL and Path(output).resolve().parent in [
        Path(inputs[0], part).resolve() for part in ("documents", "mentions")
    ]:
        raise bad_input(output, None, "the output would go among the corpus's files", "Write it to another folder")
    reading = Reading(lines, text_column, skip_bad, keeps_layout=destination.keeps_layout)
    documents = _benchmark(inputs[0], corpus, split, dates) if corpus else documents_in(inputs, reading)
    with counted(documents, "Converting", "documents", shown=output != STANDARD_STREAM) as taken:
        destination.write(document.record for document in taken)


def _benchmark(path: str, corpus: Corpus, split: Split | None, dates: str | None) -> Iterator[InputRecord]:
    if corpus is Corpus.MEDMENTIONS:
        documents = medmentions_stream(path, split, dates)
    else:
        documents = (aida_stream if corpus is Corpus.AIDA else zeshel_stream)(path, split)
    if (first := next(documents, None)) is None:
        fault = f"the {split.value} split has no documents" if split else "there are no documents"
        raise bad_input(source_name(path), None, fault, "Give the whole corpus")
    yield first
    yield from documents
