"""What a worker does with a batch. Nothing here depends on an earlier batch."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..io.documents.records import InputRecord
from ..io.documents.writers import json_line
from ..pipeline.records import RecordLinker
from ..streaming.records import Annotated, unlinked_mentions
from ..streaming.stream import Draft, Drafter
from ..types import Record


@dataclass(frozen=True)
class Linking:
    """Gives each document's record, or its line of the output, which leaves the parent only bytes to write."""

    linker: RecordLinker
    as_lines: bool

    def __call__(self, batch: Sequence[InputRecord]) -> Iterator[Record | bytes]:
        records = self.linker.link(batch)
        return map(json_line, records) if self.as_lines else records


@dataclass(frozen=True)
class Drafting:
    """Gives each document's record, with as much of its encoding as can be done out of turn."""

    linker: RecordLinker | None
    drafter: Drafter

    def __call__(self, batch: Sequence[InputRecord]) -> Iterator[tuple[Record, Draft]]:
        annotated: Iterable[Annotated] = self.linker.annotate(batch) if self.linker else ((d.record, {}) for d in batch)
        for record, spans in annotated:
            _, mentions, _ = unlinked_mentions((record, spans))
            yield record, self.drafter.draft(record["text"], mentions)


@dataclass(frozen=True)
class Annotating:
    """Gives each document's record and its Doc. A user's encoder may keep state, so it must run in one process."""

    linker: RecordLinker

    def __call__(self, batch: Sequence[InputRecord]) -> Iterator[tuple[Record, bytes | None]]:
        return self.linker.serialised(batch)
