"""Choose a stream's threshold on labelled documents."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache

from ..errors import bad_input
from ..streaming.clustering.clusters import Entry
from ..streaming.clustering.ids import last_values
from ..streaming.clustering.spanning_tree import SpanningTree
from ..streaming.records import Annotated, unlinked_mentions
from ..streaming.stream import Stream
from .metrics.coreference import Overlap

_GRID = (0.2, 0.4, 0.5, 0.6, 0.7, 0.75, 0.8, 0.85, 0.9, 0.95, 0.99)
_REFINEMENTS = (0.04, 0.02, 0.01)
_BISECTIONS = 10


class DevStream:
    """Labelled documents, encoded once. Each threshold is tried on them from an empty state, with merges applied."""

    def __init__(self, like: Stream, documents: Iterable[Annotated], source: str) -> None:
        self._stream = like.restarted()
        self._documents: list[tuple[list[Entry], list[int]]] = []  # entries, and the places of the labelled spans
        self._gold: list[str] = []
        for annotated in documents:
            spans, mentions, earlier = unlinked_mentions(annotated, like.settings.numeric)
            entries, places = self._stream.encode(annotated[0]["text"], mentions, earlier)
            labelled = [(span, place) for span, place in zip(spans, places, strict=True) if span.get("kb_ids")]
            self._documents.append((entries, [place for _, place in labelled]))
            self._gold += [str(span["kb_ids"][0]) for span, _ in labelled]
        if len(set(self._gold)) == len(self._gold):
            fault = "no two unlinked spans share a gold id, so there is nothing to tune on"
            raise bad_input(source, None, fault, "Give spans their 'kb_ids'")
        self._tree = self._spanning_tree()
        self.clusters, self.conll = cache(self._clusters), cache(self._conll)

    def _spanning_tree(self) -> SpanningTree | None:
        """With dense vectors, one run compares all pairs anyway, and at a low threshold it is very slow."""
        settings, vectors = self._stream.settings, [entry.vector for each, _ in self._documents for entry in each]
        fits = settings.limit is None or len(vectors) <= settings.limit
        is_dense = any(block.features is None for block in vectors[0])
        return SpanningTree(vectors) if settings.algorithm == "greedy" and fits and is_dense else None

    def _clusters(self, threshold: float) -> list[str]:
        stream = Stream(replace(self._stream.settings, threshold=threshold), self._stream.encoder)
        ids: list[str] = []
        if self._tree:
            numbers, first = self._tree.clusters(stream.algorithm.threshold), 0
            for entries, places in self._documents:
                ids += [str(numbers[first + place]) for place in places]
                first += len(entries)
            return ids
        merges = []
        for entries, places in self._documents:
            result = stream.add_entries(entries)
            ids += [result.clusters[place] for place in places]
            merges.append(result.merged)
        last = last_values(merges)
        return [last.get(id_, id_) for id_ in ids]

    def _conll(self, threshold: float) -> float:
        return Overlap(self._gold, self.clusters(threshold)).conll()

    def best_f1(self) -> float:
        """A coarse grid, then smaller steps around the best. Ties go to the threshold nearest the default."""
        default = self._stream.encoder.default_threshold

        def best(thresholds: Iterable[float]) -> float:
            return max(thresholds, key=lambda each: (round(self.conll(each), 9), -abs(each - default)))

        chosen = best((default, *_GRID))
        for step in _REFINEMENTS:
            chosen = best(round(min(max(chosen + change, 0.0), 1.0), 2) for change in (0, -step, step))
        return chosen

    def matching_count(self) -> float:
        """The paper's criterion: bisect until there are as many clusters as entities."""
        low, high, excess = 0.0, 1.0, {}
        for _ in range(_BISECTIONS):
            middle = round((low + high) / 2, 3)
            excess[middle] = len(set(self.clusters(middle))) - len(set(self._gold))
            if not excess[middle]:
                break
            low, high = (low, middle) if excess[middle] > 0 else (middle, high)
        return min(excess, key=lambda threshold: abs(excess[threshold]))
