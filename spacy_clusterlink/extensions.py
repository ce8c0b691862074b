"""The attributes that the components set, stored as plain data so that `DocBin` can hold them.

Values sit under spaCy's own keys for extensions. scispaCy registers three of the same names, and
whichever registration is in force then reads the same values.
"""

from collections.abc import Iterable
from functools import partial
from typing import Any

from spacy.tokens import Doc, Span

from .text.abbreviations import Abbreviation
from .text.short_forms import ShortForms

_DEFINITIONS = "clusterlink.abbreviations"
# Private: the fingerprint of the index that a span's candidates came from, or `FROM_LINKER`.
CANDIDATES_SOURCE = "clusterlink_candidates_source"
FROM_LINKER = "linker"
WHY = "clusterlink_why"  # not under its public name, which a user may have taken


def _data(doc: Doc) -> dict[Any, Any]:
    return doc.user_data


def _key(name: str, span: Span) -> tuple[Any, ...]:
    return ("._.", name, span.start_char, span.end_char)


def stored(name: str, span: Span) -> Any:
    return _data(span.doc).get(_key(name, span))


def stored_at(name: str, doc: Doc, start: int, end: int) -> Any:
    return _data(doc).get(("._.", name, start, end))


def store(name: str, span: Span, value: Any) -> None:
    _data(span.doc)[_key(name, span)] = value


def store_merges(doc: Doc, merged: dict[str, str]) -> None:
    _data(doc)["._.", "merged", None, None] = merged


def scored_ids(name: str, span: Span) -> list[tuple[str, float]]:
    """A list of pairs, although serialising turns lists into tuples and JSON does the opposite."""
    return [(id_, score) for id_, score in stored(name, span) or ()]


def why(span: Span) -> dict[str, Any] | None:
    """A copy, since mentions share theirs, and with lists however it was serialised."""
    if (found := stored(WHY, span)) is None:
        return None
    return {**found, **{key: [dict(step) for step in found[key]] for key in ("path", "runners_up")}}


def store_candidates(span: Span, candidates: list[tuple[str, float]], source: str) -> None:
    store("candidates", span, candidates)
    store(CANDIDATES_SOURCE, span, source)


def _set_candidates(span: Span, candidates: Any) -> None:
    store("candidates", span, candidates)
    _data(span.doc).pop(_key(CANDIDATES_SOURCE, span), None)


def set_definitions(doc: Doc, text: str, abbreviations: Iterable[Abbreviation]) -> None:
    by_short_form: dict[str, list[list[int]]] = {}
    for found in abbreviations:
        by_short_form.setdefault(text[found.short_start : found.short_end], []).append(list(found))
    doc.user_data[_DEFINITIONS] = by_short_form
    if Doc.get_extension("abbreviations")[2] is not _abbreviations:  # scispaCy has taken the names since
        _register_abbreviations()


def definitions(doc: Doc) -> list[Abbreviation] | None:
    """What `abbreviation_finder` found, or None if it has not run."""
    found = doc.user_data.get(_DEFINITIONS)
    return None if found is None else sorted(Abbreviation(*offsets) for each in found.values() for offsets in each)


def listed_abbreviations(doc: Doc) -> Any:
    """What another component, such as scispaCy's detector, put in `doc._.abbreviations`."""
    return _data(doc).get(("._.", "abbreviations", None, None))


def _abbreviations(doc: Doc) -> list[Any]:
    shorts = doc.user_data.get(_DEFINITIONS)
    if shorts is None:  # scispaCy's detector appends to this list
        return _data(doc).setdefault(("._.", "abbreviations", None, None), [])
    uses = (doc.char_span(a, b) for a, b, short in ShortForms(shorts).uses(doc.text) if b - a == len(short))
    return [span for span in uses if span is not None]


def _set_abbreviations(doc: Doc, value: Any) -> None:
    _data(doc)["._.", "abbreviations", None, None] = value


def _long_form(span: Span) -> Any:
    doc = span.doc
    by_short_form = doc.user_data.get(_DEFINITIONS, {})
    offsets = by_short_form.get(span.text) or by_short_form.get(span.text.removesuffix("s"), ())
    fitting = [Abbreviation(*each) for each in offsets]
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
    if not Span.has_extension("why"):
        Span.set_extension("why", getter=why)
    if not Doc.has_extension("merged"):
        Doc.set_extension("merged", default={})
    if not Doc.has_extension("abbreviations"):
        _register_abbreviations()
