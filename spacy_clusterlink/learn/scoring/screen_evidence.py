"""All that is known of a document's candidates without a cross-encoder."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import scipy  # which loads its slow submodules only when they are used

from ...kb.search.lexicon import Lexicon
from ...linking.calibration import Calibration, logit
from ...linking.entity_affinity import EntityAffinity, Shortlist, presence_features
from ...linking.queries import Query
from ...types import Array
from ..labelled_names import Counts, LabelledNames
from ..labels import Labelled
from .recipe import Sources

if TYPE_CHECKING:
    from ..neural.name_space import NameSpace


class Evidence(NamedTuple):
    """For the mentions that have one query."""

    members: list[int]
    shortlist: Shortlist | None
    untrained: Array  # the logits before any fitting


class Weighed(NamedTuple):
    shortlist: Shortlist
    untrained: Array


class EvidenceGatherer:
    def __init__(self, lexicon: Lexicon, calibration: Calibration, names: LabelledNames) -> None:
        self.calibration, self.names = calibration, names
        self._index, self._affinity = lexicon.index, EntityAffinity(lexicon, calibration)
        self._name_vectors: tuple[NameSpace, Array] | None = None

    def __call__(self, sources: Sources, document: Labelled, *, hide_own_labels: bool) -> list[Evidence]:
        groups: dict[Query, list[int]] = {}
        for member, query in enumerate(document.queries):
            groups.setdefault(query, []).append(member)
        counts = self.names.counts_without(document) if hide_own_labels else None
        found, abbreviated = sources.widened(list(groups))
        weighed = self.weighed(document.text, list(groups), found, abbreviated, counts, sources.dense)
        return [
            Evidence(members, *each) if each else Evidence(members, None, np.zeros(0))
            for members, each in zip(groups.values(), weighed, strict=True)
        ]

    def weighed(
        self,
        text: str,
        queries: Sequence[Query],
        found: Sequence[Array],
        abbreviated: Sequence[Sequence[int]],
        counts: Counts | None = None,
        dense: "NameSpace | None" = None,
    ) -> list[Weighed | None]:
        """For one document's queries, the entities that were `found` and those that the labelled names propose."""
        counts = counts or self.names.counts
        likenesses = [self.names.likeness(query, counts, self._cosines(query, dense)) for query in queries]
        proposed = [self._allowed(self.names.proposed(each), q) for q, each in zip(queries, likenesses, strict=True)]
        candidates = [np.concatenate(parts) for parts in zip(found, proposed, strict=True)]
        favoured = [(*labelled, *short) for labelled, short in zip(proposed, abbreviated, strict=True)]
        shortlists = self._affinity.evidence([(text, len(queries))], queries, candidates, dense, favoured)
        weighed: list[Weighed | None] = []
        for shortlist, likeness in zip(shortlists, likenesses, strict=True):
            if shortlist is None:
                weighed.append(None)
            else:
                of_labels = self.names.evidence(likeness, counts, shortlist.entities)
                logits = _with_labels(self._logits(shortlist), of_labels["label_same_share"])
                weighed.append(Weighed(shortlist.with_features(of_labels), logits))
        return weighed

    def _cosines(self, query: Query, dense: "NameSpace | None") -> Array | None:
        if dense is None:
            return None
        if self._name_vectors is None or self._name_vectors[0] is not dense:
            self._name_vectors = dense, dense.embedder(self.names.names)
        return self._name_vectors[1] @ dense.encoded(query.texts)[0]

    def _allowed(self, entities: Array, query: Query) -> Array:
        return entities if query.types is None else entities[self._index.entities_of_types(query.types)[entities]]

    def _logits(self, shortlist: Shortlist) -> Array:
        logits = shortlist.logits(self.calibration.choice)
        presence = logit(self.calibration.presence, presence_features(shortlist, logits))
        return logits - np.logaddexp.reduce(logits) + presence


def _with_labels(logits: Array, shares: Array) -> Array:
    """Add the odds of the name's own labels. In a corpus where no name recurs, their worth could not be learned."""
    return np.logaddexp(logits, scipy.special.logit(shares))
