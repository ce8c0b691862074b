"""`clusterlink export`"""

import logging
from typing import Annotated

import typer

from ..errors import bad_input
from ..evaluation.curation.discoveries import Discoverer
from ..evaluation.curation.export import SUFFIXES, write_discoveries
from ..evaluation.curation.predictions import spooled
from ..evaluation.curation.tally import Tally
from ..io.documents.readers import read_documents
from ..io.files import STANDARD_STREAM, format_suffix
from ..kb.cache import open_index
from ..run.paths import check_outside, check_overwrite, check_paths
from ..text.language import language
from .options import Lang
from .terminal import counted, messages, working

logger = logging.getLogger(__name__)


def export(
    predicted: Annotated[
        list[str], typer.Argument(metavar="PREDICTED", help="What 'link --discover' or 'cluster' wrote, oldest first.")
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", metavar="FILE", help="A .csv, .tsv or .jsonl file. '-' prints JSON Lines.")
    ],
    kb: Annotated[
        str | None, typer.Option("--kb", metavar="KB", help="The KB, for each discovery's nearest known entities.")
    ] = None,
    lang: Lang = "en",
    min_mentions: Annotated[int, typer.Option(min=1, metavar="N", help="Leave out entities with fewer mentions.")] = 1,
) -> None:
    """Write the discovered entities as a KB file, for a curator to edit."""
    check_paths(predicted, None)
    if output != STANDARD_STREAM and format_suffix(output) not in SUFFIXES:
        raise bad_input(output, None, "a KB cannot be written in this format", "Name it *.csv, *.tsv or *.jsonl")
    check_overwrite(predicted, output, kb)
    check_outside(predicted, output)
    lang = language(lang).code
    with working("Opening the KB"):
        index = None if kb is None else open_index(kb)
    tally = Tally(known=False)
    with (
        counted(read_documents(predicted), "Reading", "documents") as documents,
        spooled((document, None) for document in documents) as predictions,
    ):
        for record in predictions:
            tally.add(record)
    if predictions.has_document_ids:
        logger.warning("Some clusters hold only within a document, so names may repeat. Run 'link' with --discover.")
    discoverer = Discoverer(tally, index, lang)
    with counted(discoverer.discoveries(min_mentions), "Writing", "entities", shown=output != STANDARD_STREAM) as taken:
        write_discoveries(taken, output)
    rare = sum(cluster.mentions < min_mentions for cluster in discoverer.clusters)
    left_out = f" Left out {rare:,} with fewer than {min_mentions:,} mentions." if rare else ""
    messages.print(f"Discovered entities exported: {len(discoverer.clusters) - rare:,}.{left_out}")
