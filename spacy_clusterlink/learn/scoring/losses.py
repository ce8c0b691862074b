"""Losses over logits. Each gives its value and its gradient."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import scipy  # which loads its slow submodules only when they are used

from ...kb.storage import offsets_of, owners, row_items
from ...types import Array


def triplet_loss(logits: Array, positives: int, margin: float) -> tuple[float, Array]:
    """Σ max(0, σ(n) − σ(p) + margin) over every positive p and negative n of one anchor. The positives come first."""
    affinities = scipy.special.expit(logits)
    gaps = affinities[positives:] - affinities[:positives, None] + margin
    slopes = np.concatenate([-(gaps > 0).sum(axis=1), (gaps > 0).sum(axis=0)])
    return float(gaps.clip(0).sum()), slopes * affinities * (1 - affinities)


def probabilities(logits: Array) -> Array:
    """A softmax with one more option, "none of these", whose logit is 0. For a single logit, this is the sigmoid."""
    return scipy.special.softmax(np.append(logits, 0.0))[:-1]


class Decisions(NamedTuple):
    """Labelled choices among options that are laid end to end. Any number of a choice's options may be right."""

    offsets: Array
    right: Array
    weights: Array

    @classmethod
    def of(cls, right: Sequence[Array], weights: Sequence[float]) -> Self:
        return cls(offsets_of(list(map(len, right))), np.concatenate([np.zeros(0, bool), *right]), np.array(weights))

    def take(self, choices: Array) -> tuple["Decisions", Array]:
        """Some of the choices, and the positions of their options."""
        options, offsets = row_items(self.offsets, choices)
        return Decisions(offsets, self.right[options], self.weights[choices]), options

    def loss(self, logits: Array) -> tuple[float, Array]:
        """−Σ weight × log P(a right option, or "none of these" if none is right)."""
        starts, owner = self.offsets[:-1], owners(self.offsets)
        logits = logits.astype(np.float64)
        of_right = np.where(self.right, logits, -np.inf)
        total = np.logaddexp(np.logaddexp.reduceat(logits, starts), 0)
        target = np.where(np.logical_or.reduceat(self.right, starts), np.logaddexp.reduceat(of_right, starts), 0)
        gradient = np.exp(logits - total[owner]) - np.exp(of_right - target[owner])
        return float(self.weights @ (total - target)), gradient * self.weights[owner]
