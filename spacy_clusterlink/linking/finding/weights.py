"""The weights that turn a proposal's evidence into a probability. `benchmarks/calibrate_finder.py` fits them."""

import json
import sys
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import cython
from cython.cimports.libc.math import exp, fabs, rint
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.linking.finding.weights import Ranking

Features = dict[str, float]

FILE_NAME = "weights.json"

_REASONS = cython.declare(int64, 3)  # on each side
_SLIGHT = cython.declare(cython.double, 0.15)  # log-odds


class FinderWeights(NamedTuple):
    """A name is weighed by `term` and by `proper`, in proportion to how likely it is to be a proper name."""

    term: Mapping[str, float]
    proper: Mapping[str, float]
    link: Mapping[str, float]  # for whether the linker then picks the right bearer of the name


@cache
def default_weights() -> FinderWeights:
    return FinderWeights(**json.loads(files(__package__).joinpath(FILE_NAME).read_bytes()))


@cython.final
@cython.cclass
class Weigher:
    def __init__(self, weights: FinderWeights) -> None:
        self._term, self._proper = _interned(weights.term), _interned(weights.proper)

    def logits(self, features: dict) -> tuple:
        """For a term, and for a proper name."""
        return _weighed(self._term, features), _weighed(self._proper, features)

    def logit(self, features: dict, properness: float) -> float:
        if 0 < properness < 1:
            return blend(self.logits(features), properness)
        return _weighed(self._proper if properness else self._term, features)

    def reasons(self, features: dict, properness: float, learned: dict) -> tuple:
        """The features that weigh most for it and against it, each with its log-odds, the highest first."""
        names: list = []
        ranking = cython.declare(Ranking)
        ranking.size = 0
        for name, value in features.items():
            if name != "bias" and (found := self._term.get(name)) is not None:
                weight: float = found
                if properness:
                    weight += properness * (float(self._proper[name]) - weight)
                _rank(cython.address(ranking), len(names), float(value) * weight)
                names.append(name)
        for name, value in (learned or {}).items():
            _rank(cython.address(ranking), len(names), value)
            names.append(name)
        reasons = []
        for at in range(ranking.size):
            if fabs(ranking.weights[at]) > _SLIGHT:
                reasons.append((names[ranking.numbers[at]], rounded(ranking.weights[at], 1)))
        return tuple(reasons)


@cython.cfunc
def _rank(ranking: cython.pointer[Ranking], number: int64, weight: float) -> cython.void:
    """Put a weight in its place, and drop the middle one if there are then too many."""
    at: int64 = ranking.size
    while at and ranking.weights[at - 1] < weight:
        ranking.numbers[at], ranking.weights[at] = ranking.numbers[at - 1], ranking.weights[at - 1]
        at -= 1
    ranking.numbers[at], ranking.weights[at] = number, weight
    if ranking.size < 2 * _REASONS:
        ranking.size += 1
    else:
        for at in range(_REASONS, 2 * _REASONS):
            ranking.numbers[at], ranking.weights[at] = ranking.numbers[at + 1], ranking.weights[at + 1]


@cython.cfunc
def _interned(weights: Mapping[str, float]) -> dict:
    """With the very strings that name the features in the code, which are then found without being compared."""
    return {sys.intern(name): weight for name, weight in weights.items()}


@cython.cfunc
def _weighed(weights: dict, features: dict) -> float:
    total: float = 0.0
    for name, value in features.items():
        if (weight := weights.get(name)) is not None:
            total += float(weight) * float(value)
    return total


def blend(logits: tuple, properness: float) -> float:
    term: float = logits[0]
    return term + properness * (float(logits[1]) - term)


def sigmoid(logit: float) -> float:
    return 1 / (1 + exp(-logit)) if logit > -700 else 0.0


def rounded(value: float, places: int64) -> float:
    """Python's `round` goes by way of a string, which only a near tie needs."""
    scale: float = 1.0
    for _ in range(places):
        scale *= 10
    whole = rint(value * scale)
    return whole / scale if fabs(value * scale - whole) < 0.499 else round(cython.cast(object, value), places)
