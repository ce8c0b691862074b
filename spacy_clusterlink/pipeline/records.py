"""Run a pipeline over documents in the file format, and read its results back into that format."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import takewhile
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span

from .. import extensions
from ..errors import ClusterlinkError
from ..garbage import rare_collections
from ..io.documents.records import InputRecord
from ..kb.index import Index, kb_name
from ..run.batches import BATCH_SIZE, full_batches
from ..tokens import text_of, with_boundaries
from ..types import Offsets, Record
from .after_candidates import AfterCandidates
from .cluster_linker import ClusterLinker
from .kb_pipe import KbPipe
from .mentions import SPANS_GIVEN, is_linked, spans_of
from .streaming_coref import StreamingCoref, forget_lemmas
from .text_linker import TextLinker
from .tfidf_candidates import TfidfCandidates

_SPANS = "clusterlink"  # given spans may overlap, so the linkers work on a span group
_PREDICTIONS = frozenset({"kb_id", "name", "score", "cluster", "candidates"})
_CACHED_NAMES = 50_000
_WARM_UP = 500_000  # characters. The tokenizer caches nothing in a memory zone, so it first learns the common words.

WithSpans = tuple[Record, dict[Offsets, Span]]  # the spans last only until the next is taken


class RecordLinker:
    """Takes over a pipeline: its linkers then see a document's given spans, or else the mentions found.

    Its `streaming_coref` is taken out, so that the rest can run in batches and in parallel.
    """

    def __init__(self, nlp: Language, *, top_k: int = 0, explain: bool = False) -> None:
        self.nlp, self._top_k, self._explain = nlp, top_k, explain
        self._characters = 0
        self.stream_pipe = _taken_stream(nlp)
        self._text_linker = TextLinker.of(nlp)
        self._names: dict[str, str | None] = {}
        self._linkers = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, ClusterLinker)]
        users = [
            (name, p) for name, p in nlp.pipeline if isinstance(p, ClusterLinker | TfidfCandidates | AfterCandidates)
        ]
        self._spans_keys = [(user, user._spans_key) for _, user in users]
        for name, user in users:
            gatherer = f"{name}_mentions"
            nlp.add_pipe("clusterlink_gather_mentions", gatherer, before=name, config={"spans_key": user._spans_key})
            user._spans_key = _SPANS
        if self.stream_pipe or not users:
            spans_key = self.stream_pipe.spans_key if self.stream_pipe else None
            nlp.add_pipe("clusterlink_gather_mentions", config={"spans_key": spans_key})
        for _, pipe in nlp.pipeline:  # here, so that a bad KB fails at once and workers share one index
            if isinstance(pipe, KbPipe) and pipe._has_kb():
                pipe._load() if isinstance(pipe, ClusterLinker) else pipe._searcher()

    def set_threshold(self, threshold: float) -> None:
        for linker in self._linkers:
            linker._threshold = threshold

    def release(self) -> None:
        """Give the pipeline back as it was."""
        for user, spans_key in self._spans_keys:
            user._spans_key = spans_key
        for name, pipe in self.nlp.components:
            if isinstance(pipe, GatherMentions):
                self.nlp.remove_pipe(name)
            elif pipe is self.stream_pipe:
                self.nlp.enable_pipe(name)

    def link(self, documents: Iterable[InputRecord]) -> Iterator[Record]:
        return (record for record, _ in self.annotate(documents))

    def annotate(
        self, documents: Iterable[InputRecord], *, batched: bool = True, with_spans: bool = False
    ) -> Iterator[WithSpans]:
        """Unless they are asked for, there may be no spaCy spans."""
        for batch in full_batches(documents, BATCH_SIZE if batched else 1):
            fitting = list(takewhile(lambda document: len(document.record["text"]) <= self.nlp.max_length, batch))
            if self._text_linker and not with_spans:
                yield from self._from_text(self._text_linker, [document.record for document in fitting])
            else:
                with self._zone(batch):
                    yield from self._annotated(fitting)
            if len(fitting) < len(batch):
                fault = f"the document is over the pipeline's limit of {self.nlp.max_length:,} characters"
                raise batch[len(fitting)].error(fault, "Split it into several documents")

    def serialised(self, documents: Iterable[InputRecord]) -> Iterator[tuple[Record, bytes | None]]:
        """What `annotate` gives, for `restored` in another process. A document without mentions needs no Doc."""
        for record, spans in self.annotate(documents, with_spans=True):
            yield record, next(iter(spans.values())).doc.to_bytes() if spans else None

    def restored(self, serialised: Iterable[tuple[Record, bytes | None]]) -> Iterator[WithSpans]:
        for record, content in serialised:
            with self.nlp.memory_zone():
                yield record, _by_offsets(Doc(self.nlp.vocab).from_bytes(content)) if content else {}

    @contextmanager
    def _zone(self, batch: list[InputRecord]) -> Iterator[None]:
        """A memory zone, so that spaCy's vocabulary and strings do not grow."""
        self._characters += sum(len(document.record["text"]) for document in batch)
        if self._characters <= _WARM_UP:
            yield
            return
        with self.nlp.memory_zone():
            yield
        forget_lemmas(self.nlp)

    def _from_text(self, linker: TextLinker, records: list[Record]) -> Iterator[WithSpans]:
        """The documents before a bad one come out before its error does."""
        try:
            with rare_collections():
                found = linker.predictions(records, self._top_k, self._explain)
                linked = [_predicted(record, *its) for record, its in zip(records, found, strict=True)]
        except Exception:
            if len(records) > 1:
                for record in records:
                    yield from self._from_text(linker, [record])
            raise
        yield from ((record, {}) for record in linked)

    def _annotated(self, batch: list[InputRecord]) -> Iterator[WithSpans]:
        """The documents before a bad one come out before its error does."""
        docs: list[Doc] = []
        fault = None
        try:
            docs.extend(map(self._doc, batch))
        except ClusterlinkError as error:
            fault = error
        for doc, document in zip(self.nlp.pipe(docs, batch_size=BATCH_SIZE), batch, strict=False):
            yield self._record(document.record, doc)
        if fault:
            raise fault

    def _doc(self, document: InputRecord) -> Doc:
        text, spans = document.record["text"], document.record.get("spans")
        doc = self.nlp.make_doc(text)
        if text_of(doc) != text:
            raise document.error("the pipeline's tokenizer changes the text", "Use a pipeline that keeps it")
        if spans is not None:
            doc = with_boundaries(doc, {span["start"] for span in spans}, {span["end"] for span in spans})
            given = [doc.char_span(span["start"], span["end"], span.get("label") or "") for span in spans]
            doc.spans[_SPANS] = cast(list[Span], given)
            doc.user_data[SPANS_GIVEN] = True
        return doc

    def _record(self, record: Record, doc: Doc) -> WithSpans:
        by_offsets = _by_offsets(doc)
        if "spans" in record and not self._linkers:  # any ids that the spans have stay
            return record, by_offsets
        spans = sorted(spans_of(doc, _SPANS), key=lambda span: (span.start_char, span.end_char))
        found = [{"start": span.start_char, "end": span.end_char, "label": span.label_} for span in spans]
        predictions = {place: self._prediction(span) for place, span in by_offsets.items()}
        return _predicted(record, record.get("spans", found), predictions), by_offsets

    def _prediction(self, span: Span) -> Record:
        kb_id = span.kb_id_ if is_linked(span) else None
        prediction: dict[str, Any] = {
            "kb_id": kb_id,
            "name": self._name(kb_id) if kb_id else None,
            "score": dict(extensions.scored_ids("kb_ents", span)).get(kb_id or ""),
            "cluster": extensions.stored("cluster", span),
        }
        if self._top_k:
            prediction["candidates"] = extensions.scored_ids("candidates", span)[: self._top_k]
        if self._explain:
            prediction["why"] = extensions.why(span)
        return prediction

    def indexes(self) -> list[Index]:
        return [linker._searcher().index for linker in self._linkers if linker._has_kb()]

    def _name(self, kb_id: str) -> str | None:
        if kb_id not in self._names:
            if len(self._names) == _CACHED_NAMES:
                self._names.clear()
            self._names[kb_id] = next(filter(None, (kb_name(index, kb_id) for index in self.indexes())), None)
        return self._names[kb_id]


