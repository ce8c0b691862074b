"""The `streaming_coref` component."""

import logging
import multiprocessing
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, Self
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model

from .. import extensions
from ..errors import ClusterlinkError, bad_input
from ..evaluation.metrics.clustering import ClusterScores
from ..evaluation.stream_tuning import DevStream
from ..extensions.storage import mark_empty
from ..streaming import editing
from ..streaming.clustering.ids import last_values
from ..streaming.encoders.encoder import StreamMention
from ..streaming.encoders.neural import MentionModel, NeuralEncoder
from ..streaming.records import Annotated
from ..streaming.rewinding import MOST_COPIED, RewindableStream
from ..streaming.settings import DEFAULT_LIMIT, PARTS, Settings
from ..streaming.storage import STATE_FILE, State, damaged, locked, parsed_state, read_state, state_bytes, stored_edits
from ..streaming.stream import Stream, left_alone
from ..text.numeric_labels import NUMERIC_LABELS
from ..types import NIL, Offsets, Record
from .corpus import gold_document
from .mentions import is_linked, set_kb_ids, spans_of
from .neighbours import Sharing
from .stream_surroundings import IS_EXAMPLE, Surroundings, names_dev_corpus

logger = logging.getLogger(__name__)

EarlierClusters = dict[Offsets, object]  # those that a linker gave the unlinked spans


@Language.factory(
    "streaming_coref",
    default_config={
        "encoder": "names",
        "algorithm": None,
        "policy": None,
        "limit": DEFAULT_LIMIT,
        "threshold": None,
        "regain_ids": True,
        "ignore_labels": False,
        "numeric": False,
        "spans_key": None,
    },
    requires=["doc.ents"],
    assigns=["token.ent_kb_id", "span._.cluster", "doc._.merged"],
    default_score_weights={"stream_conll_f": 0.0},
)
def make_streaming_coref(
    nlp: Language,
    name: str,
    encoder: str | Callable[..., Any],
    algorithm: str | Callable[..., Any] | None,
    policy: str | Callable[..., Any] | None,
    limit: int | None,
    threshold: float | None,
    regain_ids: bool,
    ignore_labels: bool,
    numeric: bool,
    spans_key: str | None,
) -> "StreamingCoref":
    settings = Settings(encoder, algorithm, policy, limit, threshold, regain_ids, ignore_labels, numeric)
    return StreamingCoref(nlp, name, settings, spans_key)


class _Piped(NamedTuple):
    """A document that `pipe` added to the stream."""

    numbers: range  # of its mentions in the stream
    earlier: EarlierClusters


class _Uncopied:
    """What belongs to one component in one process. A pickled or copied component gets its own."""

    def __init__(self) -> None:
        self.turn = threading.RLock()
        # A worker becomes the current process only after it has been forked, or has unpickled its arguments.
        self.process = multiprocessing.current_process()
        self.piped: WeakKeyDictionary[Doc, _Piped] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), ()


