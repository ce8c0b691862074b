"""The encoders whose vectors come from the weights of a `mention_encoder` component."""

import math
from collections.abc import Callable, Collection, Sequence
from hashlib import shake_128
from typing import Any, NamedTuple, Protocol, runtime_checkable

import numpy as np

from ...errors import ClusterlinkError
from ..clustering.clusters import Entry
from ..memory.vectors import Block, Vector, dense_block, feature_id, sparse_block
from .encoder import NEW_STREAM, Encoder, StreamMention, plain_key
from .features import surface_block
from .name_vectors import markers_of
from .names import NameEncoder

OTHER_WEIGHTS_CURE = f"Use the pipeline that it began with, or {NEW_STREAM}"

_HYBRID_SHARE = 0.5
_WORDS_SHARE, _DOCUMENT_SHARE = 0.15, 0.07


class Passage(NamedTuple):
    """A mention in its document. A model reads either the text around it or its name."""

    text: str
    start: int
    end: int
    name: str


@runtime_checkable
class MentionModel(Protocol):
    is_in_training: bool  # it was initialized for a run with a dev corpus, and its weights will change

    @property
    def kind(self) -> str: ...

    def vectors(self, passages: Sequence[Passage]) -> np.ndarray: ...

    def fingerprint(self) -> str | None:
        """Of all that the vectors depend on. None while there are no weights."""


FindModel = Callable[[Collection[str]], list[MentionModel]]  # the pipeline's models of some kinds


class NeuralEncoder(Encoder):
    """The model's vector alone. `name` is the stream's setting."""

    _UNTUNED_THRESHOLD = 0.8

    def __init__(self, name: str, find_model: FindModel | None) -> None:
        self.default_threshold = self._UNTUNED_THRESHOLD
        self._name, self._find_model = name, find_model
        self._weights: str | None = None  # the fingerprint of those that encoded the stream so far
        if find_model is None:
            raise self._no_model("there is no pipeline", "give it with --model")

    def _kinds(self) -> tuple[str, ...]:
        return (self._name,)

    def _config(self) -> str:
        return f"stream-{self._kinds()[0]}"

    def _no_model(self, fault: str, then: str) -> ClusterlinkError:
        return ClusterlinkError(
            f"The encoder '{self._name}' needs one mention_encoder of the kind {' or '.join(self._kinds())}, and "
            f"{fault}. Make a pipeline with 'spacy train configs/{self._config()}.cfg', and {then}."
        )

    def _models(self) -> list[MentionModel]:
        """Looked up at each use, since a pipeline is built and loaded a component at a time."""
        return self._find_model(self._kinds()) if self._find_model else []

    def _model(self) -> MentionModel:
        if len(models := self._models()) != 1:
            raise self._no_model(f"the pipeline has {len(models) or 'none'}", "use that")
        if fault := self.conflict():
            raise ClusterlinkError(f"streaming_coref: {fault}. {OTHER_WEIGHTS_CURE}.")
        return models[0]

    def conflict(self) -> str:
        if self._weights and any(model.fingerprint() not in (None, self._weights) for model in self._models()):
            return "the stream was encoded with other weights than the mention_encoder now has"
        return ""

    def finish(self, text: str, mentions: Sequence[StreamMention], draft: Any) -> list[Entry]:
        self._weights = self._model().fingerprint()
        return draft

    def draft(self, text: str, mentions: Sequence[StreamMention]) -> Any:
        model = self._model()
        passages = [Passage(text, mention.start, mention.end, mention.name(text)) for mention in mentions]
        return [
            Entry(passage.name, mention.label, plain_key(passage.name), self._blocks(passage.name, row))
            for mention, passage, row in zip(mentions, passages, model.vectors(passages), strict=True)
        ]

    def _blocks(self, name: str, row: np.ndarray) -> Vector:
        return (dense_block(row),)

    def fitted(self) -> dict[str, Any]:
        """`spacy train` tunes the default threshold."""
        return {} if self.default_threshold == self._UNTUNED_THRESHOLD else {"threshold": self.default_threshold}

    def to_state(self) -> dict[str, Any]:
        return self.fitted() | {"weights": self._weights}

    def load_state(self, state: dict[str, Any]) -> None:
        self.default_threshold = state.get("threshold", self._UNTUNED_THRESHOLD)
        self._weights = state.get("weights")


