"""Bring together the entities of several KBs."""

import logging
from array import array
from collections.abc import Sequence

import numpy as np

from .records import Placed

_EXAMPLES = 10

logger = logging.getLogger(__name__)


def joined(kbs: Sequence[tuple[str, Placed]]) -> Placed:
    """The entities of each named KB in turn. Ids are remembered as hashes, since there may be millions."""
    earlier: list[tuple[str, np.ndarray]] = []
    for position, (name, entities) in enumerate(kbs, 1):
        hashes = array("q")
        shared: list[set[str]] = [set() for _ in earlier]
        for place, entity in entities:
            key = hash(entity.concept_id)
            if position < len(kbs):
                hashes.append(key)
            for ids, (_, known) in zip(shared, earlier, strict=True):
                if (at := known.searchsorted(key)) < len(known) and known[at] == key:
                    ids.add(entity.concept_id)
            yield place, entity
        for ids, (other, _) in zip(shared, earlier, strict=True):
            if ids:
                listed = ", ".join(sorted(ids)[:_EXAMPLES]) + (" and others" if len(ids) > _EXAMPLES else "")
                logger.warning(
                    "%s and %s collide on %s: %s. Each became one entity, with the names from both.",
                    *(other, name, f"{len(ids):,} ids" if len(ids) > 1 else "1 id", listed),
                )
        earlier.append((name, np.sort(hashes)))
