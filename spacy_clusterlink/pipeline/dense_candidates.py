"""The `dense_candidates` component."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

from ..errors import ClusterlinkError
from ..extras import depend_on_neural
from ..learn.gold import gold_document
from ..learn.labelled_names import labels_of
from ..learn.labels import Labeller, check_labels
from .after_candidates import AfterCandidates, add_candidates
from .mentions import DocMentions, spans_of

if TYPE_CHECKING:
    from ..learn.neural.name_space import NameSpace

_BELOW_EXACT = 0.99
_DOCS_AT_ONCE = 64  # at most, so that the later components still find their encodings in the cache


@Language.factory("dense_candidates", default_config={"k": 8, "spans_key": None}, assigns=["span._.candidates"])
def make_dense_candidates(nlp: Language, name: str, k: int, spans_key: str | None) -> "DenseCandidates":
    depend_on_neural(nlp, name)
    if k < 1:
        raise ClusterlinkError(f"'k' of '{name}' is {k}. Ask for at least one candidate.")
    return DenseCandidates(nlp, name, k=k, spans_key=spans_key)


class DenseCandidates(AfterCandidates, Pipe):
    """Adds the entities whose names mean most nearly what a mention does. It is trained by `initialize`."""

    def __init__(self, nlp: Language, name: str, *, k: int, spans_key: str | None) -> None:
        self.name = name
        self._nlp, self._k, self._spans_key = nlp, k, spans_key
        self._trained: NameSpace | None = None
        self._before_labels: NameSpace | None = None  # not saved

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
        index = self._index()
        labeller = Labeller(index, self._generator()._types)
        documents = [labeller(gold_document(example.reference, self._spans_key)) for example in get_examples()]
        check_labels(documents, "training", required=False)
        labels = sorted({label for document in documents for label in labels_of(document)})
        seed = self._nlp.config.interpolate()["training"]["seed"] or 0
        before, after = trained_embedders(index, labels, teacher=teacher, width=width, steps=steps, seed=seed)
        self._before_labels = NameSpace.build(index, before, self._k)
        self._trained = NameSpace.build(index, after, self._k) if after else self._before_labels

    def _space(self, *, for_training: bool = False) -> "NameSpace":
        """A scorer must train on names that the encoder has not been told the meaning of."""
        if self._trained is None:
            raise self._untrained()
        return (self._before_labels if for_training else None) or self._trained

    def __call__(self, doc: Doc) -> Doc:
        self._annotate([doc])
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in minibatch(stream, min(batch_size, _DOCS_AT_ONCE)):
            try:
                self._annotate(docs)
            except Exception:  # again one by one, so that the error handler gets only the document at fault
                yield from super().pipe(docs)
            else:
                yield from docs

    def _annotate(self, docs: Sequence[Doc]) -> None:
        from ..learn.neural.threads import one_thread

        space, types = self._space(), self._generator()._types
        groups = [
            group
            for doc in docs
            for group in DocMentions(doc, spans_of(doc, self._spans_key), types).by_query().items()
        ]
        with one_thread():
            nearest = space.nearest.many([query for query, _ in groups])
        for (_, spans), (entities, cosines) in zip(groups, nearest, strict=True):
            scores = cosines.astype(float).clip(0, _BELOW_EXACT).round(4).tolist()
            add_candidates(spans, zip(space.index.ids.take(entities), scores, strict=True))

    def _files(self) -> dict[str, bytes]:
        return self._trained.files() | self._kb_file() if self._trained else {}

    def _load(self, files: Mapping[str, bytes]) -> None:
        from ..learn.neural.name_space import NameSpace

        self._check_kb(files)
        self._trained, self._before_labels = NameSpace.from_files(files, self._index(), self._k), None
