"""Documents in the output format, and a way to run a command without starting Python again."""

import re

from typer.testing import CliRunner

from spacy_clusterlink.cli import app


def predicted(id_, text, *extras, **fields):
    """Mentions are written as {text@cluster}. Each of `extras` adds fields to one of them."""
    plain, spans = "", []
    for position, part in enumerate(re.split("[{}]", text)):
        if position % 2:
            part, _, cluster = part.rpartition("@")
            spans.append(span(len(plain), len(plain) + len(part), cluster))
        plain += part
    for each, extra in zip(spans, extras, strict=False):
        each |= extra
    return {"id": id_, "text": plain, "spans": spans, **fields}


def span(start, end, cluster, **fields):
    kb_id = None if cluster.startswith("NIL:") else cluster
    return {"start": start, "end": end, "kb_id": kb_id, "cluster": cluster, **fields}


def run(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
