"""Evidence from the parts of words: "Flachglas" in "Flachglasschleifer", "nephro" in "nephrotoxicity"."""

import string
from collections.abc import Sequence

import numpy as np

from ..kb.index import Index
from ..kb.storage import owners
from ..kernels.word_parts import shared_parts
from ..text.normalize import plain
from ..types import Array

PART_FEATURES = ("shared_parts", "shared_starts")

_BREAKS = str.maketrans(dict.fromkeys(string.punctuation, " "))
_UNITS = np.array([20, 3], np.float32)  # about the weight of a word that only one entity has


def part_features(index: Index, mentions: Sequence[str], offsets: Array, entities: Array, is_exact: Array) -> Array:
    """For each shortlisted entity, the weight of the mention's parts that its names hold.

    A part weighs the more, the fewer on the shortlist have it. A mention that is a name needs no parts.
    """
    is_read = (np.diff(offsets) > 1) & (np.bincount(owners(offsets), is_exact, len(mentions)) == 0)
    weights = shared_parts(
        index.names,
        index.entity_names.astype(np.int64, copy=False),
        _folded,
        [mention if wanted else "" for mention, wanted in zip(mentions, is_read.tolist(), strict=True)],
        offsets,
        np.ascontiguousarray(entities, np.int32),
    )
    return weights.astype(np.float32) / _UNITS


def _folded(text: str) -> str:
    return plain(text).lower().translate(_BREAKS)
