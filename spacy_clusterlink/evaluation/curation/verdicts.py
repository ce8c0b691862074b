"""Whether a discovery is probably a new entity, or a new name for a known one."""

from collections.abc import Sequence
from typing import NamedTuple

from ...kb.index import Index
from ...kb.knowledge_base import KnowledgeBase
from ...linking.linker import Linker
from ...streaming.link_chances import chances
from ...streaming.link_evidence import Doubt, Past, options
from ...streaming.second_look import SMALLEST_KB
from ...types import Record
from .tally import TalliedCluster

NEW_ENTITY, NEW_NAME, UNKNOWN = "new entity", "new name", "unknown"

_LEAST_CHANCE = 0.25  # that the nearest entity is right
_LEAST_LETTERS = 0.3  # of a name's trigrams. A small KB's nearest entity may have nothing in common with it.


class Verdict(NamedTuple):
    probably: str
    kb_id: str | None = None  # of the entity that has the new name


class Judge:
    def __init__(self, index: Index | None, lang: str) -> None:
        self._linker = None if index is None else Linker(KnowledgeBase(index), lang=lang, explain=True)
        self._may_be_small = index is None or len(index) < SMALLEST_KB

    def verdict(self, cluster: TalliedCluster, names: Sequence[str]) -> Verdict:
        """By what the linker said in the documents, or else by what it says of the names alone."""
        mentions = cluster.mentions / cluster.documents
        if cluster.is_explained:
            doubts = [Doubt(names[0], [each._asdict() for each in cluster.nearest if each.score], False, mentions)]
        elif self._linker:
            texts = ({"text": name, "spans": [{"start": 0, "end": len(name)}]} for name in names)
            doubts = [_doubt(record, mentions) for record in self._linker.link(texts)]
        else:
            return Verdict(UNKNOWN)
        best, highest = Verdict(NEW_ENTITY), _LEAST_CHANCE
        for doubt in doubts:
            if evidence := options(doubt, Past()):
                rank, right, new = chances(evidence)
                is_alike = evidence[rank]["shared_words"] or evidence[rank]["shared_letters"] >= _LEAST_LETTERS
                if right > max(new, highest) and (is_alike or not self._may_be_small):
                    best, highest = Verdict(NEW_NAME, doubt.candidates[rank]["kb_id"]), right
        return best


def _doubt(record: Record, mentions: float) -> Doubt:
    (span,) = record["spans"]
    why = span["why"] or {"path": [], "runners_up": []}
    return Doubt(record["text"], [*why["path"][-1:], *why["runners_up"]], bool(span["kb_id"]), mentions)
