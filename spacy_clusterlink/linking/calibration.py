"""The coefficients that turn evidence into probabilities. `benchmarks/calibrate.py` fits them."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from cython.cimports.libc.math import exp, log

Coefficients = Mapping[str, float]

_SUREST = 0.997


class Calibration(NamedTuple):
    choice: Coefficients  # which candidate is right, if one is
    presence: Coefficients  # whether one is
    coreference: Coefficients  # whether two mentions mean one entity
    link: Coefficients  # whether a cluster's link is right


def default_calibration(dense: bool = False) -> Calibration:
    """`dense` is for when a name encoder adds its evidence."""
    return _read(file_name(dense))


@cache
def _read(name: str) -> Calibration:
    return Calibration(**json.loads(files(__package__).joinpath(name).read_bytes()))


def file_name(dense: bool) -> str:
    return "calibration-dense.json" if dense else "calibration.json"


def weighed(coefficients: Coefficients, features: Mapping[str, Any]) -> float:
    total: float = 0.0
    for name, value in features.items():
        if value:
            total += float(coefficients.get(name, 0.0)) * float(value)
    return total


def logit(coefficients: Coefficients, features: Mapping[str, Any]) -> float:
    return coefficients.get("bias", 0.0) + weighed(coefficients, features)


def probability(coefficients: Coefficients, features: Mapping[str, Any]) -> float:
    return 1 / (1 + exp(min(-float(logit(coefficients, features)), 700.0)))


def logit_of(probability: float, surest: float = _SUREST) -> float:
    probability = min(max(probability, 1 - surest), surest)
    return log(probability / (1 - probability))
