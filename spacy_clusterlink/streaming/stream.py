"""A stream: documents' mentions go in, cluster ids and merges come out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

import numpy as np

from ..errors import bad_input
from ..text.numeric_labels import numeric_places
from ..types import Offsets, Record, is_document_id
from .clustering.algorithm import Algorithm
from .clustering.clusters import Clusters, Entry
from .clustering.constrained import Constrained
from .clustering.greedy import Greedy, nearest
from .clustering.grinch import Grinch
from .clustering.ids import last_values
from .clustering.policies import POLICIES
from .encoders.encoder import NEW_STREAM, Encoder, StreamMention
from .encoders.neural import OTHER_WEIGHTS_CURE
from .link_evidence import LinkHistory
from .memory.vector_index import VectorIndex
from .memory.vectors import pack, unpack
from .settings import ALGORITHMS, DEFAULTED, Settings, function_of

_HIGHEST_THRESHOLD = 1 - 1e-6  # so that at 1, equal vectors still join


class Result(NamedTuple):
    clusters: list[str]
    merged: dict[str, str]  # the ids that the document retired, and what each now resolves to


class Draft(NamedTuple):
    """What an encoder made of a document before its turn came."""

    value: Any


class Drafter(NamedTuple):
    """The part of a stream that a worker can run."""

    encoder: Encoder
    ignore_labels: bool
    numeric: bool

    def draft(self, text: str, mentions: Sequence[StreamMention]) -> Draft:
        distinct = _distinct(mentions, self.ignore_labels)
        return Draft(self.encoder.draft(text, distinct) if distinct else None)


class Stream:
    def __init__(self, settings: Settings, encoder: Encoder | None = None) -> None:
        self.encoder = encoder or settings.make_encoder()
        self.settings = settings = settings.with_defaults(self.encoder)
        self.clusters = Clusters(settings.limit, settings.regain_ids)
        self.runs: list[dict[str, Any]] = []  # the command's record of finished input, kept with the stream
        self.edits = 0  # how many its owner has made
        self.link_history: LinkHistory | None = LinkHistory()  # a stream that began before version 3 has none
        self.second_look: Callable[[Record, LinkHistory | None], bool] | None = None  # `link --discover` sets this
        self._index = VectorIndex()
        self.algorithm = _algorithm(settings, self.clusters, self._index)

    def restarted(self, settings: Settings | None = None) -> Self:
        """An empty stream. If the encoder is the same, it keeps what it was fitted to."""
        return self._empty(settings or self.settings, self.settings.described()["encoder"], self.encoder.fitted())

    def begin_edit(self) -> None:
        self.edits += 1

    def drafter(self) -> Drafter:
        return Drafter(self.encoder, self.settings.ignore_labels, self.settings.numeric)

    def add_document(
        self,
        text: str,
        mentions: Sequence[StreamMention],
        earlier: Mapping[Offsets, object],
        draft: Draft | None = None,
    ) -> Result:
        """Mentions with the same offsets are one, and so are those that a linker gave one `earlier` cluster."""
        entries, places = self.encode(text, mentions, earlier, draft)
        ids, merged = self.add_entries(entries)
        return Result([ids[place] for place in places], merged)

    def encode(
        self,
        text: str,
        mentions: Sequence[StreamMention],
        earlier: Mapping[Offsets, object],
        draft: Draft | None = None,
    ) -> tuple[list[Entry], list[int]]:
        """The entries to add, and for each mention, the place of the entry that stands for it."""
        if not (distinct := _distinct(mentions, self.settings.ignore_labels)):
            return [], []
        encoded = self.encoder.finish(text, distinct, draft.value) if draft else self.encoder.encode(text, distinct)
        entries: list[Entry] = []
        places: dict[object, int] = {}
        groups = {offsets: id_ for offsets, id_ in earlier.items() if is_document_id(id_)}
        for mention, entry in zip(distinct, encoded, strict=True):
            place = places.setdefault(groups.get(mention[:2], mention[:2]), len(entries))
            if place == len(entries):
                entries.append(entry)
            elif len(entry.name) > len(entries[place].name):
                entries[place] = entry
        return entries, [places[groups.get(mention[:2], mention[:2])] for mention in mentions]

    def add_entries(self, entries: Sequence[Entry]) -> Result:
        clusters = self.clusters
        first = clusters.seen
        ids = self.algorithm.add_document(entries)
        if not clusters.merges:
            return Result(ids, {})
        merges, clusters.merges = clusters.merges, []
        final = last_values({merge.retired: merge.survivor} for merge in merges)
        # An id that began in this document was never reported, unless it was regained after an eviction.
        has_evicted = clusters.seen > len(clusters.held)
        merged = {merge.retired: final[merge.retired] for merge in merges if merge.born < first or has_evicted}
        return Result([final.get(id_, id_) for id_ in ids], merged)

    def to_state(self) -> dict[str, Any]:
        """JSON values, with arrays among the values of the inner dicts."""
        distinct: dict[int, int] = {}
        places = np.array([distinct.setdefault(h.row, len(distinct)) for h in self.clusters.held.values()], np.int64)
        return {
            "settings": self.settings.described(),
            "runs": self.runs,
            "edits": self.edits,
            "link_history": self.link_history and self.link_history.to_state(),
            "encoder": self.encoder.to_state(),
            "vectors": pack([self._index[row] for row in distinct]) | {"of_held": places},
            "clusters": self.clusters.to_state(),
            "algorithm": self.algorithm.to_state(),
        }

    @classmethod
    def from_state(
        cls, state: dict[str, Any], settings: Settings, source: object, encoder: Encoder | None = None
    ) -> Self:
        stored = state["settings"]
        if differences := settings.differences(stored):
            if state["clusters"]["seen"]:
                cure = f"Give the same settings, or {NEW_STREAM}"
                raise bad_input(source, None, f"the stored stream has {' and '.join(differences)}", cure)
            return cls._empty(settings, stored["encoder"], state["encoder"])  # nothing to lose, but a fitted encoder
        settings = replace(settings, **{name: stored[name] for name in DEFAULTED if getattr(settings, name) is None})
        stream = cls(settings, encoder)
        stream.runs, stream.edits = state["runs"], state.get("edits", 0)
        if stream.link_history and state.get("link_history") is not None:
            stream.link_history.load_state(state["link_history"])
        elif state["clusters"]["seen"]:
            stream.link_history = None
        stream.encoder.load_state(state["encoder"])
        if not state["clusters"]["seen"]:  # as in a trained pipeline, which should begin as a new stream does
            stream.encoder.load_state(stream.encoder.fitted())
        if fault := stream.encoder.conflict():
            raise bad_input(source, None, fault, OTHER_WEIGHTS_CURE)
        vectors = unpack(state["vectors"])
        rows = [stream._index.add(vectors[place]) for place in state["vectors"]["of_held"].tolist()]
        stream.clusters.load_state(state["clusters"], rows)
        stream.algorithm.load_state(state["algorithm"])
        return stream

    @classmethod
    def _empty(cls, settings: Settings, earlier_encoder: object, fitted: dict[str, Any]) -> Self:
        encoder = settings.make_encoder()
        if settings.described()["encoder"] == earlier_encoder:
            encoder.load_state(fitted)  # first, since it may hold the default threshold
            encoder.load_state(encoder.fitted())  # and nothing of a stream
        return cls(settings, encoder)


def left_alone(mentions: Sequence[StreamMention], earlier: Mapping[Offsets, object], numeric: bool) -> set[Offsets]:
    """The offsets of the dates, money and numbers to keep from a stream. Any that a linker was asked to try go in."""
    return set() if numeric else {place for place in numeric_places(mentions) if not is_document_id(earlier.get(place))}


def _distinct(mentions: Sequence[StreamMention], ignore_labels: bool) -> list[StreamMention]:
    by_offsets = {(m.start, m.end): m for m in sorted(mentions, key=lambda m: m.label, reverse=True)}
    distinct = [by_offsets[offsets] for offsets in sorted(by_offsets)]
    return (
        [StreamMention(mention.start, mention.end, "", mention.span) for mention in distinct]
        if ignore_labels
        else distinct
    )


def _algorithm(settings: Settings, clusters: Clusters, index: VectorIndex) -> Algorithm:
    assert settings.algorithm is not None and settings.policy is not None and settings.threshold is not None
    built_in = POLICIES.get(settings.policy) if isinstance(settings.policy, str) else None
    options: dict[str, Any] = {
        "threshold": min(settings.threshold, _HIGHEST_THRESHOLD),
        "limit": settings.limit,
        "policy": built_in or function_of("policy", settings.policy, POLICIES),
    }
    if settings.algorithm == "constrained":
        return Constrained(clusters, index, **options)
    if settings.algorithm == "grinch":
        return Grinch(clusters, index, **options)
    if settings.algorithm == "greedy":
        return Greedy(clusters, index, **options)
    rule = nearest if settings.algorithm == "nearest" else function_of("algorithm", settings.algorithm, ALGORITHMS)
    return Greedy(clusters, index, rule=rule, **options)
