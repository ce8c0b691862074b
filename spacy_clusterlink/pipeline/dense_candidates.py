"""The `dense_candidates` component."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab

from ..errors import ClusterlinkError
from ..extensions.storage import store, store_for_text, stored, stored_for_text
from ..extras import depend_on_neural
from ..learn.dense_source import DenseSource
from ..learn.labelled_names import labels_of
from ..learn.labels import Labeller, check_labels
from ..linking.queries import TypeFilter
from ..linking.settings import check_k
from ..linking.sources import merged
from .batch_pipe import BatchPipe
from .corpus import gold_document
from .tfidf_candidates import proposed
from .trained_pipe import TrainedPipe

if TYPE_CHECKING:
    from ..learn.neural.name_space import NameSpace

_HAS_RUN = "clusterlink.dense"


@Language.factory(
    "dense_candidates", default_config={"k": 8, "spans_key": None}, requires=["doc.ents"], assigns=["span._.candidates"]
)
def make_dense_candidates(nlp: Language, name: str, k: int, spans_key: str | None) -> "DenseCandidates":
    depend_on_neural(nlp, name)
    return DenseCandidates(nlp.vocab, name, k=k, spans_key=spans_key).meet_disabled(nlp)


class DenseCandidates(TrainedPipe, BatchPipe):
    """Adds the entities whose names mean most nearly what a mention does. It is trained by `initialize`."""

    model = None

    def __init__(self, vocab: Vocab, name: str, *, k: int, spans_key: str | None) -> None:
        super().__init__(spans_key)
        check_k(k)
        self.vocab, self.name, self.k = vocab, name, k
        self._space: NameSpace
        self._before_labels: NameSpace | None = None  # not saved

    def annotate(self, docs: Sequence[Doc]) -> None:
        for generator, group in groupby(docs, self.generator):
            together = list(group)
            source, types = DenseSource(self.space(together[0])), TypeFilter(generator.types)
            for span, candidates in proposed(source, together, self.spans_key, types, generator.searcher.lexicon):
                store("candidates", span, list(merged(stored("candidates", span), candidates)))
            for doc in together:
                store_for_text(self._mark(), doc, self.trained_for)

    def has_run(self, doc: Doc) -> bool:
        return self.trained_for is not None and stored_for_text(self._mark(), doc) == self.trained_for

    def _mark(self) -> str:
        return f"{_HAS_RUN}.{self.spans_key or ''}"

    def space(self, doc: Doc | None = None, *, for_training: bool = False) -> "NameSpace":
        """A scorer must train on names that the encoder has not been told the meaning of."""
        self.check_trained(doc)
        return (self._before_labels if for_training else None) or self._space

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        teacher: str | None = None,
        width: int = 256,
        steps: int | None = None,
    ) -> None:
        """Train on the KB's synonyms, and then on the examples' labelled mentions, if they have any."""
        from ..learn.neural.name_recipe import trained_embedders
        from ..learn.neural.name_space import NameSpace

        if width < 1 or (steps is not None and steps < 1):
            raise ClusterlinkError(f"'{self.name}' got width {width} and steps {steps}. Give numbers from 1.")
        index = self.generator().kb.index
        labeller = Labeller(self.generator().searcher.lexicon, TypeFilter(self.generator().types))
        documents = [labeller(gold_document(example.reference, self.spans_key)) for example in get_examples()]
        check_labels(documents, "training", required=False)
        labels = sorted({label for document in documents for label in labels_of(document)})
        seed = (nlp and nlp.config.interpolate()["training"]["seed"]) or 0
        before, after = trained_embedders(index, labels, teacher=teacher, width=width, steps=steps, seed=seed)
        self._before_labels = NameSpace.build(index, before, self.k)
        self._space = NameSpace.build(index, after, self.k) if after else self._before_labels
        self.trained_for = index.fingerprint

    def weights(self) -> dict[str, bytes]:
        return self._space.files()

    def load_weights(self, files: Mapping[str, bytes]) -> None:
        from ..learn.neural.name_space import NameSpace

        self._space, self._before_labels = NameSpace.from_files(files, self.generator().kb.index, self.k), None
