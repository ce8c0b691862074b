"""Which KB a `linker_name` means."""

import logging
import os
from pathlib import Path

from ...errors import ClusterlinkError

_PREFIX = "scispacy:"
# Their publisher asks for a licence, so they are never downloaded. scispaCy's cache ends its copies' names so.
_LICENSED = {"umls": "umls_2022_ab_cat0129.jsonl", "rxnorm": "umls_rxnorm_2022.jsonl"}

logger = logging.getLogger(__name__)


def kb_named(linker_name: str) -> str:
    """A source for `located`. Nothing is looked for yet, because a saved pipeline brings its own index."""
    return _PREFIX + linker_name.strip().lower()


def located(source: str | Path) -> str | Path:
    """What to open for a source from `kb_named`. Any other comes back as it is."""
    if not (isinstance(source, str) and source.startswith(_PREFIX)):
        return source
    name = source.removeprefix(_PREFIX)
    if name not in _LICENSED:
        logger.warning(
            "linker_name '%s' gives the publisher's ids, where scispaCy gives UMLS CUIs. "
            "Set 'kb' to scispaCy's KB file to keep the CUIs, or to 'public:%s' to hide this message.",
            name,
            name,
        )
        return f"public:{name}"
    cache = Path(os.environ.get("SCISPACY_CACHE") or Path.home() / ".scispacy", "datasets")
    if copies := list(cache.glob(f"*.{_LICENSED[name]}")):
        return max(copies, key=lambda copy: copy.stat().st_mtime)
    raise ClusterlinkError(
        f"linker_name '{name}' needs a UMLS licence, so it is not downloaded, and scispaCy has left no copy in "
        f"{cache}. Set 'kb' to scispaCy's {_LICENSED[name]}, or to the folder of RRF files from your own release."
    )
