"""The weights that turn a proposal's evidence into a probability. `benchmarks/calibrate_finder.py` fits them."""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

Features = dict[str, float]

FILE_NAME = "weights.json"


class FinderWeights(NamedTuple):
    """A name is weighed by `term` and by `proper`, in proportion to how likely it is to be a proper name."""

    term: Mapping[str, float]
    proper: Mapping[str, float]
    link: Mapping[str, float]  # for whether the linker then picks the right bearer of the name

    def logits(self, features: Features) -> tuple[float, float]:
        as_term = as_proper = 0.0
        term, proper = self.term, self.proper
        for name, value in features.items():
            if value and name in term:
                as_term += term[name] * value
                as_proper += proper[name] * value
        return as_term, as_proper

    def contributions(self, features: Features, properness: float) -> Features:
        return {
            name: value * (self.term[name] + properness * (self.proper[name] - self.term[name]))
            for name, value in features.items()
            if name in self.term
        }


@cache
def default_weights() -> FinderWeights:
    return FinderWeights(**json.loads(files(__package__).joinpath(FILE_NAME).read_bytes()))


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(min(-logit, 700)))
