"""`clusterlink link`"""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from ..errors import ClusterlinkError
from ..evaluation.metrics.confidence import check_precision, outcomes, tuned
from ..extras import require_ray
from ..io.documents.batches import full_batches
from ..io.documents.readers import Reading, read_documents
from ..io.files import source_name
from ..kb.branches import roots_of
from ..linking.linker import RecordLinker
from ..pipeline.pipeline_linker import stream_pipe_of
from ..run.links import check_not_shards
from ..run.provenance import file_checksum
from ..run.workers import workers_on
from ..text.language import language
from ..text.numeric_labels import was_left_alone
from ..types import Record
from . import linker_flags as linking
from . import stream_flags as flags
from .link_run import checked_destination, write_links
from .options import (
    AnswerBad,
    Attributes,
    IgnoreNames,
    Inputs,
    Lines,
    MaxLength,
    ModelLang,
    Negation,
    Nested,
    Output,
    OutputFormat,
    Processes,
    SkipBad,
    TextColumn,
    Types,
    UnderIds,
)
from .pipelines import check_attributes, import_code
from .stream_run import StreamRun
from .terminal import counted, messages, print_table, working


def link(
    inputs: Inputs,
    kb: linking.Kb = None,
    model: linking.Model = None,
    output: Output = None,
    no_nil: linking.NoNil = False,
    nil_threshold: linking.NilThreshold = None,
    independent: linking.Independent = False,
    types: Types = None,
    under: UnderIds = None,
    lang: ModelLang = None,
    nested: Nested = False,
    ignore_names: IgnoreNames = None,
    ancestors: linking.Ancestors = False,
    xrefs: linking.Xrefs = False,
    negation: Negation = False,
    attributes: Attributes = None,
    top_k: linking.TopK = 0,
    n_process: Processes = None,
    ray: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Link on this Ray cluster, 'auto' or 'local'. --output may be a folder/."),
    ] = None,
    lines: Lines = False,
    text_column: TextColumn = None,
    skip_bad: SkipBad = False,
    answer_bad: AnswerBad = False,
    max_length: MaxLength = None,
    format_: OutputFormat = None,
    tune_nil: Annotated[
        str | None, typer.Option(metavar="DEV", help="Choose the NIL threshold on these labelled documents.")
    ] = None,
    precision: Annotated[
        float | None, typer.Option(metavar="P", help="Abstain enough for this share of the links to be right.")
    ] = None,
    explain: linking.Explain = False,
    discover: linking.Discover = False,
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
) -> None:
    """Link mentions to a KB. Documents without spans get their mentions found first."""
    options = flags.stream_options(locals())
    linking.check_has_linker(kb, model)
    if options.are_given() and not discover:
        raise ClusterlinkError("The stream's options, such as --state, --tune and --final, need --discover. Add it.")
    check_agreement(no_nil, nil_threshold, tune_nil, precision, discover)
    check_attributes(attributes, model)
    if nil_threshold is None:
        nil_threshold = precision  # without dev data, each link must be that sure
    settings = linking.given_settings(no_nil, nil_threshold, independent, types)
    lang = None if lang is None else language(lang).code
    others, on_ray = [*options.sources(), tune_nil, code, ignore_names], ray is not None
    destination = checked_destination(
        inputs, output, format_, on_ray=on_ray, others=others, kb=kb, has_state=bool(state)
    )
    if on_ray:
        require_ray()
        if discover:
            check_not_shards(destination.path)
    if code:
        import_code(code)
    with working("Opening the KB"):
        linker, nlp, longest, second_look = linking.LinkerFlags(
            kb=kb,
            model=model,
            settings=settings,
            lang=lang,
            under=under,
            nested=nested,
            ignore_names=ignore_names,
            ancestors=ancestors,
            xrefs=xrefs,
            negation=negation,
            attributes=attributes,
            top_k=top_k,
            explain=explain,
            max_length=max_length,
            may_look_again=discover and tune_nil is None,
        ).open()
    reading = Reading(lines, text_column, skip_bad, longest, destination.keeps_layout, answer_bad)
    if tune_nil is not None:
        settings["nil_threshold"] = _tuned_threshold(linker, tune_nil, precision)
        linker.set_threshold(settings["nil_threshold"])
    print_record = partial(print_links, kb_fields=linker.kb_fields, attributes=attributes or (), discover=discover)
    with workers_on(ray, n_process) as workers:
        if discover:
            link_flags = {
                "--nil-threshold": settings.get("nil_threshold"),
                "--independent": independent or None,
                "--types": settings.get("types"),
                "--under": list(roots_of(under)),
                "--lang": None if lang == ("en" if nlp is None else nlp.lang) else lang,
                "--nested": nested or None,
                "--ignore-names": ignore_names and file_checksum(Path(ignore_names)),
                "--ancestors": ancestors or None,
                "--xrefs": xrefs or None,
                "--negation": negation or None,
                "--attributes": attributes,
                "--top-k": top_k or None,
                "--explain": explain or None,
            }
            run = StreamRun(inputs, reading, destination, options, model, nlp, linker, workers, link_flags, second_look)
            run.run(print_record)
        else:
            write_links(linker, stream_pipe_of(nlp), inputs, reading, destination, workers, print_record)


