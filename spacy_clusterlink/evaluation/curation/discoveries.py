"""Propose each unlinked cluster as an entity, with the evidence that a curator needs."""

from collections.abc import Iterator
from typing import NamedTuple

from ...io.cells import NEW_PREFIX
from ...kb.index import Index, kb_name
from ...kb.search.searcher import Searcher
from ...types import NIL
from .names import Namer, Names
from .predictions import Candidate, is_discovered
from .tally import NEAREST, TalliedCluster, Tally
from .verdicts import UNKNOWN, Judge

_SEARCHED_NAMES = 3


class Discovery(NamedTuple):
    id: str
    cluster: TalliedCluster
    names: Names
    nearest: list[Candidate]
    probably: str = UNKNOWN  # a new entity, or a new name for the nearest


class Discoverer:
    def __init__(self, tally: Tally, index: Index | None, lang: str = "en") -> None:
        self.clusters = [cluster for cluster in tally.commonest() if is_discovered(cluster.id)]
        self._index, self._lang = index, lang
        self._namer = Namer(self.clusters, index)
        self._searcher = None if index is None else Searcher(index, lang=lang)

    def discoveries(self, min_mentions: int) -> Iterator[Discovery]:
        """Each with its verdict."""
        judge = Judge(self._index, self._lang)
        for cluster in self.clusters:
            if cluster.mentions >= min_mentions:
                yield self._judged(self.discovery(cluster), judge)

    def names(self, cluster: TalliedCluster) -> Names:
        return self._namer.names(cluster)

    def discovery(self, cluster: TalliedCluster) -> Discovery:
        names, nearest = self.names(cluster), cluster.nearest
        if not nearest and self._searcher:
            found = self._searcher.scored_ids(_searched(names), NEAREST, None)
            nearest = [Candidate(id_, None, score) for id_, score in found]
        nearest = [
            candidate._replace(name=candidate.name or kb_name(self._index, candidate.kb_id)) for candidate in nearest
        ]
        return Discovery(NEW_PREFIX + cluster.id.removeprefix(f"{NIL}:"), cluster, names, nearest)

    def _judged(self, discovery: Discovery, judge: Judge) -> Discovery:
        """The entity that has a new name comes first among the nearest."""
        probably, kb_id = judge.verdict(discovery.cluster, _searched(discovery.names))
        nearest = sorted(discovery.nearest, key=lambda candidate: candidate.kb_id != kb_id)
        if kb_id and not (nearest and nearest[0].kb_id == kb_id):
            nearest = [Candidate(kb_id, kb_name(self._index, kb_id), None), *nearest][:NEAREST]
        return discovery._replace(nearest=nearest, probably=probably)


def _searched(names: Names) -> tuple[str, ...]:
    return (names.name, *names.aliases)[:_SEARCHED_NAMES]
