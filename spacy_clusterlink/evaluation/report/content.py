"""Choose what the page holds, within a limit on its size. Counts are always over the whole input.

Entities are named once, in `refs`, and elsewhere by their position there. `page.js` unpacks the lists.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, zip_longest
from typing import Any, TypeVar

from ...kb.index import Index, kb_name
from ...types import Record
from ..curation.discoveries import Discoverer
from ..curation.predictions import Candidate, Predictions, is_discovered, other_candidates
from ..curation.tally import TalliedCluster, Tally
from ..metrics.vocabularies import Vocabularies
from .mistakes import Judge, Mistake
from .page import embedded

ItemT = TypeVar("ItemT")

_MAX_CHARACTERS = 50_000  # of one document, which the browser must lay out whole
_MAX_MENTIONS = 2_000
_MAX_NAME = 300
_VARIANTS = 12
_CANDIDATES = 5
_ERRORS_SHARE, _ENTITIES_SHARE = 0.1, 0.4  # of the size; the documents get the rest


def report_content(predictions: Predictions, index: Index | None, title: str, size: int, lang: str = "en") -> Record:
    return _Content(predictions, index, title, lang).within(size) | {"title": title}


class _Content:
    def __init__(self, predictions: Predictions, index: Index | None, title: str, lang: str) -> None:
        self._predictions, self._index = predictions, index
        self._tally, self._judge = Tally(known=True), Judge(index, has_links=predictions.has_links)
        vocabularies = Vocabularies()
        for record in predictions:
            self._tally.add(record)
            self._judge.study(record)
            vocabularies.add(record["spans"] if record["gold"] is None else record["gold"], record["spans"])
        if index is None:
            vocabularies.check(title)
        self._mistakes: Counter[Mistake] = Counter()
        for record in predictions if self._judge.labelled else ():
            self._mistakes.update(mistake for _, mistake in self._judge.mistakes(record))
        self._discoverer = Discoverer(self._tally, index, lang)
        self._numbers: dict[str, int] = {}
        self._refs: list[list[str | None]] = []
        self._size = 0

    def within(self, size: int) -> Record:
        clusters, discovered = self._tally.commonest(), self._discoverer.clusters
        known = [cluster for cluster in clusters if not is_discovered(cluster.id)]
        # In turns, so that a large KB's common entities cannot crowd out the discoveries.
        in_turns = filter(None, chain.from_iterable(zip_longest(discovered, known)))
        errors = self._fitting(self._mistakes.most_common(), self._error, size * _ERRORS_SHARE)
        entities = self._fitting(in_turns, self._entity, size * (_ERRORS_SHARE + _ENTITIES_SHARE))
        documents = self._fitting(self._predictions, self._document, size)
        notes = [
            _left_out(len(documents), self._predictions.documents, "first", "documents"),
            _left_out(len(entities), len(clusters), "commonest", "entities"),
            _left_out(len(errors), len(self._mistakes), "commonest", "distinct errors"),
        ]
        if any(notes):
            notes.append("The counts cover the whole input. Raise --max-size to hold more.")
        if cut := sum(document[3] > 0 for document in documents):
            limits = f"{_MAX_CHARACTERS:,} characters or {_MAX_MENTIONS:,} mentions"
            notes.append(f"Documents cut short at {limits}: {cut:,}.")
        return {
            "totals": {
                "documents": self._predictions.documents,
                "mentions": sum(cluster.mentions for cluster in clusters),
                "known": len(known),
                "discovered": len(discovered),
                "labelled": self._judge.labelled,
                "errors": self._mistakes.total(),
            },
            "leftOut": " ".join(filter(None, notes)),
            "hasLinks": self._predictions.has_links,
            "hasDocumentIds": self._predictions.has_document_ids,
            "refs": self._refs,
            "entities": entities,
            "errors": errors,
            "documents": documents,
        }

    def _fitting(self, items: Iterable[ItemT], pack: Callable[[ItemT], list[Any]], limit: float) -> list[list[Any]]:
        """The first items, until the page's data would pass `limit` bytes."""
        kept = []
        for item in items:
            refs = len(self._refs)
            packed = pack(item)
            size = self._size + len(embedded([packed, *self._refs[refs:]]))
            if size > limit:
                while len(self._refs) > refs:
                    self._refs.pop()
                    self._numbers.popitem()
                break
            self._size = size
            kept.append(packed)
        return kept

    def _ref(self, id_: str, name: str | None = None) -> int:
        if id_ not in self._numbers:
            if (cluster := self._tally.clusters.get(id_)) is not None:
                name = self._discoverer.names(cluster).name if is_discovered(id_) else cluster.name or name
            name = name or kb_name(self._index, id_) or self._judge.name(id_)
            self._numbers[id_] = len(self._refs)
            self._refs.append([id_, name and name[:_MAX_NAME]])
        elif name and self._refs[self._numbers[id_]][1] is None:
            self._refs[self._numbers[id_]][1] = name[:_MAX_NAME]
            self._size += len(embedded(name[:_MAX_NAME]))
        return self._numbers[id_]

    def _candidates(self, others: list[Candidate]) -> list[list[Any]]:
        return [
            [self._ref(candidate.kb_id, candidate.name), _rounded(candidate.score)]
            for candidate in others[:_CANDIDATES]
        ]

    def _mistake(self, mistake: Mistake) -> list[Any]:
        return [mistake.kind, [self._ref(id_) for id_ in mistake.gold]]

    def _error(self, counted: tuple[Mistake, int]) -> list[Any]:
        mistake, count = counted
        ref = None if mistake.cluster is None else self._ref(mistake.cluster)
        return [*self._mistake(mistake), mistake.text, ref, count]

    def _entity(self, cluster: TalliedCluster) -> list[Any]:
        number = None if self._index is None else self._index.number(cluster.id)
        definition = "" if self._index is None or number is None else self._index.definition(number)
        variants = cluster.commonest_variants()
        return [
            self._ref(cluster.id),
            cluster.label,
            cluster.mentions,
            cluster.documents,
            [[text, cluster.variants[text].mentions] for text in variants[:_VARIANTS]],
            len(variants) > _VARIANTS,
            cluster.first_document,
            cluster.last_document,
            cluster.examples[0],
            self._candidates(self._discoverer.discovery(cluster).nearest) if is_discovered(cluster.id) else [],
            definition,
        ]

    def _document(self, record: Record) -> list[Any]:
        mentions = sorted(self._mentions(record), key=lambda mention: (mention[0], -mention[1]))
        end = min([_MAX_CHARACTERS, *(mention[0] for mention in islice(mentions, _MAX_MENTIONS, _MAX_MENTIONS + 1))])
        text = record["text"][:end]
        shown = [mention for mention in mentions[:_MAX_MENTIONS] if mention[1] <= end]
        return [record["id"], text, shown, len(record["text"]) - len(text)]

    def _mentions(self, record: Record) -> Iterator[list[Any]]:
        """Start, end, entity, score, runners-up, path (None without `why`) and any mistake."""
        mistakes = dict(self._judge.mistakes(record)) if self._judge.labelled else {}
        for span in record["spans"]:
            place = span["start"], span["end"]
            if place[0] > _MAX_CHARACTERS:
                continue
            path = None if span.get("why") is None else [self._step(record, s) for s in span["why"].get("path") or ()]
            mention = [
                *place,
                self._ref(span["cluster"]),
                _rounded(span.get("score")),
                self._candidates(other_candidates(span)),
                path,
            ]
            yield [*mention, self._mistake(mistakes[place])] if place in mistakes else mention
        for place, mistake in mistakes.items():
            if mistake.cluster is None:
                yield [*place, None, None, [], None, self._mistake(mistake)]

    def _step(self, record: Record, step: Record) -> list[Any]:
        """Score and name, for the edge to the entity. One to a mention has its offsets too."""
        score = _rounded(step.get("score"))
        if "kb_id" in step:
            return [score, (step.get("name") or step["kb_id"])[:_MAX_NAME]]
        return [score, record["text"][step["start"] : step["end"]][:_MAX_NAME], step["start"], step["end"]]


def _rounded(score: float | None) -> float | None:
    return None if score is None else round(score, 2)


def _left_out(shown: int, total: int, which: str, unit: str) -> str:
    return f"The page holds the {which} {shown:,} of {total:,} {unit}." if shown < total else ""
