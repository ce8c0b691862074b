"""The `mention_encoder` component."""

import random
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..errors import ClusterlinkError
from ..extras import depend_on_neural
from ..learn.mention_examples import LabelledPassage, labelled_mentions
from ..learn.neural import mention_architectures  # noqa: F401
from ..learn.progress import tracked
from ..streaming.encoders.neural import MentionModel, Passage
from .corpus import gold_document
from .neighbours import Sharing
from .saved_files import SavedFiles
from .stream_surroundings import names_dev_corpus
from .streaming_coref import StreamingCoref

_MENTIONS_AT_ONCE = 256  # in training, so that a long document does not fill the memory


@Language.factory(
    "mention_encoder",
    default_config={"model": {"@architectures": "spacy_clusterlink.TrainedNames.v1"}, "spans_key": None},
)
def make_mention_encoder(nlp: Language, name: str, model: Model, spans_key: str | None) -> "MentionEncoder":
    depend_on_neural(nlp, "mention_encoder")
    return MentionEncoder(nlp.vocab, model, name, spans_key)


def models_in(nlp: Language, kinds: Collection[str]) -> list[MentionModel]:
    return [pipe for _, pipe in nlp.components if isinstance(pipe, MentionEncoder) and pipe.kind in kinds]


class MentionEncoder(SavedFiles, Sharing, TrainablePipe):
    """Holds and trains the weights of a neural encoder of `streaming_coref`. It annotates nothing itself."""

    def __init__(self, vocab: Vocab, model: Model, name: str, spans_key: str | None) -> None:
        TrainablePipe.__init__(self, vocab, model, name)
        Sharing.__init__(self)
        self.is_in_training = False
        self._spans_key = spans_key
        self._numbers: dict[str, int] = {}  # of the training entities
        self._known_fingerprint: str | None = None

    @property
    def kind(self) -> str:
        return self.model.name

    def find_listeners(self, component: Any) -> None:
        if isinstance(component, StreamingCoref):
            component.surroundings.announce(self)

    def predict(self, docs: Iterable[Doc]) -> None:
        """The stream asks for vectors, since a name may depend on the documents before it."""

    def set_annotations(self, docs: Iterable[Doc], scores: None) -> None:
        pass

    def initialize(
        self, get_examples: Callable[[], Iterable[Example]], *, nlp: Language | None = None, kb: str | None = None
    ) -> None:
        """Load the pretrained encoder, and list the entities. Only the BLINK-style model reads `kb`."""
        from ..learn.neural.mention_training import Learner

        if not (encoder := self.model.attrs["encoder"]):
            cure = "Set its model's 'encoder' to a Hugging Face encoder or its folder"
            raise ClusterlinkError(f"'{self.name}' has no encoder to start from. {cure}.")
        mentions = [] if self.kind == "mlm" else self._labelled(tracked(get_examples(), "Reading the corpus"))
        numbers = {entity: number for number, entity in enumerate(dict.fromkeys(m.entity for m in mentions))}
        if len(numbers) < 2 and self.kind != "mlm":
            cure = "Give the training spans their 'kb_ids', for two entities or more, and check 'spans_key'"
            raise ClusterlinkError(f"'{self.name}' found too few labelled mentions to train on. {cure}.")
        self._attach(Learner.pretrained(encoder, self.model.attrs["settings"], mentions, numbers, kb), numbers)
        self.is_in_training = names_dev_corpus(nlp)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """The encoder keeps its own dropout. Mentions of entities that `initialize` did not see are left out."""
        from ..learn.neural.mention_training import PassageBatch

        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if self.kind == "mlm":
            return losses
        if not self._numbers:
            cure = "Initialize it, with its 'factory' in place of a 'source', or list it in 'frozen_components'"
            raise ClusterlinkError(f"'{self.name}' cannot train, because it is new or was loaded. {cure}.")
        mentions = [mention for mention in self._labelled(examples) if mention.entity in self._numbers]
        random.shuffle(mentions)  # so that each part has mentions of every document
        parts = -(-len(mentions) // _MENTIONS_AT_ONCE)
        for part in (mentions[first::parts] for first in range(parts)):
            batch = PassageBatch([passage for passage, _ in part], [self._numbers[entity] for _, entity in part])
            loss, backprop = self.model.begin_update(batch)
            share = len(part) / len(mentions)
            backprop(np.array(share))
            losses[self.name] += share * float(loss)
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        super().finish_update(sgd)
        self._known_fingerprint = None

    def _labelled(self, examples: Iterable[Example]) -> list[LabelledPassage]:
        mentions = labelled_mentions(gold_document(example.reference, self._spans_key) for example in examples)
        if self.kind != "trained-names":
            return list(mentions)
        return list({(m.passage.text, m.passage.name, m.entity): m for m in mentions}.values())  # repeats teach nothing

    def _attach(self, learner: Any, numbers: dict[str, int]) -> None:
        from ..learn.neural.wrapper import attach

        attach(self.model, learner)
        self._numbers, self._known_fingerprint = numbers, None

    def _learner(self) -> Any:
        from ..learn.neural.wrapper import module_of

        return module_of(self.model)

    def vectors(self, passages: Sequence[Passage]) -> np.ndarray:
        from ..learn.neural.mention_training import PassageBatch

        if not self.model.shims:
            raise ClusterlinkError(f"'{self.name}' has no weights. Run 'spacy train', or call nlp.initialize.")
        vectors = self.model.predict(PassageBatch(passages))
        if not np.isfinite(vectors).all():
            raise ClusterlinkError(f"'{self.name}' gives vectors that are not finite. Train at a lower 'learn_rate'.")
        return vectors

    def fingerprint(self) -> str | None:
        if self._known_fingerprint is None and self.model.shims:
            self._known_fingerprint = self._learner().network.fingerprint()
        return self._known_fingerprint

    def files(self) -> dict[str, bytes]:
        return self._learner().files() if self.model.shims else {}

    def load_files(self, files: Mapping[str, bytes]) -> None:
        from ..learn.neural.mention_training import Learner

        learner = Learner.from_files(files)
        saved, given = learner.network.settings, self.model.attrs["settings"]
        if changed := [
            f"{name} {saved.get(name)}, not {given[name]}" for name in given if saved.get(name) != given[name]
        ]:
            raise ClusterlinkError(f"'{self.name}' was trained with {changed[0]}. Restore its config, or train again.")
        self._attach(learner, {})