def check_agreement(
    no_nil: bool, nil_threshold: float | None, tune_nil: str | None, precision: float | None, discover: bool
) -> None:
    check_precision(precision)
    choosers = {"--tune-nil": tune_nil} if precision is None else {"--precision": precision}
    given = [flag for flag, value in {"--nil-threshold": nil_threshold, **choosers}.items() if value is not None]
    if no_nil:
        given = ["--no-nil", *given, *(["--discover"] if discover else [])]
    if len(given) > 1:
        raise ClusterlinkError(f"{given[0]} and {given[1]} contradict each other. Give one of them.")


def _tuned_threshold(linker: RecordLinker, dev: str, precision: float | None) -> float:
    linker.set_threshold(0.0)
    linked = chain.from_iterable(map(linker.link_batch, full_batches(read_documents([dev]))))
    with counted(linked, "Tuning the NIL threshold", "documents") as records:
        found = outcomes(records, linker.indexes())
    try:
        best = tuned(found, precision)
    except ClusterlinkError as error:
        raise ClusterlinkError(f"{source_name(dev)}: {error}") from error
    messages.print(
        f"Tuned: --nil-threshold {best.threshold} gives a dev precision of {100 * best.precision:.1f} "
        f"and recall of {100 * best.recall:.1f}, on {len(found):,} mentions."
    )
    return best.threshold


def print_links(
    record: Record,
    position: int,
    *,
    kb_fields: Sequence[str] = (),
    attributes: Sequence[str] = (),
    discover: bool = False,
) -> None:
    """A row for each distinct mention and its link."""
    has_negation = any("negated" in span for span in record["spans"])
    added = list(dict.fromkeys([*["negated"] * has_negation, *attributes]))
    counts = Counter(
        (
            span["text"],
            span["kb_id"] or (span["cluster"] if discover else "NIL"),
            span["name"],
            span["score"],
            (*(", ".join(span.get(field, ())) for field in kb_fields), *(_shown(span.get(name)) for name in added)),
            _why(span),
        )
        for span in record["spans"]
        if not was_left_alone(span)
    )
    columns = ["Mention", "Uses", "Id", "Entity", "Score", *map(str.capitalize, [*kb_fields, *added])]
    columns += ["Why"] if any(why for *_, why in counts) else []
    rows = [
        [text, str(count), id_, name or "", "" if score is None else f"{score:.2f}", *lists, why][: len(columns)]
        for (text, id_, name, score, lists, why), count in counts.items()
    ]
    rows += [
        [f"(merged: {retired})", "", survivor] for retired, survivor in record.get("merged", {}).items() if discover
    ]
    print_table(str(record.get("id", f"Document {position}")), columns, rows, numeric=["Uses", "Score"])


def _shown(value: object) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value)


def _why(span: Record) -> str:
    if not isinstance(why := span.get("why"), dict) or "runners_up" not in why:
        return ""
    steps = [
        f"{s.get('text') or s['name'] or s['kb_id']} ({s['score']:.2f})" for s in why["path"] or why["runners_up"][:1]
    ]
    path = " > ".join(steps) if why["path"] else "".join(f"nearest: {step}" for step in steps)
    if "corrected" in why:
        return "; ".join(filter(None, [path if why["path"] else "", f"as corrected for {why['corrected']!r}"]))
    if not (found := why.get("found")):
        return path
    strongest = sorted(found["evidence"].items(), key=lambda pair: -abs(pair[1]))[:2]
    reasons = "".join(f", {feature.replace('_', ' ')} {weight:+}" for feature, weight in strongest)
    return f"{path}; found ({found['score']:.2f}){reasons}"
