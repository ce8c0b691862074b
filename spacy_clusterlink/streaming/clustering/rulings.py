"""What a stream's owner has decided. It grows only with edits, so none of it expires."""

from collections.abc import Iterable
from typing import Any

from .ids import derived_id


class Rulings:
    def __init__(self) -> None:
        self._homes: dict[str, str] = {}  # the cluster of each name that was in an edit, by a hash of the name
        self._apart: dict[str, set[str]] = {}  # for each cluster that was in an edit, those that it may never join
        self.disowned: set[str] = set()  # ids that the name which they derive from must not regain

    def __bool__(self) -> bool:
        return bool(self._apart)

    def __contains__(self, id_: str) -> bool:
        return id_ in self._apart

    def home_of(self, name: str, name_id: str) -> str | None:
        return self._homes.get(derived_id(name.casefold(), name_id)) if self._homes else None

    def are_apart(self, id_: str, other: str) -> bool:
        return other in self._apart.get(id_, ())

    def keep_in(self, id_: str, names: Iterable[tuple[str, str]]) -> None:
        """`names` are as written, each with its id."""
        self._apart.setdefault(id_, set())
        self._homes |= {derived_id(name.casefold(), name_id): id_ for name, name_id in names}

    def part(self, id_: str, new: str) -> None:
        """The new cluster came out of the other, and stays apart from all that it was apart from there."""
        self._apart[new] = self._apart.setdefault(id_, set()) | {id_}
        for other in self._apart[new]:
            self._apart[other].add(new)

    def merge(self, retired: str, survivor: str) -> None:
        if retired in self._apart:
            self._homes |= {name: survivor for name, home in self._homes.items() if home == retired}
            others = self._apart[retired] - {survivor}
            self.forget(retired)
            self._apart.setdefault(survivor, set()).update(others)
            for other in others:
                self._apart[other].add(survivor)

    def forget(self, id_: str) -> None:
        self._homes = {name: home for name, home in self._homes.items() if home != id_}
        for other in self._apart.pop(id_, ()):
            self._apart[other].remove(id_)

    def to_state(self) -> dict[str, Any]:
        apart = {id_: sorted(self._apart[id_]) for id_ in sorted(self._apart)}
        return {"homes": self._homes, "apart": apart, "disowned": sorted(self.disowned)}

    def load_state(self, state: dict[str, Any]) -> None:
        self._homes, self.disowned = dict(state["homes"]), set(state["disowned"])
        self._apart = {id_: set(others) for id_, others in state["apart"].items()}
