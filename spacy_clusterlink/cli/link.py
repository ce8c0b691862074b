"""`clusterlink link`"""

import sys
from collections import Counter
from contextlib import closing
from typing import Annotated

import typer
from spacy.language import Language

from ..corpora.document import Record
from ..corpora.readers import read_documents
from ..corpora.writers import write_documents
from ..errors import ClusterlinkError, bad_input
from ..files import STANDARD_STREAM
from ..pipeline.after_candidates import AfterCandidates
from ..pipeline.cluster_linker import DEFAULT_NIL_THRESHOLD, ClusterLinker, threshold_of
from ..pipeline.kb_pipe import DEFAULT_K
from ..pipeline.mention_finder import MentionFinder
from ..pipeline.records import RecordLinker
from ..pipeline.tfidf_candidates import TfidfCandidates
from ..streaming.records import clustered
from .options import Inputs, Lines, Output, check_paths
from .pipelines import blank_pipeline, loaded_pipeline
from .terminal import counted, print_table, working


def link(
    inputs: Inputs,
    kb: Annotated[str | None, typer.Option("--kb", metavar="KB", help="A KB file or an index folder.")] = None,
    model: Annotated[
        str | None,
        typer.Option(metavar="PIPELINE", help="A spaCy pipeline. With --kb it finds the mentions; alone it links too."),
    ] = None,
    output: Output = None,
    no_nil: Annotated[bool, typer.Option("--no-nil", help="Link every mention, however unlikely.")] = False,
    nil_threshold: Annotated[
        float | None,
        typer.Option(metavar="P", help=f"Abstain below this score. [default: {DEFAULT_NIL_THRESHOLD}]"),
    ] = None,
    independent: Annotated[bool, typer.Option("--independent", help="Link each mention without clustering.")] = False,
    types: Annotated[
        list[str] | None,
        typer.Option(metavar="LABEL=TYPE", help="Link this label only to this KB type. Repeatable."),
    ] = None,
    top_k: Annotated[int, typer.Option(min=0, metavar="N", help="Add each mention's N best candidates.")] = 0,
    n_process: Annotated[int, typer.Option(min=1, metavar="N", help="Worker processes.")] = 1,
    lines: Lines = False,
) -> None:
    """Link mentions to a KB. Documents without spans get their mentions found first."""
    if kb is None and model is None:
        raise ClusterlinkError("There is nothing to link to. Give --kb, --model or both.")
    if no_nil and nil_threshold is not None:
        raise ClusterlinkError("--no-nil and --nil-threshold contradict each other. Give one of them.")
    threshold = threshold_of(not no_nil, nil_threshold) if no_nil or nil_threshold is not None else None
    type_filter = _parsed_types(types) if types else None
    check_paths(inputs, output, kb)
    with working("Opening the KB"):
        nlp = _pipeline(kb, model, top_k)
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, ClusterLinker):
                pipe._threshold = pipe._threshold if threshold is None else threshold
                pipe._independent |= independent
            if type_filter and isinstance(pipe, ClusterLinker | TfidfCandidates):
                pipe._set_types(type_filter)
        linker = RecordLinker(nlp, top_k=top_k)
    annotated = linker.annotate(read_documents(inputs, lines=lines), n_process=n_process)
    stream = linker.stream_pipe._current() if linker.stream_pipe else None
    records = (clustered(stream, each) if stream else each[0] for each in annotated)
    on_terminal = output in (None, STANDARD_STREAM) and sys.stdout.isatty()
    with closing(annotated), counted(records, "Linking", "documents", shown=not on_terminal) as taken:
        if on_terminal and output is None:
            for position, record in enumerate(taken, 1):
                print_links(record, position)
        else:
            write_documents(taken, output or STANDARD_STREAM)


def print_links(record: Record, position: int) -> None:
    """A row for each distinct mention and its link."""
    counts = Counter((span["text"], span["kb_id"], span["name"], span["score"]) for span in record["spans"])
    rows = [
        [text, str(count), kb_id or "NIL", name or "", "" if score is None else f"{score:.2f}"]
        for (text, kb_id, name, score), count in counts.items()
    ]
    title = str(record.get("id", f"Document {position}"))
    print_table(title, ["Mention", "Uses", "Id", "Entity", "Score"], rows, numeric=["Uses", "Score"])


def _parsed_types(pairs: list[str]) -> dict[str, list[str]]:
    types: dict[str, list[str]] = {}
    for pair in pairs:
        label, _, type_ = (part.strip() for part in pair.partition("="))
        if not label or not type_:
            raise ClusterlinkError(f"--types got {pair!r}. Write it as LABEL=TYPE, such as DRUG=Chemical.")
        types.setdefault(label, []).append(type_)
    return types


def _pipeline(kb: str | None, model: str | None, top_k: int) -> Language:
    if model is None:
        nlp = blank_pipeline()
        nlp.add_pipe("mention_finder", config={"kb": kb})
    else:
        nlp = loaded_pipeline(model)
    if kb is not None:
        for name, pipe in nlp.components:
            if isinstance(pipe, MentionFinder):  # it may share the KB of a component that goes
                pipe._use(pipe._searcher().index)
            elif isinstance(pipe, ClusterLinker | TfidfCandidates | AfterCandidates):
                nlp.remove_pipe(name)
        nlp.add_pipe("cluster_linker", config={"kb": kb, "overwrite": True, "k": max(top_k, DEFAULT_K)})
    if not any(isinstance(pipe, ClusterLinker) for _, pipe in nlp.pipeline):
        raise bad_input(model, None, "the pipeline has no cluster_linker", "Give --kb as well")
    return nlp
