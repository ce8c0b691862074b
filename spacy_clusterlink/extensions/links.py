"""The attributes that hold a mention's link: `cluster`, `kb_ents`, `candidates` and `why`."""

from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Protocol

from spacy.tokens import Doc, Span

from ..types import Offsets, Record, ScoredIds
from .storage import data, defer, discard, key, mark_empty, span_with_text, store, stored

FROM_LINKER = "linker"
_CANDIDATES_SOURCE = "clusterlink_candidates_source"
_OWN_WHY = "clusterlink_why"  # in place of "why", if the user has taken that name
_WHY_START = "clusterlink_why_start"  # where the span started when the offsets in its path were counted


def scored_ids(name: str, span: Span) -> list[tuple[str, float]]:
    """A list of pairs, although serialising turns lists into tuples and JSON does the opposite."""
    return [(id_, score) for id_, score in stored(name, span) or ()]


def store_candidates(span: Span, candidates: Iterable[tuple[str, float]], source: str) -> None:
    store("candidates", span, list(candidates))
    store(_CANDIDATES_SOURCE, span, source)


def candidates_source(span: Span) -> str | None:
    """The fingerprint of a generator's index, `FROM_LINKER`, or None if the user set the candidates."""
    return stored(_CANDIDATES_SOURCE, span)


def _set_candidates(span: Span, candidates: Any) -> None:
    store("candidates", span, candidates)
    discard(_CANDIDATES_SOURCE, span)


def why(span: Span) -> Record | None:
    """A copy, since mentions share theirs. None if its path leads out of a Doc that was cut from a longer one."""
    if (kept := stored(_why_name(), span) or stored(_OWN_WHY, span)) is None:
        return None
    copy = {**kept, **{part: [dict(step) for step in kept[part]] for part in ("path", "runners_up")}}
    if "found" in kept:
        copy["found"] = {**kept["found"], "evidence": dict(kept["found"]["evidence"])}
    counted_from = stored(_WHY_START, span)
    shift = 0 if counted_from is None else span.start_char - counted_from
    for step in copy["path"][:-1]:
        step["start"], step["end"] = step["start"] + shift, step["end"] + shift
        if span_with_text(span.doc, step["start"], step["text"]) is None:
            return None
    return copy


def store_why(span: Span, why: Record | None) -> None:
    store(_why_name(), span, why)
    if why and len(why["path"]) > 1:
        store(_WHY_START, span, span.start_char)


class DocumentLinks(Protocol):
    """What the linker can say of a document's mentions, by their offsets."""

    def clusters(self) -> Mapping[Offsets, str | None]: ...

    def scores(self) -> Mapping[Offsets, ScoredIds]: ...

    def whys(self) -> Mapping[Offsets, Record | None]: ...

    def candidates(self) -> Mapping[Offsets, ScoredIds]: ...


def defer_links(doc: Doc, links: DocumentLinks) -> None:
    name = _why_name()
    defer(["cluster"], doc, partial(_clusters, links))
    defer(["kb_ents"], doc, partial(_scores, links))
    defer([name, _OWN_WHY, _WHY_START], doc, partial(_whys, links, name))
    defer(["candidates", _CANDIDATES_SOURCE], doc, partial(_candidates, links))


def _clusters(links: DocumentLinks) -> dict[Any, Any]:
    return {key("cluster", *place): cluster for place, cluster in links.clusters().items()}


def _scores(links: DocumentLinks) -> dict[Any, Any]:
    return {key("kb_ents", *place): list(scores) for place, scores in links.scores().items()}


def _whys(links: DocumentLinks, name: str) -> dict[Any, Any]:
    explained = links.whys().items()
    starts = {key(_WHY_START, *place): place[0] for place, why in explained if why and len(why["path"]) > 1}
    return {key(name, *place): why for place, why in explained} | starts


def _candidates(links: DocumentLinks) -> dict[Any, Any]:
    listed = links.candidates()
    lists: dict[Any, Any] = {key("candidates", *place): list(own) for place, own in listed.items()}
    sources = {key(_CANDIDATES_SOURCE, *place): FROM_LINKER for place in listed}
    return lists | sources or {key("candidates"): None}  # see `mark_empty`


def _why_name() -> str:
    return "why" if Span.get_extension("why")[2] is why else _OWN_WHY


def mark_without_mentions(doc: Doc) -> None:
    for name in ("cluster", "kb_ents", "candidates", _why_name()):
        mark_empty(name, doc)


def store_merges(doc: Doc, merged: dict[str, str]) -> None:
    data(doc)[key("merged")] = merged


def register() -> None:
    if not Span.has_extension("cluster"):
        Span.set_extension("cluster", default=None)
    if not Span.has_extension("kb_ents"):
        Span.set_extension("kb_ents", getter=partial(scored_ids, "kb_ents"), setter=partial(store, "kb_ents"))
    if not Span.has_extension("candidates"):
        Span.set_extension("candidates", getter=partial(scored_ids, "candidates"), setter=_set_candidates)
    if not Span.has_extension("why"):
        Span.set_extension("why", getter=why, setter=store_why)
    if not Doc.has_extension("merged"):
        Doc.set_extension("merged", default={})
