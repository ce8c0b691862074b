"""Which mentions a text denies. negspacy finds the phrases that negate, and the text's layout bounds their scope."""

from collections.abc import Sequence

from ...types import Offsets, Record
from ..finding.page import read_page
from .cues import cues_for
from .scopes import Scopes


class Negation:
    """Threads may share one, and it can be pickled."""

    def __init__(self, lang: str) -> None:
        cues_for(lang)  # so that a missing extra or language fails before any document is read
        self.lang = lang

    def add_to(self, record: Record) -> None:
        places = [(span["start"], span["end"]) for span in record["spans"]]
        for span, is_negated in zip(record["spans"], self.negated(record["text"], places), strict=True):
            span["negated"] = is_negated

    def negated(self, text: str, places: Sequence[Offsets]) -> list[bool]:
        if not places:
            return []
        page = read_page(text, lambda _: True)
        mentions = [page.touched(start, end) for start, end in places]
        scopes = Scopes(page, cues_for(self.lang), mentions)
        return [first <= last and scopes.negates(first, last) for first, last in mentions]
