"""The attributes `doc._.abbreviations` and `span._.long_form`, and the definitions behind them."""

from bisect import bisect_right
from collections import UserList
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from operator import attrgetter
from typing import Any

from spacy.tokens import Doc, Span

from ..text.short_forms import ShortForms
from ..types import Abbreviation
from .storage import data, key, mark_empty, span_with_text, store, store_for_text, stored, stored_at, stored_for_text

_DEFINITIONS = "clusterlink.abbreviations"  # for the text: each short form's definitions
_USE = "clusterlink_abbreviation"  # for a use: how far on its long form starts, that form, and whether it is a plural


class _Uses(UserList[Span], dict[str, list[list[int]]]):  # type: ignore[misc]
    """A list of spans, as in scispaCy. `Doc.to_json` takes only JSON, to which this is a dict of their definitions."""

    def __init__(self, spans: Iterable[Span], definitions: Mapping[str, list[list[int]]] | None = None) -> None:
        UserList.__init__(self, spans)
        dict.__init__(self, definitions or {})

    def __getitem__(self, at: Any) -> Any:
        """spaCy's JSON writer looks up each item of a dict as a key."""
        return dict.__getitem__(self, at.text) if isinstance(at, Span) else UserList.__getitem__(self, at)


def store_definitions(doc: Doc, text: str, abbreviations: Iterable[Abbreviation]) -> None:
    by_short_form: dict[str, list[Abbreviation]] = {}
    for definition in sorted(abbreviations):
        by_short_form.setdefault(text[definition.short_start : definition.short_end], []).append(definition)
    store_for_text(_DEFINITIONS, doc, {short: list(map(list, each)) for short, each in by_short_form.items()})
    for start, end, short in ShortForms(by_short_form).uses(text):
        fitting = by_short_form[short]
        meant = fitting[max(bisect_right(fitting, start, key=attrgetter("short_start")) - 1, 0)]
        long_form = text[meant.long_start : meant.long_end]
        data(doc)[key(_USE, start, end)] = [meant.long_start - start, long_form, end - start > len(short)]
        data(doc)[key("long_form", start, end)] = long_form
    if not by_short_form:
        mark_empty("long_form", doc)
    if Doc.get_extension("abbreviations")[2] is not _abbreviations:  # scispaCy has taken the names since
        _register()


def definitions(doc: Doc) -> list[Abbreviation] | None:
    """What `abbreviation_finder` found, or None if it has not run on this text."""
    by_short_form = stored_for_text(_DEFINITIONS, doc)
    return None if by_short_form is None else _flattened(by_short_form)


def _flattened(by_short_form: Mapping[str, list[list[int]]]) -> list[Abbreviation]:
    return sorted(Abbreviation(*offsets) for definitions in by_short_form.values() for offsets in definitions)


def listed_abbreviations(doc: Doc) -> Any:
    """What another component, such as scispaCy's detector, put in `doc._.abbreviations`."""
    return data(doc).get(key("abbreviations"))


def _abbreviations(doc: Doc) -> Any:
    _migrate(doc)
    if not (uses := list(_uses(doc))) and definitions(doc) is None:
        return data(doc).setdefault(key("abbreviations"), [])  # scispaCy's detector appends to this list
    by_short_form: dict[str, dict[tuple[int, int], list[int]]] = {}
    for short, long in uses:  # the use nearest to a long form is its definition
        known, place = by_short_form.setdefault(short.text, {}), (long.start_char, long.end_char)
        if place not in known or abs(short.start_char - place[0]) < abs(known[place][0] - place[0]):
            known[place] = [short.start_char, short.end_char, *place]
    return _Uses([short for short, _ in uses], {short: list(known.values()) for short, known in by_short_form.items()})


def _uses(doc: Doc) -> Iterator[tuple[Span, Span]]:
    """Each use of a short form that is whole tokens and no plural, with its long form."""
    places = sorted(entry[2:] for entry in data(doc) if isinstance(entry, tuple) and entry[:2] == ("._.", _USE))
    for start, end in places:
        _, _, is_plural = stored_at(_USE, doc, start, end)
        short = None if is_plural or start < 0 else doc.char_span(start, end)
        if short is not None and (long := _long_form(short)) is not None:
            yield short, long


def _set_abbreviations(doc: Doc, value: Any) -> None:
    if isinstance(value, dict):  # from `Doc.from_json`
        store_definitions(doc, doc.text, _flattened(value))
    else:
        data(doc)[key("abbreviations")] = value


def _long_form(span: Span) -> Any:
    _migrate(span.doc)
    if (use := stored(_USE, span)) is None:
        return stored("long_form", span)
    distance, long_form, _ = use
    return span_with_text(span.doc, span.start_char + distance, long_form)


def _migrate(doc: Doc) -> None:
    """A Doc that release 0.4 stored has only the definitions."""
    if _DEFINITIONS in data(doc):
        store_definitions(doc, doc.text, definitions(doc) or ())


def _register() -> None:
    Doc.set_extension("abbreviations", getter=_abbreviations, setter=_set_abbreviations, force=True)
    Span.set_extension("long_form", getter=_long_form, setter=partial(store, "long_form"), force=True)


def register() -> None:
    if not Doc.has_extension("abbreviations"):
        _register()
