"""scispaCy's `CandidateGenerator`, or anything that is called like it, as the source of candidates."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

from ...errors import ClusterlinkError
from ...kb.build import write_index
from ...kb.cache import cached_index
from ...kb.index import Index
from ...kb.search.searcher import Searcher
from ..queries import Query

_FIELDS = ("concept_id", "canonical_name", "aliases", "types", "definition")

logger = logging.getLogger(__name__)


class ScispacyCandidates:
    def __init__(self, generator: Any) -> None:
        if not callable(generator):
            raise ClusterlinkError(
                f"'candidate_generator' is {generator!r:.40}. Give scispaCy's CandidateGenerator: "
                'assign it to the attribute, or name a function that returns it, as {"@misc": NAME}.'
            )
        self.generator = generator
        self.has_kb = hasattr(generator, "kb")
        self._fits: str | None = None

    @cached_property
    def searcher(self) -> Searcher:
        """For the generator's own KB, indexed once and cached by its content. Probabilities need its names."""
        digest = hashlib.sha256()
        for record in self._records():
            digest.update(json.dumps(record).encode())

        def build(target: Path) -> None:
            logger.info("Indexing the candidate generator's KB. This happens once.")
            write_index(self._records(), target)

        return Searcher(cached_index(digest.hexdigest()[:32], build))

    def __call__(
        self, queries: Iterable[Query], k: int, index: Index | None
    ) -> dict[Query, tuple[tuple[str, float], ...]]:
        """Each entity has its best similarity to any of the query's texts. The best come first."""
        if index is not None and self.has_kb:
            self._check_ids(index)
        distinct = dict.fromkeys(queries)
        texts = list(dict.fromkeys(text for query in distinct for text in query.texts))
        found = dict(zip(texts, self.generator(texts, k), strict=True)) if texts else {}
        return {query: _merged(each for text in query.texts for each in found[text]) for query in distinct}

    def _records(self) -> Iterator[dict[str, Any]]:
        entities = self.generator.kb.cui_to_entity.values()
        return ({field: getattr(entity, field) for field in _FIELDS} for entity in entities)

    def _check_ids(self, index: Index) -> None:
        if self._fits == index.fingerprint:
            return
        theirs = self.generator.kb.cui_to_entity
        if not any(id_ in theirs for id_ in index.ids):
            raise ClusterlinkError(
                f"The candidate generator's ids, such as {next(iter(theirs), None)}, are not those of the linker's "
                f"KB, such as {index.ids[0]}. Leave out 'kb' and 'linker_name' to use the generator's own KB."
            )
        self._fits = index.fingerprint


def _merged(candidates: Iterable[Any]) -> tuple[tuple[str, float], ...]:
    best: dict[str, float] = {}
    for candidate in candidates:
        similarity = round(float(max(candidate.similarities)), 4)
        best[candidate.concept_id] = max(similarity, best.get(candidate.concept_id, 0.0))
    return tuple(sorted(best.items(), key=lambda pair: (-pair[1], pair[0])))
