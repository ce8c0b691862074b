"""The coefficients that turn evidence into probabilities. `benchmarks/calibrate.py` fits them."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from scipy.special import expit

Coefficients = Mapping[str, float]


class Calibration(NamedTuple):
    choice: Coefficients  # which candidate is right, if one is
    presence: Coefficients  # whether one is
    coreference: Coefficients  # whether two mentions mean one entity


@cache
def default_calibration() -> Calibration:
    return Calibration(**json.loads(files(__package__).joinpath("calibration.json").read_bytes()))


def weighted_sum(coefficients: Coefficients, features: Mapping[str, Any]) -> Any:
    return sum(coefficients.get(name, 0.0) * values for name, values in features.items())


def probability(coefficients: Coefficients, features: Mapping[str, Any]) -> float:
    return float(expit(coefficients.get("bias", 0.0) + weighted_sum(coefficients, features)))
