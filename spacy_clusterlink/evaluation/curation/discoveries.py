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

_SEARCHED_NAMES = 3


class Discovery(NamedTuple):
    id: str
    cluster: TalliedCluster
    names: Names
    nearest: list[Candidate]


class Discoverer:
    def __init__(self, tally: Tally, index: Index | None, lang: str = "en") -> None:
        self.clusters = [cluster for cluster in tally.commonest() if is_discovered(cluster.id)]
        self._index = index
        self._namer = Namer(self.clusters, index)
        self._searcher = None if index is None else Searcher(index, lang=lang)

    def discoveries(self, min_mentions: int) -> Iterator[Discovery]:
        return (self.discovery(cluster) for cluster in self.clusters if cluster.mentions >= min_mentions)

    def names(self, cluster: TalliedCluster) -> Names:
        return self._namer.names(cluster)

    def discovery(self, cluster: TalliedCluster) -> Discovery:
        names, nearest = self.names(cluster), cluster.nearest
        if not nearest and self._searcher:
            texts = (names.name, *names.aliases)[:_SEARCHED_NAMES]
            nearest = [Candidate(id_, None, score) for id_, score in self._searcher.scored_ids(texts, NEAREST, None)]
        nearest = [
            candidate._replace(name=candidate.name or kb_name(self._index, candidate.kb_id)) for candidate in nearest
        ]
        return Discovery(NEW_PREFIX + cluster.id.removeprefix(f"{NIL}:"), cluster, names, nearest)
