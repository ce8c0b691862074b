"""The `mention_finder` component."""

from collections.abc import Sequence
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..kb.branches import Under
from ..linking.name_finder import NameFinder
from ..text.language import language
from ..tokens import can_split, split_in_place
from .kb_pipe import UnderSetting
from .mentions import GIVEN, document_of, mention_of, spans_of
from .tfidf_candidates import BorrowingPipe, TfidfCandidates


@Language.factory(
    "mention_finder",
    default_config={"kb": None, "under": None, "spans_key": None},
    assigns=["doc.ents", "token.ent_type", "token.ent_iob"],
    retokenizes=True,
)
def make_mention_finder(
    nlp: Language, name: str, kb: str | None, under: UnderSetting, spans_key: str | None
) -> "MentionFinder":
    return MentionFinder(nlp, name, kb, under, spans_key).meet_disabled(nlp)


class MentionFinder(BorrowingPipe):
    """Finds a KB's names in text, longest first, around the mentions that are already set."""

    def __init__(self, nlp: Language, name: str, kb: str | None, under: Under, spans_key: str | None) -> None:
        super().__init__(nlp, name, kb, under, spans_key)
        self.stop_words = frozenset(nlp.Defaults.stop_words)

    def set_language(self, lang: str) -> None:
        if language(lang).code != self.lang:
            self.stop_words = language(lang).stop_words
        super().set_language(lang)

    def annotate(self, docs: Sequence[Doc]) -> None:
        for doc in docs:
            if GIVEN not in doc.spans:
                self._add(doc, self._found(doc))

    def _found(self, doc: Doc) -> list[Span]:
        """The Doc's own tokens split words in scripts without spaces, and are split where a name ends within one."""
        finder = NameFinder(self.required_kb(doc), self.stop_words, lambda _: doc.to_array("IDX").tolist(), self.lang)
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
