"""A document's record as a spaCy `Doc`, and back."""

import json
from contextlib import suppress
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ... import extensions
from ...errors import bad_input, first_sentence
from ...text.numeric_labels import was_left_alone
from ...tokens import with_boundaries
from ...types import NIL, Record
from ..json_files import json_object

_GROUP = "sc"  # spaCy's usual name for spans that may overlap
_STORED = "clusterlink.record"

Place = tuple[int, int, str, str]


def doc_of(nlp: Language, record: Record) -> Doc:
    """Its entities are the longest spans that do not overlap, and a span group has them all."""
    given = record.get("spans", ())
    doc = with_boundaries(nlp.make_doc(record["text"]), {s["start"] for s in given}, {s["end"] for s in given})
    spans = [cast(Span, doc.char_span(s["start"], s["end"], s.get("label") or "ENTITY", _kb_id(s))) for s in given]
    if "spans" in record:
        doc.set_ents(filter_spans(spans))
        doc.spans[_GROUP] = spans
    for span, fields in zip(spans, given, strict=True):
        if isinstance(fields.get("cluster"), str):
            extensions.store("cluster", span, fields["cluster"])
        if isinstance(fields.get("negated"), bool):
            extensions.store("negated", span, fields["negated"])
        if isinstance(fields.get("kb_id"), str) and isinstance(fields.get("score"), float):
            extensions.store("kb_ents", span, [(fields["kb_id"], fields["score"])])
        with suppress(KeyError, TypeError, ValueError, OverflowError):  # absent, or a user's field of that name
            extensions.store("candidates", span, [(str(id_), float(score)) for id_, score in fields["candidates"]])
    if "id" in record:
        doc.user_data["id"] = str(record["id"])
    if isinstance(record.get("merged"), dict):
        extensions.store_merges(doc, {retired: str(survivor) for retired, survivor in record["merged"].items()})
    if isinstance(record.get("cats"), dict):
        doc.cats = {key: score for key, score in record["cats"].items() if isinstance(score, float | bool)}
    doc.user_data[_STORED] = json.dumps({"record": record | {"text": None}, "places": _places(doc)})
    return doc


def _kb_id(span: Record) -> str:
    if "kb_id" in span:
        return "" if was_left_alone(span) else NIL if span["kb_id"] is None else str(span["kb_id"])
    return "" if span.get("kb_ids") is None else str(next(iter(span["kb_ids"]), NIL))


def _places(doc: Doc) -> list[Place]:
    """Of the entities and the spans of every group."""
    spans = [*doc.ents, *(span for group in doc.spans.values() for span in group)]
    return sorted({(span.start_char, span.end_char, span.label_, span.kb_id_) for span in spans})


def record_of(doc: Doc, id_: str, source: str, line: int) -> Record:
    try:
        places = _places(doc)
    except (LookupError, ValueError) as error:
        raise bad_input(source, line, f"a span is damaged ({first_sentence(error)})", "Write the file again") from None
    stored = json_object(source, line, doc.user_data[_STORED]) if isinstance(doc.user_data.get(_STORED), str) else {}
    if isinstance(stored.get("record"), dict):
        record: Record = stored["record"] | {"text": doc.text}
        if stored.get("places") == list(map(list, places)):  # nobody has changed the spans since
            return record
    else:
        record = {"id": id_, "text": doc.text} | _document_fields(doc)
    if places or doc.spans or (len(doc) and doc.has_annotation("ENT_IOB")):
        kept = {place[:3]: place for place in places}  # the last has an id if any does
        record["spans"] = [_span(doc, *place) for place in kept.values()]
    return record


def _document_fields(doc: Doc) -> Record:
    """The categories, and the user data and custom attributes that JSON can hold."""
    fields = {"cats": doc.cats} if doc.cats else {}
    for key, value in doc.user_data.items():
        name = key[1] if isinstance(key, tuple) and key[:1] == ("._.",) and key[2:] == (None, None) else key
        if isinstance(name, str) and name not in ("text", "spans", "abbreviations") and "clusterlink" not in name:
            fields[name] = value
    return {key: plain for key, value in fields.items() if (plain := _plain(value)) not in (None, {})}


def _plain(value: Any) -> Any:
    try:
        return json.loads(json.dumps(value, ensure_ascii=False).encode())
    except (TypeError, ValueError, RecursionError):
        return None


def _span(doc: Doc, start: int, end: int, label: str, kb_id: str) -> Record:
    """An id is a prediction if one of our components gave the span a cluster, and otherwise a gold label."""
    span: Record = {"start": start, "end": end} | ({"label": label} if label else {})
    cluster, scored, candidates = (
        _plain(extensions.stored_at(name, doc, start, end)) for name in ("cluster", "kb_ents", "candidates")
    )
    if isinstance(is_negated := extensions.stored_at("negated", doc, start, end), bool):
        span["negated"] = is_negated
    if cluster is None:
        return span | {"kb_ids": [] if kb_id == NIL else [kb_id]} if kb_id else span
    try:
        score = dict(scored or ()).get(kb_id)
    except (TypeError, ValueError):
        score = None
    span |= {"kb_id": None if kb_id in ("", NIL) else kb_id, "score": score, "cluster": cluster}
    return span | {"candidates": candidates} if candidates else span
