"""Choose what the page holds, within a limit on its size. Counts are always over the whole input.

Entities are named once, in `refs`, and elsewhere by their position there. `script/data.js` unpacks the lists.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from itertools import chain, islice, zip_longest
from typing import Any, TypeVar

from ...kb.index import Index, kb_name
from ...types import Offsets, Record
from ..curation.discoveries import Discoverer
from ..curation.predictions import Candidate, Predictions, is_discovered, other_candidates
from ..curation.tally import TalliedCluster, Tally
from ..metrics.vocabularies import Vocabularies
from .kb_names import kb_names
from .mistakes import Judge, Mistake
from .page import embedded
from .reasons import MAX_NAME, Threshold, path_of, rounded
from .review_order import review_order

ItemT = TypeVar("ItemT")

_MAX_CHARACTERS = 50_000  # of one document, which the browser must lay out whole
_MAX_MENTIONS = 2_000
_MAX_DEFINITION = 2_000
_VARIANTS = 12
_CANDIDATES = 5
_ERRORS_SHARE, _ENTITIES_SHARE, _KB_SHARE = 0.1, 0.4, 0.2  # of the size; the documents get the rest
_UNSHOWN_SHARE = 0.1  # for the end of one cut document, which only the download needs


def report_content(predictions: Predictions, index: Index | None, title: str, size: int, lang: str = "en") -> Record:
    return _Content(predictions, index, title, lang).within(size) | {"title": title}


class _Content:
    def __init__(self, predictions: Predictions, index: Index | None, title: str, lang: str) -> None:
        self._predictions, self._index = predictions, index
        self._tally, self._judge = Tally(known=True), Judge(index, has_links=predictions.has_links)
        self._threshold, vocabularies = Threshold(), Vocabularies()
        self._negated = 0
        for record in predictions:
            self._negated += len(_negated(record))
            self._tally.add(record)
            self._judge.study(record)
            self._threshold.study(record)
            vocabularies.add(record["spans"] if record["gold"] is None else record["gold"], record["spans"])
        if index is None:
            vocabularies.check(title)
        self._mistakes: Counter[Mistake] = Counter()
        for record in predictions if self._judge.labelled else ():
            self._mistakes.update(mistake for _, mistake in self._judge.mistakes(record))
        self._rows = {mistake: row for row, (mistake, _) in enumerate(self._mistakes.most_common())}
        self._discoverer = Discoverer(self._tally, index, lang)
        self._numbers: dict[str, int] = {}
        self._refs: list[list[Any]] = []
        self._size = 0

    def within(self, size: int) -> Record:
        clusters, discovered = self._tally.commonest(), self._discoverer.clusters
        known = [cluster for cluster in clusters if not is_discovered(cluster.id)]
        # In turns, so that a large KB's common entities cannot crowd out the discoveries.
        in_turns = filter(None, chain.from_iterable(zip_longest(discovered, known)))
        errors = self._fitting(self._mistakes.most_common(), self._error, size * _ERRORS_SHARE)
        entities = self._fitting(in_turns, self._entity, size * (_ERRORS_SHARE + _ENTITIES_SHARE))
        kb = kb_names(self._index, size * _KB_SHARE)
        self._size += len(embedded(kb))
        mentions = sum(cluster.mentions for cluster in clusters)
        number_size = len(f"[{mentions + self._mistakes.total()}],")  # the most that a mention takes in `review`
        documents = self._fitting(
            self._predictions,
            lambda record: self._document(record, size * _UNSHOWN_SHARE),
            size,
            lambda document: number_size * len(document[2]),
        )
        error_kinds: Counter[str] = Counter()
        for mistake, count in self._mistakes.items():
            error_kinds[mistake.kind] += count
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
                "mentions": mentions,
                "known": len(known),
                "discovered": len(discovered),
                "labelled": self._judge.labelled,
                "errors": self._mistakes.total(),
                "negated": self._negated,
            },
            "leftOut": " ".join(filter(None, notes)),
            "hasLinks": self._predictions.has_links,
            "hasDocumentIds": self._predictions.has_document_ids,
            "threshold": self._threshold.estimate(),
            "errorKinds": error_kinds,
            "refs": self._refs,
            "entities": entities,
            "errors": errors,
            "documents": documents,
            "review": self._review(documents),
            "kb": kb,
            "digest": self._digest(documents),
        }

    def _review(self, documents: list[list[Any]]) -> list[list[int]]:
        """The groups in the order of review. A mention is given by its position among all that the page holds."""
        numbers: dict[tuple[int, int, int, str | None], int] = {}
        held = ((position, *mention[:3]) for position, document in enumerate(documents) for mention in document[2])
        for number, (position, start, end, ref) in enumerate(held):
            if ref is not None:
                numbers.setdefault((position, start, end, _link(self._refs[ref][0])), number)
        groups = (
            [(place.document, place.start, place.end, _link(group.kb_id)) for place in group.places]
            for group in review_order(islice(self._predictions, len(documents)))
        )
        return list(filter(None, ([numbers[key] for key in keys if key in numbers] for keys in groups)))

    def _digest(self, documents: list[list[Any]]) -> str:
        """What the browser keeps corrections under. Other options for the same texts and links give the same one."""
        digest = blake2b(digest_size=12)
        for id_, text, mentions, *_ in documents:
            links = [
                [start, end, self._refs[ref][0], score] for start, end, ref, score, *_ in mentions if ref is not None
            ]
            digest.update(embedded([id_, text, links]))
        return digest.hexdigest()

    def _fitting(
        self,
        items: Iterable[ItemT],
        pack: Callable[[ItemT], list[Any]],
        limit: float,
        elsewhere: Callable[[list[Any]], int] = lambda _: 0,
    ) -> list[list[Any]]:
        """The first items, until the page's data would pass `limit` bytes. An item may take bytes `elsewhere` too."""
        kept = []
        for item in items:
            refs = len(self._refs)
            packed = pack(item)
            size = self._size + len(embedded([packed, *self._refs[refs:]])) + elsewhere(packed)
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
            name = name or kb_name(self._index, id_)
            self._numbers[id_] = len(self._refs)
            self._refs.append([id_, name and name[:MAX_NAME], *self._details(id_)])
        elif name and self._refs[self._numbers[id_]][1] is None:
            self._refs[self._numbers[id_]][1] = name[:MAX_NAME]
            self._size += len(embedded(name[:MAX_NAME]))
        return self._numbers[id_]

    def _details(self, id_: str) -> list[Any]:
        """The definition and the alternative ids, if the KB has the entity."""
        if self._index is None or (number := self._index.number(id_)) is None:
            return []
        return [self._index.definition(number)[:_MAX_DEFINITION], self._index.alt_ids(number)]

    def _candidates(self, others: list[Candidate], cluster: str) -> list[list[Any]]:
        return [
            [self._ref(candidate.kb_id, candidate.name), rounded(candidate.score, down=is_discovered(cluster))]
            for candidate in others[:_CANDIDATES]
        ]

    def _mistake(self, mistake: Mistake) -> list[Any]:
        return [mistake.kind, [self._ref(id_) for id_ in mistake.gold]]

    def _error(self, counted: tuple[Mistake, int]) -> list[Any]:
        mistake, count = counted
        ref = None if mistake.cluster is None else self._ref(mistake.cluster)
        return [*self._mistake(mistake), mistake.text, ref, count]

    def _entity(self, cluster: TalliedCluster) -> list[Any]:
        discovery = self._discoverer.discovery(cluster) if is_discovered(cluster.id) else None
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
            self._candidates(discovery.nearest, cluster.id) if discovery else [],
            discovery.names.aliases if discovery else [],
        ]

    def _document(self, record: Record, room_for_rest: float) -> list[Any]:
        """Its id, the text that is shown, its mentions, how much is cut, and that rest if there is room for it.

        Last come the positions of the negated mentions among those.
        """
        mentions = sorted(self._mentions(record), key=lambda mention: (mention[0], -mention[1]))
        end = min([_MAX_CHARACTERS, *(mention[0] for mention in islice(mentions, _MAX_MENTIONS, _MAX_MENTIONS + 1))])
        text, rest = record["text"][:end], record["text"][end:]
        shown = [mention for mention in mentions[:_MAX_MENTIONS] if mention[1] <= end]
        places = set(_negated(record))
        negated = [position for position, mention in enumerate(shown) if (mention[0], mention[1]) in places]
        return [record["id"], text, shown, len(rest), rest if len(embedded(rest)) <= room_for_rest else "", negated]

    def _mentions(self, record: Record) -> Iterator[list[Any]]:
        """Start, end, entity, score, runners-up, path (None without `why`) and any mistake, with its row."""
        mistakes = dict(self._judge.mistakes(record)) if self._judge.labelled else {}
        errors = {
            place: [*self._mistake(mistake), self._rows[mistake]]
            for place, mistake in mistakes.items()
            if place[0] <= _MAX_CHARACTERS
        }
        for span in record["spans"]:
            place = span["start"], span["end"]
            if place[0] > _MAX_CHARACTERS:
                continue
            mention = [
                *place,
                self._ref(span["cluster"]),
                rounded(span.get("score")),
                self._candidates(other_candidates(span), span["cluster"]),
                path_of(record, span),
            ]
            yield [*mention, errors[place]] if place in errors else mention
        for place, error in errors.items():
            if mistakes[place].cluster is None:
                yield [*place, None, None, [], None, error]


def _negated(record: Record) -> list[Offsets]:
    return [(span["start"], span["end"]) for span in record["spans"] if span.get("negated") is True]


def _link(id_: str | None) -> str | None:
    return None if id_ is None or is_discovered(id_) else id_


def _left_out(shown: int, total: int, which: str, unit: str) -> str:
    return f"The page holds the {which} {shown:,} of {total:,} {unit}." if shown < total else ""
