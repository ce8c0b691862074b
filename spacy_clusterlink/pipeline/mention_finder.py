"""The `mention_finder` component."""

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..linking.finder import Finder
from .kb_pipe import KbPipe
from .mentions import SPANS_GIVEN, abbreviations_of, spans_of

_LABEL = "ENTITY"


@Language.factory(
    "mention_finder",
    default_config={"kb": None, "spans_key": None},
    assigns=["doc.ents", "token.ent_type", "token.ent_iob"],
)
def make_mention_finder(nlp: Language, name: str, kb: str | None, spans_key: str | None) -> "MentionFinder":
    return MentionFinder(name, kb=kb, stop_words=frozenset(nlp.Defaults.stop_words), spans_key=spans_key)


class MentionFinder(KbPipe):
    """Finds a KB's names in text, longest first, around the mentions that are already set."""

    def __init__(self, name: str, *, kb: str | None, stop_words: frozenset[str], spans_key: str | None) -> None:
        super().__init__(name, kb, spans_key)
        self._stop_words = stop_words

    def __call__(self, doc: Doc) -> Doc:
        if doc.user_data.get(SPANS_GIVEN):
            return doc
        index, text = self._searcher().index, doc.text
        taken = bytearray(len(text))
        for span in spans_of(doc, self._spans_key):
            _take(taken, span)
        finder = Finder(index, self._stop_words)
        added = []
        for start, end, entity in finder.find(text, (token.idx for token in doc), abbreviations_of(doc, text)):
            label = next(iter(index.types(entity)), _LABEL)
            # The last stop of "i.v." belongs to its token.
            match = doc.char_span(start, end, label) or (
                text.startswith(".", end) and doc.char_span(start, end + 1, label)
            )
            if match and not any(taken[match.start_char : match.end_char]):
                _take(taken, match)
                added.append(match)
        added.sort(key=lambda span: span.start)
        if self._spans_key is None:
            doc.set_ents(added, default="unmodified")
        elif self._spans_key in doc.spans:
            doc.spans[self._spans_key].extend(added)
        else:
            doc.spans[self._spans_key] = added
        return doc


def _take(taken: bytearray, span: Span) -> None:
    taken[span.start_char : span.end_char] = b"\1" * (span.end_char - span.start_char)
