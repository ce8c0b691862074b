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
AS_THE_SAME = 1.0001 / CLOSENESS[Relation.DERIVED]  # a factor for the closeness of an inflected form

WORD = np.dtype(
    [
        ("hash", np.uint64),
        ("number", np.int32),  # -1 if no name holds the word
        *((flag, np.uint8) for flag in ("is_number", "is_marker", "is_generic_head", "is_negation")),
        ("related", np.int32),  # how many related words it has
        ("norm", np.float32),
    ],
    align=True,
)
TRIGRAM = np.dtype([("key", np.uint64), ("weight", np.float32)], align=True)
RELATED = np.dtype([("word", np.int32), ("relation", np.int32), ("closeness", np.float32), ("product", np.float32)])
READING = np.dtype([(field, np.int32) for field in ("text", "is_split", "words", "trigrams", "related")])


class Gap(IntEnum):
    """What stands between two pieces of a text. From `SLASH` on it may part them, and from `STOP` on it does."""

    NONE = 0
    HYPHEN = 1
    DOT = 2  # within a number or a symbol, or after an initial
    SPACE = 3  # or the end of a line that wraps
    QUOTE = 4
    SLASH = 5
    COMMA = 6
    BRACKET = 7
    COLON = 8
    STOP = 9  # the end of a sentence or a clause
    BREAK = 10  # between paragraphs, list items, fields or cells


EXACT = 0.05  # the greatest distance of a name that is only inflected
CUT = 128  # marks the version of a name that lacks its last words

TOKEN = np.dtype(
    [
        ("hash", np.uint64),
        ("related", np.int32),  # how many words of the index it may stand for
        *((flag, np.uint8) for flag in ("opens", "is_free", "is_conjunction")),  # the first says: opens its piece
    ],
    align=True,
)
