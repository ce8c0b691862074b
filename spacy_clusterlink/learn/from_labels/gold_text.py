"""What a labelled document says of every stretch of its text."""

from collections.abc import Iterable, Mapping

from ...text.extents import Extents
from ...types import Offsets
from ..labels import Labelled


class GoldText:
    """Text outside the spans is no mention. A span says nothing if it has no ids, or none that the KB has."""

    def __init__(self, document: Labelled, ignored: Iterable[Offsets]) -> None:
        self.document, self.text = document, document.text
        golds = {mention[:2]: gold for mention, gold in zip(document.mentions, document.gold, strict=True)}
        self.entities: Mapping[Offsets, frozenset[int]] = {
            place: gold.entities for place, gold in golds.items() if gold and gold.entities
        }
        self.mentions = Extents(self.entities)
        self.unknown = Extents(place for place, gold in golds.items() if not gold or (gold.ids and not gold.entities))
        self.ignored = Extents(ignored)
        places: dict[int, list[Offsets]] = {}
        for place, entities in self.entities.items():
            for entity in entities:
                places.setdefault(entity, []).append(place)
        self._of_entities = {entity: Extents(own) for entity, own in places.items()}

    def overlaps_mention_of(self, entities: Iterable[int], start: int, end: int) -> bool:
        return any(self._of_entities[each].overlap(start, end) for each in self._of_entities.keys() & entities)