class StreamingCoref(Sharing, Pipe):
    """Clusters unlinked mentions across all the documents that it sees, in bounded memory. Threads take turns."""

    model = None

    def __init__(self, nlp: Language, name: str, settings: Settings, spans_key: str | None) -> None:
        self.name, self.spans_key = name, spans_key
        self.surroundings = Surroundings()
        self.surroundings.add(pipe for _, pipe in nlp.components)
        self._settings = replace(settings, find_model=self.surroundings.models_of)
        self._stream = RewindableStream(self._settings)
        self._own = _Uncopied()
        self._is_in_training = False
        self._stored_edits: dict[Path, int] = {}  # of the stream in each folder, when it was last loaded or saved
        # spaCy stores a component's config blocks only after its factory returns. `_read_blocks` lets go of this.
        self._being_built = nlp if any(callable(getattr(settings, part)) for part in PARTS) else None

    @property
    def settings(self) -> Settings:
        """As they were given, with the config blocks that made any functions among them."""
        self._read_blocks(is_built=True)
        return self._settings

    @property
    def stream(self) -> RewindableStream:
        """Whoever uses this directly takes no turns with other threads."""
        self._read_blocks(is_built=True)
        return self._stream

    def _read_blocks(self, *, is_built: bool) -> None:
        with self._own.turn:
            if (nlp := self._being_built) is None:
                return
            name = next((name for name, pipe in nlp.components if pipe is self), None)
            config = nlp.get_pipe_config(name) if name else {}
            if "${" in str(config):
                if not is_built:  # variables have no values until the whole pipeline is
                    return
                config = nlp.config.interpolate()["components"][name]
            blocks, self._being_built = {part: config.get(part) for part in PARTS}, None
            self._settings = replace(self._settings, blocks=blocks)
            self._stream.settings = replace(self._stream.settings, blocks=blocks)

    @property
    def held(self) -> int:
        """How many mentions are in memory."""
        with self._own.turn:
            return len(self._stream.clusters.held)

    def resolve(self, cluster: str) -> str:
        """The id that a cluster has now. Any other string comes back as it is."""
        with self._own.turn:
            return self._stream.clusters.ids.resolve(cluster)

    def clusters(self, search: str | None = None) -> list[Record]:
        """The `id`, `names` and `mentions` of each cluster in memory, or of those with `search` in a name."""
        with self._own.turn:
            return editing.listed(self._stream, search)

    def merge(self, *ids: str | Iterable[str]) -> str:
        """Make one cluster of several, for good. Returns its id, which is the oldest."""
        with self._own.turn:
            return editing.merge(self._stream, _flat(ids))

    def split(self, cluster: str, name: str | Iterable[str]) -> str:
        """Move the mentions with a name, or with any of several, to a new cluster, for good. Returns its id."""
        with self._own.turn:
            return editing.split(self._stream, cluster, _flat([name]))

    def forget(self, *ids: str | Iterable[str]) -> None:
        """Erase clusters. A folder that holds the stream keeps them until it is saved again."""
        with self._own.turn:
            editing.forget(self._stream, _flat(ids))

    def reset(self) -> None:
        """Start a new stream."""
        with self._own.turn:
            self._follow(self.stream.restarted(self.settings))

    def _follow(self, stream: RewindableStream) -> None:
        self._stream, self._own.process = stream, multiprocessing.current_process()
        self._own.piped.clear()

    def __call__(self, doc: Doc) -> Doc:
        with self._own.turn:
            self._annotate(self.stream, doc)
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        if multiprocessing.current_process() is not self._own.process:
            raise ClusterlinkError(
                f"'{self.name}' cannot run with n_process above 1, because each worker would follow its own stream. "
                f"Run the other components with disable=['{self.name}'], and pass their documents to this one's "
                "pipe(). To start a separate stream in a worker of your own, call reset() there."
            )
        examples_stream, is_marked = None, False
        for doc in stream:
            try:
                with self._own.turn:
                    if not doc.user_data.get(IS_EXAMPLE):
                        if not is_marked:  # these may be the documents of `nlp.evaluate`, which `score` takes back
                            self.stream.mark()
                            is_marked = True
                        self._add_revocably(doc)
                    elif not self._is_tuning():
                        examples_stream = examples_stream or self.stream.restarted()
                        self._annotate(examples_stream, doc)
            except Exception as error:
                self.get_error_handler()(self.name, self, [doc], error)
            else:
                yield doc

    def _annotate(self, stream: Stream, doc: Doc, earlier: EarlierClusters | None = None) -> EarlierClusters:
        spans = spans_of(doc, self.spans_key)
        linked = {(span.start_char, span.end_char): span for span in spans if is_linked(span)}
        for span in linked.values():
            extensions.store("cluster", span, span.kb_id_)
        mentions = [StreamMention(s.start_char, s.end_char, s.label_, s) for s in spans]
        mentions = [mention for mention in mentions if mention[:2] not in linked]
        if earlier is None:
            earlier = {mention[:2]: extensions.stored("cluster", mention.span) for mention in mentions}
        numeric = left_alone(mentions, earlier, stream.settings.numeric)
        mentions = [mention for mention in mentions if mention[:2] not in numeric]
        ids, merged = stream.add_document(doc.text if mentions else "", mentions, earlier)
        for mention, id_ in zip(mentions, ids, strict=True):
            extensions.store("cluster", mention.span, id_)
        set_kb_ids(doc, self.spans_key, dict.fromkeys(earlier.keys() - numeric, NIL), overwrite=False)
        extensions.store_merges(doc, merged)
        if not (mentions or linked):
            mark_empty("cluster", doc)
        return earlier

    def _add_revocably(self, doc: Doc) -> None:
        first = self._stream.clusters.seen
        earlier = self._annotate(self._stream, doc)
        self._own.piped[doc] = _Piped(range(first, self._stream.clusters.seen), earlier)

    def _take_back(self, docs: Sequence[Doc]) -> None:
        """Undo the `pipe` that added the documents, and cluster them in a stream of their own.

        `nlp.evaluate` calls `pipe` just as `nlp.pipe` does, so only `score` tells that they were dev documents.
        """
        piped = {doc: self._own.piped[doc] for doc in docs if doc in self._own.piped}
        numbers = sorted(number for document in piped.values() for number in document.numbers)
        if not numbers:
            return
        if numbers[0] != self._stream.marked or len(numbers) != self._stream.clusters.seen - numbers[0]:
            logger.warning(
                "The scored documents stay in the stream of '%s', because it has seen others since they began, or it "
                "held over %s mentions. Evaluate a copy of the pipeline, or read them with %s.",
                *(self.name, f"{MOST_COPIED:,}", "spacy_clusterlink.Corpus.v1"),
            )
            return
        self._follow(self._stream.rewound())
        dev_stream = self._stream.restarted()
        for doc in () if self._is_tuning() else docs:
            self._annotate(dev_stream, doc, piped[doc].earlier if doc in piped else None)

    def initialize(self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None) -> None:
        """Fit the encoder to the examples' text. A stream that has begun keeps the encoder that it began with."""
        with self._own.turn:
            self._is_in_training = names_dev_corpus(nlp)
            components = [pipe for _, pipe in nlp.components] if nlp else []
            self.surroundings.add(components)
            for model in components:
                if isinstance(model, MentionModel):  # spaCy is about to link the pipeline without its frozen models
                    self.surroundings.announce(model)
            if not self._stream.clusters.seen:
                self._stream.encoder.fit(example.reference.text for example in get_examples())

    def update(self, examples: Iterable[Example], *, losses: dict[str, float] | None = None, **kwargs: Any) -> Any:
        """Nothing is learned. The documents are marked, in case `nlp.update` has this component annotate them."""
        for example in examples:
            example.predicted.user_data[IS_EXAMPLE] = True
        return losses

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        examples = list(examples)
        with self._own.turn:
            self._take_back([example.predicted for example in examples])
            if self._is_tuning():
                return {"stream_conll_f": self._tune(examples)}
        return {"stream_conll_f": _conll_f(examples, self.spans_key)}

    def _is_tuning(self) -> bool:
        """A neural encoder's cosines move as it learns, so `spacy train` picks a threshold for each checkpoint."""
        is_open = self._settings.threshold is None and not self._stream.clusters.seen
        is_in_training = self._is_in_training or any(model.is_in_training for model in self.surroundings.models)
        return is_open and is_in_training and isinstance(self._stream.encoder, NeuralEncoder)

    def _tune(self, examples: Iterable[Example]) -> float:
        records = (_gold_record(example, self.spans_key) for example in examples)
        dev = DevStream(self._stream, records, "the dev corpus")
        self._stream.encoder.default_threshold = threshold = dev.best_f1()
        self.reset()
        return dev.conll(threshold)

    @property
    def listener_map(self) -> dict[str, Sequence[Model]]:
        return {}

    @listener_map.setter
    def listener_map(self, value: object) -> None:
        """spaCy sets this each time that it links a pipeline, after the earlier components' turns."""
        self.surroundings.relink()
        self._read_blocks(is_built=False)

    def find_listeners(self, component: Any) -> None:
        self.surroundings.add([component])

    @contextmanager
    def memory_zone(self, mem: object = None) -> Iterator[None]:
        """`nlp.memory_zone` enters this. The stream itself holds nothing of spaCy's."""
        try:
            yield
        finally:
            self.surroundings.forget_lemmas()

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        with self._own.turn, locked(Path(path)) as folder:
            place, edits = Path(path).resolve(), stored_edits(Path(path, STATE_FILE))
            if edits and edits != self._stored_edits.get(place, edits):
                fault = "this stream has been edited since it was loaded or saved here, and saving would undo that"
                raise bad_input(path, None, fault, "Load it again with from_disk, or save to another folder")
            if self._stream.edits != edits:  # an unfinished run may hold what has been forgotten
                folder.remove_run()
            folder.write(self.stream.to_state())
            self._stored_edits[place] = self._stream.edits

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        if (state := read_state(Path(path, STATE_FILE))) is None:
            raise damaged(Path(path, STATE_FILE), "the stored stream is missing")
        with self._own.turn:
            self._load(state, path)
            self._stored_edits[Path(path).resolve()] = state.get("edits", 0)
        return self

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        with self._own.turn:
            return state_bytes(self.stream.to_state())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._load(parsed_state(bytes_data, self.name), self.name)

    def _load(self, state: State, source: object) -> Self:
        with self._own.turn:
            self._follow(RewindableStream.from_state(state, self.settings, source))
        return self


