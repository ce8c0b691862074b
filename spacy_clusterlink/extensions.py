"""The attributes that the components set, stored as plain data so that `DocBin` can hold them.

Values sit under spaCy's own keys for extensions. scispaCy registers three of the same names, and
whichever registration is in force then reads the same values.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

from spacy.tokens import Doc, Span

from .text.abbreviations import Abbreviation, short_form_pattern

_DEFINITIONS = "clusterlink.abbreviations"
# Private: the fingerprint of the index that a span's candidates came from, or `FROM_LINKER`.
CANDIDATES_SOURCE = "clusterlink_candidates_source"
FROM_LINKER = "linker"


def _data(doc: Doc) -> dict[Any, Any]:
    return doc.user_data


def _key(name: str, span: Span) -> tuple[Any, ...]:
    return ("._.", name, span.start_char, span.end_char)


def stored(name: str, span: Span) -> Any:
    return _data(span.doc).get(_key(name, span))


def store(name: str, span: Span, value: Any) -> None:
    _data(span.doc)[_key(name, span)] = value


def scored_ids(name: str, span: Span) -> list[tuple[str, float]]:
    """A list of pairs, although serialising turns lists into tuples and JSON does the opposite."""
    return [(id_, score) for id_, score in stored(name, span) or ()]


def _set_candidates(span: Span, candidates: Any) -> None:
    store("candidates", span, candidates)
    _data(span.doc).pop(_key(CANDIDATES_SOURCE, span), None)


def set_definitions(doc: Doc, abbreviations: Iterable[Abbreviation]) -> None:
    doc.user_data[_DEFINITIONS] = [list(abbreviation) for abbreviation in abbreviations]
    if Doc.get_extension("abbreviations")[2] is not _abbreviations:  # scispaCy has taken the names since
        _register_abbreviations()


def definitions(doc: Doc) -> list[Abbreviation] | None:
    """What `abbreviation_finder` found, or None if it has not run."""
    found = doc.user_data.get(_DEFINITIONS)
    return None if found is None else [Abbreviation(*offsets) for offsets in found]


def _abbreviations(doc: Doc) -> list[Any]:
    found = definitions(doc)
    if found is None:  # scispaCy's detector appends to this list
        return _data(doc).setdefault(("._.", "abbreviations", None, None), [])
    text = doc.text
    shorts = {text[short_start:short_end] for short_start, short_end, _, _ in found}
    uses = (doc.char_span(*use.span()) for use in short_form_pattern(shorts).finditer(text))
    return [span for span in uses if span is not None]


def _set_abbreviations(doc: Doc, value: Any) -> None:
    _data(doc)["._.", "abbreviations", None, None] = value


def _long_form(span: Span) -> Any:
    doc, text = span.doc, span.doc.text
    uses = (span.text, span.text.removesuffix("s"))
    fitting = [found for found in definitions(doc) or () if text[found.short_start : found.short_end] in uses]
    if not fitting:
        return stored("long_form", span)
    meant = next((found for found in reversed(fitting) if found.short_start <= span.start_char), fitting[0])
    return doc.char_span(meant.long_start, meant.long_end, alignment_mode="expand")


def _register_abbreviations() -> None:
    Doc.set_extension("abbreviations", getter=_abbreviations, setter=_set_abbreviations, force=True)
    Span.set_extension("long_form", getter=_long_form, setter=partial(store, "long_form"), force=True)


def register() -> None:
    if not Span.has_extension("cluster"):
        Span.set_extension("cluster", default=None)
    if not Span.has_extension("kb_ents"):
        Span.set_extension("kb_ents", getter=partial(scored_ids, "kb_ents"), setter=partial(store, "kb_ents"))
    if not Span.has_extension("candidates"):
        Span.set_extension("candidates", getter=partial(scored_ids, "candidates"), setter=_set_candidates)
    if not Doc.has_extension("abbreviations"):
        _register_abbreviations()
