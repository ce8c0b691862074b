"""Decide again, before a record enters the stream, whether each doubtful name is a known entity or a discovery."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b

from ..io.documents.records import InputRecord
from ..kb.index import Index, kb_name
from ..linking.explanation import as_nearest
from ..linking.records import add_kb_fields
from ..text.normalize import is_acronym, query_words
from ..types import DOCUMENT_ID_BYTES, NIL, Record
from .link_chances import chances
from .link_evidence import Doubt, LinkHistory, options

SURE = 0.9  # a link that scores this stays
SMALLEST_KB = 1_000  # entities. In a smaller one the nearest name is often far off, and the trees do not hold.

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
        has_changed = False
        for doubt, spans, evidence in weighed(record, history, self.index):
            found = chances(evidence)
            if found.is_known and (found.rank or not doubt.is_linked):
                self._link(spans, doubt.candidates[found.rank] | {"score": round(found.right, 4)})
                has_changed = True
            elif doubt.is_linked and not found.is_known:
                _unlink(record["text"], spans)
                has_changed = True
        return has_changed

    def _link(self, spans: Sequence[Record], entity: Record) -> None:
        kb_id, score = entity["kb_id"], entity["score"]
        for span in spans:
            others = [*span["why"]["path"][-1:], *span["why"]["runners_up"]]
            others = [other for other in others if other["kb_id"] != kb_id]
            why = span["why"] | {"path": [entity], "runners_up": others}
            span.update(kb_id=kb_id, name=kb_name(self.index, kb_id), score=score, cluster=kb_id, why=why)


def weighed(
    record: Record, history: LinkHistory, index: Index
) -> list[tuple[Doubt, list[Record], list[dict[str, float]]]]:
    """A record's doubts, each with its spans and the evidence for its candidates. The history then takes them in."""

    def types(kb_id: str) -> list[str]:
        return [] if (number := index.number(kb_id)) is None else index.types(number)

    found = []
    for doubt, spans in _doubts(record):
        shares = [history.type_share(doubt.label, types(candidate["kb_id"])) for candidate in doubt.candidates]
        found.append((doubt, spans, options(doubt, history[doubt.name], shares)))
    for doubt, *_ in found:
        history.add(doubt)
    sure = ((s.get("label") or "", s["kb_id"]) for s in record["spans"] if s["kb_id"] and s["score"] >= SURE)
    for label, kb_id in dict.fromkeys(sure):
        history.add_types(label, types(kb_id))
    return found


def _doubts(record: Record) -> list[tuple[Doubt, list[Record]]]:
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
    name = span["why"]["read_as"]
    if not candidates or (span["kb_id"] and (span["score"] >= SURE or _is_named(name, candidates[0]))):
        return None
    is_abbreviated = any(is_acronym(each["text"]) and each["text"] != name for each in spans)
    return Doubt(name, candidates, bool(span["kb_id"]), len(spans), is_abbreviated, sure, span.get("label") or "")


def _is_named(name: str, entity: Record) -> bool:
    """A name that the KB has is no discovery, whichever of its bearers it means. An acronym may be."""
    return not is_acronym(name) and query_words(name) == query_words(entity["name"] or "")


def _unlink(text: str, spans: Sequence[Record]) -> None:
    place = f"{text}\0{spans[0]['start']}:{spans[0]['end']}".encode(errors="surrogatepass")
    cluster = f"{NIL}:{blake2b(place, digest_size=DOCUMENT_ID_BYTES).hexdigest()}"
    for span in spans:
        why = as_nearest(span["why"], span["kb_id"], span["name"], span["score"])
        span.update(kb_id=None, name=None, score=None, cluster=cluster, why=why)
