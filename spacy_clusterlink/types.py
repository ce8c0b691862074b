"""The records that pass between the layers."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from numpy.typing import NDArray

NIL = "NIL"
DOCUMENT_ID_BYTES = 10  # a stream's ids have 8, which tells them from those that a linker gives within a document

Array = NDArray[Any]
Offsets = tuple[int, int]  # in characters: the start, and just past the end
Record = dict[str, Any]  # a document or a span, as JSON Lines holds it
ScoredIds = tuple[tuple[str, float], ...]  # entities' ids with their scores, best first


class Found(NamedTuple):
    """What the default finder says of a mention."""

    name: str  # the KB's, that it matched
    reading: str  # what the linker is to look up
    score: float  # the probability that it mentions a bearer of that name
    reasons: tuple[tuple[str, float], ...] = ()  # the features that weighed most, with their log-odds
    antecedent: int = 0  # for a later part of a name, how many characters earlier the full one starts


class Mention(NamedTuple):
    """A stretch of text that names something. Mentions with the same offsets get one link."""

    start: int
    end: int
    label: str = ""
    kb_id: str | None = None  # an id that it has already, and keeps
    candidates: ScoredIds | None = None  # in place of those that the linker would look for
    found: Found | None = None


class Abbreviation(NamedTuple):
    """A definition, as character offsets."""

    short_start: int
    short_end: int
    long_start: int
    long_end: int


class Document(NamedTuple):
    """A text to link. The linker finds whatever is None."""

    text: str
    mentions: Sequence[Mention] | None = None
    abbreviations: Sequence[Abbreviation] | None = None


class Link(NamedTuple):
    """What the linker says of a mention. For NIL, the first three are None."""

    kb_id: str | None
    name: str | None
    score: float | None
    cluster: str | None
    runners_up: ScoredIds = ()
    candidates: ScoredIds | None = None  # these two only if they were asked for
    why: Record | None = None


LEFT_ALONE = Link(None, None, None, None)  # of a date or a number, which is not even NIL


class LinkedDocument(NamedTuple):
    mentions: Sequence[Mention]
    links: dict[Offsets, Link]


def is_document_id(id_: object) -> bool:
    """Whether a cluster id holds only within its document."""
    return isinstance(id_, str) and id_.startswith(f"{NIL}:") and len(id_) == len(NIL) + 1 + 2 * DOCUMENT_ID_BYTES
