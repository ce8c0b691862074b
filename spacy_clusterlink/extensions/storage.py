"""Values in a Doc's user data.

`Span.as_doc` and `Doc.from_docs` shift the offsets in a span's key, and know nothing of those in a value. So a value
with offsets is either kept relative to its span, or kept for the whole text, where a cut or joined Doc loses it.
"""

from collections.abc import Iterable
from typing import Any

from spacy.tokens import Doc, Span

from .deferred import DeferredData, Values


def data(doc: Doc) -> dict[Any, Any]:
    return doc.user_data


def holds_data(doc: Doc) -> bool:
    """Unlike `len`, this computes no deferred value."""
    return isinstance(doc.user_data, DeferredData) or bool(doc.user_data)


def key(name: str, start: int | None = None, end: int | None = None) -> tuple[Any, ...]:
    return "._.", name, start, end


def stored(name: str, span: Span) -> Any:
    return data(span.doc).get(("._.", name, span.start_char, span.end_char))


def stored_at(name: str, doc: Doc, start: int, end: int) -> Any:
    return data(doc).get(("._.", name, start, end))


def store(name: str, span: Span, value: Any) -> None:
    data(span.doc)["._.", name, span.start_char, span.end_char] = value


def discard(name: str, span: Span) -> None:
    data(span.doc).pop(key(name, span.start_char, span.end_char), None)


def defer(names: Iterable[str], doc: Doc, values: Values) -> None:
    """`values` gives entries for these attributes, once one is needed. It must not refer to the Doc."""
    deferred = doc.user_data if isinstance(doc.user_data, DeferredData) else DeferredData(doc.user_data)
    deferred.defer(names, values)
    doc.user_data = deferred


def stored_for_text(name: str, doc: Doc) -> Any:
    """A Doc that release 0.4 stored has the value under its bare name."""
    return data(doc).get(key(name, 0, _length(doc)), data(doc).get(name)) if holds_data(doc) else None


def store_for_text(name: str, doc: Doc, value: Any) -> None:
    data(doc)[key(name, 0, _length(doc))] = value
    data(doc).pop(name, None)


def mark_empty(name: str, doc: Doc) -> None:
    """`Doc.to_json` refuses a span attribute that nothing in the Doc has."""
    data(doc)[key(name)] = None


def span_with_text(doc: Doc, start: int, text: str) -> Span | None:
    """The tokens that hold the text, if the Doc has it at that offset."""
    if start < 0 or start + len(text) > _length(doc):
        return None
    span = doc.char_span(start, start + len(text), alignment_mode="expand")
    is_there = span is not None and span.text.strip() and text.strip() in span.text
    return span if is_there else None


def _length(doc: Doc) -> int:
    return doc[-1].idx + len(doc[-1].text_with_ws) if len(doc) else 0
