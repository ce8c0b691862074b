"""What a worker does with a batch. Nothing here depends on an earlier batch."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ..io.documents.records import InputRecord
from ..io.documents.writers import json_line
from ..linking.linker import RecordLinker
from ..pipeline.pipeline_linker import PipelineLinker
from ..streaming.records import unlinked_mentions
from ..streaming.stream import Draft, Drafter
from ..types import Record


@dataclass(frozen=True)
class Linking:
    """Gives each document's record, or its line of the output, which leaves the parent only bytes to write."""

    linker: RecordLinker
    as_lines: bool

    def __call__(self, batch: Sequence[InputRecord]) -> Iterator[Record | bytes]:
        records = self.linker.link_batch(batch)
        return map(json_line, records) if self.as_lines else records


@dataclass(frozen=True)
class Drafting:
    """Gives each document's record, with as much of its encoding as can be done out of turn."""

    linker: RecordLinker | None
    drafter: Drafter

    def __call__(self, batch: Sequence[InputRecord]) -> Iterator[tuple[Record, Draft]]:
        for record in self.linker.link_batch(batch) if self.linker else (document.record for document in batch):
            _, mentions, _ = unlinked_mentions((record, {}), self.drafter.numeric)
            yield record, self.drafter.draft(record["text"], mentions)


@dataclass(frozen=True)
class Annotating:
    """Gives each document's record and its Doc. A user's encoder may keep state, so it must run in one process."""

    linker: PipelineLinker

    def __call__(self, batch: Sequence[InputRecord]) -> Iterator[tuple[Record, bytes | None]]:
        return self.linker.serialised(batch)
