"""Put the data, the style and the script into one file."""

import base64
import hashlib
import json
from importlib.resources import files
from string import Template

from ...types import Record


def embedded(value: object) -> bytes:
    """JSON without a "<", so that no text can end the element that holds it."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c").encode()


def page(content: Record) -> bytes:
    html, style, script = ((files(__package__) / f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    policy = (
        f"default-src 'none'; style-src {_digest(style)}; script-src {_digest(script)}; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    return (
        Template(html).substitute(policy=policy, style=style, script=script, data=embedded(content).decode()).encode()
    )


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
