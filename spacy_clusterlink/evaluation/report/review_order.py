"""Group like mentions, and put first the groups whose review would teach the most."""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

from ...linking.settings import DEFAULT_NIL_THRESHOLD
from ...text.normalize import is_acronym
from ...text.numeric_labels import was_left_alone
from ...types import NIL, Record

_UNSCORED_LINK = 0.5
_UNEXPLAINED_NIL = 0.2  # halfway to the default threshold, since only `why` says by how much it missed


class Place(NamedTuple):
    """A mention to review."""

    document: int  # the record's position, from 0
    start: int
    end: int
    uncertainty: float


class Group(NamedTuple):
    """Mentions with one text and one link, which one correction settles."""

    text: str  # as `like_text` gives it
    kb_id: str | None  # None for NIL
    worth: float
    places: list[Place]  # the most typical first, since its correction will hold for the others


def review_order(records: Iterable[Record]) -> list[Group]:
    """Each span of the output records is in one group, except dates and numbers. Equals keep the input's order."""
    found: dict[tuple[str, str | None], list[Place]] = {}
    for position, record in enumerate(records):
        # Spans that differ only in their labels are one mention.
        spans = {(s["start"], s["end"], _kb_id(s)): s for s in record["spans"] if not was_left_alone(s)}
        for (start, end, kb_id), span in spans.items():
            key = like_text(record["text"][start:end]), kb_id
            found.setdefault(key, []).append(Place(position, start, end, uncertainty(span)))
    groups = [Group(text, kb_id, _worth(places), _typical_first(places)) for (text, kb_id), places in found.items()]
    return sorted(groups, key=lambda group: -group.worth)


def like_text(written: str) -> str:
    """What like mentions share. Case counts only in an acronym, so "ALL" is not "all"."""
    text = " ".join(written.split())
    return text if is_acronym(text) else text.lower()


def uncertainty(span: Record) -> float:
    """The probability that default settings get it wrong: the link, or else the nearest entity that they leave."""
    if _kb_id(span) is not None:
        score = _UNSCORED_LINK if span.get("score") is None else span["score"]
        doubt = 1 - score if score >= DEFAULT_NIL_THRESHOLD else score
    elif span.get("why") is None:
        doubt = _UNEXPLAINED_NIL
    else:
        doubt = max((other.get("score") or 0 for other in span["why"].get("runners_up") or ()), default=0)
    return min(max(float(doubt), 0.0), 1.0)


def _worth(places: list[Place]) -> float:
    """A name in many documents is likelier to come again than one that a single document repeats."""
    uses = Counter(place.document for place in places)
    return sum(place.uncertainty / uses[place.document] ** 0.5 for place in places)


def _typical_first(places: list[Place]) -> list[Place]:
    ordered = sorted(places, key=lambda place: -place.uncertainty)
    return [ordered.pop(len(ordered) // 2), *ordered]


def _kb_id(span: Record) -> str | None:
    return None if span.get("kb_id") in (None, "", NIL) else str(span["kb_id"])