class HybridEncoder(NeuralEncoder):
    """Logan et al.: the mean of the cosines of the names' character skip bigrams and of the model's vectors."""

    def _kinds(self) -> tuple[str, ...]:
        return ("relic", "blink", "mlm")

    def _blocks(self, name: str, row: np.ndarray) -> Vector:
        return (surface_block(name, _HYBRID_SHARE), dense_block(row, 1 - _HYBRID_SHARE))


class TrainedNameEncoder(NeuralEncoder):
    """The model's vector of a mention's full name, the vector that `names` gives it, and which document it is in."""

    _UNTUNED_THRESHOLD = 0.76

    def __init__(self, name: str, find_model: FindModel | None) -> None:
        super().__init__(name, find_model)
        self._names = NameEncoder(reads_context=False)

    def _config(self) -> str:
        return "stream"

    def encode(self, text: str, mentions: Sequence[StreamMention]) -> list[Entry]:
        """Without a draft's vectors, so that the model runs only once."""
        return self.finish(text, mentions, (self._names.draft(text, mentions), None))

    def draft(self, text: str, mentions: Sequence[StreamMention]) -> Any:
        names = self._names.draft(text, mentions)
        return names, self._with_meanings(text, mentions, names[0])

    def finish(self, text: str, mentions: Sequence[StreamMention], draft: Any) -> list[Entry]:
        """The model runs again if an earlier document has given an acronym its meaning."""
        names, entries = draft
        self._model()  # so that a refused document teaches the stream no acronym
        if (named := self._names.finish(text, mentions, names)) != names[0] or entries is None:
            entries = self._with_meanings(text, mentions, named)
        return super().finish(text, mentions, entries)

    def _with_meanings(self, text: str, mentions: Sequence[StreamMention], entries: list[Entry]) -> list[Entry]:
        model = self._model()
        rows = model.vectors([Passage(text, m.start, m.end, e.name) for m, e in zip(mentions, entries, strict=True)])
        document = sparse_block({feature_id(text): 1.0}, _DOCUMENT_SHARE)
        return [
            entry._replace(vector=(_words(entry), document, _meaning(entry, row)))
            for entry, row in zip(entries, rows, strict=True)
        ]

    def forget(self, names: Collection[str], name_ids: Collection[str], labels: Collection[str]) -> None:
        self._names.forget(names, name_ids, labels)

    def to_state(self) -> dict[str, Any]:
        return super().to_state() | self._names.to_state()

    def load_state(self, state: dict[str, Any]) -> None:
        super().load_state(state)
        self._names.load_state(state)


def _words(entry: Entry) -> Block:
    (block,) = entry.vector
    return block._replace(weights=(block.weight_array() * math.sqrt(_WORDS_SHARE)).tobytes())


def _meaning(entry: Entry, row: np.ndarray) -> Block:
    """A model finds "type 1" and "type 2" alike. Each set of markers flips its own signs, which parts them."""
    flips = np.frombuffer(shake_128(markers_of(entry).encode(errors="surrogatepass")).digest(len(row)), np.uint8) % 2
    return dense_block(np.where(flips, -row, row), 1 - _WORDS_SHARE - _DOCUMENT_SHARE)


NEURAL_ENCODERS: dict[str, type[NeuralEncoder]] = {
    "trained-names": TrainedNameEncoder,
    "mlm": NeuralEncoder,
    "relic": NeuralEncoder,
    "blink": NeuralEncoder,
    "hybrid": HybridEncoder,
}
