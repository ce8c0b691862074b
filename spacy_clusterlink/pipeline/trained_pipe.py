"""What the trained components that build on `tfidf_candidates` share."""

from collections.abc import Mapping

from spacy.tokens import Doc

from ..errors import ClusterlinkError
from .neighbours import Stage
from .saved_files import SavedFiles
from .tfidf_candidates import TfidfCandidates

_KB = "kb.txt"


class TrainedPipe(Stage, SavedFiles):
    """It uses the KB and the types of its pipeline's `tfidf_candidates`, and training ties it to that KB."""

    trained_for: str | None = None  # that KB's fingerprint
    precedes_generator = False  # and so loads before that KB does

    def generator(self, doc: Doc | None = None) -> TfidfCandidates:
        if (generator := self.neighbours.nearest(TfidfCandidates, doc)) is None:
            cure = (
                f"Put a tfidf_candidates with the same spans_key {'after' if self.precedes_generator else 'before'} it"
            )
            raise ClusterlinkError(f"'{self.name}' has no KB. {cure}.")
        return generator

    def check_trained(self, doc: Doc | None = None) -> None:
        if self.trained_for is None:
            raise ClusterlinkError(f"'{self.name}' has not been trained. Run 'spacy train', or call nlp.initialize().")
        self._check_kb(self.trained_for, doc)

    def _check_kb(self, fingerprint: str, doc: Doc | None = None) -> None:
        if fingerprint != self.generator(doc).kb.index.fingerprint:
            raise ClusterlinkError(f"'{self.name}' was trained for another KB. Use that KB, or train it again.")

    def files(self) -> dict[str, bytes]:
        return {} if self.trained_for is None else self.weights() | {_KB: self.trained_for.encode()}

    def load_files(self, files: Mapping[str, bytes]) -> None:
        if not self.precedes_generator:
            self._check_kb(files[_KB].decode())
        self.load_weights(files)
        self.trained_for = files[_KB].decode()

    def weights(self) -> dict[str, bytes]:
        raise NotImplementedError

    def load_weights(self, files: Mapping[str, bytes]) -> None:
        raise NotImplementedError
