"""Which KB a `linker_name` means."""

import logging
import os
from pathlib import Path

from ...errors import ClusterlinkError

_PREFIX = "scispacy:"
# How the names of the copies in scispaCy's cache end.
_FILES = {
    "umls": "umls_2022_ab_cat0129.jsonl",
    "rxnorm": "umls_rxnorm_2022.jsonl",
    "mesh": "umls_mesh_2022.jsonl",
    "go": "umls_go_2022.jsonl",
    "hpo": "umls_hpo_2022.jsonl",
}
_LICENSED = ("umls", "rxnorm")  # their publisher asks for a licence, so they are never downloaded

logger = logging.getLogger(__name__)


def kb_named(linker_name: str) -> str:
    """A source for `located`. Nothing is looked for yet, because a saved pipeline brings its own index."""
    return _PREFIX + linker_name.strip().lower()


def located(source: str | Path) -> str | Path:
    """What to open for a source from `kb_named`. Any other comes back as it is."""
    if not (isinstance(source, str) and source.startswith(_PREFIX)):
        return source
    name = source.removeprefix(_PREFIX)
    cache = Path(os.environ.get("SCISPACY_CACHE") or Path.home() / ".scispacy", "datasets")
    if name in _FILES and (copies := list(cache.glob(f"*.{_FILES[name]}"))):
        return max(copies, key=lambda copy: copy.stat().st_mtime)
    if name in _LICENSED:
        raise ClusterlinkError(
            f"linker_name '{name}' needs a UMLS licence, so it is not downloaded, and scispaCy has left no copy in "
            f"{cache}. Set 'kb' to scispaCy's {_FILES[name]}, or to the folder of RRF files from your own release."
        )
    logger.warning(
        "scispaCy has left no copy of '%s' in %s, so the publisher's KB is used, whose ids are not UMLS CUIs. "
        "Set 'kb' to scispaCy's KB file to keep the CUIs, or to 'public:%s' to hide this message.",
        *(name, cache, name),
    )
    return f"public:{name}"
