"""`clusterlink serve`"""

from pathlib import Path
from typing import Annotated

import typer

from ..errors import ClusterlinkError
from ..extras import require_server
from ..text.language import language
from . import linker_flags as linking
from . import stream_flags as flags
from .link import check_agreement
from .options import Attributes, IgnoreNames, MaxLength, ModelLang, Negation, Nested, Types, UnderIds
from .pipelines import check_attributes, import_code
from .server.address import TOKEN_VARIABLE, address_of

_MEGABYTE = 1_000_000
_ONLY_FOR_RUNS = {"tune": None, "tune_for": None, "train": None, "checkpoint": 0.0, "final": False}


def serve(
    kb: linking.Kb = None,
    model: linking.Model = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Listen here. Any address but loopback needs a token.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    token_file: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help=f"Holds the token that clients must send. [default: ${TOKEN_VARIABLE}]"),
    ] = None,
    max_request_size: Annotated[
        float, typer.Option(min=0.001, max=1000, metavar="MB", help="Refuse a larger request.")
    ] = 10,
    max_queue: Annotated[
        int, typer.Option(min=1, metavar="N", help="Refuse a request while this many are unanswered.")
    ] = 64,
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
    max_length: MaxLength = None,
    explain: linking.Explain = False,
    discover: linking.Discover = False,
    encoder: flags.Encoder = None,
    algorithm: flags.Algorithm = None,
    policy: flags.Policy = None,
    limit: flags.Limit = None,
    stream_threshold: flags.Threshold = None,
    ignore_labels: flags.IgnoreLabels = False,
    numeric: flags.Numeric = False,
    no_regain_ids: flags.NoRegainIds = False,
    state: flags.State = None,
    code: flags.Code = None,
) -> None:
    """Link documents, and look up and search entities, over HTTP."""
    options = flags.stream_options(locals() | _ONLY_FOR_RUNS)
    require_server()
    linking.check_has_linker(kb, model)
    if options.are_given() and not discover:
        raise ClusterlinkError("The stream's options, such as --state and --limit, need --discover. Add it.")
    check_agreement(no_nil, nil_threshold, None, None, discover)
    check_attributes(attributes, model)
    linker_flags = linking.LinkerFlags(
        kb=kb,
        model=model,
        settings=linking.given_settings(no_nil, nil_threshold, independent, types),
        lang=None if lang is None else language(lang).code,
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
        may_look_again=discover,
    )
    address = address_of(host, port, token_file)
    if code:
        import_code(code)

    from .server.limits import Limits
    from .server.running import run_server

    limits = Limits(round(max_request_size * _MEGABYTE), max_queue)
    run_server(address, limits, linker_flags, options if discover else None)
