"""scispaCy's `CandidateGenerator`, or anything that is called like it, as the source of candidates."""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...errors import ClusterlinkError
from ...kb.build import write_index
from ...kb.cache import cached_index
from ...kb.index import Index
from ...kb.knowledge_base import KnowledgeBase
from ...types import ScoredIds
from ..queries import Query

_FIELDS = ("concept_id", "canonical_name", "aliases", "types", "definition")

logger = logging.getLogger(__name__)


class ScispacyGenerator:
    """A generator, and its KB as one of ours if it has any."""

    def __init__(self, generate: Any) -> None:
        if not callable(generate):
            raise ClusterlinkError(
                f"'candidate_generator' is {generate!r:.40}. Give scispaCy's CandidateGenerator: "
                'assign it to the attribute, or name a function that returns it, as {"@misc": NAME}.'
            )
        self.generate = generate
        self.kb = KnowledgeBase(self._indexed) if hasattr(generate, "kb") else None
        self._checked_fingerprint: str | None = None

    def check_ids(self, index: Index) -> None:
        if self.kb is None or self._checked_fingerprint == index.fingerprint:
            return
        theirs = self.generate.kb.cui_to_entity
        if not any(id_ in theirs for id_ in index.ids):
            raise ClusterlinkError(
                f"The candidate generator's ids, such as {next(iter(theirs), None)}, are not those of the linker's "
                f"KB, such as {index.ids[0]}. Leave out 'kb' and 'linker_name' to use the generator's own KB."
            )
        self._checked_fingerprint = index.fingerprint

    def _indexed(self) -> Index:
        """The generator's KB, indexed once and cached by its content. Probabilities need its names."""
        digest = hashlib.sha256()
        for record in self._records():
            digest.update(json.dumps(record).encode())

        def build(target: Path) -> None:
            logger.info("Indexing the candidate generator's KB. This happens once.")
            write_index(self._records(), target)

        return cached_index(digest.hexdigest()[:32], build)

    def _records(self) -> Iterator[dict[str, Any]]:
        entities = self.generate.kb.cui_to_entity.values()
        return ({field: getattr(entity, field) for field in _FIELDS} for entity in entities)


@dataclass(frozen=True)
class ScispacySource:
    """Gives each entity its best similarity to any of a query's texts."""

    generator: ScispacyGenerator
    k: int
    kb: KnowledgeBase | None  # the linker's

    def candidates(self, queries: Sequence[Query]) -> list[ScoredIds]:
        if self.kb is not None:
            self.generator.check_ids(self.kb.index)
        texts = list(dict.fromkeys(text for query in queries for text in query.texts))
        by_text = dict(zip(texts, self.generator.generate(texts, self.k), strict=True))
        return [_best_first(candidate for text in query.texts for candidate in by_text[text]) for query in queries]


def _best_first(candidates: Iterable[Any]) -> ScoredIds:
    best: dict[str, float] = {}
    for candidate in candidates:
        similarity = round(float(max(candidate.similarities)), 4)
        best[candidate.concept_id] = max(similarity, best.get(candidate.concept_id, 0.0))
    return tuple(sorted(best.items(), key=lambda pair: (-pair[1], pair[0])))
