"""`clusterlink report`"""

import logging
import sys
from collections.abc import Iterator
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ClusterlinkError, bad_input
from ..evaluation.curation.predictions import spooled
from ..evaluation.report.content import report_content
from ..evaluation.report.page import page
from ..io.documents.readers import paired_documents, read_documents
from ..io.documents.records import InputRecord
from ..io.files import STANDARD_STREAM, format_suffix, source_name
from ..io.whole_writes import whole_file
from ..kb.cache import open_index
from ..run.paths import check_outside, check_overwrite, check_paths
from ..text.language import language
from ..types import Record
from .options import Lang
from .terminal import counted, working

logger = logging.getLogger(__name__)


def report(
    predicted: Annotated[str, typer.Argument(metavar="PREDICTED", help="What 'link' or 'cluster' wrote.")],
    output: Annotated[str, typer.Option("--output", "-o", metavar="FILE.html", help="The file to write, or '-'.")],
    gold: Annotated[
        str | None,
        typer.Option("--gold", metavar="GOLD", help="Labelled documents. [default: the 'kb_ids' in PREDICTED]"),
    ] = None,
    kb: Annotated[
        str | None, typer.Option("--kb", metavar="KB", help="The KB, for names, definitions and alternative ids.")
    ] = None,
    lang: Lang = "en",
    max_size: Annotated[int, typer.Option(min=1, max=400, metavar="MB", help="Leave out what does not fit.")] = 30,
) -> None:
    """Write one HTML file that shows the links, and lets you correct them."""
    inputs = [predicted] if gold is None else [predicted, gold]
    check_paths(inputs, None)
    if predicted == gold == STANDARD_STREAM:
        raise ClusterlinkError("PREDICTED and --gold cannot both be standard input. Name a file for one of them.")
    if output != STANDARD_STREAM and format_suffix(output) not in (".html", ".htm"):
        raise bad_input(output, None, "the report is an HTML page", "Name the output *.html")
    check_overwrite(inputs, output, kb)
    check_outside(inputs, output)
    lang = language(lang).code
    with working("Opening the KB"):
        index = None if kb is None else open_index(kb)
    title = Path(source_name(predicted)).name
    with counted(_with_gold(predicted, gold), "Reading", "documents") as documents, spooled(documents) as predictions:
        content = report_content(predictions, index, title, max_size * 1_000_000 - len(page({})) - 2_000, lang)
    if gold is not None and not content["totals"]["labelled"]:
        raise bad_input(source_name(gold), None, "no span has a gold label", "Give spans their 'kb_ids'")
    with nullcontext(sys.stdout.buffer) if output == STANDARD_STREAM else whole_file(Path(output)) as file:
        file.write(page(content))
    if content["leftOut"]:
        logger.warning("%s", content["leftOut"])


def _with_gold(predicted: str, gold: str | None) -> Iterator[tuple[InputRecord, list[Record] | None]]:
    if gold is None:
        return ((document, None) for document in read_documents([predicted]))
    return ((guess, truth.record.get("spans", [])) for truth, guess in paired_documents(gold, predicted))
