"""The records that Python hands to the search's kernels. `tables.pxd` has them as C structs, which must agree."""

from enum import IntEnum

import numpy as np


class Relation(IntEnum):
    """How a word of a name relates to a word of a query. The closest comes first."""

    SAME = 0
    DERIVED = 1
    MISSPELT = 2
    SYNONYM = 3
    GENERIC_HEAD = 4
    ALIKE = 5  # only in its spelling


CLOSENESS = (1.0, 0.9, 0.85, 0.8, 0.5, 0.0)  # by relation

WORD = np.dtype(
    [
        ("hash", np.uint64),
        ("number", np.int32),  # -1 if no name holds the word
        ("length", np.int32),  # in characters, and so in trigrams
        ("listed", np.int32),  # how many related words English's own lists give it
        *((flag, np.uint8) for flag in ("is_plain", "is_number", "is_marker", "is_generic_head", "is_negation")),
        ("related", np.int32),  # how many it has in all. The kernel fills in this and the norm.
        ("norm", np.float32),
    ],
    align=True,
)
TRIGRAM = np.dtype([("key", np.uint64), ("weight", np.float32)], align=True)
RELATED = np.dtype([("word", np.int32), ("relation", np.int32), ("closeness", np.float32), ("product", np.float32)])
READING = np.dtype([(field, np.int32) for field in ("text", "is_split", "words", "trigrams", "related")])
