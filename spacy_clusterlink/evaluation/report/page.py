"""Put the data, the style and the script into one file."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from ...types import Record

# They share one scope, and each may use the values of those before it while it loads.
_SCRIPTS = (
    *("text", "data", "elements", "storage", "corrections", "download", "like_mentions", "entity_search"),
    *("decision_form", "entity_form", "missed_form", "panel", "documents_list", "review_list", "tables", "views"),
    *("address", "navigation", "review", "keys", "start"),
)


def embedded(value: object) -> bytes:
    """JSON without a "<", so that no text can end the element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c").encode()


def page(content: Record) -> bytes:
    html, style = _source("page.html"), _source("page.css")
    script = "\n".join(['"use strict";', *(_source(f"script/{name}.js") for name in _SCRIPTS)])
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return (
        Template(html).substitute(policy=policy, style=style, script=script, data=embedded(content).decode()).encode()
    )


def _source(name: str) -> str:
    return files(__package__).joinpath(name).read_text("utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