def _flat(values: Iterable[Any]) -> list[str]:
    """Strings may come one by one, or in a list."""
    lists = ([value] if isinstance(value, str) or not isinstance(value, Iterable) else value for value in values)
    return [each for values in lists for each in values]


def _gold_record(example: Example, spans_key: str | None) -> Annotated:
    text, spans, *_ = gold_document(example.reference, spans_key)
    given = [{"start": start, "end": end, "label": label, "kb_ids": ids} for start, end, label, ids in spans]
    return {"text": text, "spans": given}, {}


def _conll_f(examples: Sequence[Example], spans_key: str | None) -> float | None:
    last = last_values(example.predicted._.merged for example in examples)
    scores = ClusterScores()
    for example in examples:
        gold = [
            {"start": span.start_char, "end": span.end_char, "kb_ids": [span.kb_id_] if is_linked(span) else []}
            for span in spans_of(example.reference, spans_key)
        ]
        predicted = [
            {"start": span.start_char, "end": span.end_char, "cluster": last.get(span._.cluster, span._.cluster)}
            for span in spans_of(example.predicted, spans_key)
            if span._.cluster or span.label_ not in NUMERIC_LABELS
        ]
        scores.add({"text": example.reference.text, "spans": gold}, {"spans": predicted})
    summary = scores.summary()
    return summary["conll"] / 100 if summary["mentions"] else None
