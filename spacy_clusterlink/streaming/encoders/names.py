"""The default encoder: the fullest name that a mention's document has for it, and the context of a common name."""

from collections import Counter, OrderedDict, defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from ...text.normalize import name_words
from ..clustering.clusters import Entry
from ..clustering.ids import derived_id
from .contexts import context_of
from .conventions import entry_with_endings, split_initials
from .editions import EDITIONS, FIRST, LATEST
from .encoder import Encoder, StreamMention
from .full_names import AcronymUse, FullNames, names_in_document
from .name_vectors import THRESHOLD
from .places import qualifiers

NamesDraft = tuple[list[Entry], list[AcronymUse]]


class NameEncoder(Encoder):
    default_threshold = THRESHOLD
    default_algorithm = "constrained"

    def __init__(self, *, reads_context: bool = True) -> None:
        self._reads_context = reads_context
        self._full_names = FullNames()
        self._edition = LATEST

    def draft(self, text: str, mentions: Sequence[StreamMention]) -> NamesDraft:
        mentions = _with_majority_labels(text, mentions)
        names, uses = names_in_document(text, mentions, self._edition)
        entries = [self._edition.entry(name, m.label) for name, m in zip(names, mentions, strict=True)]
        if self._reads_context and self._edition.reads_context:
            entries = _in_context(text, mentions, entries)
        return entries, uses

    def finish(self, text: str, mentions: Sequence[StreamMention], draft: NamesDraft) -> list[Entry]:
        entries, uses = list(draft[0]), draft[1]
        for position, name in self._full_names.recalled(text, mentions, uses).items():
            entries[position] = self._edition.entry(name, entries[position].label)
        return entries

    def forget(self, names: Collection[str], name_ids: Collection[str], labels: Collection[str]) -> None:
        known = [set(name_words(name)) for name in names]

        def is_forgotten(name: str) -> bool:
            words = set(name_words(name))
            ids = (derived_id(self._edition.entry(name, label).key) for label in labels)
            return any(words <= other or other <= words for other in known) or any(id_ in name_ids for id_ in ids)

        acronyms = self._full_names.acronyms
        for name in names:  # an acronym with two meanings keeps neither
            acronyms.pop("".join(word[0] for word in name_words(name)).upper(), None)
        for short in [short for short, meaning in acronyms.items() if is_forgotten(short) or is_forgotten(meaning)]:
            del acronyms[short]

    def to_state(self) -> dict[str, Any]:
        return {"acronyms": dict(self._full_names.acronyms), "edition": self._edition.number}

    def load_state(self, state: dict[str, Any]) -> None:
        self._full_names.acronyms = OrderedDict(state.get("acronyms", {}))
        # The first edition stored no number.
        self._edition = EDITIONS[state.get("edition", FIRST.number)] if "acronyms" in state else LATEST


def _in_context(text: str, mentions: Sequence[StreamMention], entries: list[Entry]) -> list[Entry]:
    """A qualifier changes neither the vector nor the id, so that the name still finds its bare form."""
    names = [entry.name for entry in entries]
    people: dict[str, dict[str, Any]] = {}
    for mention, name in zip(mentions, names, strict=True):
        if name not in people:
            people[name] = _as_person(text, mention, name)
    entries = [entry._replace(**people[entry.name]) if people[entry.name] else entry for entry in entries]
    for position, qualifier in qualifiers(text, mentions, names).items():
        entries[position] = entries[position]._replace(name=f"{names[position]}, {qualifier}")
    return entries


def _as_person(text: str, mention: StreamMention, name: str) -> dict[str, Any]:
    """The fields that the entry of a common name, or of one with several initials, has besides."""
    fields: dict[str, Any] = {}
    if text[mention.start + 1 : mention.start + 2] in (".", " ") and (initials := split_initials(name)):
        fields["broader_key"] = entry_with_endings(initials[0], mention.label).key
        name = initials[0].replace(" ", f" {initials[1][0]}. ")
    return fields | {"context": context} if (context := context_of(text, mention, name)) else fields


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
