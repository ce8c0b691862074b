"""What `constrained` knows of a cluster besides its mentions. It outlasts their eviction, and holds only hashes."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from typing import Any

from ..encoders.shapes import Shape
from .ids import MIN_TABLE_SIZE
from .namesakes import Contexts

_MOST_SHAPES = _MOST_NAMES = 32  # of a cluster
_MOST_BEARERS = 100  # of a name


class Profile:
    __slots__ = ("contexts", "name_ids", "shapes")

    def __init__(self, shapes: Iterable[Shape] = (), contexts: Contexts | None = None) -> None:
        self.shapes: list[Shape] = []
        self.name_ids: list[str] = []
        self.contexts = contexts
        self.add_shapes(shapes)

    def add_shapes(self, shapes: Iterable[Shape]) -> None:
        for shape in shapes:
            if shape not in self.shapes:
                self.shapes = [*self.shapes, shape][-_MOST_SHAPES:]

    def add_contexts(self, contexts: Contexts | None) -> None:
        if contexts:
            self.contexts = self.contexts + contexts if self.contexts else contexts

    def covers(self, shape: Shape) -> bool:
        return any(own.covers(shape) for own in self.shapes)

    def conflicts(self, other: "Profile") -> bool:
        return any(own.conflicts(shape) for own in self.shapes for shape in other.shapes)


class Profiles:
    """By cluster id. A cluster with one bare, rare name needs none."""

    def __init__(self, keeps_evicted: bool) -> None:
        self.by_id: dict[str, Profile] = {}
        self._bearers: dict[str, list[str]] = {}  # for a name's id, the clusters that have it, last used last
        self._evicted: OrderedDict[str, None] = OrderedDict()
        self._most_evicted = MIN_TABLE_SIZE if keeps_evicted else 0

    def bearers(self, name_id: str) -> Sequence[str]:
        return self._bearers.get(name_id, ())

    def put(self, id_: str, profile: Profile, name_ids: Iterable[str]) -> None:
        """For a cluster that is in memory, and has these names among others."""
        self.by_id[id_] = profile
        self._evicted.pop(id_, None)
        for name_id in name_ids:
            if name_id in profile.name_ids:
                self._part(name_id, id_)
            profile.name_ids.append(name_id)
            (bearers := self._bearers.setdefault(name_id, [])).append(id_)
            if len(bearers) > _MOST_BEARERS:
                self._part(name_id, bearers[0])
            if len(profile.name_ids) > _MOST_NAMES:
                self._part(profile.name_ids[0], id_)

    def _part(self, name_id: str, id_: str) -> None:
        self.by_id[id_].name_ids.remove(name_id)
        self._bearers[name_id].remove(id_)
        if not self._bearers[name_id]:
            del self._bearers[name_id]

    def pop(self, id_: str) -> list[str]:
        """Returns the ids of its names."""
        name_ids = list(self.by_id[id_].name_ids) if id_ in self.by_id else []
        for name_id in name_ids:
            self._part(name_id, id_)
        self.by_id.pop(id_, None)
        self._evicted.pop(id_, None)
        return name_ids

    def evict(self, id_: str) -> None:
        if id_ in self.by_id:
            self._evicted[id_] = None
            if len(self._evicted) > self._most_evicted:
                self.pop(next(iter(self._evicted)))

    def to_state(self) -> dict[str, Any]:
        rows = {id_: [p.shapes, p.name_ids, p.contexts and p.contexts.to_state()] for id_, p in self.by_id.items()}
        return {"profiles": rows, "bearers": self._bearers, "evicted": list(self._evicted)}

    def load_state(self, state: dict[str, Any]) -> None:
        for id_, (shapes, name_ids, contexts) in state["profiles"].items():
            profile = self.by_id[id_] = Profile((), contexts and Contexts.from_state(contexts))
            profile.shapes, profile.name_ids = [Shape(*map(tuple, shape)) for shape in shapes], list(name_ids)
        self._bearers = {name_id: list(ids) for name_id, ids in state["bearers"].items()}
        self._evicted = OrderedDict.fromkeys(state["evicted"])
