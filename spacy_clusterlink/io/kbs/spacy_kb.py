"""spaCy's `InMemoryLookupKB`, as `to_disk` saves it.

Its own `from_disk` trusts the file: a damaged one crashes the process, and one that is cut short may lose aliases.
"""

import json
import logging
import math
import struct
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.kb import InMemoryLookupKB
from spacy.strings import StringStore

from ...errors import bad_input
from ..files import read_errors
from .records import Placed, entity_at

SPACY_KB_FILES = ("contents", "strings.json")

_SIZES = struct.Struct("=qq")  # entities, and the length of their vectors
_ENTITY = struct.Struct("=Qfi")  # id, frequency, vector
_COUNT = struct.Struct("=q")
_ALIAS = struct.Struct("=Qq")  # text, candidates
_CANDIDATE = struct.Struct("=qf")  # entity from 1, prior probability

logger = logging.getLogger(__name__)


def spacy_kb_in(folder: Path) -> Path | None:
    """The folder itself, or the KB of the saved `entity_linker` or pipeline that it is."""
    for places in ([folder], [folder / "kb"], sorted(folder.glob("*/kb/"))):
        kbs = [place for place in places if all((place / name).is_file() for name in SPACY_KB_FILES)]
        if len(kbs) > 1:
            raise bad_input(folder, None, "this pipeline holds several KBs", f"Name one of them, such as {kbs[0]}")
        if kbs:
            return kbs[0]
    return None


def lookup_kb_entities(kb: InMemoryLookupKB) -> Placed:
    with TemporaryDirectory() as folder:
        kb.to_disk(folder)
        yield from spacy_kb_entities(Path(folder), "The InMemoryLookupKB")


def spacy_kb_entities(folder: Path, source: str) -> Placed:
    """The format has no main names. An entity's is the alias most likely to mean it, or failing that its id."""
    with read_errors(source):
        contents, strings = ((folder / name).read_bytes() for name in SPACY_KB_FILES)
    try:
        entities = _parsed(memoryview(contents), StringStore(json.loads(strings)))
    except (struct.error, LookupError, ValueError, TypeError, OverflowError, RecursionError):
        raise bad_input(source, None, "the spaCy KB is cut short or damaged", "Save it again with to_disk") from None
    if nameless := sum(not aliases for _, _, aliases in entities):
        logger.warning("%s: %d entities have no alias, so their ids serve as their names.", source, nameless)
    for number, (id_, frequency, aliases) in enumerate(entities, 1):
        name = max(aliases, key=aliases.__getitem__, default=id_)
        place = f"{source}, entity {number}"
        record = {
            "concept_id": id_,
            "canonical_name": name,
            "aliases": list(aliases),
            # spaCy checks neither range, but for a sum of priors that may be a little over 1.
            "popularity": _as_given(frequency) if 0 <= frequency < math.inf else None,
            "priors": {alias: min(1.0, _as_given(prior)) for alias, prior in aliases.items() if prior >= 0},
        }
        yield place, entity_at(place, record)


def _as_given(number: float) -> float:
    """spaCy keeps 32 bits, in which 0.6 is 0.60000002."""
    return number if number.is_integer() else float(f"{number:.7g}")


def _parsed(contents: memoryview, strings: StringStore) -> list[tuple[str, float, dict[str, float]]]:
    """Each id, with its frequency, and its aliases and their priors."""

    def take(size: int) -> memoryview:
        nonlocal contents
        if not 0 <= size <= len(contents):
            raise ValueError
        taken, contents = contents[:size], contents[size:]
        return taken

    count, width = _SIZES.unpack(take(_SIZES.size))
    take(4 * count * width)
    entities = [(strings[key], frequency) for key, frequency, _ in _ENTITY.iter_unpack(take(count * _ENTITY.size))]
    aliases: dict[int, dict[str, float]] = {number: {} for number in range(1, count + 1)}
    for _ in range(*_COUNT.unpack(take(_COUNT.size))):
        key, candidates = _ALIAS.unpack(take(_ALIAS.size))
        for number, prior in _CANDIDATE.iter_unpack(take(candidates * _CANDIDATE.size)):
            if (alias := strings[key]).strip():
                aliases[number][alias] = prior
    if contents:
        raise ValueError
    return [(*entity, priors) for entity, priors in zip(entities, aliases.values(), strict=True)]
