"""All that has been learned. It names entities by their ids, so it outlives a release of the KB."""

import json
import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

from ...entity import Entity
from ...errors import too_new
from ...kb.index import Index
from ...kb.search.searcher import Searcher
from ...linking.calibration import default_calibration
from ...linking.corrections.correction import Correction
from ...linking.corrections.lookup import Corrections
from ..labelled_names import LabelledNames
from ..scoring.screen_evidence import EvidenceGatherer
from .name_uses import NameUses, Uses
from .regression import Weights

logger = logging.getLogger(__name__)

FORMAT_VERSION = 1
_IDS_SHOWN = 10

ById = Mapping[str, float]


class Bound(NamedTuple):
    """The labelled names, with the entities of one KB."""

    names: NameUses
    gatherer: EvidenceGatherer


@dataclass(frozen=True, eq=False)
class LearnedModel:
    documents: Mapping[str, str] = field(default_factory=dict)  # the digest of each text, and that of its labels
    uses: Mapping[str, tuple[float, float, ById]] = field(default_factory=dict)  # by name, as in `Uses`
    readings: Mapping[str, ById] = field(default_factory=dict)  # in how many documents a name means each entity
    entity_documents: ById = field(default_factory=dict)
    finder_weights: Weights = field(default_factory=Weights)
    scorer_weights: Weights = field(default_factory=Weights)
    corrections: tuple[Correction, ...] = ()
    entities: tuple[Entity, ...] = ()  # that corrections add to the KB

    @property
    def has_labels(self) -> bool:
        return bool(self.documents)

    @cached_property
    def corrector(self) -> Corrections | None:
        return Corrections(self.corrections) if self.corrections else None

    @cached_property
    def _bound(self) -> WeakKeyDictionary[Searcher, Bound]:
        return WeakKeyDictionary()

    @cached_property
    def _within(self) -> dict[tuple[str, str], "LearnedModel"]:
        return {}

    def __getstate__(self) -> dict[str, Any]:
        """Workers make their own caches."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def bound_to(self, searcher: Searcher) -> Bound:
        if searcher not in self._bound:
            index, lexicon = searcher.index, searcher.lexicon
            names = NameUses({name: _uses(*own, index) for name, own in self.uses.items()}, lexicon.language)
            documents = _by_number(self.entity_documents, index)
            rows = [
                (name, entity, round(count), round(documents[entity]))
                for name, counts in self.readings.items()
                for entity, count in _by_number(counts, index).items()
            ]
            readings = LabelledNames(lexicon, sorted(rows, key=lambda row: (row[1], row[0])))
            self._bound[searcher] = Bound(names, EvidenceGatherer(lexicon, default_calibration(), readings))
        return self._bound[searcher]

    def within(self, branch: Index, whole: Index) -> "LearnedModel":
        """A correction to an entity outside the branch blocks its name, or the link that it refused would return."""

        def has(index: Index, correction: Correction) -> bool:
            return any(index.number_by_any_id(id_) is not None for id_ in correction.ids)

        if (key := (branch.fingerprint, whole.fingerprint)) not in self._within:
            corrections = (c._replace(ids=()) if has(whole, c) and not has(branch, c) else c for c in self.corrections)
            self._within[key] = replace(self, corrections=tuple(corrections))
        return self._within[key]

    def report_lost_ids(self, index: Index) -> None:
        names: dict[str, str] = {id_: name for name, counts in self.readings.items() for id_ in counts}
        names |= {id_: each.name for each in self.corrections for id_ in each.ids}
        if lost := sorted(id_ for id_ in names if index.number_by_any_id(id_) is None):
            shown = ", ".join(f"{id_} ({names[id_]})" for id_ in lost[:_IDS_SHOWN])
            more = f" and {len(lost) - _IDS_SHOWN:,} more" if len(lost) > _IDS_SHOWN else ""
            logger.warning("The KB lacks these ids, so their labels and corrections do not apply: %s%s.", shown, more)

    def to_bytes(self) -> bytes:
        content = self.__getstate__() | {
            "corrections": [each._asdict() for each in self.corrections],
            "entities": list(map(asdict, self.entities)),
        }
        return json.dumps({"version": FORMAT_VERSION, **content}, ensure_ascii=False).encode()

    @classmethod
    def from_bytes(cls, content: bytes, source: str) -> Self:
        stored = json.loads(content)
        if (version := stored.pop("version")) > FORMAT_VERSION:
            raise too_new(source, "learned model", version, FORMAT_VERSION)
        parts = {
            "finder_weights": Weights(*stored["finder_weights"]),
            "scorer_weights": Weights(*stored["scorer_weights"]),
            "corrections": tuple(Correction(**each) for each in stored["corrections"]),
            "entities": tuple(Entity(**each) for each in stored["entities"]),
        }
        return cls(**stored | parts)


def summed(counts: Iterable[ById]) -> dict[str, float]:
    total: Counter[str] = Counter()
    for each in counts:
        total.update(each)
    return dict(sorted(total.items()))


def _by_number(counts: ById, index: Index) -> dict[int, float]:
    """Entities that the KB has merged add up."""
    numbered: dict[int, float] = {}
    for id_, count in counts.items():
        if (entity := index.number_by_any_id(id_)) is not None:
            numbered[entity] = numbered.get(entity, 0.0) + count
    return numbered


def _uses(total: float, mentions: float, counts: ById, index: Index) -> Uses:
    """A mention of an entity that is gone says nothing, since another may have taken its name."""
    by_entity = _by_number(counts, index)
    kept = min(mentions, sum(by_entity.values()))
    return Uses(total - (mentions - kept), kept, by_entity)
