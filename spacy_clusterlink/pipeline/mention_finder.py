"""The `mention_finder` component."""

from collections.abc import Iterable
from typing import cast
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..kb.index import Index
from ..kb.search.searcher import Searcher
from ..linking.finder import Finder, Found
from ..text.abbreviations import Abbreviation
from ..tokens import can_split, split_in_place, text_of
from .kb_pipe import KbPipe
from .mentions import SPANS_GIVEN, abbreviations_of, spans_of
from .tfidf_candidates import TfidfCandidates

_LABEL = "ENTITY"
# Kept outside the component, which is pickled for worker processes, because they hold caches.
_FINDERS: WeakKeyDictionary[Searcher, dict[frozenset[str], Finder]] = WeakKeyDictionary()


@Language.factory(
    "mention_finder",
    default_config={"kb": None, "spans_key": None},
    assigns=["doc.ents", "token.ent_type", "token.ent_iob"],
    retokenizes=True,
)
def make_mention_finder(nlp: Language, name: str, kb: str | None, spans_key: str | None) -> "MentionFinder":
    return MentionFinder(nlp, name, kb=kb, spans_key=spans_key)


class MentionFinder(KbPipe):
    """Finds a KB's names in text, longest first, around the mentions that are already set."""

    def __init__(self, nlp: Language, name: str, *, kb: str | None, spans_key: str | None) -> None:
        super().__init__(name, kb, spans_key)
        self._nlp, self._stop_words = nlp, frozenset(nlp.Defaults.stop_words)

    def _searcher(self) -> Searcher:
        """Without a KB of its own, it shares the first generator's, which is then saved only once."""
        generators = (pipe for _, pipe in self._nlp.components if isinstance(pipe, TfidfCandidates))
        if self._source is None and (generator := next(generators, None)):
            return generator._searcher()
        return super()._searcher()

    def _finder(self) -> Finder:
        finders = _FINDERS.setdefault(searcher := self._searcher(), {})
        if self._stop_words not in finders:
            finders[self._stop_words] = Finder(searcher.index, self._stop_words)
        return finders[self._stop_words]

    def __call__(self, doc: Doc) -> Doc:
        if doc.user_data.get(SPANS_GIVEN):
            return doc
        index, text = self._searcher().index, text_of(doc)
        taken = bytearray(len(text))
        for span in spans_of(doc, self._spans_key):
            _take(taken, span.start_char, span.end_char)
        splittable, starts = can_split(doc), doc.to_array("IDX").tolist()
        found = self._finder().find(text, starts, abbreviations_of(doc, text))
        chosen = _chosen((name for name in found if splittable or doc.char_span(name.start, name.end)), taken)
        split_in_place(doc, [edge for name in chosen if not doc.char_span(name.start, name.end) for edge in name[:2]])
        added = cast(
            list[Span], [doc.char_span(start, end, _label(index, entities)) for start, end, entities in chosen]
        )
        if self._spans_key is None:
            doc.set_ents(added, default="unmodified")
        elif self._spans_key in doc.spans:
            doc.spans[self._spans_key].extend(added)
        else:
            doc.spans[self._spans_key] = added
        return doc

    def _in_text(self, text: str, abbreviations: list[Abbreviation]) -> list[tuple[int, int, str]]:
        """The offsets and labels that `__call__` would give a bare Doc. Tokens split only words beyond ASCII."""
        index, starts = (
            self._searcher().index,
            [] if text.isascii() else self._nlp.make_doc(text).to_array("IDX").tolist(),
        )
        chosen = _chosen(self._finder().find(text, starts, abbreviations), bytearray(len(text)))
        return [(start, end, _label(index, entities)) for start, end, entities in chosen]


def _chosen(found: Iterable[Found], taken: bytearray) -> list[Found]:
    """Those that overlap no earlier one, in text order."""
    chosen = []
    for name in found:
        if not any(taken[name.start : name.end]):
            _take(taken, name.start, name.end)
            chosen.append(name)
    return sorted(chosen)


def _take(taken: bytearray, start: int, end: int) -> None:
    taken[start:end] = b"\1" * (end - start)


def _label(index: Index, entities: tuple[int, ...]) -> str:
    """A type that all the namesakes have. Choosing among them is the linker's job."""
    first, *others = map(index.types, entities)
    return next((type_ for type_ in first if all(type_ in other for other in others)), _LABEL)
