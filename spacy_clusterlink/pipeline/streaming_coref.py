"""The `streaming_coref` component."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from spacy.language import Language
from spacy.pipeline import Lemmatizer, Pipe
from spacy.tokens import Doc
from spacy.training import Example

from .. import extensions
from ..errors import ClusterlinkError
from ..evaluation.metrics.clustering import ClusterScores
from ..evaluation.stream_tuning import DevStream
from ..learn.gold import gold_document
from ..streaming.clustering.ids import last_values
from ..streaming.encoders.encoder import StreamMention
from ..streaming.encoders.neural import NeuralEncoder
from ..streaming.records import Annotated
from ..streaming.settings import DEFAULT_LIMIT, PARTS, Settings
from ..streaming.storage import STATE_FILE, damaged, locked, parsed_state, read_state, state_bytes
from ..streaming.stream import Stream
from ..types import NIL
from .mention_encoder import models_in
from .mentions import is_linked, set_kb_ids, spans_of


@Language.factory(
    "streaming_coref",
    default_config={
        "encoder": "names",
        "algorithm": "greedy",
        "policy": None,
        "limit": DEFAULT_LIMIT,
        "threshold": None,
        "regain_ids": True,
        "ignore_labels": False,
        "spans_key": None,
    },
    assigns=["token.ent_kb_id", "span._.cluster", "doc._.merged"],
    default_score_weights={"stream_conll_f": 0.0},
)
def make_streaming_coref(
    nlp: Language,
    name: str,
    encoder: str | Callable[..., Any],
    algorithm: str | Callable[..., Any],
    policy: str | Callable[..., Any] | None,
    limit: int | None,
    threshold: float | None,
    regain_ids: bool,
    ignore_labels: bool,
    spans_key: str | None,
) -> "StreamingCoref":
    settings = Settings(encoder, algorithm, policy, limit, threshold, regain_ids, ignore_labels)
    return StreamingCoref(nlp, name, replace(settings, find_model=partial(models_in, nlp)), spans_key)


def _callers(module: str) -> set[str]:
    """The functions of a module on the call stack. spaCy tells a component in no other way why it is run."""
    callers, frame = set(), inspect.currentframe()
    while frame is not None:
        if frame.f_globals.get("__name__") == module:
            callers.add(frame.f_code.co_name)
        frame = frame.f_back
    return callers


def forget_lemmas(nlp: Language) -> None:
    """A memory zone leaves the lemmatizer's cache, which would grow with every new word."""
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, Lemmatizer):
            pipe.cache.clear()


