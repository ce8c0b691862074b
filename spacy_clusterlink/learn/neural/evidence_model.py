"""A correction to the untrained linker's logits: a linear model plus one hidden layer, over named features.

There is a model for each fold of the training documents, fitted without that fold. New text gets their mean.
A training document gets the one that never saw it, so that the cross-encoders learn from realistic mistakes.
"""

import json
from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import safetensors.numpy
import torch

from ...errors import ClusterlinkError
from ...types import Array
from ..progress import tracked
from ..scoring.losses import Decisions

# A choice: its options' features and logits, which of them are right, its weight, and its document's key.
Row = tuple[Array, Array, Array, float, int]

_FOLDS = 5
_QUIET_SECONDS = 2.0
_WIDTH = 32
_PENALTY = 4.0  # against the summed loss, so that few labels change little
_STEPS, _BATCH_SIZE, _LEARN_RATE = 400, 512, 0.02


class EvidenceModel:
    def __init__(self, names: Sequence[str], weights: Mapping[str, Array]) -> None:
        self._names, self._weights = tuple(names), weights

    @classmethod
    def empty(cls) -> Self:
        return cls((), {})

    def __call__(self, names: tuple[str, ...], features: Array, key: int | None) -> Array:
        if not self._names:
            return np.zeros(len(features))
        if names != self._names:
            if missing := set(self._names).difference(names):
                raise ClusterlinkError(
                    f"The scorer was trained with evidence that it now lacks, such as {min(missing)}. "
                    "Keep the components that came before it in training, or train it again."
                )
            features = features[:, list(map(names.index, self._names))]
        by_fold = _forward(self._weights, (features - self._weights["mean"]) / self._weights["spread"])
        return by_fold.mean(axis=0) if key is None else by_fold[key % _FOLDS]

    @classmethod
    def fitted(cls, names: Sequence[str], rows: Sequence[Row]) -> Self:
        if not rows:
            return cls.empty()
        features, logits, right, weights, keys = zip(*rows, strict=True)
        stacked = np.vstack(features).astype(np.float32)
        mean, spread = stacked.mean(axis=0), stacked.std(axis=0) + np.float32(0.1)
        learned = _train(
            (stacked - mean) / spread, np.concatenate(logits), Decisions.of(right, weights), np.array(keys)
        )
        return cls(names, learned | {"mean": mean, "spread": spread})

    def to_bytes(self) -> bytes:
        names = np.frombuffer(json.dumps(self._names).encode(), np.uint8)
        return safetensors.numpy.save({**self._weights, "names": names})

    @classmethod
    def from_bytes(cls, content: bytes) -> Self:
        weights = safetensors.numpy.load(content)
        return cls(json.loads(weights.pop("names").tobytes()), weights)


def _forward(weights: Mapping[str, Any], features: Any) -> Any:
    """Of shape (folds, options), for NumPy's arrays or torch's."""
    hidden = (features @ weights["hidden"] + weights["hidden_bias"]).clip(0)
    return (hidden @ weights["output"] + features @ weights["linear"] + weights["bias"])[..., 0]


def _train(features: Array, logits: Array, decisions: Decisions, keys: Array) -> dict[str, Array]:
    random, count = np.random.default_rng(0), features.shape[1]
    starts = {
        "hidden": random.normal(0, count**-0.5, (_FOLDS, count, _WIDTH)),
        "hidden_bias": np.zeros((_FOLDS, 1, _WIDTH)),
        "output": np.zeros((_FOLDS, _WIDTH, 1)),
        "linear": np.zeros((_FOLDS, count, 1)),
        "bias": np.zeros((_FOLDS, 1, 1)),
    }
    weights = {name: torch.tensor(start, dtype=torch.float32, requires_grad=True) for name, start in starts.items()}
    optimizer = torch.optim.Adam(weights.values(), _LEARN_RATE, weight_decay=2 * _PENALTY / decisions.weights.sum())
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, _STEPS)
    for _ in tracked(range(_STEPS), "Weighing the evidence", delay=_QUIET_SECONDS):
        chosen = random.permutation(len(keys))[:_BATCH_SIZE]
        batch, options = decisions.take(chosen)
        corrections = _forward(weights, torch.from_numpy(features[options]))
        gradients = [
            batch._replace(weights=batch.weights * (keys[chosen] % _FOLDS != fold)).loss(logits[options] + row)[1]
            for fold, row in enumerate(corrections.detach().numpy())
        ]
        optimizer.zero_grad()
        corrections.backward(torch.from_numpy(np.array(gradients) / batch.weights.sum()).float())
        optimizer.step()
        schedule.step()
    return {name: each.detach().numpy() for name, each in weights.items()}
