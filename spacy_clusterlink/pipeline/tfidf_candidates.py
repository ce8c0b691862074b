"""The `tfidf_candidates` component."""

from spacy.language import Language
from spacy.tokens import Doc

from .. import extensions
from ..kb.search.searcher import Vectors
from .kb_pipe import DEFAULT_K, KbPipe
from .mentions import DocMentions, spans_of


@Language.factory(
    "tfidf_candidates",
    default_config={"kb": None, "k": DEFAULT_K, "types": None, "vectors": "name", "spans_key": None},
    assigns=["span._.candidates"],
)
def make_tfidf_candidates(
    nlp: Language,
    name: str,
    kb: str | None,
    k: int,
    types: dict[str, str | list[str]] | None,
    vectors: Vectors,
    spans_key: str | None,
) -> "TfidfCandidates":
    return TfidfCandidates(name, kb, spans_key, types, k=k, vectors=vectors)


class TfidfCandidates(KbPipe):
    """Gives each mention its `k` best entities."""

    def __call__(self, doc: Doc) -> Doc:
        searcher = self._searcher()
        found = DocMentions(doc, spans_of(doc, self._spans_key), self._types)
        each = searcher.all_scored_ids([(query.texts, self._k, query.types) for query in found.queries])
        for span, candidates in zip(found.spans, each, strict=True):
            extensions.store_candidates(span, candidates, searcher.index.fingerprint)
        return doc
