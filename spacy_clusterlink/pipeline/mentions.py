"""The adapter between spaCy and the linker: a `Doc` as a `Document`, and links as its spans' attributes."""

from collections.abc import Iterable, Mapping, Sequence

from spacy.tokens import Doc, Span

from ..extensions import abbreviations, links
from ..extensions.storage import holds_data, store, store_for_text, stored, stored_for_text
from ..kb.index import Index
from ..linking.affinities import Affinities
from ..linking.entity_affinity import Ranking
from ..linking.explanation import given_explanation
from ..linking.graph import Edge
from ..linking.lazy_links import LazyLinks
from ..text.abbreviations import find_abbreviations
from ..tokens import text_of
from ..types import LEFT_ALONE, NIL, Abbreviation, Document, Found, Link, Mention, Offsets, ScoredIds
from .scispacy_abbreviations import detected, filled_in

# Where the input lists every mention, they wait in this span group. They may overlap, and an NER must not see them.
GIVEN = "clusterlink.given"
_FOUND = "clusterlink_found"


def spans_of(doc: Doc, spans_key: str | None) -> list[Span]:
    key = GIVEN if GIVEN in doc.spans else spans_key
    return list(doc.ents if key is None else doc.spans.get(key, ()))


def is_linked(span: Span) -> bool:
    return bool(span.kb_id) and span.kb_id_ != NIL


def set_kb_ids(
    doc: Doc, spans_key: str | None, ids: Mapping[Offsets, str], *, overwrite: bool, spans: Sequence[Span] | None = None
) -> None:
    """A Span is a temporary view, so write to the tokens, or put the span back in its group."""
    key = GIVEN if GIVEN in doc.spans else spans_key
    add_string = doc.vocab.strings.add
    for position, span in enumerate(spans_of(doc, key) if spans is None else spans):
        if (kb_id := ids.get((span.start_char, span.end_char))) is None or (not overwrite and is_linked(span)):
            continue
        hashed = add_string(kb_id)
        if key is None:
            for at in range(span.start, span.end):
                doc[at].ent_kb_id = hashed
        else:
            span.kb_id = hashed
            doc.spans[key][position] = span


def mention_of(span: Span, kb_id: str | None = None, candidates: ScoredIds | None = None) -> Mention:
    found = None
    if (plain := stored(_FOUND, span)) is not None:
        name, reading, score, reasons, antecedent = plain  # serialising turns tuples into lists
        found = Found(name, reading, score, tuple(map(tuple, reasons)), antecedent)
    return Mention(span.start_char, span.end_char, span.label_, kb_id, candidates, found)


def plain_mentions(doc: Doc, spans: Sequence[Span]) -> list[Mention] | None:
    """A quicker `mention_of` for a Doc's spans, or None if any may come with an id, candidates or the finder's word."""
    if holds_data(doc) or any([span.kb_id or span.id for span in spans]):  # noqa: C419
        return None
    return [Mention(span.start_char, span.end_char, span.label_) for span in spans]


def store_found(span: Span, found: Found) -> None:
    store(_FOUND, span, (*found,))


def document_of(doc: Doc, mentions: Iterable[Mention]) -> Document:
    text = text_of(doc)
    return Document(text, list(mentions), _abbreviations(doc, text))


def _abbreviations(doc: Doc, text: str) -> list[Abbreviation] | None:
    """Those that an earlier component found."""
    if (ours := abbreviations.definitions(doc)) is not None:
        return ours
    return filled_in(text, theirs, find_abbreviations(text)) if (theirs := detected(doc)) else None


def given_id(span: Span, index: Index | None, *, overwrite: bool) -> str | None:
    """The id that a span is to keep: an earlier link, or the `id` of a ruler's pattern if the KB has it."""
    if not overwrite and is_linked(span):
        return span.kb_id_
    return span.id_ if span.id and index is not None and index.number(span.id_) is not None else None


def earlier_candidates(span: Span, index: Index | None) -> ScoredIds | None:
    """The candidates that an earlier component gave the span, unless they belong to another KB."""
    if stored("candidates", span) is None or (source := links.candidates_source(span)) == links.FROM_LINKER:
        return None
    candidates = tuple(links.scored_ids("candidates", span))
    if index is None:
        return candidates
    if source is None:
        return candidates if any(index.number(id_) is not None for id_, _ in candidates) else None
    return candidates if source == index.fingerprint else None


def has_users_candidates(span: Span) -> bool:
    return stored("candidates", span) is not None and links.candidates_source(span) is None


def store_links(doc: Doc, spans_key: str | None, spans: Sequence[Span], linked: LazyLinks, *, overwrite: bool) -> None:
    """Set the attributes of the spans that `linked` has the mentions of, in their order."""
    mentions, found = linked.linked(bare=True)
    for span, mention in zip(spans, mentions, strict=True):
        if mention.kb_id:
            _complete(span, mention.kb_id)
    ids = {place: "" if link is LEFT_ALONE else link.kb_id or NIL for place, link in found.items()}
    set_kb_ids(doc, spans_key, ids, overwrite=overwrite, spans=spans)
    if found:
        links.defer_links(doc, linked)
    else:
        links.mark_without_mentions(doc)


def _complete(span: Span, kb_id: str) -> None:
    """Give a span whose id came from another component the attributes that go with it, where it lacks them."""
    if span.kb_id_ != kb_id or not stored("kb_ents", span):
        store("kb_ents", span, [(kb_id, 1.0)])
    why = links.why(span)
    if not (why and why["path"] and why["path"][-1]["kb_id"] == kb_id):
        links.store_why(span, given_explanation(span.text, kb_id, dict(stored("kb_ents", span)).get(kb_id, 1.0)))


def stored_link(span: Span, name: str | None, *, explain: bool) -> Link:
    """What the components said of a span. Its entity's `name` is not among the attributes."""
    kb_id, scores = span.kb_id_ if is_linked(span) else None, dict(links.scored_ids("kb_ents", span))
    score, candidates = scores.pop(kb_id or "", None), tuple(links.scored_ids("candidates", span))
    why = links.why(span) if explain else None
    return Link(kb_id, name, score, stored("cluster", span), tuple(scores.items()), candidates, why)


def store_affinities(doc: Doc, index: Index, spans_key: str | None, affinities: Affinities) -> None:
    rankings = [[ranking.scores, ranking.name, *sorted(ranking.named)] for ranking in affinities.rankings]
    plain = [affinities.places, rankings, list(map(list, affinities.edges))]
    store_for_text(_affinities_name(index, spans_key), doc, plain)


def stored_affinities(doc: Doc, index: Index, spans_key: str | None) -> Affinities | None:
    if (plain := stored_for_text(_affinities_name(index, spans_key), doc)) is None:
        return None
    places, rankings, edges = plain
    return Affinities(
        [[(start, end) for start, end in node] for node in places],
        [Ranking([(id_, psi) for id_, psi in scores], frozenset(named), name) for scores, name, *named in rankings],
        [Edge(*edge) for edge in edges],
    )


def _affinities_name(index: Index, spans_key: str | None) -> str:
    return f"clusterlink.affinities.{index.fingerprint}.{spans_key or ''}"
