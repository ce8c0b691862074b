"""Changes to the shipped model's logits, fitted so that few labels change little."""

from array import array
from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np
import scipy  # which loads its slow submodules only when they are used

from ...kb.storage import owners
from ...types import Array
from ..scoring.losses import Decisions

_MOST_STEPS = 200
_SLIGHT = 0.003  # a weight that is not worth keeping


class Weights(NamedTuple):
    """Each feature's weight, and the curvature that the labels so far gave it. Later labels move a firm one less."""

    values: Mapping[str, float] = {}
    firmness: Mapping[str, float] = {}


class Examples:
    """Labelled choices among options, which are gathered one choice at a time."""

    def __init__(self) -> None:
        self.columns: dict[str, int] = {}
        self._indices, self._values, self._rows = array("i"), array("d"), array("q", [0])
        self._logits, self._right, self._offsets, self._weights = array("d"), array("b"), array("q", [0]), array("d")

    def __len__(self) -> int:
        return len(self._weights)

    def add_option(self, features: Mapping[str, float], logit: float, is_right: bool) -> None:
        columns = self.columns
        self._indices.extend([columns.setdefault(name, len(columns)) for name in features])
        self._values.extend(features.values())
        self._rows.append(len(self._values))
        self._logits.append(logit)
        self._right.append(is_right)

    def add_options(self, names: tuple[str, ...], values: Array, logits: Array, right: Array) -> None:
        """`values` has a row for each option."""
        numbers = np.array([self.columns.setdefault(name, len(self.columns)) for name in names], np.int32)
        options, features = values.nonzero()
        ends = len(self._values) + np.bincount(options, minlength=len(values)).cumsum()
        self._indices.frombytes(numbers[features].tobytes())
        self._values.frombytes(values[options, features].astype(float).tobytes())
        self._rows.extend(ends.tolist())
        self._logits.extend(logits.tolist())
        self._right.extend(right.tolist())

    def end_choice(self, weight: float) -> None:
        self._offsets.append(len(self._logits))
        self._weights.append(weight)

    def fitted(self, earlier: Weights, penalty: Callable[[str], float | None]) -> Weights:
        """The likeliest weights, under a Gaussian around the earlier ones. A feature with no penalty is left out."""
        penalties = {name: each for name in self.columns if (each := penalty(name)) is not None}
        if not (penalties and len(self)):
            return earlier
        table = scipy.sparse.csr_matrix(
            (self._values, self._indices, self._rows), (len(self._logits), len(self.columns))
        )
        features = table[:, [self.columns[name] for name in penalties]]
        turned, squared = features.T.tocsr(), features.multiply(features).T.tocsr()
        decisions = Decisions(np.array(self._offsets), np.array(self._right, bool), np.array(self._weights))
        start = np.array([earlier.values.get(name, 0.0) for name in penalties])
        before = np.array([earlier.firmness.get(name, 0.0) for name in penalties])
        precision, logits = before + list(penalties.values()), np.array(self._logits) + features @ start
        # Each weight is measured in units that give the loss about the same curvature in all directions.
        units = 1 / np.sqrt(precision + squared @ _curvatures(decisions, logits))

        def loss(scaled: Array) -> tuple[float, Array]:
            change = scaled * units
            value, slopes = decisions.loss(logits + features @ change)
            return value + precision @ change**2 / 2, (turned @ slopes + precision * change) * units

        options = {"maxiter": _MOST_STEPS, "ftol": 1e-6}
        change = scipy.optimize.minimize(loss, 0 * start, jac=True, method="L-BFGS-B", options=options).x * units
        firmness = before + squared @ _curvatures(decisions, logits + features @ change)
        rows = zip(penalties, (start + change).round(4).tolist(), firmness.round(3).tolist(), strict=True)
        kept = [row for row in rows if abs(row[1]) > _SLIGHT or row[0] in earlier.values]
        return Weights(
            {**earlier.values, **{name: value for name, value, _ in kept}},
            {**earlier.firmness, **{name: firm for name, _, firm in kept}},
        )


def _curvatures(decisions: Decisions, logits: Array) -> Array:
    owner = owners(decisions.offsets)
    shares = np.exp(logits - np.logaddexp(np.logaddexp.reduceat(logits, decisions.offsets[:-1]), 0)[owner])
    return shares * (1 - shares) * decisions.weights[owner]
