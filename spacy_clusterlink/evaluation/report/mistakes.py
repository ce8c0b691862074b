"""Compare predictions with gold labels, mention by mention."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from ...kb.gold_ids import bare_id, entities_by_gold_id
from ...kb.index import Index
from ...types import Record
from ..curation.predictions import is_discovered
from ..curation.tally import written

Offsets = tuple[int, int]


class Mistake(NamedTuple):
    """Equal mistakes are one row of the report."""

    kind: str
    text: str
    cluster: str | None  # None if the mention was not found
    gold: tuple[str, ...]


class Judge:
    """Call `study` on every record, and then `mistakes`.

    An unlinked mention is judged by its cluster if it could not have been linked, because the KB lacks its entity or
    because nothing was linked at all.
    """

    def __init__(self, index: Index | None, *, has_links: bool) -> None:
        self._index, self._has_links = index, has_links
        self._entities = {} if index is None else entities_by_gold_id(index)
        self._pairs: Counter[tuple[str, str]] = Counter()
        self._main_gold: dict[str, str] = {}
        self._main_cluster: dict[str, str] = {}
        self.labelled = 0

    def study(self, record: Record) -> None:
        gold = _gold(record)
        self.labelled += sum(ids is not None for ids in gold.values())
        for span in record["spans"]:
            ids = gold.get((span["start"], span["end"]))
            if ids and is_discovered(span["cluster"]) and not self._is_linkable(ids):
                cluster, entity = pair = span["cluster"], ids[0]
                self._pairs[pair] += 1
                if self._pairs[pair] > self._pairs[cluster, self._main_gold.get(cluster, "")]:
                    self._main_gold[cluster] = entity
                if self._pairs[pair] > self._pairs[self._main_cluster.get(entity, ""), entity]:
                    self._main_cluster[entity] = cluster

    def mistakes(self, record: Record) -> Iterator[tuple[Offsets, Mistake]]:
        gold = _gold(record)
        predicted = {(span["start"], span["end"]): span for span in reversed(record["spans"])}
        for place, span in sorted(predicted.items()):
            ids = gold.get(place)
            if place not in gold and record["gold"] is not None:
                yield place, Mistake("spurious", written(record, span), span["cluster"], ())
            elif ids is not None and (kind := self._kind(span["cluster"], ids)):
                yield place, Mistake(kind, written(record, span), span["cluster"], self._own_ids(ids))
        for (start, end), ids in gold.items():
            if (start, end) not in predicted and ids is not None:
                text = written(record, {"start": start, "end": end})
                yield (start, end), Mistake("unfound", text, None, self._own_ids(ids))

    def _own_ids(self, ids: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(map(self._own_id, ids)))

    def _own_id(self, gold_id: str) -> str:
        """The entity's id in the KB, so that the page does not show it a second time under an alternative id."""
        if self._index is None:
            return gold_id
        owners = [self._index.ids[number] for number in self._entities.get(bare_id(gold_id), ())]
        return min(owners, key=lambda id_: bare_id(id_) != bare_id(gold_id), default=gold_id)

    def _kind(self, cluster: str, ids: tuple[str, ...]) -> str | None:
        if not is_discovered(cluster):
            return None if bare_id(cluster) in self._accepted(ids) else "wrong" if ids else "false"
        if not ids:
            return None
        if self._is_linkable(ids):
            return "missed"
        if self._main_gold[cluster] not in ids:
            return "conflated"
        return None if any(self._main_cluster.get(id_) == cluster for id_ in ids) else "divided"

    def _is_linkable(self, ids: tuple[str, ...]) -> bool:
        return self._has_links if self._index is None else any(bare_id(id_) in self._entities for id_ in ids)

    def _accepted(self, ids: tuple[str, ...]) -> set[str]:
        bare = set(map(bare_id, ids))
        if self._index is None:
            return bare
        return bare | {bare_id(self._index.ids[number]) for id_ in bare for number in self._entities.get(id_, ())}


def _gold(record: Record) -> dict[Offsets, tuple[str, ...] | None]:
    """None marks a span without a label."""
    gold: dict[Offsets, tuple[str, ...] | None] = {}
    for span in record["spans"] if record["gold"] is None else record["gold"]:
        place, ids = (span["start"], span["end"]), span.get("kb_ids")
        gold[place] = gold.get(place) if ids is None else (*(gold.get(place) or ()), *map(str, ids))
    return gold
