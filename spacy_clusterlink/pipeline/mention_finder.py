"""The `mention_finder` component."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import groupby
from typing import Any, cast

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..errors import ClusterlinkError
from ..garbage import rare_collections
from ..kb.branches import Under
from ..learn.from_labels.finder import LearnedFinder
from ..linking.finding.finder import DEFAULT_THRESHOLD, NameFinder, Reviser, check_threshold
from ..linking.finding.ignored_names import IgnoredNames
from ..text.language import language
from ..tokens import can_split, split_in_place
from ..types import Found, Mention
from .kb_pipe import UnderSetting
from .label_learner import learned_for
from .mentions import GIVEN, document_of, mention_of, spans_of, store_found
from .neighbours import Stage
from .tfidf_candidates import BorrowingPipe, TfidfCandidates


@Language.factory(
    "mention_finder",
    default_config={
        "kb": None,
        "under": None,
        "spans_key": None,
        "nested": False,
        "ignore_names": [],
        "threshold": DEFAULT_THRESHOLD,
    },
    assigns=["doc.ents", "token.ent_type", "token.ent_iob"],
    retokenizes=True,
)
def make_mention_finder(
    nlp: Language,
    name: str,
    kb: str | None,
    under: UnderSetting,
    spans_key: str | None,
    nested: bool,
    ignore_names: list[str],
    threshold: float,
) -> "MentionFinder":
    check_threshold(threshold)
    finder = MentionFinder(nlp, name, kb, under, spans_key)
    finder.nested, finder.threshold = nested, threshold
    finder.ignore(ignore_names)
    finder.check_nesting()
    return finder.meet_disabled(nlp)


class ReviserPipe(Stage):
    """A component that gives the finder after it a second opinion."""

    def reviser(self, finder: "MentionFinder", doc: Doc | None) -> Reviser | None:
        raise NotImplementedError


class MentionFinder(BorrowingPipe):
    """Finds a KB's names in text, around the mentions that are already set."""

    def __init__(self, nlp: Language, name: str, kb: str | None, under: Under, spans_key: str | None) -> None:
        super().__init__(nlp, name, kb, under, spans_key)
        self.stop_words = frozenset(nlp.Defaults.stop_words)
        self.nested, self.threshold, self._ignored = False, DEFAULT_THRESHOLD, IgnoredNames(())

    def ignore(self, names: Iterable[str]) -> None:
        self._ignored = IgnoredNames((*self._ignored.names, *names))

    def check_nesting(self) -> None:
        if self.nested and self.spans_key is None:
            raise ClusterlinkError(
                "Nested names overlap, and doc.ents cannot hold those. "
                f"Give '{self.name}' and the components after it a 'spans_key'."
            )

    def finder(self, doc: Doc | None) -> NameFinder:
        learned = learned_for(self, doc)
        settings = self.required_kb(doc), self.lang, self.stop_words, self.nested, self._ignored, self.threshold
        if learned.has_labels:
            return LearnedFinder(*settings, corrections=learned.corrector, reviser=self._reviser(doc), model=learned)
        return NameFinder(*settings, corrections=learned.corrector, reviser=self._reviser(doc))

    def _reviser(self, doc: Doc | None) -> Reviser | None:
        """That of the component before it, unless that one is disabled."""
        pipe = self.neighbours.enabled(ReviserPipe, doc)
        return pipe.reviser(self, doc) if pipe else None

    def set_language(self, lang: str) -> None:
        if language(lang).code != self.lang:
            self.stop_words = language(lang).stop_words
        super().set_language(lang)

    def annotate(self, docs: Sequence[Doc]) -> None:
        self.check_nesting()
        with rare_collections():
            for _, group in groupby((doc for doc in docs if GIVEN not in doc.spans), self._stages_that_ran):
                together = list(group)
                documents = [document_of(doc, map(mention_of, spans_of(doc, self.spans_key))) for doc in together]
                fits = [None if can_split(doc) else partial(_is_at_tokens, doc) for doc in together]
                for doc, mentions in zip(together, self.finder(together[0]).find_in_each(documents, fits), strict=True):
                    self._add(doc, self._found(doc, mentions))

    def _stages_that_ran(self, doc: Doc) -> tuple[object, ...]:
        """Docs with the same ones get the same finder."""
        return self.lender(doc), *(stage.has_run(doc) for stage in self.neighbours.met)

    def _found(self, doc: Doc, mentions: Sequence[Mention]) -> list[Span]:
        """A token is split where a name ends within it."""
        spans: list[Any] = [doc.char_span(*mention[:3]) for mention in mentions]
        if cuts := [edge for each, span in zip(mentions, spans, strict=True) if span is None for edge in each[:2]]:
            split_in_place(doc, sorted(cuts))
            spans = [doc.char_span(*mention[:3]) for mention in mentions]
        for span, mention in zip(spans, mentions, strict=True):
            store_found(span, cast(Found, mention.found))
        return spans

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


def _is_at_tokens(doc: Doc, start: int, end: int) -> bool:
    return bool(doc.char_span(start, end))
