"""What the stream asks of a clustering algorithm."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

from .clusters import Entry, Held


class Algorithm(ABC):
    threshold: float

    @abstractmethod
    def add(self, entry: Entry) -> Held: ...

    def add_document(self, entries: Sequence[Entry]) -> list[str]:
        """Each entry's cluster, as it was when the entry came."""
        return [self.add(entry).cluster for entry in entries]

    def merged(self, survivor: str, retired: Collection[str]) -> None:  # noqa: B027
        """The owner has merged these clusters."""

    def split(self, id_: str, new: str) -> None:  # noqa: B027
        """The owner has moved some of a cluster's members to a new one."""

    @abstractmethod
    def forget(self, id_: str, members: Sequence[Held]) -> None:
        """Release all of a cluster's members, and drop whatever else is known of it."""

    @abstractmethod
    def to_state(self) -> dict[str, Any]: ...

    @abstractmethod
    def load_state(self, state: dict[str, Any]) -> None: ...
