"""Take a stream back to an earlier point, from a copy of its state and the entries that came since."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

from .clustering.clusters import Entry
from .encoders.encoder import Encoder
from .settings import DEFAULT_LIMIT, Settings
from .storage import parsed_state, state_bytes
from .stream import Result, Stream

MOST_COPIED = DEFAULT_LIMIT  # mentions. A copy of more would take too much memory and too long a pause.
_BYTES_A_MENTION = 4_000  # of a copy, which take about as long to write as a mention takes to cluster


class _Mark(NamedTuple):
    seen: int
    documents: int  # in the log
    encoder: dict[str, Any]


class RewindableStream(Stream):
    """One copy serves many marks, so that marking often stays cheap. A stream that is never marked keeps nothing."""

    def __init__(self, settings: Settings, encoder: Encoder | None = None) -> None:
        super().__init__(settings, encoder)
        self._mark: _Mark | None = None
        self._copy = b""
        self._log: list[Sequence[Entry]] = []  # each document's entries since the copy
        self._logged = self._log_limit = -1  # as counts of the mentions seen

    @property
    def marked(self) -> int | None:
        """How many mentions the stream had seen at the mark, if it can go back there."""
        return self._mark.seen if self._mark else None

    def mark(self) -> None:
        seen, held = self.clusters.seen, len(self.clusters.held)
        if self._logged != seen:
            self._mark, self._copy, self._log = None, b"", []
            if held > MOST_COPIED:
                return
            self._copy = state_bytes(self.to_state())
            self._logged, self._log_limit = seen, seen + max(held // 2, len(self._copy) // _BYTES_A_MENTION)
        self._mark = _Mark(seen, len(self._log), self.encoder.to_state())

    def begin_edit(self) -> None:
        """Going back would undo the edit, and the copy would still hold what is forgotten."""
        super().begin_edit()
        self._mark, self._copy, self._log, self._logged = None, b"", [], -1

    def add_entries(self, entries: Sequence[Entry]) -> Result:
        is_logged = self._logged == self.clusters.seen <= self._log_limit
        result = super().add_entries(entries)
        if is_logged and entries:
            self._log.append(entries)
            self._logged = self.clusters.seen
        return result

    def rewound(self) -> Self:
        """A new stream that is as this one was at the mark."""
        assert self._mark is not None
        source = "the stream's copy"
        stream = self.from_state(parsed_state(self._copy, source), self.settings, source)
        for entries in self._log[: self._mark.documents]:
            stream.add_entries(entries)
        stream.encoder.load_state(self._mark.encoder)
        return stream
