"""Score the clusters of predicted documents, with the analyses and baselines of Logan et al."""

from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

from ...kb.gold_ids import bare_id
from ...text.numeric_labels import was_left_alone
from ...types import Record
from .coreference import Labels, Overlap, max_active_entities


class _Mention(NamedTuple):
    entity: str | None  # None if the gold documents lack the span
    cluster: Hashable | None  # None if the predictions do
    name: str
    document: int


def _entity(span: Record) -> str:
    return bare_id(span["kb_ids"][0])


def _percent(share: float) -> float:
    return round(100 * share, 2)


def _scores(gold: Labels, predicted: Labels) -> dict[str, Any]:
    overlap = Overlap(gold, predicted)
    metrics = {"muc": overlap.muc(), "b3": overlap.b3(), "ceafe": overlap.ceafe()}
    return {
        "mentions": sum(entity is not None for entity in gold),
        "entities": overlap.entities,
        "clusters": overlap.clusters,
        **{name: _percent(score.f1) for name, score in metrics.items()},
        "conll": _percent(sum(score.f1 for score in metrics.values()) / len(metrics)),
        "precision": {name: _percent(score.precision) for name, score in metrics.items()},
        "recall": {name: _percent(score.recall) for name, score in metrics.items()},
        "conflated": overlap.conflated(),
        "divided": overlap.divided(),
    }


def _scores_of(mentions: list[_Mention]) -> dict[str, Any]:
    return _scores([mention.entity for mention in mentions], [mention.cluster for mention in mentions])


class ClusterScores:
    """A span's entity is its first gold id. Gold spans without one are left out, on both sides."""

    def __init__(self) -> None:
        self._mentions: list[_Mention] = []
        self._seen: set[str] | None = None
        self._documents = 0
        self._retired: set[str] = set()
        self.has_clusters = False

    def add_training(self, records: Iterable[Record]) -> None:
        self._seen = self._seen or set()
        self._seen.update(_entity(s) for record in records for s in record.get("spans", ()) if s.get("kb_ids"))

    def add(self, gold: Record, predicted: Record) -> None:
        taken = [span for span in predicted.get("spans", ()) if not was_left_alone(span)]
        guesses = {(span["start"], span["end"]): span.get("cluster") for span in taken}
        self.has_clusters |= any(cluster is not None for cluster in guesses.values())
        if isinstance(predicted.get("merged"), dict):
            self._retired.update(predicted["merged"])
        spans = sorted(gold.get("spans", ()), key=lambda span: (span["start"], span["end"]))
        entities = [((span["start"], span["end"]), _entity(span)) for span in spans if span.get("kb_ids")]
        spurious = guesses.keys() - {(span["start"], span["end"]) for span in spans}
        for offsets, entity in [*entities, *((offsets, None) for offsets in sorted(spurious))]:
            cluster: Hashable | None = None
            if offsets in guesses:  # without a cluster, it is alone
                cluster = len(self._mentions) if guesses[offsets] is None else str(guesses[offsets])
            self._mentions.append(_Mention(entity, cluster, gold["text"][slice(*offsets)], self._documents))
        self._documents += 1

    def has_retired_ids(self) -> bool:
        return any(mention.cluster in self._retired for mention in self._mentions)

    def summary(self) -> dict[str, Any]:
        labelled = [mention for mention in self._mentions if mention.entity is not None]
        gold = [mention.entity for mention in labelled]
        summary = _scores_of(self._mentions) | {
            "max_active_entities": max_active_entities(gold),
            "exact_match": _scores(gold, [mention.name for mention in labelled]),
            "oracle_within_document": _scores(gold, [(mention.document, mention.entity) for mention in labelled]),
        }
        if self._seen is not None:
            summary["seen"] = _scores_of([mention for mention in labelled if mention.entity in self._seen])
            summary["unseen"] = _scores_of([mention for mention in labelled if mention.entity not in self._seen])
        return summary
