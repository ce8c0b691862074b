"""The default encoder: the fullest name that a mention's document has for it."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Sequence
from typing import Any

from ..clustering.clusters import Entry
from .editions import EDITIONS, FIRST, LATEST
from .encoder import Encoder, StreamMention
from .full_names import AcronymUse, FullNames, names_in_document
from .name_vectors import THRESHOLD

NamesDraft = tuple[list[Entry], list[AcronymUse]]


class NameEncoder(Encoder):
    default_threshold = THRESHOLD

    def __init__(self) -> None:
        self._full_names = FullNames()
        self._edition = LATEST

    def draft(self, text: str, mentions: Sequence[StreamMention]) -> NamesDraft:
        mentions = _with_majority_labels(text, mentions)
        names, uses = names_in_document(text, mentions, self._edition)
        return [self._edition.entry(name, m.label) for name, m in zip(names, mentions, strict=True)], uses

    def finish(self, text: str, mentions: Sequence[StreamMention], draft: NamesDraft) -> list[Entry]:
        entries, uses = list(draft[0]), draft[1]
        for position, name in self._full_names.recalled(text, mentions, uses).items():
            entries[position] = self._edition.entry(name, entries[position].label)
        return entries

    def to_state(self) -> dict[str, Any]:
        return {"acronyms": dict(self._full_names.acronyms), "edition": self._edition.number}

    def load_state(self, state: dict[str, Any]) -> None:
        self._full_names.acronyms = OrderedDict(state.get("acronyms", {}))
        # The first edition stored no number.
        self._edition = EDITIONS[state.get("edition", FIRST.number)] if "acronyms" in state else LATEST


def _with_majority_labels(text: str, mentions: Sequence[StreamMention]) -> Sequence[StreamMention]:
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
