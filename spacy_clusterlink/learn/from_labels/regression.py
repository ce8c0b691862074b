"""Changes to the shipped model's logits, fitted so that few labels change little."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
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


class Option(NamedTuple):
    features: Mapping[str, float]
    logit: float  # before any change
    is_right: bool


class Examples:
    """Labelled choices among options, which are gathered one choice at a time."""

    def __init__(self) -> None:
        self._columns: dict[str, int] = {}
        self._indices, self._values, self._rows = array("i"), array("d"), array("q", [0])
        self._logits, self._right, self._offsets, self._weights = array("d"), array("b"), array("q", [0]), array("d")
        self._spread, self._counted = Counter[int](), 0

    def add(self, options: Iterable[Option], weight: float) -> None:
        """If no option is right, the answer is "none of these"."""
        columns = self._columns
        for features, logit, is_right in options:
            self._indices.extend([columns.setdefault(name, len(columns)) for name in features])
            self._values.extend(features.values())
            self._rows.append(len(self._values))
            self._logits.append(logit)
            self._right.append(is_right)
        self._offsets.append(len(self._logits))
        self._weights.append(weight)

    def end_document(self) -> None:
        self._spread.update(set(self._indices[self._counted :]))
        self._counted = len(self._indices)

    def documents_with(self, feature: str) -> int:
        return self._spread[self._columns[feature]]

    def fitted(self, earlier: Weights, penalty: Callable[[str], float | None]) -> Weights:
        """The likeliest weights, under a Gaussian around the earlier ones. A feature with no penalty is left out."""
        penalties = {name: each for name in self._columns if (each := penalty(name)) is not None}
        if not (penalties and self._weights):
            return earlier
        table = scipy.sparse.csr_matrix(
            (self._values, self._indices, self._rows), (len(self._logits), len(self._columns))
        )
        features = table[:, [self._columns[name] for name in penalties]]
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
