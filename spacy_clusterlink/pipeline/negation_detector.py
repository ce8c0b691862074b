"""The `negation_detector` component."""

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc, Span

from ..extensions.storage import mark_empty
from ..extras import depend_on
from ..linking.negation import Negation
from ..text.language import language
from ..tokens import text_of
from .mentions import spans_of


@Language.factory("negation_detector", default_config={"spans_key": None}, assigns=["span._.negated"])
def make_negation_detector(nlp: Language, name: str, spans_key: str | None) -> "NegationDetector":
    detector = NegationDetector(name, language(nlp.lang or "en").code, spans_key)
    depend_on(nlp, "negation")
    return detector


class NegationDetector(Pipe):
    """Says of each mention whether the text denies it."""

    def __init__(self, name: str, lang: str, spans_key: str | None) -> None:
        self.name, self.lang, self.spans_key = name, Negation(lang).lang, spans_key
        _register()

    def set_language(self, lang: str) -> None:
        self.lang = language(lang).code

    def __call__(self, doc: Doc) -> Doc:
        _register()  # a worker that got the component by pickling has not made one
        if spans := spans_of(doc, self.spans_key):
            places = [(span.start_char, span.end_char) for span in spans]
            for span, is_negated in zip(spans, Negation(self.lang).negated(text_of(doc), places), strict=True):
                span._.negated = is_negated
        else:
            mark_empty("negated", doc)
        return doc


def _register() -> None:
    """Not on import, since a program that does not use the component may register this name itself."""
    if not Span.has_extension("negated"):
        Span.set_extension("negated", default=None)


def detects_negation(nlp: Language) -> bool:
    return any(isinstance(pipe, NegationDetector) for _, pipe in nlp.pipeline)


def negation_for(nlp: Language, lang: str, is_wanted: bool | None) -> Negation | None:
    """None leaves it to the pipeline whether records get `negated`."""
    return Negation(lang) if (detects_negation(nlp) if is_wanted is None else is_wanted) else None