class StreamingCoref(Pipe):
    """Clusters unlinked mentions across all the documents that it sees, in bounded memory."""

    def __init__(self, nlp: Language, name: str, settings: Settings, spans_key: str | None) -> None:
        self.name = name
        self._nlp, self._given, self.spans_key = nlp, settings, spans_key
        self._stream = Stream(settings)

    @property
    def held(self) -> int:
        """How many mentions are in memory."""
        return len(self._stream.clusters.held)

    def resolve(self, cluster: str) -> str:
        """The id that a cluster has now. Any other string comes back as it is."""
        return self._stream.clusters.ids.resolve(cluster)

    def reset(self) -> None:
        """Start a new stream."""
        self._stream = self.stream.restarted(self.settings)

    @contextmanager
    def memory_zone(self, mem: object = None) -> Iterator[None]:
        """`nlp.memory_zone` enters this. The stream itself holds nothing of spaCy's."""
        try:
            yield
        finally:
            forget_lemmas(self._nlp)

    def __call__(self, doc: Doc) -> Doc:
        return self._annotate(self._stream, doc)

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        callers = _callers(Language.__module__)
        if "_apply_pipes" in callers:
            raise ClusterlinkError(
                f"'{self.name}' cannot run with n_process above 1, because each worker would follow its own stream. "
                f"Run the other components with disable=['{self.name}'], and pass their documents to this one's pipe()."
            )
        if "evaluate" in callers and self._is_tuning():  # `score` does the work
            yield from stream
            return
        # Training and dev documents get a stream of their own, so that they never reach a saved pipeline.
        scratch = None if callers.isdisjoint(("evaluate", "update")) else self._stream.restarted()
        for doc in stream:
            try:
                doc = self._annotate(scratch or self._stream, doc)
            except Exception as error:
                self.get_error_handler()(self.name, self, [doc], error)
            else:
                yield doc

    def _annotate(self, stream: Stream, doc: Doc) -> Doc:
        spans = spans_of(doc, self.spans_key)
        linked = {(span.start_char, span.end_char): span for span in spans if is_linked(span)}
        for span in linked.values():
            extensions.store("cluster", span, span.kb_id_)
        mentions = [StreamMention(s.start_char, s.end_char, s.label_, s) for s in spans]
        mentions = [mention for mention in mentions if mention[:2] not in linked]
        earlier = {mention[:2]: extensions.stored("cluster", mention.span) for mention in mentions}
        ids, merged = stream.add_document(doc.text if mentions else "", mentions, earlier)
        for mention, id_ in zip(mentions, ids, strict=True):
            extensions.store("cluster", mention.span, id_)
        set_kb_ids(doc, self.spans_key, dict.fromkeys(earlier, NIL), overwrite=False)
        extensions.store_merges(doc, merged)
        return doc

    def initialize(self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None) -> None:
        """Fit the encoder to the examples' text. A stream that has begun keeps the encoder that it began with."""
        if not self._stream.clusters.seen:
            self._stream.encoder.fit(example.reference.text for example in get_examples())

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        if self._is_tuning():
            return {"stream_conll_f": self._tune(examples)}
        examples = list(examples)
        last = last_values(example.predicted._.merged for example in examples)
        scores = ClusterScores()
        for example in examples:
            gold = [
                {"start": span.start_char, "end": span.end_char, "kb_ids": [span.kb_id_] if is_linked(span) else []}
                for span in spans_of(example.reference, self.spans_key)
            ]
            predicted = [
                {"start": span.start_char, "end": span.end_char, "cluster": last.get(span._.cluster, span._.cluster)}
                for span in spans_of(example.predicted, self.spans_key)
            ]
            scores.add({"text": example.reference.text, "spans": gold}, {"spans": predicted})
        summary = scores.summary()
        return {"stream_conll_f": summary["conll"] / 100 if summary["mentions"] else None}

    def _is_tuning(self) -> bool:
        """A neural encoder's cosines move as it learns, so `spacy train` picks a threshold for each checkpoint."""
        is_open = self._given.threshold is None and not self._stream.clusters.seen
        return is_open and isinstance(self._stream.encoder, NeuralEncoder) and bool(_callers("spacy.training.loop"))

    def _tune(self, examples: Iterable[Example]) -> float:
        dev = DevStream(self._stream, map(self._gold_record, examples), "the dev corpus")
        self._stream.encoder.default_threshold = threshold = dev.best_f1()
        self.reset()
        return dev.conll(threshold)

    def _gold_record(self, example: Example) -> Annotated:
        text, spans = gold_document(example.reference, self.spans_key)
        given = [{"start": start, "end": end, "label": label, "kb_ids": ids} for start, end, label, ids in spans]
        return {"text": text, "spans": given}, {}

    @property
    def settings(self) -> Settings:
        """With the config's blocks, which spaCy does not show a factory."""
        name = next((name for name, pipe in self._nlp.components if pipe is self), None)
        if name is not None and any(callable(getattr(self._given, part)) for part in PARTS):
            config = self._nlp.config.interpolate()["components"][name]
            self._given = replace(self._given, blocks={part: config.get(part) for part in PARTS})
        return self._given

    @property
    def stream(self) -> Stream:
        self._stream.settings = replace(self._stream.settings, blocks=self.settings.blocks)
        return self._stream

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with locked(Path(path)) as folder:
            folder.write(self.stream.to_state())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        if (state := read_state(Path(path, STATE_FILE))) is None:
            raise damaged(Path(path, STATE_FILE), "the stored stream is missing")
        self._stream = Stream.from_state(state, self.settings, path)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return state_bytes(self.stream.to_state())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        self._stream = Stream.from_state(parsed_state(bytes_data, self.name), self.settings, self.name)
        return self
