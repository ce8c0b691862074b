"""The weights that turn a proposal's evidence into a probability. `benchmarks/calibrate_finder.py` fits them."""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ..calibration import weighed

Features = dict[str, float]

FILE_NAME = "weights.json"


class FinderWeights(NamedTuple):
    """A name is weighed by `term` and by `proper`, in proportion to how likely it is to be a proper name."""

    term: Mapping[str, float]
    proper: Mapping[str, float]
    link: Mapping[str, float]  # for whether the linker then picks the right bearer of the name

    def logits(self, features: Features) -> tuple[float, float]:
        return weighed(self.term, features), weighed(self.proper, features)

    def logit(self, features: Features, properness: float) -> float:
        if 0 < properness < 1:
            return blend(self.logits(features), properness)
        return weighed(self.proper if properness else self.term, features)

    def contributions(self, features: Features, properness: float) -> Features:
        term, proper = self.term, self.proper
        return {
            name: value * (term[name] + properness * (proper[name] - term[name]))
            for name, value in features.items()
            if name in term
        }


@cache
def default_weights() -> FinderWeights:
    return FinderWeights(**json.loads(files(__package__).joinpath(FILE_NAME).read_bytes()))


def blend(logits: tuple[float, float], properness: float) -> float:
    return logits[0] + properness * (logits[1] - logits[0])


def sigmoid(logit: float) -> float:
    return 1 / (1 + math.exp(-logit)) if logit > -700 else 0.0
