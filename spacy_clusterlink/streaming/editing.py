"""What a stream's owner can do with its clusters: list, merge, split and forget them."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ..errors import ClusterlinkError
from ..text.normalize import plain
from ..types import NIL, Record
from .clustering.clusters import Held
from .clustering.policies import POLICIES
from .encoders.conventions import tidied
from .encoders.encoder import Encoder
from .encoders.names import NameEncoder
from .encoders.places import region_named
from .link_evidence import LinkHistory
from .settings import ALGORITHMS, ENCODERS, Settings
from .storage import State
from .stream import Stream

_SHOWN_NAMES = 10


def listed(stream: Stream, search: str | None = None) -> list[Record]:
    """The clusters in memory, largest first. `search` is an id, or a part of a name, in any case and accents."""
    wanted = _folded(search or "")
    found_id = stream.clusters.ids.resolve(search or "")
    rows = []
    for cluster in sorted(stream.clusters, key=lambda cluster: cluster.born):
        names = _names(cluster.members)
        if not wanted or cluster.id == found_id or any(wanted in _folded(name) for name in names):
            rows.append(
                {"id": cluster.id, "names": [name for name, _ in names.most_common()], "mentions": names.total()}
            )
    return sorted(rows, key=lambda row: -row["mentions"])


def merge(stream: Stream, ids: Sequence[str]) -> str:
    """Returns the id that survives."""
    if len(ids) < 2:
        raise ClusterlinkError("A merge takes two ids or more. Give the others.")
    current = _current(stream, ids)
    stream.begin_edit()
    survivor = stream.clusters.merge(current)
    stream.algorithm.merged(survivor, current)
    return survivor


def split(stream: Stream, id_: str, names: Sequence[str]) -> str:
    """Returns the id of the new cluster, which has the mentions with those names."""
    (id_,) = _current(stream, [id_])
    if not (members := stream.clusters.members(id_)):
        raise ClusterlinkError(f"{id_} has been evicted, so it has no mentions to split. Split it when it returns.")
    own = _names(members)
    moved_names = set()
    for name in names or [""]:
        matching = {each for each in own if _folded(each) == _folded(name)}
        if not (matching := matching or {each for each in own if _folded(each) == _folded(tidied(name, ""))}):
            shown = ", ".join(repr(each) for each, _ in own.most_common(_SHOWN_NAMES))
            raise ClusterlinkError(f"{id_} has no name {name!r}. Give one of its names, such as {shown}.")
        moved_names |= matching
    if len(moved_names) == len(own):
        raise ClusterlinkError(f"{id_} has no other name, so nothing would be left. Split off only some of its names.")
    stream.begin_edit()
    new = stream.clusters.split(id_, [held for held in members if held.name in moved_names])
    stream.algorithm.split(id_, new)
    return new


def forget(stream: Stream, ids: Sequence[str]) -> None:
    if not ids:
        raise ClusterlinkError("There is nothing to forget. Give one id or more.")
    current, clusters = _current(stream, ids), stream.clusters
    stream.begin_edit()
    labels = {"", *(held.label for held in clusters.held.values())}
    names: set[str] = set()
    name_ids: set[str] = set()
    for id_ in current:
        members = list(clusters.members(id_))
        names.update(held.name for held in members)
        stream.algorithm.forget(id_, members)
        name_ids |= clusters.forget(id_, {held.name_id for held in members})
    stream.encoder.forget(names, name_ids, labels)
    for held in clusters.held.values():  # where one stood as another's qualifier
        name, comma, qualifier = held.name.rpartition(", ")
        if comma and qualifier in names and not region_named(qualifier):
            held.name = name
    if stream.link_history:  # its hashes cannot be traced to a cluster
        stream.link_history = LinkHistory()


def _current(stream: Stream, ids: Iterable[str]) -> list[str]:
    """Every id is checked before anything changes."""
    current = []
    for id_ in ids:
        if not isinstance(id_, str) or not stream.clusters.knows(resolved := stream.clusters.ids.resolve(id_)):
            raise ClusterlinkError(
                f"The stream has no cluster {id_!r}. Give an id that begins with '{NIL}:', as "
                "'clusterlink stream list' or the component's clusters() shows it."
            )
        current.append(resolved)
    return list(dict.fromkeys(current))


def _names(members: Iterable[Held]) -> Counter[str]:
    names: Counter[str] = Counter()
    for held in members:
        names[held.name] += held.count
    return names


def _folded(name: str) -> str:
    return " ".join(plain(name).casefold().split())


def opened_for_edits(state: State, source: object) -> Stream:
    """A stored stream that can be edited and saved without its model or its registered code, but takes no documents."""
    stored = state["settings"]
    built_in = {"encoder": list(ENCODERS), "algorithm": ALGORITHMS, "policy": list(POLICIES)}
    absent = {part: _absent for part, names in built_in.items() if stored[part] not in names}
    settings = Settings(**stored | absent, blocks={name: stored[name] for name in absent})
    return Stream.from_state(state, settings, source, _StoredEncoder() if "encoder" in absent else None)


def _absent(*_: object) -> None:
    raise ClusterlinkError("This stream was opened for edits, and takes no documents.")


class _StoredEncoder(Encoder):
    """Keeps another encoder's state. A trained one holds that of `names` within it."""

    def __init__(self) -> None:
        self._state: dict[str, Any] = {}

    def forget(self, names: Collection[str], name_ids: Collection[str], labels: Collection[str]) -> None:
        if "acronyms" in self._state:
            inner = NameEncoder()
            inner.load_state(self._state)
            inner.forget(names, name_ids, labels)
            self._state |= inner.to_state()

    def fitted(self) -> dict[str, Any]:
        return self._state

    def load_state(self, state: dict[str, Any]) -> None:
        self._state = dict(state)
