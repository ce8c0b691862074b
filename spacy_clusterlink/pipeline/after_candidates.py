"""What the components that build on `tfidf_candidates` share."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

from spacy.language import Language
from spacy.tokens import Span

from .. import extensions
from ..errors import ClusterlinkError
from ..kb.index import Index
from .saved_files import SavedFiles
from .tfidf_candidates import TfidfCandidates

PipeT = TypeVar("PipeT")

_KB = "kb.txt"


def nearest_before(nlp: Language, pipe: object, kind: type[PipeT], spans_key: str | None) -> PipeT | None:
    """The last component of a kind that comes before `pipe` and works on the same spans."""
    nearest = None
    for _, other in nlp.components:
        if other is pipe:
            break
        if isinstance(other, kind) and vars(other)["_spans_key"] == spans_key:
            nearest = other
    return nearest


class AfterCandidates(SavedFiles):
    """A trained component that uses the KB and the types of the `tfidf_candidates` before it."""

    _nlp: Language
    _spans_key: str | None

    def _generator(self) -> TfidfCandidates:
        if (generator := nearest_before(self._nlp, self, TfidfCandidates, self._spans_key)) is None:
            raise ClusterlinkError(
                f"'{self.name}' has no KB. Put a tfidf_candidates with the same spans_key before it."
            )
        return generator

    def _index(self) -> Index:
        return self._generator()._searcher().index

    def _kb_file(self) -> dict[str, bytes]:
        return {_KB: self._index().fingerprint.encode()}

    def _check_kb(self, files: Mapping[str, bytes]) -> None:
        if files[_KB] != self._kb_file()[_KB]:
            raise ClusterlinkError(f"'{self.name}' was trained for another KB. Use that KB, or train it again.")

    def _untrained(self) -> ClusterlinkError:
        return ClusterlinkError(f"'{self.name}' has not been trained. Run 'spacy train', or call nlp.initialize().")


def add_candidates(spans: Iterable[Span], more: Iterable[tuple[str, float]]) -> None:
    """For spans that have equal candidates. An entity that is there already keeps the better of its scores."""
    merged: list[tuple[str, float]] | None = None
    for span in spans:
        if merged is None:
            scores = dict(extensions.stored("candidates", span) or ())
            scores |= {id_: score for id_, score in more if score > scores.get(id_, -1.0)}
            merged = sorted(scores.items(), key=lambda candidate: -candidate[1])
        extensions.store("candidates", span, list(merged))
