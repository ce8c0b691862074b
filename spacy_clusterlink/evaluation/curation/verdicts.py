"""Whether a discovery is probably a new entity, or a new name for a known one."""

from collections.abc import Sequence
from typing import NamedTuple

from ...kb.index import Index
from ...kb.knowledge_base import KnowledgeBase
from ...linking.linker import Linker
from ...streaming.link_chances import chances
from ...streaming.link_evidence import Doubt, Past, options
from ...types import Record
from .tally import TalliedCluster

NEW_ENTITY, NEW_NAME, UNKNOWN = "new entity", "new name", "unknown"

_LEAST_CHANCE = 0.25  # that the nearest entity is right. Even one with nothing in common may get a fifth.


class Verdict(NamedTuple):
    probably: str
    kb_id: str | None = None  # of the entity that has the new name


class Judge:
    def __init__(self, index: Index | None, lang: str) -> None:
        self._linker = None if index is None else Linker(KnowledgeBase(index), lang=lang, explain=True, nil=False)

    def verdict(self, cluster: TalliedCluster, names: Sequence[str]) -> Verdict:
        """By what the linker said in the documents, or else by what it says of the names alone."""
        if cluster.is_explained:
            readings = [(names[0], [candidate._asdict() for candidate in cluster.nearest])]
        elif self._linker:
            texts = ({"text": name, "spans": [{"start": 0, "end": len(name)}]} for name in names)
            readings = [(record["text"], _candidates(record)) for record in self._linker.link(texts)]
        else:
            return Verdict(UNKNOWN)
        best, highest = Verdict(NEW_ENTITY), _LEAST_CHANCE
        for name, candidates in readings:
            if candidates and all(candidate["score"] is not None for candidate in candidates):
                doubt = Doubt(name, candidates, False, cluster.mentions / cluster.documents)
                rank, right, new = chances(options(doubt, Past()))
                if right > max(new, highest):
                    best, highest = Verdict(NEW_NAME, candidates[rank]["kb_id"]), right
        return best


def _candidates(record: Record) -> list[Record]:
    why = record["spans"][0].get("why") or {"path": [], "runners_up": []}
    return [*why["path"][-1:], *why["runners_up"]]
