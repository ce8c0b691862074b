"""From an input record to a `Document`, and from its links to the output record."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import starmap

from ..errors import ClusterlinkError, bad_input
from ..io.documents.batches import full_batches
from ..io.documents.records import InputRecord, checked_document
from ..kb.index import Index
from ..types import NIL, Document, Link, LinkedDocument, Mention, Record

_NO_LINE = 0
_PREDICTIONS = frozenset({"kb_id", "name", "score", "cluster", "candidates"})
_KB_FIELDS = {"ancestors": Index.ancestor_ids, "xrefs": lambda index, entity: index.xrefs(entity)}

Input = str | Mapping[str, object]  # a text, or an input record


def input_batches(documents: Iterable[Input], size: int) -> Iterator[list[InputRecord]]:
    """A caller's documents, checked as those of a file are."""
    if isinstance(documents, str | Mapping):
        raise ClusterlinkError("'link' takes an iterable of documents. Put a single one in a list.")
    if hasattr(documents, "columns"):  # iterating over a data frame gives its headings
        raise ClusterlinkError("'link' takes no data frame. Give its column of texts, or frame.to_dict('records').")
    if size < 1:
        raise ClusterlinkError(f"'batch_size' is {size}. Give at least 1.")
    return full_batches(starmap(checked_input, enumerate(documents, 1)), size)


def checked_input(position: int, document: Input) -> InputRecord:
    source = f"Document {position}"
    if isinstance(document, str):
        return checked_document({"text": document}, source, _NO_LINE)
    if not isinstance(document, Mapping):
        cure = "Give a string, or a dict with 'text'. For a missing text, give an empty string"
        raise bad_input(source, None, f"{document!r:.40} is not a document", cure)
    record: Record = dict(document)
    if isinstance(spans := record.get("spans"), list | tuple):  # the check mends offsets, and these are the caller's
        record["spans"] = [dict(span) if isinstance(span, Mapping) else span for span in spans]
    return checked_document(record, source, _NO_LINE)


def document_of(record: Record, *, keep_ids: bool = False) -> Document:
    if (spans := record.get("spans")) is None:
        return Document(record["text"])
    mentions = [Mention(s["start"], s["end"], s.get("label") or "", _kb_id(s) if keep_ids else None) for s in spans]
    return Document(record["text"], mentions)


def _kb_id(span: Record) -> str | None:
    return None if span.get("kb_id") in (None, "", NIL) else str(span["kb_id"])


def linked_record(record: Record, linked: LinkedDocument, *, top_k: int, explain: bool) -> Record:
    """The record with its spans' predictions, which replace any earlier ones unless a mention kept its id."""
    text, spans = record["text"], []
    given = record.get("spans") or ({"start": m.start, "end": m.end, "label": m.label} for m in linked.mentions)
    for span, mention in zip(given, linked.mentions, strict=True):
        prediction = _prediction(linked.links[mention.start, mention.end], top_k, explain)
        if mention.kb_id:
            prediction |= span
        elif "why" in span or not _PREDICTIONS.isdisjoint(span):
            stale = _KB_FIELDS if "cluster" in span and span.get("kb_id") != prediction["kb_id"] else ()
            span = {key: value for key, value in span.items() if not (_is_prediction(key, value) or key in stale)}
        spans.append({**span, "text": text[mention.start : mention.end], **prediction})
    return record | {"spans": spans}


def kb_fields(*, ancestors: bool, xrefs: bool) -> tuple[str, ...]:
    return ("ancestors",) * bool(ancestors) + ("xrefs",) * bool(xrefs)


def add_kb_fields(record: Record, fields: Sequence[str], indexes: Sequence[Index]) -> None:
    """Give each span of an output record what the KB says of its entity. Without an entity, the lists are empty."""
    known: dict[object, dict[str, list[str]]] = {}
    for span in record["spans"]:
        if (kb_id := _kb_id(span)) not in known:
            numbers = ((index, index.number_by_any_id(kb_id)) for index in indexes) if kb_id else ()
            found = next(((index, number) for index, number in numbers if number is not None), None)
            known[kb_id] = {field: _KB_FIELDS[field](*found) if found else [] for field in fields}
        span.update({field: list(values) for field, values in known[kb_id].items()})


def _prediction(link: Link, top_k: int, explain: bool) -> Record:
    prediction: Record = {"kb_id": link.kb_id, "name": link.name, "score": link.score, "cluster": link.cluster}
    if top_k:
        prediction["candidates"] = [[id_, float(score)] for id_, score in (link.candidates or ())[:top_k]]
    if explain:
        prediction["why"] = link.why
    return prediction


def _is_prediction(key: str, value: object) -> bool:
    """A user's own field may be called "why"."""
    return key in _PREDICTIONS or (key == "why" and isinstance(value, dict) and "runners_up" in value)
