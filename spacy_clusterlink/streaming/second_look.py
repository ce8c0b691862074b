"""Decide again, before a record enters the stream, whether each doubtful name is a known entity or a discovery."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b

from ..io.documents.records import InputRecord
from ..kb.index import Index, kb_name
from ..linking.explanation import as_nearest
from ..linking.records import add_kb_fields
from ..linking.settings import DEFAULT_NIL_THRESHOLD
from ..text.normalize import is_acronym
from ..types import DOCUMENT_ID_BYTES, NIL, Record
from .link_evidence import Doubt, LinkHistory, chances, evidence

SURE = 0.9  # a link that scores this stays
SMALLEST_KB = 1_000  # entities. In a smaller one the nearest name is often far off, and the weights do not hold.

_OWN_WHY = "\0why"  # keeps a user's field of that name from the linker


@dataclass(frozen=True)
class SecondLook:
    """For the records of a linker with the default scorer and threshold, which was asked to explain its links."""

    index: Index
    kb_fields: Sequence[str]
    shows_why: bool  # whether the user asked too

    def guarded(self, documents: Iterator[InputRecord]) -> Iterator[InputRecord]:
        for document in documents:
            for span in () if self.shows_why else document.record.get("spans") or ():
                if "why" in span and not (isinstance(span["why"], dict) and "runners_up" in span["why"]):
                    span[_OWN_WHY] = span["why"]
            yield document

    def __call__(self, record: Record, history: LinkHistory | None) -> bool:
        """Returns whether a link changed. A stream that began without a history keeps the linker's links."""
        has_changed = history is not None and len(self.index) >= SMALLEST_KB and self._review(record, history)
        if has_changed and self.kb_fields:
            add_kb_fields(record, self.kb_fields, [self.index])
        for span in () if self.shows_why else record["spans"]:
            if _OWN_WHY in span:
                span["why"] = span.pop(_OWN_WHY)
            else:
                span.pop("why", None)
        return has_changed

    def _review(self, record: Record, history: LinkHistory) -> bool:
        found, has_changed = doubts(record), False
        for doubt, spans in found:
            right, new = chances(evidence(doubt, history[doubt.name]))
            if is_known(right, new) != doubt.is_linked:
                has_changed = True
                if doubt.is_linked:
                    _unlink(record["text"], spans, round(right, 4))
                else:
                    self._link(spans, doubt.candidates[0] | {"score": round(right, 4)})
        for doubt, _ in found:
            history.add(doubt)
        return has_changed

    def _link(self, spans: Sequence[Record], entity: Record) -> None:
        kb_id, score = entity["kb_id"], entity["score"]
        for span in spans:
            others = [other for other in span["why"]["runners_up"] if other["kb_id"] != kb_id]
            why = span["why"] | {"path": [entity], "runners_up": others}
            span.update(kb_id=kb_id, name=kb_name(self.index, kb_id), score=score, cluster=kb_id, why=why)


def is_known(right: float, new: float) -> bool:
    return right >= DEFAULT_NIL_THRESHOLD and right > new


def doubts(record: Record) -> list[tuple[Doubt, list[Record]]]:
    """Each with the spans that stand or fall together: a NIL cluster, or a linked name and those that it carries."""
    spans = [span for span in record["spans"] if span.get("why") and span["cluster"] and "found" not in span["why"]]
    at = {(span["start"], span["end"]): span for span in spans}
    groups: dict[object, list[Record]] = {}
    for span in spans:
        path = span["why"]["path"]
        carrier = at.get((path[-2]["start"], path[-2]["end"]), span) if len(path) > 1 else span
        groups.setdefault((span["cluster"], carrier["why"]["read_as"] if path else None), []).append(span)
    sure = {span["kb_id"] for span in spans if span["kb_id"] and span["score"] >= SURE}
    return [(doubt, group) for group in groups.values() if (doubt := _doubt(group, sure))]


def _doubt(spans: Sequence[Record], sure: Collection[str]) -> Doubt | None:
    if spans[0]["kb_id"]:
        span = min(spans, key=lambda span: len(span["why"]["path"]))
        candidates = [span["why"]["path"][-1] | {"score": span["score"]}, *span["why"]["runners_up"]]
    else:
        span = max(spans, key=lambda span: [other["score"] for other in span["why"]["runners_up"][:1]])
        candidates = span["why"]["runners_up"]
    if not candidates or (span["kb_id"] and span["score"] >= SURE):
        return None
    name = span["why"]["read_as"]
    is_abbreviated = any(is_acronym(each["text"]) and each["text"] != name for each in spans)
    return Doubt(name, candidates, bool(span["kb_id"]), len(spans), is_abbreviated, candidates[0]["kb_id"] in sure)


def _unlink(text: str, spans: Sequence[Record], score: float) -> None:
    place = f"{text}\0{spans[0]['start']}:{spans[0]['end']}".encode(errors="surrogatepass")
    cluster = f"{NIL}:{blake2b(place, digest_size=DOCUMENT_ID_BYTES).hexdigest()}"
    for span in spans:
        why = as_nearest(span["why"], span["kb_id"], span["name"], score)
        span.update(kb_id=None, name=None, score=None, cluster=cluster, why=why)
