"""Hold a stream's records back until it ends, and give every id its last value."""

from collections.abc import Iterable, Iterator

from ..io.documents.writers import json_line
from ..io.scratch import scratch_file
from ..streaming.records import final_records
from ..types import Record


def with_final_ids(records: Iterable[Record]) -> Iterator[Record]:
    with scratch_file() as lines:
        lines.writelines(map(json_line, records))
        yield from final_records(lines)
