"""`clusterlink cluster`"""

from collections import Counter
from typing import Annotated

import typer

from ..io.documents.destination import Destination
from ..io.documents.readers import Reading
from ..io.documents.records import MAX_TEXT_LENGTH
from ..pipeline.pipeline_linker import linker_of
from ..run.paths import check_sources
from ..run.workers import Workers
from ..types import Record
from . import stream_flags as flags
from .options import (
    AnswerBad,
    Attributes,
    Inputs,
    Lines,
    MaxLength,
    Output,
    OutputFormat,
    Processes,
    SkipBad,
    TextColumn,
)
from .pipelines import check_attributes, import_code, model_pipeline
from .stream_run import StreamRun
from .terminal import print_table, working


def cluster(
    inputs: Inputs,
    model: Annotated[
        str | None, typer.Option(metavar="PIPELINE", help="A spaCy pipeline that finds or encodes mentions.")
    ] = None,
    output: Output = None,
    encoder: flags.Encoder = None,
    algorithm: flags.Algorithm = None,
    policy: flags.Policy = None,
    limit: flags.Limit = None,
    stream_threshold: flags.Threshold = None,
    tune: flags.Tune = None,
    tune_for: flags.TuneFor = None,
    train: flags.Train = None,
    ignore_labels: flags.IgnoreLabels = False,
    numeric: flags.Numeric = False,
    no_regain_ids: flags.NoRegainIds = False,
    state: flags.State = None,
    checkpoint: flags.Checkpoint = flags.DEFAULT_CHECKPOINT,
    final: flags.Final = False,
    code: flags.Code = None,
    n_process: Processes = None,
    lines: Lines = False,
    text_column: TextColumn = None,
    skip_bad: SkipBad = False,
    answer_bad: AnswerBad = False,
    attributes: Attributes = None,
    max_length: MaxLength = None,
    format_: OutputFormat = None,
) -> None:
    """Cluster mentions across a stream of documents, with no KB and in bounded memory."""
    options = flags.stream_options(locals())
    check_attributes(attributes, model)
    destination = Destination(output, format_, has_state=state is not None)
    check_sources([*inputs, *options.sources(), code], output)
    if code:
        import_code(code)
    with working("Loading the pipeline"):
        nlp = None if model is None else model_pipeline(model, max_length)
        longest = (max_length or MAX_TEXT_LENGTH) if nlp is None else nlp.max_length
        linker = None if nlp is None else linker_of(nlp, attributes=attributes or ())
    reading = Reading(lines, text_column, skip_bad, longest, destination.keeps_layout, answer_bad)
    link_flags = {"--attributes": attributes}
    run = StreamRun(inputs, reading, destination, options, model, nlp, linker, Workers(n_process), link_flags)
    run.run(_print_clusters)


def _print_clusters(record: Record, position: int) -> None:
    counts = Counter((span["text"], span["cluster"]) for span in record["spans"] if span["cluster"])
    rows = [[text, str(count), id_] for (text, id_), count in counts.items()]
    rows += [[f"(merged: {retired})", "", survivor] for retired, survivor in record.get("merged", {}).items()]
    print_table(str(record.get("id", f"Document {position}")), ["Mention", "Uses", "Cluster"], rows, numeric=["Uses"])
