"""Training mentions as names of their entities, and their counts as a prior."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import csc_matrix

from ..kb.search.lexicon import Lexicon
from ..kb.storage import offsets_of, owners, positions, top
from ..linking.queries import Origin, Query
from ..text.normalize import name_words
from ..types import Array
from .labels import Labelled

Label = tuple[str, int]  # a name and its entity

_PROPOSED = 4  # entities, by each kind of likeness
_SHARPNESS = 10  # of the neighbours' vote


def labels_of(document: Labelled) -> set[Label]:
    """An abbreviation counts both as written and spelled out."""
    return {
        (name, entity)
        for query, gold in zip(document.queries, document.gold, strict=True)
        for name, origin in query.forms
        if gold and name and origin <= Origin.UNEXPANDED
        for entity in gold.entities
    }


class Counts(NamedTuple):
    """In how many documents each label occurs, and each label's entity."""

    of_labels: Array
    of_entities: Array


class Likeness(NamedTuple):
    """How a query compares with each label's name. A label with a count of 0 is like nothing."""

    same: Array
    same_as_other_form: Array
    trigrams: Array
    dense: Array | None


class LabelledNames:
    def __init__(self, lexicon: Lexicon, rows: Sequence[tuple[str, int, int, int]]) -> None:
        """A row is a name, an entity, and the two counts. The rows are in the order of their entities."""
        self._lexicon, self._rows = lexicon, rows
        self.names = [row[0] for row in rows]
        self._entities, *counts = np.array([row[1:] for row in rows], np.int64).reshape(-1, 3).T
        self.counts = Counts(*counts)
        self._row_of = {row[:2]: number for number, row in enumerate(rows)}
        self._by_words: dict[tuple[str, ...], list[int]] = {}
        for number, name in enumerate(self.names):
            self._by_words.setdefault(_key(name), []).append(number)
        keys, weights = zip(*map(lexicon.trigram_vector, self.names or ["?"]), strict=True)
        self._keys, columns = np.unique(np.concatenate(keys), return_inverse=True)
        vectors = csc_matrix((np.concatenate(weights), (owners(offsets_of(list(map(len, keys)))), columns)))
        self._vectors = vectors[: len(rows)]

    @classmethod
    def gathered(cls, lexicon: Lexicon, documents: Iterable[Labelled]) -> Self:
        labels: Counter[Label] = Counter()
        entities: Counter[int] = Counter()
        for own in map(labels_of, documents):
            labels.update(own)
            entities.update({entity for _, entity in own})
        ordered = sorted(labels, key=lambda label: label[::-1])
        return cls(lexicon, [(*label, labels[label], entities[label[1]]) for label in ordered])

    def to_bytes(self) -> bytes:
        return json.dumps(self._rows).encode()

    @classmethod
    def from_bytes(cls, lexicon: Lexicon, content: bytes) -> Self:
        return cls(lexicon, list(map(tuple, json.loads(content))))

    def counts_without(self, document: Labelled) -> Counts:
        """What a training document may see. With its own labels, each of its mentions would be an exact match."""
        own = [self._row_of[label] for label in labels_of(document) if label in self._row_of]
        of_labels: Array = self.counts.of_labels - np.isin(np.arange(len(self._rows)), own)
        return Counts(of_labels, self.counts.of_entities - np.isin(self._entities, self._entities[own]))

    def likeness(self, query: Query, counts: Counts, cosines: Array | None) -> Likeness:
        """`cosines` are the name encoder's, of the query with each of `names`."""
        same = np.zeros((2, len(self._rows)))
        for form, text in enumerate(query.texts):
            rows = self._by_words.get(_key(text), [])
            same[min(form, 1), rows] = counts.of_labels[rows]
        keys, weights = self._lexicon.trigram_vector(query.name or "?")
        columns = positions(self._keys, keys)
        trigrams = self._vectors[:, columns[columns >= 0]] @ weights[columns >= 0]
        visible = counts.of_labels > 0
        return Likeness(same[0], same[1], trigrams * visible, None if cosines is None else cosines.clip(0) * visible)

    def proposed(self, likeness: Likeness) -> Array:
        """The entities of the likest names."""
        is_same = likeness.same + likeness.same_as_other_form > 0
        rows = np.flatnonzero(is_same).tolist()
        for cosines in (each for each in (likeness.trigrams, likeness.dense) if each is not None):
            best = top(cosines, 10 * _PROPOSED)
            best = best[cosines[best] > 0]
            rows += best[np.sort(np.unique(self._entities[best], return_index=True)[1])[:_PROPOSED]].tolist()
        return self._entities[rows]

    def evidence(self, likeness: Likeness, counts: Counts, entities: Array) -> dict[str, Array]:
        starts, ends = (self._entities.searchsorted(entities, side) for side in ("left", "right"))
        bounds = np.stack([starts, ends], axis=1).ravel()

        def over_labels(reduction: np.ufunc, values: Array) -> Array:
            return reduction.reduceat(np.append(values, 0), bounds)[::2] * (ends > starts)

        documents = over_labels(np.maximum, counts.of_entities)
        same, other_form = over_labels(np.add, likeness.same), over_labels(np.add, likeness.same_as_other_form)
        trigrams = over_labels(np.maximum, likeness.trigrams)
        features = {
            "label_documents": np.log1p(documents),
            "label_entity_seen": documents > 0,
            "label_same": same > 0,
            "label_same_documents": np.log1p(same),
            "label_same_share": same / (same.sum() + 0.5),
            "label_same_elsewhere": (same == 0) * np.log1p(same.sum()),
            "label_other_form_share": other_form / (other_form.sum() + 0.5),
            "label_trigrams": 3 * trigrams,
            "label_trigrams_cubed": 3 * trigrams**3,
        }
        if likeness.dense is not None:
            dense, votes = over_labels(np.maximum, likeness.dense), np.expm1(_SHARPNESS * likeness.dense)
            vote = np.sqrt(over_labels(np.add, votes) / (votes.sum() + 1))
            features |= {"label_dense": 3 * dense, "label_dense_cubed": 3 * dense**3, "label_dense_vote": 3 * vote}
        return features


def _key(name: str) -> tuple[str, ...]:
    return tuple(sorted(name_words(name)))
