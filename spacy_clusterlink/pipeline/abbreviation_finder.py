"""The `abbreviation_finder` component."""

from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc

from ..extensions.abbreviations import store_definitions
from ..text.abbreviations import find_abbreviations
from ..tokens import text_of


@Language.factory(
    "abbreviation_finder",
    default_config={"spans_key": None},
    assigns=["doc._.abbreviations", "span._.long_form"],
)
def make_abbreviation_finder(nlp: Language, name: str, spans_key: str | None) -> "AbbreviationFinder":
    # Every component takes `spans_key`. This one reads the text alone, so it serves any mentions.
    return AbbreviationFinder(name)


class AbbreviationFinder(Pipe):
    """Finds the abbreviations that a document defines."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __call__(self, doc: Doc) -> Doc:
        text = text_of(doc)
        store_definitions(doc, text, find_abbreviations(text))
        return doc
