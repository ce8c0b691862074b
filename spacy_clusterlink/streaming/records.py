"""Cluster documents that are in the file format, and apply the merges that they report."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import IO, Any

from ..io.documents.writers import json_line
from ..io.scratch import scratch_file
from ..types import NIL, Offsets, Record
from .clustering.ids import last_values
from .encoders.encoder import StreamMention
from .stream import Draft, Stream, left_alone

# A record, and its spaCy spans if it went through a pipeline. Those last only until the next is taken.
# From a worker, a record may come with its draft instead.
Annotated = tuple[Record, Mapping[Offsets, Any] | Draft]


def _is_linked(span: Record) -> bool:
    return span.get("kb_id") not in (None, "", NIL)


def unlinked_mentions(
    annotated: Annotated, numeric: bool
) -> tuple[list[Record], list[StreamMention], dict[Offsets, object]]:
    """The spans that the stream clusters, the same as mentions, and the clusters that they were in before."""
    record, extra = annotated
    spacy_spans = {} if isinstance(extra, Draft) else extra
    spans = [span for span in record.get("spans", ()) if not _is_linked(span)]
    mentions = [
        StreamMention(s["start"], s["end"], s.get("label") or "", spacy_spans.get((s["start"], s["end"])))
        for s in spans
    ]
    earlier = {(span["start"], span["end"]): span["cluster"] for span in spans if "cluster" in span}
    if apart := left_alone(mentions, earlier, numeric):
        spans = [span for span in spans if (span["start"], span["end"]) not in apart]
        mentions = [mention for mention in mentions if mention[:2] not in apart]
    return spans, mentions, earlier


def clustered(stream: Stream, annotated: Annotated) -> Record:
    """Adds the document to the stream, and fills in its record."""
    record, extra = annotated
    if stream.second_look and stream.second_look(record, stream.link_history) and isinstance(extra, Draft):
        extra = {}  # it was made for other mentions
    spans, mentions, earlier = unlinked_mentions((record, extra), stream.settings.numeric)
    ids, merged = stream.add_document(record["text"], mentions, earlier, extra if isinstance(extra, Draft) else None)
    for span in record.setdefault("spans", []):
        span["text"] = record["text"][span["start"] : span["end"]]
        if _is_linked(span):
            span["cluster"] = str(span["kb_id"])
        else:
            span.update(kb_id=None, name=span.get("name"), score=span.get("score"), cluster=None)
    for span, id_ in zip(spans, ids, strict=True):
        span["cluster"] = id_
    record.pop("merged", None)
    return record | {"merged": merged} if merged else record


def final_records(lines: IO[bytes]) -> Iterator[Record]:
    """The records of a file that we wrote, with every id at its last value."""
    lines.seek(0)
    last = last_values(json.loads(line).get("merged", {}) for line in lines if b'"merged"' in line)
    lines.seek(0)
    for record in map(json.loads, lines):
        for span in record["spans"]:
            span["cluster"] = last.get(span["cluster"], span["cluster"])
        if "merged" in record:
            record["merged"] = {retired: last[retired] for retired in record["merged"]}
        yield record


def with_final_ids(records: Iterable[Record]) -> Iterator[Record]:
    """Holds a stream's records back until it ends."""
    with scratch_file() as spool:
        spool.writelines(map(json_line, records))
        yield from final_records(spool)
