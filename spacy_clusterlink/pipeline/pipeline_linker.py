"""Link records with a whole spaCy pipeline."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from threading import RLock
from typing import Any

from spacy.language import Language
from spacy.pipeline import Lemmatizer
from spacy.tokens import Doc, Span

from ..errors import ClusterlinkError
from ..io.documents.batches import BATCH_SIZE
from ..io.documents.records import InputRecord
from ..kb.index import Index, kb_name
from ..linking.linker import RecordLinker, linker_components
from ..linking.records import Input, add_kb_fields, document_of, input_batches, linked_record
from ..tokens import text_of, with_boundaries
from ..types import LinkedDocument, Offsets, Record
from .given_spans import piped_with_given_spans
from .kb_pipe import KbPipe
from .mentions import GIVEN, is_linked, mention_of, spans_of, stored_link
from .negation_detector import detects_negation, negation_for
from .span_attributes import SpanAttributes
from .streaming_coref import StreamingCoref

_WARM_UP = 500_000  # characters. The tokenizer caches nothing in a memory zone, so it first learns the common words.
_RUNNING = RLock()  # a memory zone serves one thread

WithSpans = tuple[Record, dict[Offsets, Span]]  # the spans last only until the next is taken


class PipelineLinker:
    """For a pipeline with components that need a `Doc`. Its linkers see a record's spans, or else the mentions found.

    It leaves out any `streaming_coref`, so that the rest can run in batches and in parallel. With `first`, it takes
    that linker's records as its input.
    """

    def __init__(
        self,
        nlp: Language,
        *,
        top_k: int = 0,
        explain: bool = False,
        keep_ids: bool = False,
        negation: bool | None = None,
        attributes: Iterable[str] = (),
        first: RecordLinker | None = None,
    ) -> None:
        self.nlp, self._top_k, self._explain, self._first = nlp, top_k, explain, first
        self._keep_ids = keep_ids
        self.kb_fields: tuple[str, ...] = ()
        self._linkers = linker_components(nlp)
        self._streams = [name for name, pipe in nlp.pipeline if isinstance(pipe, StreamingCoref)]
        spans_keys = [linker.settings.spans_key for linker in self._linkers]
        if stream := stream_pipe_of(nlp):
            spans_keys.append(stream.spans_key)
        self._spans_keys = list(dict.fromkeys(spans_keys)) or [None]
        self._negation = negation_for(nlp, self._linkers[-1].lang if self._linkers else str(nlp.lang), negation)
        self._attributes = SpanAttributes(attributes)
        self._characters = 0
        open_kbs(nlp)

    def indexes(self) -> list[Index]:
        return [index for linker in self._linkers for index in linker.indexes()]

    def set_threshold(self, nil_threshold: float) -> None:
        for linker in self._linkers:
            linker.settings = replace(linker.settings, nil=True, nil_threshold=nil_threshold)

    def link(self, documents: Iterable[Input], *, batch_size: int = BATCH_SIZE) -> Iterator[Record]:
        return (record for batch in input_batches(documents, batch_size) for record in self.link_batch(batch))

    def link_batch(self, batch: Sequence[InputRecord]) -> Iterator[Record]:
        records: list[Record] = []
        try:
            with _RUNNING:
                records.extend(record for record, _ in self.with_spans(batch))
        finally:  # the documents before a bad one come out before its error does
            yield from records

    def with_spans(self, batch: Sequence[InputRecord]) -> Iterator[WithSpans]:
        """Each output record with its spaCy spans, for a stream's encoder that reads those."""
        with self._memory_zone(batch):
            records: list[Record] = []
            docs: list[Doc] = []
            fault = None
            try:
                given = self._first.link_batch(batch) if self._first else (input_.record for input_ in batch)
                for input_, record in zip(batch, given, strict=True):
                    docs.append(self._doc(input_._replace(record=record)))
                    records.append(record)
            except ClusterlinkError as error:
                fault = error
            for record, doc in zip(records, self._annotated(docs), strict=True):
                spans = self._by_offsets(doc)
                yield self._with_attributes(self._record(record, doc), spans), spans
        if fault:
            raise fault

    def record_of(self, doc: Doc) -> Record:
        """For a Doc that has been through the pipeline."""
        return self._with_attributes(self._record({"text": text_of(doc)}, doc), self._by_offsets(doc))

    def _annotated(self, docs: list[Doc]) -> Iterable[Doc]:
        if self._attributes.names:
            return piped_with_given_spans(self.nlp, docs, self._spans_keys, self._streams)
        return self.nlp.pipe(docs, batch_size=BATCH_SIZE, disable=self._streams)

    def _with_attributes(self, record: Record, spans: dict[Offsets, Span]) -> Record:
        if self._negation:
            self._negation.add_to(record)
            for fields in record["spans"] if detects_negation(self.nlp) else ():
                # A component after the detector may have overruled it.
                if isinstance(is_negated := spans[fields["start"], fields["end"]]._.negated, bool):
                    fields["negated"] = is_negated
        if self._attributes.names:
            self._attributes.add_to(record, spans)
        return record

    def serialised(self, batch: Sequence[InputRecord]) -> Iterator[tuple[Record, bytes | None]]:
        """What `with_spans` gives, for `restored` in another process. A document without mentions needs no Doc."""
        for record, spans in self.with_spans(batch):
            yield record, next(iter(spans.values())).doc.to_bytes() if spans else None

    def restored(self, serialised: Iterable[tuple[Record, bytes | None]]) -> Iterator[WithSpans]:
        for record, content in serialised:
            with self.nlp.memory_zone():
                yield record, self._by_offsets(Doc(self.nlp.vocab).from_bytes(content)) if content else {}

    @contextmanager
    def _memory_zone(self, batch: Sequence[InputRecord]) -> Iterator[None]:
        """So that spaCy's vocabulary and strings do not grow."""
        self._characters += sum(len(input_.record["text"]) for input_ in batch)
        if self._characters <= _WARM_UP:
            yield
            return
        with self.nlp.memory_zone():
            yield
        for _, pipe in self.nlp.pipeline:
            if isinstance(pipe, Lemmatizer):  # a memory zone leaves its cache, which would grow with every new word
                pipe.cache.clear()

    def _doc(self, input_: InputRecord) -> Doc:
        text, mentions, _ = document_of(input_.record, keep_ids=self._keep_ids)
        if len(text) > self.nlp.max_length:
            fault = f"the document is over the pipeline's limit of {self.nlp.max_length:,} characters"
            raise input_.error(fault, "Split it into several documents")
        doc = self.nlp.make_doc(text)
        if text_of(doc) != text:
            raise input_.error("the pipeline's tokenizer changes the text", "Use a pipeline that keeps it")
        if mentions is not None:
            doc = with_boundaries(doc, {mention.start for mention in mentions}, {mention.end for mention in mentions})
            given: list[Any] = [doc.char_span(m.start, m.end, m.label, m.kb_id or "") for m in mentions]
            doc.spans[GIVEN] = given
        return doc

    def _spans(self, doc: Doc) -> list[Span]:
        return [span for spans_key in self._spans_keys for span in spans_of(doc, spans_key)]

    def _by_offsets(self, doc: Doc) -> dict[Offsets, Span]:
        """Of spans with the same offsets, one that is linked stands for all."""
        return {(span.start_char, span.end_char): span for span in sorted(self._spans(doc), key=is_linked)}

    def _record(self, record: Record, doc: Doc) -> Record:
        if "spans" not in record:
            mentions = sorted(dict.fromkeys(map(mention_of, self._spans(doc))), key=lambda mention: mention[:2])
        elif self._linkers:
            mentions = list(document_of(record, keep_ids=self._keep_ids).mentions or ())
        else:  # any ids that the spans have stay
            return record
        indexes = self.indexes()
        links = {
            place: stored_link(span, _name(span, indexes), explain=self._explain)
            for place, span in self._by_offsets(doc).items()
        }
        output = linked_record(record, LinkedDocument(mentions, links), top_k=self._top_k, explain=self._explain)
        if self.kb_fields:
            add_kb_fields(output, self.kb_fields, indexes)
        return output


def open_kbs(nlp: Language) -> None:
    """Now, so that a bad KB fails at once, and workers get the index and not a path that they may be unable to read."""
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, KbPipe) and (kb := pipe.kb_for(None)) is not None:
            kb.searcher(pipe.vectors, pipe.lang)


def linker_of(
    nlp: Language,
    *,
    top_k: int = 0,
    explain: bool = False,
    negation: bool | None = None,
    attributes: Iterable[str] = (),
) -> RecordLinker:
    """What links records as the pipeline would, without its stream."""
    if linkers := linker_components(nlp):
        return linkers[-1].linker_for(nlp, top_k=top_k, explain=explain, negation=negation, attributes=attributes)
    return PipelineLinker(nlp, negation=negation, attributes=attributes)


def stream_pipe_of(nlp: Language | None) -> StreamingCoref | None:
    streams = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, StreamingCoref)] if nlp else []
    if len(streams) > 1:
        raise ClusterlinkError("The pipeline has several streaming_coref components. A command can run only one.")
    return next(iter(streams), None)


def _name(span: Span, indexes: Iterable[Index]) -> str | None:
    return next(filter(None, (kb_name(index, span.kb_id_) for index in indexes)), None)
