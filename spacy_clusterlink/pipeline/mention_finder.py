"""The `mention_finder` component."""

from collections.abc import Sequence
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.vocab import Vocab

from ..linking.name_finder import NameFinder
from ..tokens import can_split, split_in_place
from .mentions import GIVEN, document_of, mention_of, spans_of
from .tfidf_candidates import BorrowingPipe, TfidfCandidates


@Language.factory(
    "mention_finder",
    default_config={"kb": None, "spans_key": None},
    assigns=["doc.ents", "token.ent_type", "token.ent_iob"],
    retokenizes=True,
)
def make_mention_finder(nlp: Language, name: str, kb: str | None, spans_key: str | None) -> "MentionFinder":
    return MentionFinder(nlp.vocab, name, kb, spans_key, frozenset(nlp.Defaults.stop_words)).meet_disabled(nlp)


class MentionFinder(BorrowingPipe):
    """Finds a KB's names in text, longest first, around the mentions that are already set."""

    def __init__(
        self, vocab: Vocab, name: str, kb: str | None, spans_key: str | None, stop_words: frozenset[str]
    ) -> None:
        super().__init__(vocab, name, kb, spans_key)
        self.stop_words = stop_words

    def annotate(self, docs: Sequence[Doc]) -> None:
        for doc in docs:
            if GIVEN not in doc.spans:
                self._add(doc, self._found(doc))

    def _found(self, doc: Doc) -> list[Span]:
        """The Doc's own tokens split words in scripts without spaces, and are split where a name ends within one."""
        finder = NameFinder(self.required_kb(doc), self.stop_words, lambda _: doc.to_array("IDX").tolist())
        document = document_of(doc, map(mention_of, spans_of(doc, self.spans_key)))
        mentions = finder.find(document, None if can_split(doc) else lambda *place: bool(doc.char_span(*place)))
        split_in_place(doc, [edge for m in mentions if not doc.char_span(m.start, m.end) for edge in (m.start, m.end)])
        return [cast(Span, doc.char_span(mention.start, mention.end, mention.label)) for mention in mentions]

    def _add(self, doc: Doc, spans: list[Span]) -> None:
        if self.spans_key is None:
            doc.set_ents(spans, default="unmodified")
        elif self.spans_key in doc.spans:
            doc.spans[self.spans_key].extend(spans)
        else:
            doc.spans[self.spans_key] = spans

    def find_listeners(self, component: Any) -> None:
        """The generator whose KB it may borrow comes after it."""
        super().find_listeners(component)
        if isinstance(component, TfidfCandidates) and not self.is_beside_lender():
            self.neighbours.meet(component, is_earlier=False)