def _predicted(record: Record, spans: list[Record], predictions: dict[Offsets, Record]) -> Record:
    text, linked = record["text"], []
    for span in spans:
        if "why" in span or not _PREDICTIONS.isdisjoint(span):
            span = {key: value for key, value in span.items() if not _is_prediction(key, value)}
        start, end = span["start"], span["end"]
        linked.append({**span, "text": text[start:end], **predictions[start, end]})
    return record | {"spans": linked}


def _is_prediction(key: str, value: object) -> bool:
    """A user's own field may be called "why"."""
    return key in _PREDICTIONS or (key == "why" and isinstance(value, dict) and "runners_up" in value)


def _taken_stream(nlp: Language) -> StreamingCoref | None:
    streams = [(name, pipe) for name, pipe in nlp.pipeline if isinstance(pipe, StreamingCoref)]
    if len(streams) > 1:
        raise ClusterlinkError("The pipeline has several streaming_coref components. A command can run only one.")
    for name, pipe in streams:
        nlp.disable_pipe(name)
        return pipe
    return None


def _by_offsets(doc: Doc) -> dict[Offsets, Span]:
    return {(span.start_char, span.end_char): span for span in spans_of(doc, _SPANS)}


@Language.factory("clusterlink_gather_mentions", default_config={"spans_key": None})
class GatherMentions:
    """Copies the mentions found so far to the linkers' span group, unless the input gave its own."""

    def __init__(self, nlp: Language, name: str, spans_key: str | None) -> None:
        self._spans_key = spans_key

    def __call__(self, doc: Doc) -> Doc:
        if not doc.user_data.get(SPANS_GIVEN):
            gathered = [*spans_of(doc, self._spans_key), *spans_of(doc, _SPANS)]
            doc.spans[_SPANS] = list({(s.start_char, s.end_char, s.label): s for s in gathered}.values())
        return doc
