"""The default encoder: the fullest name that a mention's document has for it."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Sequence
from typing import Any

from ..clustering.clusters import Entry
from .encoder import Encoder, Mention
from .full_names import FullNames
from .name_vectors import THRESHOLD, name_entry


class NameEncoder(Encoder):
    default_threshold = THRESHOLD

    def __init__(self) -> None:
        self._full_names = FullNames()

    def encode(self, text: str, mentions: Sequence[Mention]) -> list[Entry]:
        mentions = _with_majority_labels(text, mentions)
        names = self._full_names(text, mentions)
        return [name_entry(name, mention.label) for name, mention in zip(names, mentions, strict=True)]

    def to_state(self) -> dict[str, Any]:
        return {"acronyms": dict(self._full_names.acronyms)}

    def load_state(self, state: dict[str, Any]) -> None:
        self._full_names.acronyms = OrderedDict(state.get("acronyms", {}))


def _with_majority_labels(text: str, mentions: Sequence[Mention]) -> Sequence[Mention]:
    """When most of a name's mentions in a document have one label, the others are likely the NER's slips."""
    if len({mention.label for mention in mentions}) == 1:
        return mentions
    votes: dict[str, Counter[str]] = defaultdict(Counter)
    for mention in mentions:
        votes[text[mention.start : mention.end]][mention.label] += 1
    counts = (votes[text[mention.start : mention.end]] for mention in mentions)
    return [
        mention._replace(label=max((mention.label, *count), key=count.__getitem__))
        for mention, count in zip(mentions, counts, strict=True)
    ]
