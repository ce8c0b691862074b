"""Linking accuracy, with the analyses of Angell et al. `docs/commands.md` defines each figure."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from ...kb.gold_ids import bare_id, entities_by_gold_id
from ...kb.index import Index
from ...kb.search.searcher import Searcher
from ...linking.adjacent_mentions import read_together
from ...linking.queries import queries_for
from ...text.abbreviations import find_abbreviations
from ...text.normalize import plain
from ...types import Mention, Record

_RECALL_AT = (1, 2, 4, 8, 16, 32, 64)
_HIGHLY_AMBIGUOUS = 10  # the paper's cut


class _Outcome(NamedTuple):
    """What became of one gold mention."""

    name: str
    label: str
    gold: frozenset[str]
    is_predicted: bool
    right: bool
    candidates: int | None  # how many it had, where that is known
    rank: int | None  # of the first gold entity among them


def _percent(hits: Iterable[bool]) -> float | None:
    counted = list(hits)
    return round(100 * sum(counted) / len(counted), 2) if counted else None


def _accuracy(outcomes: Iterable[_Outcome]) -> dict[str, Any]:
    hits = [outcome.right for outcome in outcomes]
    return {"mentions": len(hits), "accuracy": _percent(hits)}


def _labelled(record: Record) -> list[Record]:
    return [span for span in record.get("spans", ()) if span.get("kb_ids")]


def _name(record: Record, span: Record) -> str:
    return plain(record["text"][span["start"] : span["end"]]).casefold()


class LinkingScores:
    """Spans are matched by their offsets. A prediction is right if it is any of the gold span's entities."""

    def __init__(self, index: Index | None = None, lang: str = "en") -> None:
        self._searcher = Searcher(index, lang=lang) if index else None
        self._entities_of: dict[str, list[str]] = {}
        if index:
            ids = list(map(bare_id, index.ids))
            self._entities_of = {id_: [ids[n] for n in numbers] for id_, numbers in entities_by_gold_id(index).items()}
        self._outcomes: list[_Outcome] = []
        self._seen: set[str] | None = None
        self._meanings: dict[str, set[frozenset[str]]] = defaultdict(set)
        self._gold_nils: list[bool] = []
        self._abstentions: list[bool] = []

    def add_training(self, records: Iterable[Record]) -> None:
        self._seen = self._seen or set()
        for record in records:
            for span in _labelled(record):
                self._seen |= self._gold(span)
                self._meanings[_name(record, span)].add(self._gold(span))

    def add(self, gold: Record, predicted: Record) -> None:
        guesses = {(span["start"], span["end"]): span for span in predicted.get("spans", ())}
        for span in gold.get("spans", ()):
            guess = guesses.get((span["start"], span["end"]))
            abstained = guess is not None and guess.get("kb_id") is None
            if span.get("kb_ids") == []:
                self._gold_nils.append(abstained)
            if abstained and span.get("kb_ids") is not None:
                self._abstentions.append(not span["kb_ids"])
        spans = _labelled(gold)
        paired = [guesses.get((span["start"], span["end"]), {}) for span in spans]
        for span, guess, candidates in zip(spans, paired, self._candidates(gold, paired), strict=True):
            name, entities = _name(gold, span), self._gold(span)
            right = guess.get("kb_id") is not None and bare_id(guess["kb_id"]) in entities
            rank = next((rank for rank, id_ in enumerate(candidates or (), 1) if bare_id(id_) in entities), None)
            count = None if candidates is None else len(candidates)
            self._outcomes.append(_Outcome(name, span.get("label") or "", entities, bool(guess), right, count, rank))
            self._meanings[name].add(entities)

    def _gold(self, span: Record) -> frozenset[str]:
        return frozenset(entity for id_ in map(bare_id, span["kb_ids"]) for entity in self._entities_of.get(id_, [id_]))

    def _candidates(self, gold: Record, guesses: list[Record]) -> list[list[str] | None]:
        """The candidates in the predictions; if they have none, those of the default generator."""
        if self._searcher is None or any("candidates" in guess for guess in guesses):
            return [[pair[0] for pair in g["candidates"]] if "candidates" in g else None for g in guesses]
        mentions = [Mention(span["start"], span["end"]) for span in _labelled(gold)]
        queries = queries_for(gold["text"], mentions, find_abbreviations(gold["text"]))
        queries = read_together(gold["text"], mentions, queries, self._searcher.lexicon)
        return [[id_ for id_, _ in self._searcher.scored_ids(q.texts, _RECALL_AT[-1], None)] for q in queries]

    def summary(self) -> dict[str, Any]:
        """Percentages. An analysis is left out when its input was not given."""
        outcomes = self._outcomes
        labels = sorted({outcome.label for outcome in outcomes})
        summary = _accuracy(outcomes) | {
            "spans_found": _percent(outcome.is_predicted for outcome in outcomes),
            "by_label": {label: _accuracy(o for o in outcomes if o.label == label) for label in labels},
            "ambiguous": _accuracy(o for o in outcomes if len(self._meanings[o.name]) > 1 or self._is_shared(o.name)),
            "highly_ambiguous": _accuracy(o for o in outcomes if len(self._meanings[o.name]) >= _HIGHLY_AMBIGUOUS),
        }
        if self._seen is not None:
            summary["seen"] = _accuracy(o for o in outcomes if o.gold & self._seen)
            summary["unseen"] = _accuracy(o for o in outcomes if not o.gold & self._seen)
        if self._searcher:
            summary["gold_in_kb"] = _percent(any(id_ in self._entities_of for id_ in o.gold) for o in outcomes)
        if searched := [outcome for outcome in outcomes if outcome.candidates is not None]:
            summary["gold_in_candidates"] = _accuracy(o for o in searched if o.rank)
            summary["gold_outside_candidates"] = _accuracy(o for o in searched if not o.rank)
            depth = max(1, *(outcome.candidates or 0 for outcome in searched))
            depths = [*(k for k in _RECALL_AT if k < depth), depth]
            summary["recall_at"] = {str(k): _percent(0 < (o.rank or 0) <= k for o in searched) for k in depths}
        if self._gold_nils:
            scores = {"precision": _percent(self._abstentions), "recall": _percent(self._gold_nils)}
            summary["nil"] = {"mentions": len(self._gold_nils), **scores}
        return summary

    def _is_shared(self, name: str) -> bool:
        if self._searcher is None:
            return False
        index = self._searcher.index
        return len(set(index.name_entities[index.names_with_letters(name)].tolist())) > 1
