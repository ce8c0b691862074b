"""A trained name encoder as a source of candidates."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..linking.queries import Query
from ..types import ScoredIds

if TYPE_CHECKING:
    from .neural.name_space import NameSpace

_BELOW_EXACT = 0.99


@dataclass(frozen=True)
class DenseSource:
    space: "NameSpace"

    def candidates(self, queries: Sequence[Query]) -> list[ScoredIds]:
        from .neural.threads import one_thread

        with one_thread():
            nearest = self.space.nearest.many(queries)
        candidates = []
        for entities, cosines in nearest:
            scores = cosines.astype(float).clip(0, _BELOW_EXACT).round(4).tolist()
            candidates.append(tuple(zip(self.space.index.ids.take(entities), scores, strict=True)))
        return candidates
