"""What the stream asks of an encoder."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from ...text.normalize import name_words, plain
from ..clustering.clusters import Entry

MAX_NAME_LENGTH = 1_000  # a longer mention is compared by its start, so that one mention's memory is bounded
NEW_STREAM = "start a new stream: in another folder, or with pipe.reset()"


class StreamMention(NamedTuple):
    start: int
    end: int
    label: str = ""
    span: Any = None  # spaCy's, for encoders that need it

    def name(self, text: str, characters: Callable[[str], str] = plain) -> str:
        written = text[self.start : min(self.end, self.start + MAX_NAME_LENGTH)]
        return characters(written) or written.strip()


class Encoder:
    default_threshold: float
    default_algorithm = "greedy"
    needs_spans = False

    def encode(self, text: str, mentions: Sequence[StreamMention]) -> list[Entry]:
        """An entry for each of one document's mentions, which are in text order."""
        return self.finish(text, mentions, self.draft(text, mentions))

    def draft(self, text: str, mentions: Sequence[StreamMention]) -> Any:
        """The part of `encode` that no earlier document affects, as plain data. A copy in a worker may do it."""
        return None

    def finish(self, text: str, mentions: Sequence[StreamMention], draft: Any) -> list[Entry]:
        """The rest of `encode`, which is done in the stream's order. By default, the draft is the entries."""
        return draft

    def fit(self, texts: Iterable[str]) -> None:
        """Learn from training text, if there is anything to learn."""

    def fitted(self) -> dict[str, Any]:
        """What `fit` learned, as JSON. A new stream keeps it."""
        return {}

    def to_state(self) -> dict[str, Any]:
        """That, and what the stream has taught the encoder."""
        return self.fitted()

    def load_state(self, state: dict[str, Any]) -> None:
        """Take the result of `fitted` or of `to_state`."""

    def forget(self, names: Collection[str], name_ids: Collection[str], labels: Collection[str]) -> None:
        """Drop what the stream has taught of a cluster. Of its evicted names, only the ids are known."""

    def conflict(self) -> str:
        """Why the stream so far cannot go on with this encoder, if it cannot."""
        return ""


def plain_key(name: str) -> str:
    return " ".join(name_words(name))
