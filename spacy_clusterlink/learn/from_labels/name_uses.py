"""The labelled names: how often each is used in the labelled text, and how often as a mention of which entity."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from operator import eq
from typing import NamedTuple

from ...kernels.records import Gap
from ...linking.finding.page import Page, read_page
from ...linking.finding.phrases import Keys, Phrases, PieceKeys, keys_of_name, keys_of_piece
from ...text.inflection import inflection
from ...text.language import Language
from ...text.normalize import is_acronym
from .gold_text import GoldText

LEVELS = ("stems", "words", "spelling")  # at which two names are the same, from the loosest
LONGEST_NAME = 200  # characters
_NOTHING = 1e-6

Level = Keys | str
Pieces = tuple[int, int]  # the first and the last


@dataclass(slots=True)
class Uses:
    """A document's uses of a name count by their square root, since they are seldom labelled differently."""

    total: float = 0.0
    mentions: float = 0.0
    by_entity: dict[int, float] = field(default_factory=dict)

    def add(self, other: "Uses", times: float = 1.0) -> None:
        self.total += times * other.total
        self.mentions += times * other.mentions
        for entity, count in other.by_entity.items():
            self.by_entity[entity] = self.by_entity.get(entity, 0.0) + times * count

    def without(self, other: "Uses | None") -> "Uses":
        if other is None:
            return self
        counts = {entity: count - other.by_entity.get(entity, 0.0) for entity, count in self.by_entity.items()}
        total, mentions = self.total - other.total, self.mentions - other.mentions
        return Uses(total * (total > _NOTHING), mentions, {e: count for e, count in counts.items() if count > _NOTHING})

    def of(self, entities: Iterable[int]) -> float:
        return min(sum([self.by_entity[each] for each in self.by_entity.keys() & entities]), self.mentions)


UsesByName = Mapping[str, Uses]


class Match(NamedTuple):
    """A stretch that has the stems of a labelled name."""

    first: int
    last: int
    written: str
    name: str  # the labelled name that is most like it
    uses: list[Uses]  # for each of the `LEVELS`


class NameUses:
    def __init__(self, uses: UsesByName, language: Language) -> None:
        self.uses, self._stems = uses, stems_in(language)
        self._levels = self._by_level(uses)
        self._names: dict[Keys, list[str]] = {}
        for name in sorted(uses, key=lambda name: (-uses[name].mentions, name)):
            if uses[name].mentions:
                self._names.setdefault(keys_of_name(name, self._stems), []).append(name)
        self._places = NamePlaces([name for names in self._names.values() for name in names], language)

    def _by_level(self, uses: UsesByName) -> list[dict[Level, Uses]]:
        levels: list[dict[Level, Uses]] = [{} for _ in LEVELS]
        for name, own in uses.items():
            for table, key in zip(levels, self._keys(name), strict=True):
                table.setdefault(key, Uses()).add(own)
        return levels

    def _keys(self, name: str) -> tuple[Level, ...]:
        """An acronym is not the word that has its letters."""
        case = ("",) * is_acronym(name)
        return keys_of_name(name, self._stems) + case, keys_of_name(name) + case, name

    def matches(self, page: Page, hidden: UsesByName | None = None) -> Iterator[Match]:
        """A training document's own uses are `hidden`, or each of its mentions would be a sure one."""
        own = self._by_level(hidden or {})
        known: dict[str, tuple[str, list[Uses]] | None] = {}
        for first, last, stems in self._places(page):
            if (written := written_name(page, first, last)) not in known:
                known[written] = self._known(written, stems, own)
            if found := known[written]:
                yield Match(first, last, written, *found)

    def _known(self, written: str, stems: Keys, own: list[dict[Level, Uses]]) -> tuple[str, list[Uses]] | None:
        keys = self._keys(written)
        uses = [
            table.get(key, Uses()).without(hidden.get(key))
            for table, hidden, key in zip(self._levels, own, keys, strict=True)
        ]
        if not uses[0].by_entity:
            return None
        names = [name for name in self._names[stems] if self.uses[name].without(own[-1].get(name)).by_entity]
        return max(names, key=lambda name: sum(map(eq, keys, self._keys(name)))), uses


class NamePlaces:
    """Where a page has some names' stems. A comma, a bracket or a stop may stand only in a name that has one."""

    def __init__(self, names: Iterable[str], language: Language) -> None:
        names, stems = list(names), stems_in(language)
        self._phrases, self._widest = Phrases(names, stems), dict[Keys, int]()
        for name in names:
            keys = keys_of_name(name, stems)
            self._widest[keys] = max(self._widest.get(keys, Gap.SLASH), *read_page(name, bool).gaps[1:-1], 0)

    def __call__(self, page: Page) -> Iterator[tuple[int, int, Keys]]:
        for first, last, keys in self._phrases.places(page):
            if first == last or max(page.gaps[first + 1 : last + 1]) <= self._widest[keys]:
                yield first, last, keys


def labelled_pieces(page: Page, gold: GoldText) -> dict[Pieces, frozenset[int]]:
    """The entities of each mention, by the pieces that it touches."""
    mentions = {}
    for (start, end), entities in gold.entities.items():
        first, last = page.touched(start, end)
        if first <= last and end - start <= LONGEST_NAME:
            mentions[first, last] = entities
    return mentions


def uses_in(page: Page, gold: GoldText, places: NamePlaces) -> dict[str, Uses]:
    """A name within a longer mention is not counted, since the longer one would be chosen."""
    mentions = labelled_pieces(page, gold)
    counts: dict[str, Counter[frozenset[int]]] = {}
    for first, last, _ in places(page):
        start, end = page.starts[first], page.ends[last]
        is_unjudged = gold.mentions.hold(start, end) or gold.unknown.hold(start, end) or gold.ignored.hold(start, end)
        if (first, last) in mentions or not is_unjudged:
            counts.setdefault(written_name(page, first, last), Counter())[mentions.get((first, last), frozenset())] += 1
    uses = {name: Uses() for name in counts}
    for name, own in counts.items():
        for entities, count in own.items():
            uses[name].add(Uses(1.0, bool(entities), dict.fromkeys(entities, 1.0)), count / own.total() ** 0.5)
    return uses


def written_name(page: Page, first: int, last: int) -> str:
    return page.pieces[first] if first == last else " ".join(page.written(first, last).split())


@cache
def stems_in(language: Language) -> PieceKeys:
    stem = inflection(language).stem

    @lru_cache(maxsize=50_000)
    def stems_of_piece(piece: str) -> Keys:
        return tuple(map(stem, keys_of_piece(piece)))

    return stems_of_piece
