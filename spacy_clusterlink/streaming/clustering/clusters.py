"""The mentions that a stream holds, and the clusters that they are reported in."""

from bisect import bisect_left, insort
from collections import OrderedDict
from collections.abc import Iterable, Iterator
from operator import attrgetter
from typing import Any, NamedTuple

from ..memory.vectors import Vector
from .ids import MIN_TABLE_SIZE, IdTables, derived_id

by_number = attrgetter("number")

_INSERTED = 1000  # more members than this are merged faster by sorting


class Entry(NamedTuple):
    """A mention as an encoder hands it to the stream."""

    name: str
    label: str
    key: str  # the normalised name, from which ids are derived
    vector: Vector


class Merge(NamedTuple):
    retired: str
    born: int  # the number of the retired cluster's first mention
    survivor: str


class Cluster:
    __slots__ = ("born", "id", "members")

    def __init__(self, id_: str, born: int) -> None:
        self.id, self.born = id_, born
        self.members: list[Held] = []  # oldest first


class Held:
    """A mention in memory. Users' policies read `number`, `name`, `label`, `cluster` and `cluster_size`."""

    __slots__ = ("home", "label", "name", "name_id", "number", "row")

    def __init__(self, number: int, name: str, label: str, name_id: str, home: Cluster, row: int) -> None:
        self.number, self.name, self.label, self.name_id = number, name, label, name_id
        self.home, self.row = home, row

    @property
    def cluster(self) -> str:
        return self.home.id

    @property
    def cluster_size(self) -> int:
        return len(self.home.members)


def strike(held: Held, oldest_first: list[Held]) -> None:
    """Lists take a fifth of the memory of ordered dicts, and most have one mention."""
    del oldest_first[bisect_left(oldest_first, held.number, key=by_number)]


class Clusters:
    def __init__(self, limit: int | None, regain_ids: bool) -> None:
        self.ids = IdTables(None if limit is None else max(limit, MIN_TABLE_SIZE))
        self.held: OrderedDict[int, Held] = OrderedDict()  # oldest first
        self.seen = 0
        self.merges: list[Merge] = []  # since the caller last cleared them
        self._regain_ids = regain_ids
        self._live: OrderedDict[str, Cluster] = OrderedDict()  # least recently updated first
        self._name_counts: dict[str, int] = {}

    def admit(self, entry: Entry, row: int, joined: Iterable[Cluster]) -> Held:
        """Hold a mention in the union of the `joined` clusters, or if there are none, in a cluster of its own."""
        name_id = derived_id(entry.key)
        by_age = sorted(set(joined), key=attrgetter("born"))
        home = by_age[0] if by_age else self._cluster_for(name_id)
        for other in by_age[1:]:
            home = self._merge(home, other)
        self._live[home.id] = home
        self._live.move_to_end(home.id)
        self.seen += 1
        return self._hold(Held(self.seen - 1, entry.name, entry.label, name_id, home, row))

    def _cluster_for(self, name_id: str) -> Cluster:
        # If the name is still in memory, the algorithm has seen it and judged this to be a namesake.
        regained = self.ids.regain(name_id) if self._regain_ids and name_id not in self._name_counts else None
        id_ = regained or derived_id(name_id, self.seen)
        return self._live.get(id_) or Cluster(id_, self.ids.take_birth(id_, self.seen))

    def _merge(self, older: Cluster, newer: Cluster) -> Cluster:
        """The older id survives, on whichever of the two objects has more members."""
        self.ids.retire(newer.id, older.id)
        del self._live[newer.id]
        self.merges.append(Merge(newer.id, newer.born, older.id))
        large, small = (older, newer) if len(older.members) >= len(newer.members) else (newer, older)
        large.id, large.born = older.id, older.born
        for held in small.members:
            held.home = large
        if len(small.members) > _INSERTED:
            large.members = sorted(large.members + small.members, key=by_number)
        else:
            for held in small.members:
                insort(large.members, held, key=by_number)
        return large

    def _hold(self, held: Held) -> Held:
        self.held[held.number] = held
        held.home.members.append(held)
        self._name_counts[held.name_id] = self._name_counts.get(held.name_id, 0) + 1
        return held

    def release(self, held: Held) -> None:
        del self.held[held.number]
        strike(held, held.home.members)
        if not held.home.members:
            del self._live[held.cluster]
            if self._regain_ids:
                self.ids.remember_birth(held.cluster, held.home.born)
        self._name_counts[held.name_id] -= 1
        if not self._name_counts[held.name_id]:
            del self._name_counts[held.name_id]
            if self._regain_ids:
                self.ids.remember(held.name_id, held.cluster)

    def stalest(self) -> Iterator[Held]:
        return (held for cluster in self._live.values() for held in cluster.members)

    def to_state(self) -> dict[str, Any]:
        held = self.held.values()
        columns = {field: list(map(attrgetter(field), held)) for field in ("number", "name", "label", "name_id")}
        return self.ids.to_state() | {
            "seen": self.seen,
            "births": {id_: cluster.born for id_, cluster in self._live.items()},
            "held": columns | {"cluster": [each.home.id for each in held]},
        }

    def load_state(self, state: dict[str, Any], rows: Iterable[int]) -> None:
        self.ids.load_state(state)
        self.seen = state["seen"]
        self._live = OrderedDict((id_, Cluster(id_, born)) for id_, born in state["births"].items())
        labels: dict[str, str] = {}  # equal strings are held once
        columns = (state["held"][field] for field in ("number", "name", "label", "name_id", "cluster"))
        for number, name, label, name_id, cluster, row in zip(*columns, rows, strict=True):
            home = self._live[cluster]
            self._hold(
                Held(
                    number, name, labels.setdefault(label, label), home.id if name_id == cluster else name_id, home, row
                )
            )
