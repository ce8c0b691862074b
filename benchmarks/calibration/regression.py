"""Penalised regression by Newton's method. scikit-learn has neither bounds nor a softmax over lists of any length."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from scipy.optimize import lsq_linear
from scipy.sparse import csr_matrix
from scipy.special import expit

from . import limits

PENALTY = 1.0
_TOLERANCE = 0.01  # of the loss
_NEGLIGIBLE = 1e-3  # a probability that adds nothing to the curvature

# For some coefficients: the loss, and a function that gives its slope and curvature.
Loss = Callable[[Any], tuple[float, Callable[[], tuple[Any, Any]]]]


def softmax_loss(features: Any, owners: Any, right: Any, weights: Any) -> Loss:
    """Rows with one owner are the options of a choice. Several may be right."""

    def loss(coefficients: Any) -> tuple[float, Callable[[], tuple[Any, Any]]]:
        odds = np.exp((features @ coefficients.astype(np.float32)).astype(float))
        total, of_right = np.bincount(owners, odds), np.bincount(owners, odds * right)

        def derivatives() -> tuple[Any, Any]:
            shares = odds / total[owners]
            slope = ((shares - odds * right / of_right[owners]) * weights[owners]).astype(np.float32) @ features
            means = csr_matrix((shares.astype(np.float32), (owners, np.arange(len(owners))))) @ features
            rows = np.flatnonzero(shares > _NEGLIGIBLE)
            spread = (features[rows] - means[owners[rows]]) * np.sqrt(shares * weights[owners])[rows, None]
            return slope, spread.T @ spread

        return weights @ np.log(total / of_right), derivatives

    return loss


def logistic_loss(features: Any, labels: Any, weights: Any) -> Loss:
    def loss(coefficients: Any) -> tuple[float, Callable[[], tuple[Any, Any]]]:
        logits = features @ coefficients

        def derivatives() -> tuple[Any, Any]:
            p = expit(logits)
            return weights * (p - labels) @ features, (features.T * (weights * p * (1 - p))) @ features

        return weights @ (np.logaddexp(0, logits) - labels * logits), derivatives

    return loss


def minimized(loss: Loss, names: Sequence[str], known: dict[str, float], start: dict[str, float]) -> dict[str, float]:
    """The best coefficients within the bounds that `limits` and `known` give."""
    lower, upper = np.array([limits.bounds(name, known) for name in names]).T
    best = np.array([start.get(name, 0.0) for name in names]).clip(lower, upper)
    (value, derivatives), gain = loss(best), np.inf
    while gain > _TOLERANCE:
        slope, curvature = derivatives()
        root = np.linalg.cholesky(curvature + 2 * PENALTY * np.eye(len(best)))
        target = -np.linalg.solve(root, slope + 2 * PENALTY * best)
        step = lsq_linear(root.T, target, (lower - best, upper - best), method="bvls").x
        before, gain = value + PENALTY * best @ best, -np.inf
        while not gain >= -_TOLERANCE:
            tried, step = (best + step).clip(lower, upper), step / 2
            value, derivatives = loss(tried)
            gain = before - value - PENALTY * tried @ tried
        best = tried
    return {name: round(float(value), 2) + 0.0 for name, value in zip(names, best, strict=True)}
