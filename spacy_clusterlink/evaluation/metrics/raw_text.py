"""Precision, recall and F1 of links whose spans the system chose. `docs/commands.md` defines each figure."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from ...kb.gold_ids import bare_id
from ...kb.index import Index
from ...text.extents import Extents
from ...types import NIL, Offsets, Record
from .overlaps import Link, overlap_matches

_MEASURES = ("mentions", "exact", "documents")


class RawTextScores:
    """A link is right if it has the entity of a gold span that it overlaps. Without a KB, every gold id counts."""

    def __init__(self, index: Index | None = None) -> None:
        self._entity_of = None if index is None else _entities_by_id(index)
        self._counts = {measure: Counter[str]() for measure in _MEASURES}
        self.are_spans_given = True  # whether every document's predictions have just the gold spans' offsets

    def add(self, gold: Record, predicted: Record) -> None:
        spans, guesses = gold.get("spans", ()), predicted.get("spans", ())
        self.are_spans_given &= set(map(_place, spans)) == set(map(_place, guesses))
        entities = self._entities(spans)
        unknown = [span for span in spans if span.get("kb_ids") != [] and _place(span) not in entities]
        unjudged = Extents(map(_place, [*unknown, *(gold.get("ignore") or ())]))
        links = sorted({(*_place(s), bare_id(s["kb_id"])) for s in guesses if s.get("kb_id") not in (None, "", NIL)})

        # Exact links go first, so that a neighbour cannot use up their gold spans.
        exact = {link[:2]: link for link in links if link[2] in entities.get(link[:2], ())}
        unused = {place: ids for place, ids in entities.items() if place not in exact}
        right: set[Link] = set(exact.values())
        right |= overlap_matches([link for link in links if link not in right], unused)
        counted = [link for link in links if link in right or not unjudged.hold(*link[:2])]

        gold_ids, ids = set().union(*entities.values()), {link[2] for link in counted}
        self._counts["mentions"].update(gold=len(entities), predicted=len(counted), right=len(right))
        self._counts["exact"].update(gold=len(entities), predicted=len(counted), right=len(exact))
        self._counts["documents"].update(gold=len(gold_ids), predicted=len(ids), right=len(gold_ids & ids))

    def _entities(self, spans: Iterable[Record]) -> dict[Offsets, set[str]]:
        """Those that the KB has, for the offsets that have any, in the order of the spans."""
        entities: dict[Offsets, set[str]] = {}
        for span in spans:
            ids = list(map(bare_id, span.get("kb_ids") or ()))
            if self._entity_of is not None:
                ids = [self._entity_of[id_] for id_ in ids if id_ in self._entity_of]
            entities.setdefault(_place(span), set()).update(ids)
        return {place: ids for place, ids in entities.items() if ids}

    def summary(self) -> dict[str, dict[str, Any]]:
        return {measure: _figures(n["gold"], n["predicted"], n["right"]) for measure, n in self._counts.items()}


def _entities_by_id(index: Index) -> dict[str, str]:
    """One entity for each id, or a document's set of entities would grow. Its own id goes before another's `alt_id`."""
    ids = list(map(bare_id, index.ids))
    by_alt_id = {bare_id(alt_id): id_ for number, id_ in enumerate(ids) for alt_id in index.alt_ids(number)}
    return by_alt_id | {id_: id_ for id_ in ids}


def _place(span: Record) -> Offsets:
    return span["start"], span["end"]


def _figures(gold: int, predicted: int, right: int) -> dict[str, Any]:
    shares = {"precision": (right, predicted), "recall": (right, gold), "f1": (2 * right, predicted + gold)}
    percentages = {name: round(100 * part / max(whole, 1), 2) for name, (part, whole) in shares.items()}
    return percentages | {"gold": gold, "predicted": predicted, "right": right}
