"""The mentions that a stream holds, and the clusters that they are reported in."""

from bisect import bisect_left, insort
from collections import OrderedDict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import reduce
from operator import attrgetter
from typing import Any, NamedTuple

from ..memory.vectors import Vector
from .ids import MIN_TABLE_SIZE, IdTables, derived_id
from .namesakes import Context
from .rulings import Rulings

by_number = attrgetter("number")

_INSERTED = 1000  # more members than this are merged faster by sorting


class Entry(NamedTuple):
    """A mention as an encoder hands it to the stream."""

    name: str
    label: str
    key: str  # the normalised name, from which ids are derived
    vector: Vector
    context: Context | None = None  # of a name that is common enough to have namesakes
    broader_key: str = ""  # that of a name which may stand for this one, though it is unlike it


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

    __slots__ = ("count", "home", "label", "name", "name_id", "number", "row")

    def __init__(self, number: int, name: str, label: str, name_id: str, home: Cluster, row: int) -> None:
        self.number, self.name, self.label, self.name_id = number, name, label, name_id
        self.home, self.row = home, row
        self.count = 1  # with the evicted mentions of its cluster that it stands for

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
        self.rulings = Rulings()
        self.regains_ids = regain_ids
        self._live: OrderedDict[str, Cluster] = OrderedDict()  # least recently updated first
        self._name_counts: dict[str, int] = {}

    def __iter__(self) -> Iterator[Cluster]:
        return iter(self._live.values())

    def knows(self, id_: str) -> bool:
        """Whether the cluster is in memory, or was evicted and is still remembered."""
        return id_ in self._live or id_ in self.rulings or self.ids.was_evicted(id_)

    def members(self, id_: str) -> Sequence[Held]:
        return self._live[id_].members if id_ in self._live else ()

    def cluster(self, id_: str) -> Cluster:
        """An evicted one comes back empty, for the caller to fill."""
        return self._live.get(id_) or Cluster(id_, self.ids.take_birth(id_, self.seen))

    def admit(self, entry: Entry, row: int, joined: Iterable[Cluster]) -> Held:
        """As `hold`, but the owner's rulings come first. Of clusters that must stay apart, the first is joined."""
        name_id = derived_id(entry.key)
        if ruled := self.rulings.home_of(entry.name, name_id):
            joined = [self.cluster(ruled)]
        elif self.rulings:
            offered, joined = dict.fromkeys(joined), []
            for cluster in offered:
                if not any(self.rulings.are_apart(cluster.id, other.id) for other in joined):
                    joined.append(cluster)
        return self.hold(entry, name_id, row, joined)

    def hold(
        self, entry: Entry, name_id: str, row: int, joined: Iterable[Cluster], shunned: Collection[str] = ()
    ) -> Held:
        """Hold a mention in the union of the `joined` clusters, or if there are none, in one that is not `shunned`."""
        home = self._union(joined) or self.cluster(self._id_for(name_id, shunned))
        self._live[home.id] = home
        self._live.move_to_end(home.id)
        self.seen += 1
        return self._hold(Held(self.seen - 1, entry.name, entry.label, name_id, home, row))

    def _union(self, clusters: Iterable[Cluster]) -> Cluster | None:
        by_age = sorted(dict.fromkeys(clusters), key=attrgetter("born"))
        return reduce(self._merge, by_age) if by_age else None

    def _id_for(self, name_id: str, shunned: Collection[str]) -> str:
        # If the name is still in memory, the algorithm has seen it and judged this to be a namesake.
        may_regain = self.regains_ids and name_id not in self._name_counts
        regained = self.ids.regain(name_id) if may_regain else None
        if regained is None or regained in shunned or (regained == name_id and name_id in self.rulings.disowned):
            return derived_id(name_id, self.seen)
        return regained

    def _merge(self, older: Cluster, newer: Cluster) -> Cluster:
        """The older id survives, on whichever of the two objects has more members."""
        self.ids.retire(newer.id, older.id)
        self.rulings.merge(newer.id, older.id)
        self._live.pop(newer.id, None)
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
        if held.home.members:
            held.home.members[-1].count += held.count
        else:
            del self._live[held.cluster]
            if self.regains_ids:
                self.ids.remember_birth(held.cluster, held.home.born)
        self._name_counts[held.name_id] -= 1
        if not self._name_counts[held.name_id]:
            del self._name_counts[held.name_id]
            if self.regains_ids:
                self.ids.remember(held.name_id, held.cluster)

    def merge(self, ids: Iterable[str]) -> str:
        """For the owner. Returns the id that survives."""
        home = self._union(map(self.cluster, ids))
        assert home is not None
        if home.members:
            self._live[home.id] = home
        else:
            self.ids.remember_birth(home.id, home.born)
        self._keep_together(home)
        return home.id

    def split(self, id_: str, moved: Sequence[Held]) -> str:
        """For the owner. Returns the id of the new cluster, which gets some of the members but not all."""
        old = self._live[id_]
        new = Cluster(derived_id(id_, moved[0].name_id, "split", self.seen, moved[0].number), moved[0].number)
        for held in moved:
            held.home = new
        old.members, new.members = [held for held in old.members if held.home is old], list(moved)
        self._live[new.id] = new
        # A cluster that one of these names began, and that was merged, now resolves to where the name is.
        gone = {held.name_id for held in moved} - {held.name_id for held in old.members}
        gone = {name_id for name_id in gone if name_id != id_ and self.ids.resolve(name_id) == id_}
        self.ids.redirect(gone, new.id)
        self.merges = [self._redirected(merge, gone) for merge in self.merges]
        self.rulings.part(id_, new.id)
        self._keep_together(old)
        self._keep_together(new)
        return new.id

    def _redirected(self, merge: Merge, retired: Collection[str]) -> Merge:
        is_affected = merge.retired in retired or merge.survivor in retired
        return merge._replace(survivor=self.ids.resolve(merge.retired)) if is_affected else merge

    def _keep_together(self, cluster: Cluster) -> None:
        self.rulings.keep_in(cluster.id, dict.fromkeys((held.name, held.name_id) for held in cluster.members))

    def forget(self, id_: str, name_ids: Collection[str]) -> set[str]:
        """For the owner, once the cluster's mentions are released. Returns every id that it or its names have had."""
        ids = self.ids.forget(id_)
        self.rulings.forget(id_)
        self.rulings.disowned -= ids
        self.rulings.disowned |= {each for each in name_ids if each not in self._name_counts and self.knows(each)}
        self.merges = [merge for merge in self.merges if merge.retired not in ids]
        return ids.union(name_ids)

    def stalest(self) -> Iterator[Held]:
        return (held for cluster in self._live.values() for held in cluster.members)

    def to_state(self) -> dict[str, Any]:
        held = self.held.values()
        columns = {
            field: list(map(attrgetter(field), held)) for field in ("number", "name", "label", "name_id", "count")
        }
        return self.ids.to_state() | {
            "seen": self.seen,
            "rulings": self.rulings.to_state(),
            "unreported": self.merges,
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
        if "rulings" in state:  # since version 3
            self.rulings.load_state(state["rulings"])
            self.merges = [Merge(*merge) for merge in state["unreported"]]
            for held, count in zip(self.held.values(), state["held"]["count"], strict=True):
                held.count = count
