"""How firmly each weight is held at 0, or at its earlier value."""

from dataclasses import dataclass
from typing import NamedTuple

from .regression import Examples, Weights

_OF_ONE_NAME = ("words", "name", "beside")  # the kinds of features that say nothing of any other name
_OF_OTHER_WORDS = ("before", "after", "with after", "near", "beside")  # those that hold a word outside the name
_LEAST_DOCUMENTS = 2  # that have such a word, before the model may hold it
_ENOUGH_DOCUMENTS = 20  # with fewer, what holds for their names says little of others


class Precisions(NamedTuple):
    general: float
    of_words: float
    of_one_name: float


OF_MENTIONS, OF_LINKS = Precisions(2.5, 3.5, 2.0), Precisions(4.0, 1.0, 1.0)


@dataclass(frozen=True)
class Penalties:
    precisions: Precisions
    examples: Examples
    earlier: Weights
    documents: int  # with the earlier ones

    def __call__(self, feature: str) -> float | None:
        """None for a feature that is to have no weight."""
        kind, has_word, _ = feature.partition("=")
        caution = 1 + (_ENOUGH_DOCUMENTS / self.documents) ** 2
        if not has_word:
            return self.precisions.general * caution
        is_rare = self.examples.documents_with(feature) < _LEAST_DOCUMENTS and feature not in self.earlier.values
        if is_rare and kind in _OF_OTHER_WORDS:
            return None
        return self.precisions.of_one_name if kind in _OF_ONE_NAME else self.precisions.of_words * caution
