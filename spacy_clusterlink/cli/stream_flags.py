"""The options that `cluster` and `link --discover` share."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..errors import ClusterlinkError
from ..streaming.settings import DEFAULT_LIMIT
from .stream_options import Criterion, StreamOptions, parsed_limit

DEFAULT_CHECKPOINT = 2.0

_ENCODER_HELP = (
    "names (default), features, or a registered function. With a trained --model: trained-names, mlm, relic, blink "
    "or hybrid."
)


def _text(metavar: str, help_: str) -> Any:
    return typer.Option(metavar=metavar, help=help_)


Encoder = Annotated[str | None, _text("E", _ENCODER_HELP)]
Algorithm = Annotated[
    str | None, _text("A", "constrained (default for names), greedy, nearest, grinch, or a registered function.")
]
Policy = Annotated[
    str | None, _text("P", "window, cache, diversity, diversity-cache (default), or a registered function.")
]
Limit = Annotated[str | None, _text("N", f"Mentions to hold, or 'none'. [default: {DEFAULT_LIMIT}]")]
Threshold = Annotated[float | None, _text("T", "Mentions join above this similarity.")]
Tune = Annotated[str | None, _text("DEV", "Choose the stream's threshold on these labelled documents.")]
TuneFor = Annotated[
    Criterion | None, typer.Option(help="The best CoNLL F1 (default), or as many clusters as entities.")
]
Train = Annotated[list[str] | None, _text("FILE", "Fit the idf of 'features' to this text. Repeatable.")]
IgnoreLabels = Annotated[bool, typer.Option("--ignore-labels", help="Let different labels join.")]
Numeric = Annotated[bool, typer.Option("--numeric", help="Cluster dates, money and numbers too.")]
NoRegainIds = Annotated[bool, typer.Option("--no-regain-ids", help="Give an evicted entity a new id when it returns.")]
State = Annotated[Path | None, _text("DIR", "Resume the stream stored here, or start one.")]
Checkpoint = Annotated[float, typer.Option(min=0, metavar="SECONDS", help="Save the state this often.")]
Final = Annotated[bool, typer.Option("--final", help="Write every id at its last value, at the end.")]
Code = Annotated[Path | None, _text("FILE", "Import this Python file, for its registered functions.")]


def stream_options(given: dict[str, Any]) -> StreamOptions:
    """From a command's arguments, by name."""
    if given["tune"] is not None and given["stream_threshold"] is not None:
        raise ClusterlinkError("--tune and --stream-threshold contradict each other. Give one of them.")
    if given["tune_for"] and given["tune"] is None:
        raise ClusterlinkError("--tune-for applies only to tuning. Leave it out, or add --tune.")
    flags = {name: given[name] for name in ("encoder", "algorithm", "policy")} | {
        "threshold": given["stream_threshold"],
        "ignore_labels": given["ignore_labels"] or None,
        "numeric": given["numeric"] or None,
        "regain_ids": False if given["no_regain_ids"] else None,
    }
    flags = {name: value for name, value in flags.items() if value is not None}
    if given["limit"] is not None:
        flags["limit"] = parsed_limit(given["limit"])
    return StreamOptions(
        flags=flags,
        train=given["train"] or [],
        tune=given["tune"],
        criterion=given["tune_for"] or Criterion.F1,
        state=given["state"],
        checkpoint=given["checkpoint"],
        final=given["final"],
        code=given["code"],
    )
