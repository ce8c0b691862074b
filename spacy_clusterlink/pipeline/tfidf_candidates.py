"""The `tfidf_candidates` component."""

from collections.abc import Iterator, Sequence

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..extensions.links import store_candidates
from ..extensions.storage import mark_empty, store_for_text, stored, stored_for_text
from ..kb.branches import Under
from ..kb.knowledge_base import KnowledgeBase
from ..kb.search.lexicon import Lexicon
from ..kb.search.searcher import Searcher, Vectors
from ..linking.adjacent_mentions import read_together
from ..linking.graph import abbreviations_of
from ..linking.queries import TypeFilter, TypesSetting, queries_for
from ..linking.settings import DEFAULT_K, check_k
from ..linking.sources import TfidfSource
from ..linking.stages import CandidateSource
from ..types import ScoredIds
from .kb_pipe import KbPipe, UnderSetting
from .mentions import document_of, mention_of, spans_of

_HAS_RUN = "clusterlink.tfidf"


@Language.factory(
    "tfidf_candidates",
    default_config={"kb": None, "under": None, "k": DEFAULT_K, "types": None, "vectors": "name", "spans_key": None},
    requires=["doc.ents"],
    assigns=["span._.candidates"],
)
def make_tfidf_candidates(
    nlp: Language,
    name: str,
    kb: str | None,
    under: UnderSetting,
    k: int,
    types: dict[str, str | list[str]] | None,
    vectors: Vectors,
    spans_key: str | None,
) -> "TfidfCandidates":
    return TfidfCandidates(nlp, name, kb, under, spans_key, vectors, k=k, types=types).meet_disabled(nlp)


class TfidfCandidates(KbPipe):
    """Gives each mention its `k` best entities."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        kb: str | None,
        under: Under,
        spans_key: str | None,
        vectors: Vectors,
        *,
        k: int,
        types: TypesSetting,
    ) -> None:
        super().__init__(nlp, name, kb, under, spans_key, vectors)
        check_k(k)
        self.k, self.types = k, types
        self._mark: str | None = None  # what it last left on a Doc

    @property
    def source(self) -> TfidfSource:
        return TfidfSource(self.kb, self.k, self.vectors, self.lang)

    @property
    def searcher(self) -> Searcher:
        return self.kb.searcher(self.vectors, self.lang)

    def annotate(self, docs: Sequence[Doc]) -> None:
        index, types = self.kb.index, TypeFilter(self.types)
        types.check(index)
        for span, candidates in proposed(self.source, docs, self.spans_key, types, self.searcher.lexicon):
            store_candidates(span, candidates, index.fingerprint)
        self._mark = f"{index.fingerprint} {self.k} {self.vectors} {self.types}"
        for doc in docs:
            store_for_text(f"{_HAS_RUN}.{self.spans_key or ''}", doc, self._mark)
            if all(stored("candidates", span) is None for span in spans_of(doc, self.spans_key)):
                mark_empty("candidates", doc)

    def has_run(self, doc: Doc) -> bool:
        return self._mark is not None and stored_for_text(f"{_HAS_RUN}.{self.spans_key or ''}", doc) == self._mark


class BorrowingPipe(KbPipe):
    """A component that uses its pipeline's `tfidf_candidates`' KB, unless it has a `kb` setting."""

    _has_had_lender = _has_been_alone = False

    def on_pipeline_change(self) -> None:
        self._has_been_alone |= self._has_had_lender and not self.is_beside_lender()
        self._has_had_lender |= self.is_beside_lender()
        super().on_pipeline_change()

    def lender(self, doc: Doc | None) -> TfidfCandidates | None:
        return self.neighbours.nearest(TfidfCandidates, doc)

    def is_beside_lender(self) -> bool:
        return self.neighbours.is_present(TfidfCandidates)

    def given_kb(self, doc: Doc | None) -> KnowledgeBase | None:
        lender = None if self.has_kb_setting else self.lender(doc)
        return self.own_kb if lender is None else lender.kb

    def kb_to_save(self) -> KnowledgeBase | None:
        """A borrowed KB is saved once, by the generator, unless this component may be in a pipeline without it."""
        is_saved_beside = self.is_beside_lender() and not (self.has_kb_setting or self._has_been_alone)
        return None if is_saved_beside else self.given_kb(None)


def proposed(
    source: CandidateSource, docs: Sequence[Doc], spans_key: str | None, types: TypeFilter, lexicon: Lexicon
) -> Iterator[tuple[Span, ScoredIds]]:
    """Each span of the Docs that is to be linked, with the source's candidates."""
    spans, queries = [], []
    for doc in docs:
        own = spans_of(doc, spans_key)
        numeric = types.left_alone(list(map(mention_of, own)), lexicon.index)
        if own := [span for span in own if (span.start_char, span.end_char) not in numeric]:
            document = document_of(doc, map(mention_of, own))
            text, mentions = document.text, document.mentions or ()
            spans += own
            alone = queries_for(text, mentions, abbreviations_of(document), types)
            queries += read_together(text, mentions, alone, lexicon)
    return zip(spans, source.candidates(queries), strict=True)
