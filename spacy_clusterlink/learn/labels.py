"""Labelled documents, and their gold ids as entities of a KB."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..entity import Entity
from ..errors import ClusterlinkError
from ..kb.gold_ids import bare_id, entities_by_gold_id
from ..kb.search.lexicon import Lexicon
from ..linking.adjacent_mentions import read_together
from ..linking.queries import Query, TypeFilter, queries_for
from ..text.abbreviations import find_abbreviations
from ..types import Mention, Offsets

_CURE = "Give spans 'kb_ids', spelled as the KB spells its ids or alt_ids"


class GoldSpan(NamedTuple):
    start: int
    end: int
    label: str
    ids: tuple[str, ...] | None  # empty for a gold NIL, and None if the span is unlabelled


class GoldDocument(NamedTuple):
    """Training needs only a text and offsets, so no span is lost to tokens, overlaps or alignment."""

    text: str
    spans: tuple[GoldSpan, ...]
    ignored: tuple[Offsets, ...] = ()  # where the text outside the spans may have mentions
    is_partial: bool = False  # a correction, of which only the spans teach
    entities: tuple[Entity, ...] = ()  # that the KB is to gain


class Gold(NamedTuple):
    entities: frozenset[int]  # none if the KB lacks the entity
    ids: frozenset[str]  # mentions that share one corefer, whether or not the KB has it


class Labelled(NamedTuple):
    """A document's distinct mentions in text order, each with its query, and its gold if it has any."""

    text: str
    mentions: list[Mention]
    queries: list[Query]
    gold: list[Gold | None]


class Labeller:
    def __init__(self, lexicon: Lexicon, types: TypeFilter) -> None:
        self._lexicon, self._entities, self._types = lexicon, entities_by_gold_id(lexicon.index), types

    def __call__(self, document: GoldDocument) -> Labelled:
        spans = self._linkable(document.spans)
        places = sorted({span[:2] for span in spans})
        ids: dict[tuple[int, int], set[str]] = {}
        for start, end, _, given in spans:
            if given is not None:
                ids.setdefault((start, end), set()).update(map(bare_id, given))
        labelled = [Mention(start, end, label) for start, end, label, _ in spans]
        queries = queries_for(document.text, labelled, find_abbreviations(document.text), self._types)
        queries = read_together(document.text, labelled, queries, self._lexicon)
        query_at = {mention[:2]: query for mention, query in zip(labelled, queries, strict=True)}
        gold = [self._gold(ids[place]) if place in ids else None for place in places]
        return Labelled(document.text, [Mention(*place) for place in places], [query_at[p] for p in places], gold)

    def _linkable(self, spans: Sequence[GoldSpan]) -> list[GoldSpan]:
        """Training sees the mentions that linking will."""
        numeric = self._types.left_alone([Mention(*span[:3]) for span in spans], self._lexicon.index)
        for label in sorted({span.label for span in spans if span.ids and span[:2] in numeric}):
            cure = "To train on them, name the label in the 'types' of tfidf_candidates"
            warnings.warn(f"Spans labelled {label} have gold ids, but are left alone. {cure}.", stacklevel=1)
        return [span for span in spans if span[:2] not in numeric]

    def _gold(self, ids: set[str]) -> Gold:
        return Gold(frozenset(entity for id_ in ids for entity in self._entities.get(id_, ())), frozenset(ids))


def check_labels(documents: Iterable[Labelled], corpus: str, *, required: bool = True) -> None:
    """Warn of the gold ids that the KB lacks. It is an error if that is all those to train on."""
    labelled = [gold for document in documents for gold in document.gold if gold and gold.ids]
    missing = [gold for gold in labelled if not gold.entities]
    counts = Counter(id_ for gold in missing for id_ in sorted(gold.ids))
    commonest = ", ".join(f"{id_} ({count:,})" for id_, count in counts.most_common(5))
    if required and not labelled:
        raise ClusterlinkError(f"The {corpus} corpus has no span with a gold id. {_CURE}.")
    if missing and len(missing) == len(labelled) and corpus != "dev":  # a small dev corpus may be all NIL
        raise ClusterlinkError(f"The KB has none of the {corpus} corpus's gold ids, such as {commonest}. {_CURE}.")
    if missing:
        warnings.warn(
            f"The KB lacks the gold id of {len(missing):,} of the {len(labelled):,} labelled mentions in the {corpus} "
            f"corpus ({len(counts):,} ids; the commonest: {commonest}). They count as NIL.",
            stacklevel=1,
        )
