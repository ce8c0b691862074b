"""Read the output of `link` or `cluster` back, checked, with every cluster id at its last value."""

import json
import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import IO, Any, NamedTuple

from ...io.documents.records import InputRecord
from ...io.documents.writers import json_line
from ...io.scratch import scratch_file
from ...streaming.clustering.ids import derived_id
from ...text.numeric_labels import was_left_alone
from ...types import NIL, Record, is_document_id

_UNLINKED = f"{NIL}:"
FORMATS = "as JSON Lines, BioC or .spacy. PubTator and tables cannot be read back as predictions"
_CURE = "Give the output of 'link' or 'cluster'"
_MAX_TITLE = 500


class Candidate(NamedTuple):
    """A known entity that a mention was not linked to."""

    kb_id: str
    name: str | None
    score: float | None


def is_discovered(cluster: str) -> bool:
    return cluster.startswith(_UNLINKED)


def other_candidates(span: Record) -> list[Candidate]:
    """The runners-up of `link --explain`, or else the other candidates."""
    others = [
        Candidate(each["kb_id"], each.get("name"), each.get("score")) for each in _why(span).get("runners_up") or ()
    ]
    if not others:
        others = [Candidate(id_, None, score) for id_, score in span.get("candidates") or ()]
    return [candidate for candidate in others if candidate.kb_id != span["cluster"]]


class Predictions:
    """Can be read many times. A merge renames earlier mentions, so the documents wait on disk until all are known.

    Each record has a string `id`, `text` and `spans`, each with a `cluster`. It has `gold` if that was given.
    """

    def __init__(self, spool: IO[bytes]) -> None:
        self._spool = spool
        self._survivors: dict[str, str] = {}
        self.documents = 0
        self.has_links = False
        self.has_document_ids = False

    def add(self, document: InputRecord, gold: list[Record] | None = None) -> None:
        record = document.record
        if "spans" in record:
            record["spans"] = [span for span in record["spans"] if not was_left_alone(span)]
        _check(document)
        self.documents += 1
        for span in record["spans"]:
            span["cluster"] = _cluster(span, record["text"])
            self.has_links |= not is_discovered(span["cluster"])
            self.has_document_ids |= is_document_id(span["cluster"])
        for pair in (record.get("merged") or {}).items():
            # Joining last values cannot form a cycle, even if the files come from different streams.
            retired, survivor = (self._last(_unlinked(id_)) for id_ in pair)
            if retired != survivor:
                self._survivors[retired] = survivor
        title = f"{document.source}:{document.line}" if record.get("id") is None else str(record["id"])
        kept = {"id": title[:_MAX_TITLE], "text": record["text"], "spans": record["spans"], "gold": gold}
        self._spool.write(json_line(kept))

    def __iter__(self) -> Iterator[Record]:
        self._spool.seek(0)
        for record in map(json.loads, self._spool):
            for span in record["spans"]:
                span["cluster"] = self._last(span["cluster"])
            yield record

    def _last(self, cluster: str) -> str:
        passed = []
        while cluster in self._survivors:
            passed.append(cluster)
            cluster = self._survivors[cluster]
        self._survivors.update(dict.fromkeys(passed, cluster))
        return cluster


@contextmanager
def spooled(documents: Iterable[tuple[InputRecord, list[Record] | None]]) -> Iterator[Predictions]:
    """Each document comes with its gold spans, or None."""
    with scratch_file() as spool:
        predictions = Predictions(spool)
        for document, gold in documents:
            predictions.add(document, gold)
        yield predictions


def _why(span: Record) -> Record:
    return span.get("why") or {}


def _unlinked(id_: object) -> str:
    return _UNLINKED + str(id_).removeprefix(_UNLINKED)


def _cluster(span: Record, text: str) -> str:
    if span.get("kb_id") not in (None, "", NIL):
        return str(span["kb_id"])
    if span.get("cluster") in (None, ""):  # another linker's NIL, which stands alone
        return derived_id(text[:1000], len(text), span["start"], span["end"])
    return _unlinked(span["cluster"])


def _check(document: InputRecord) -> None:
    record = document.record
    if "spans" not in record:
        raise document.error("the document has no 'spans'", f"{_CURE}, {FORMATS}")
    merged = record.get("merged") or {}
    if not isinstance(merged, dict) or not all(map(_is_id, merged.values())):
        raise document.error("'merged' does not map ids to ids", 'Write it as {"retired id": "surviving id"}')
    for span in record["spans"]:
        if "kb_id" not in span and "cluster" not in span:
            raise document.error("a span has no 'kb_id' or 'cluster'", f"{_CURE}, {FORMATS}")
        for key, is_valid, shape in _FIELDS:
            if span.get(key) is not None and not is_valid(span[key]):
                raise document.error(f"a span's '{key}' is not {shape}", _CURE)
        for step in _why(span).get("path") or ():
            if "kb_id" not in step and not 0 <= step["start"] < step["end"] <= len(record["text"]):
                raise document.error("a step of a span's 'why' is outside its text", _CURE)


def _is_id(value: Any) -> bool:
    return type(value) in (str, int)


def _is_score(value: Any) -> bool:
    return value is None or (type(value) is float and math.isfinite(value)) or (type(value) is int and abs(value) < 1e9)


def _is_candidates(value: Any) -> bool:
    return isinstance(value, list) and all(
        isinstance(pair, list) and len(pair) == 2 and isinstance(pair[0], str) and _is_score(pair[1]) for pair in value
    )


def _is_edge(value: Any) -> bool:
    if not (isinstance(value, dict) and _is_score(value.get("score"))):
        return False
    if "kb_id" in value:
        return isinstance(value["kb_id"], str) and isinstance(value.get("name"), str | None)
    return type(value.get("start")) is int and type(value.get("end")) is int


def _is_why(value: Any) -> bool:
    if not isinstance(value, dict):
        return False
    path, others = value.get("path") or [], value.get("runners_up") or []
    are_edges = isinstance(path, list) and isinstance(others, list) and all(map(_is_edge, path + others))
    return are_edges and all("kb_id" in other for other in others)


_FIELDS = (
    ("kb_id", _is_id, "an id"),
    ("cluster", _is_id, "an id"),
    ("name", lambda value: isinstance(value, str), "a string"),
    ("score", _is_score, "a number"),
    ("candidates", _is_candidates, "a list of [id, score] pairs"),
    ("why", _is_why, "a 'path' and 'runners_up'"),
)
