"""What the documents say about each cluster, in a bounded amount of memory for each."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

from ...types import Record
from .predictions import Candidate, is_discovered, other_candidates

MAX_VARIANT_LENGTH = 1000
NEAREST = 3

_MAX_VARIANTS = 200
_MAX_LABELS = 20
_EXAMPLES = 3
_CONTEXT = 160  # characters on each side of an example's mention
_SPACE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ufeff]+")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+(?![a-z\d\s])|(?<=[。！？])|\n\s*\n")


class Example(NamedTuple):
    """A mention in its sentence."""

    document: str
    before: str
    mention: str
    after: str


@dataclass(slots=True)
class Variant:
    mentions: int = 0
    documents: int = 0


@dataclass(slots=True)
class TalliedCluster:
    id: str
    first_document: str
    last_document: str = ""
    name: str | None = None  # in the KB
    mentions: int = 0
    documents: int = 0
    variants: dict[str, Variant] = field(default_factory=dict)
    labels: Counter[str] = field(default_factory=Counter)
    examples: list[Example] = field(default_factory=list)
    nearest: list[Candidate] = field(default_factory=list)
    is_explained: bool = False  # the nearest have the linker's probabilities, from `why`

    @property
    def label(self) -> str:
        return self.labels.most_common(1)[0][0] if self.labels else ""

    def commonest_variants(self) -> list[str]:
        return sorted(self.variants, key=lambda text: (-self.variants[text].documents, -self.variants[text].mentions))

    def add(self, record: Record, spans: list[Record]) -> None:
        """All of one document's mentions of the cluster."""
        self.last_document = record["id"]
        self.documents += 1
        self.mentions += len(spans)
        for text, count in Counter(written(record, span) for span in spans).items():
            variant = self.variants.setdefault(text, Variant())
            variant.mentions += count
            variant.documents += 1
        if len(self.variants) > _MAX_VARIANTS:
            self.variants = {text: self.variants[text] for text in self.commonest_variants()[: _MAX_VARIANTS // 2]}
        for span in spans:
            self.name = self.name or span.get("name")
            if (label := span.get("label")) and (label in self.labels or len(self.labels) < _MAX_LABELS):
                self.labels[label] += 1
        if len(self.examples) < _EXAMPLES:
            example = _example(record, max(spans, key=lambda span: span["end"] - span["start"]))
            if all(example[1:] != other[1:] for other in self.examples):
                self.examples.append(example)
        if is_discovered(self.id):
            self.is_explained |= any("runners_up" in (span.get("why") or ()) for span in spans)
            self._keep_nearest([candidate for span in spans for candidate in other_candidates(span)])

    def _keep_nearest(self, others: list[Candidate]) -> None:
        best: dict[str, Candidate] = {}
        for candidate in sorted(self.nearest + others, key=lambda candidate: -(candidate.score or 0)):
            best.setdefault(candidate.kb_id, candidate)
        self.nearest = list(best.values())[:NEAREST]


class Tally:
    def __init__(self, *, known: bool) -> None:
        """With `known`, the KB's entities are counted as well as the discovered ones."""
        self._known = known
        self.clusters: dict[str, TalliedCluster] = {}

    def add(self, record: Record) -> None:
        """A record of `Predictions`."""
        groups: dict[str, list[Record]] = {}
        for span in record["spans"]:
            if self._known or is_discovered(span["cluster"]):
                groups.setdefault(span["cluster"], []).append(span)
        for id_, spans in groups.items():
            if id_ not in self.clusters:
                self.clusters[id_] = TalliedCluster(id_, record["id"])
            self.clusters[id_].add(record, spans)

    def commonest(self) -> list[TalliedCluster]:
        return sorted(self.clusters.values(), key=lambda cluster: (-cluster.mentions, -cluster.documents))


def written(record: Record, span: Record) -> str:
    """The mention's text on one line."""
    end = min(span["end"], span["start"] + MAX_VARIANT_LENGTH)
    return one_line(record["text"][span["start"] : end]).strip()


def one_line(text: str) -> str:
    return _SPACE.sub(" ", text)


def _example(record: Record, span: Record) -> Example:
    text, start, end = record["text"], span["start"], span["end"]
    left, right = max(0, start - _CONTEXT), end + _CONTEXT
    # The mention's first character tells whether a sentence ends just before it.
    opens = [stop.end() for stop in _SENTENCE_END.finditer(text, left, start + 1) if stop.end() <= start]
    closes = _SENTENCE_END.search(text, end, right)
    before = text[opens[-1] : start] if opens else "…" * (left > 0) + text[left:start]
    after = text[end : closes.start()] if closes else text[end:right] + "…" * (right < len(text))
    return Example(record["id"], one_line(before).lstrip(), written(record, span), one_line(after).rstrip())
