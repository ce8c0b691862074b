"""Read a Doc's mentions, wherever they are kept, and write their ids back."""

from collections.abc import Iterable, Mapping, Sequence
from weakref import WeakKeyDictionary

from spacy.tokens import Doc, Span

from .. import extensions
from ..errors import ClusterlinkError
from ..kb.index import Index
from ..linking.queries import Mention, Query, queries_for
from ..text.abbreviations import Abbreviation, abbreviations_in, find_abbreviations
from ..tokens import text_of
from ..types import NIL, Offsets
from .scispacy_abbreviations import detected, filled_in

SPANS_GIVEN = "clusterlink.spans_given"  # set in user_data when the input lists every mention

TypesSetting = Mapping[str, str | Sequence[str]] | None


class TypeFilter:
    """The `types` setting: which KB types each label may link to. Other labels may link to any."""

    def __init__(self, setting: TypesSetting) -> None:
        self.by_label = {
            label: frozenset([types] if isinstance(types, str) else types) for label, types in (setting or {}).items()
        }

    def check(self, index: Index) -> None:
        for label, types in self.by_label.items():
            if types and types.isdisjoint(index.type_names):
                known = ", ".join(index.type_names[:20]) or "none"
                raise ClusterlinkError(
                    f"'types' maps {label} to {', '.join(sorted(types))}, which the KB does not have. "
                    f"Use one of its types: {known}."
                )

    def allowed(self, labels: Iterable[str]) -> frozenset[str] | None:
        each = [self.by_label.get(label) for label in labels]
        return None if None in each else frozenset().union(*filter(None, each))


def spans_of(doc: Doc, spans_key: str | None) -> list[Span]:
    return list(doc.ents if spans_key is None else doc.spans.get(spans_key, ()))


def is_linked(span: Span) -> bool:
    return span.kb_id_ not in ("", NIL)


def abbreviations_of(doc: Doc, text: str, names: Iterable[str] | None = None) -> list[Abbreviation]:
    """Given some names, it may leave out those that they do not use."""
    if (found := extensions.definitions(doc)) is not None:
        return found
    if theirs := detected(doc):
        return filled_in(text, theirs, find_abbreviations(text))
    return find_abbreviations(text) if names is None else abbreviations_in(text, names)


# Several components of a pipeline ask for the same queries.
_LAST_QUERIES: WeakKeyDictionary[Doc, tuple[object, tuple[str, list[Query]]]] = WeakKeyDictionary()


def _queries(doc: Doc, mentions: list[Mention], expand: bool) -> tuple[str, list[Query]]:
    key, last = (mentions, expand, extensions.definitions(doc), detected(doc)), _LAST_QUERIES.get(doc)
    if last is None or last[0] != key:
        text = text_of(doc)
        abbreviations = abbreviations_of(doc, text, {text[m.start : m.end] for m in mentions}) if expand else []
        last = _LAST_QUERIES[doc] = key, (text, queries_for(text, mentions, abbreviations))
    return last[1]


class DocMentions:
    """Some spans as mentions in text order. Spans with the same offsets share their attributes, so they are one."""

    def __init__(self, doc: Doc, spans: Iterable[Span], types: TypeFilter, *, expand: bool = True) -> None:
        twins: dict[Offsets, list[Span]] = {}
        for span in spans:
            twins.setdefault((span.start_char, span.end_char), []).append(span)
        places = sorted(twins)
        self.spans = [twins[place][0] for place in places]
        self.mentions = [Mention(*place, types.allowed(span.label_ for span in twins[place])) for place in places]
        self.text, self.queries = _queries(doc, self.mentions, expand) if places else ("", [])

    def by_query(self) -> dict[Query, list[Span]]:
        groups: dict[Query, list[Span]] = {}
        for span, query in zip(self.spans, self.queries, strict=True):
            groups.setdefault(query, []).append(span)
        return groups


def set_kb_ids(doc: Doc, spans_key: str | None, ids: Mapping[Offsets, str], *, overwrite: bool) -> None:
    """A Span is a temporary view, so write to the tokens, or put the span back in its group."""
    for position, span in enumerate(spans_of(doc, spans_key)):
        if (kb_id := ids.get((span.start_char, span.end_char))) is None or (is_linked(span) and not overwrite):
            continue
        if spans_key is None:
            for token in span:
                token.ent_kb_id_ = kb_id
        else:
            span.kb_id = doc.vocab.strings.add(kb_id)
            doc.spans[spans_key][position] = span
