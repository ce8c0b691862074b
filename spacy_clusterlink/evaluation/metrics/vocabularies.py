"""Notice links that only a KB can judge, because the gold id and the predicted id are of different vocabularies."""

import re

from ...errors import ClusterlinkError
from ...kb.gold_ids import bare_id
from ...types import NIL, Record

_PREFIX = re.compile(r"[A-Za-z][\w.]*:(?=\S)")
_TOO_MANY = 0.1  # of the wrong links. A KB of several vocabularies gives a few such links that are plain errors.


def _vocabulary(id_: object) -> str:
    prefix = _PREFIX.match(bare_id(id_))
    return prefix[0].casefold() if prefix else ""


class Vocabularies:
    """An entity may have ids of several vocabularies, as one disease is MESH:D003550 and OMIM:219700."""

    def __init__(self) -> None:
        self._wrong = self._crossing = 0
        self._example = ""

    def add(self, gold_spans: list[Record], predicted_spans: list[Record]) -> None:
        links = {(span["start"], span["end"]): span.get("kb_id") for span in predicted_spans}
        for span in gold_spans:
            link, gold_ids = links.get((span["start"], span["end"])), span.get("kb_ids")
            if link in (None, "", NIL) or not gold_ids or bare_id(link) in map(bare_id, gold_ids):
                continue
            self._wrong += 1
            if _vocabulary(link) not in map(_vocabulary, gold_ids):
                self._crossing += 1
                self._example = self._example or f"{link} for {gold_ids[0]}"

    def check(self, source: str) -> None:
        if self._crossing > _TOO_MANY * self._wrong:
            raise ClusterlinkError(
                f"{source}: {self._crossing:,} of the {self._wrong:,} links that differ from their gold ids are of "
                f"another vocabulary, such as {self._example}. Give --kb, which knows whether they are one entity."
            )
