"""How likely an entity is to be meant, before any text is read."""

from functools import cached_property

import numpy as np

from ..kb.index import Index
from ..types import Array

_SAMPLE = 100_000  # entities that show the KB's scale
_WIDEST = 12.0  # the most that a log popularity may differ from the usual one
LEAST_PRIOR = 0.002


class Priors:
    def __init__(self, index: Index) -> None:
        self._index = index

    @cached_property
    def _scale(self) -> tuple[float, float, float] | None:
        """Popularities that count as none, as unknown and as usual. They make the KB's own unit irrelevant."""
        popularity = self._index.exact_popularity
        sample = popularity[:: len(popularity) // _SAMPLE + 1]
        if not (sample > 0).any():
            sample = popularity
        if not len(positive := sample[sample > 0]):
            return None
        least, low, usual = np.quantile(positive, [0.02, 0.25, 0.5], method="lower")
        # Where few entities have a popularity, it is the known ones that do.
        return least / 4, low if len(positive) > len(sample) / 2 else least / 2, usual

    @property
    def has_popularity(self) -> bool:
        return self._scale is not None

    def popularity(self, entities: Array) -> Array:
        """The logarithm of each entity's popularity over the KB's usual one, or 0 if the KB gives none."""
        if self._scale is None:
            return np.zeros(len(entities), np.float32)
        none, unknown, usual = self._scale
        given = np.nan_to_num(self._index.exact_popularity[entities], nan=unknown)
        return np.log(np.maximum(given, none) / usual).clip(-_WIDEST, _WIDEST).astype(np.float32)

    def of_names(self, names: Array) -> Array:
        """The logarithm of the probability that a name means its entity, or NaN where the KB does not say."""
        priors = self._index.exact_priors
        return np.log(priors[names] + LEAST_PRIOR) if len(priors) else np.full(len(names), np.nan)

    def ranked(self, entities: Array) -> Array:
        """The most popular first, or else those with the most names and children. Ties go to the earlier."""
        if self.has_popularity:
            standing = self.popularity(entities)
        else:
            first_names, children = self._index.entity_names, self._index.child_counts
            standing = first_names[entities + 1] - first_names[entities] + (children[entities] if len(children) else 0)
        return entities[np.argsort(-standing, kind="stable")]
