"""Linking accuracy, with the analyses of Angell et al."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import Any

from ..corpora.document import Document, Record
from ..kb.index import Index
from ..kb.searcher import Searcher
from ..kb.storage import hashes
from ..linking.queries import Mention, queries_for
from ..text.abbreviations import find_abbreviations
from ..text.normalize import name_words

_RECALL_AT = (1, 2, 4, 8, 16, 32, 64)


def _bare(id_: object) -> str:
    """Corpora and KBs disagree on whether to write these prefixes."""
    return str(id_).removeprefix("MESH:").removeprefix("UMLS:")


class Share:
    def __init__(self) -> None:
        self.hits = self.total = 0

    def add(self, hit: bool) -> None:
        self.hits += hit
        self.total += 1

    @property
    def percent(self) -> float | None:
        return round(100 * self.hits / self.total, 2) if self.total else None

    def as_accuracy(self) -> dict[str, Any]:
        return {"mentions": self.total, "accuracy": self.percent}


class _Ids:
    """Maps any spelling of an id, or an `alt_id`, to the KB's entities."""

    def __init__(self, index: Index | None) -> None:
        self._entities: dict[str, list[str]] = {}
        for number, id_ in enumerate(index.ids if index else ()):
            assert index is not None
            for spelling in (id_, *index.alt_ids(number)):
                self._entities.setdefault(_bare(spelling), []).append(_bare(id_))

    def __contains__(self, id_: object) -> bool:
        return _bare(id_) in self._entities

    def entities(self, ids: Iterable[object]) -> set[str]:
        return {entity for id_ in map(_bare, ids) for entity in self._entities.get(id_, [id_])}


class LinkingScores:
    """Spans are matched by offsets. A prediction is right if it is any of the span's gold ids."""

    def __init__(self, index: Index | None = None, train: Iterable[Document] | None = None) -> None:
        self._searcher = Searcher(index) if index else None
        self._ids = _Ids(index)
        self._seen: set[str] | None = None
        self._meanings: dict[str, set[frozenset[str]]] = defaultdict(set)  # of each training mention
        if train is not None:
            self._seen = set()
            for document in train:
                for span in _labelled(document.record):
                    gold = self._ids.entities(span["kb_ids"])
                    self._seen |= gold
                    self._meanings[_name_key(document.record, span)].add(frozenset(gold))
        self._shares: dict[str, Share] = defaultdict(Share)
        self._by_label: dict[str, Share] = defaultdict(Share)
        self._recall: dict[int, Share] = defaultdict(Share)
        self._depth = 0

    def add(self, gold: Record, predicted: Record) -> None:
        guesses = {(span["start"], span["end"]): span for span in predicted.get("spans", ())}
        for span in gold.get("spans", ()):
            guess = guesses.get((span["start"], span["end"]))
            if span.get("kb_ids") is not None and guess is not None and not guess.get("kb_id"):
                self._shares["nil_precision"].add(not span["kb_ids"])
            if span.get("kb_ids") == []:
                self._shares["gold_nil"].add(guess is not None and not guess.get("kb_id"))
        spans = _labelled(gold)
        found = [guesses.get((span["start"], span["end"])) for span in spans]
        for span, guess, candidates in zip(spans, found, self._candidates(gold, spans, found), strict=True):
            self._add_span(gold, span, guess, candidates)

    def _candidates(self, gold: Record, spans: list[Record], guesses: list[Record | None]) -> list[list[str] | None]:
        """The candidates in the predictions; if they have none, those of the default generator."""
        if self._searcher is None or any(guess and "candidates" in guess for guess in guesses):
            return [[pair[0] for pair in g["candidates"]] if g and "candidates" in g else None for g in guesses]
        mentions = [Mention(span["start"], span["end"]) for span in spans]
        queries = queries_for(gold["text"], mentions, find_abbreviations(gold["text"]))
        return [[id_ for id_, _ in self._searcher.scored_ids(q.texts, max(_RECALL_AT), None)] for q in queries]

    def _add_span(self, record: Record, span: Record, guess: Record | None, candidates: list[str] | None) -> None:
        gold = self._ids.entities(span["kb_ids"])
        hit = bool(guess and guess.get("kb_id") is not None and _bare(guess["kb_id"]) in gold)
        self._shares["overall"].add(hit)
        self._shares["span_recall"].add(guess is not None)
        self._by_label[span.get("label") or ""].add(hit)
        if self._seen is not None:
            self._shares["unseen" if gold.isdisjoint(self._seen) else "seen"].add(hit)
        if self._searcher:
            self._shares["gold_in_kb"].add(any(id_ in self._ids for id_ in span["kb_ids"]))
        if self._is_ambiguous(record, span):
            self._shares["ambiguous"].add(hit)
        if candidates is not None:
            rank = next((rank for rank, id_ in enumerate(candidates, 1) if _bare(id_) in gold), None)
            self._shares["gold_in_candidates" if rank else "gold_outside_candidates"].add(hit)
            self._depth = max(self._depth, len(candidates))
            self._ranks.append(rank)

    def _is_ambiguous(self, record: Record, span: Record) -> bool:
        return False


def _labelled(record: Record) -> list[Record]:
    return [span for span in record.get("spans", ()) if span.get("kb_ids")]
