"""From logits to ψ and φ. Algorithm 1 sorts both together, so both are calibrated to probabilities."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import scipy  # which loads its slow submodules only when they are used

from ...kb.index import Index
from ...linking.affinities import Affinities
from ...linking.entity_affinity import Ranking
from ...linking.mention_affinity import edge_between
from ...types import Array
from .graph import Batch, Choice, LogitGraph, Tie, batch_of
from .losses import Decisions, probabilities
from .targets import Target, choice_targets, tie_targets

Predict = Callable[[Batch], Array]

_RANKED = 16
_LEAST_SLOPE = 0.01  # calibrating must not reverse a ranking


class Scale(NamedTuple):
    slope: float = 1.0
    shift: float = 0.0

    def __call__(self, logits: Array) -> Array:
        return self.slope * logits + self.shift


class Scales(NamedTuple):
    psi: Scale = Scale()
    phi: Scale = Scale()


def with_answers(choices: Sequence[Choice], ties: Sequence[Tie], answers: Array) -> tuple[list[Choice], list[Tie]]:
    """Add the cross-encoders' logits for `batch_of` these choices and ties."""
    waiting = iter(answers.tolist())
    answered = []
    for choice in choices:
        logits = choice.logits.astype(np.float64)
        logits[choice.asked] += [next(waiting) for _ in choice.asked]
        answered.append(choice._replace(logits=logits))
    return answered, [tie._replace(logit=tie.logit + next(waiting)) if tie.asked else tie for tie in ties]


def answered(graph: LogitGraph, index: Index, predict: Predict) -> LogitGraph:
    answers = predict(batch_of(graph, index, graph.choices, graph.ties))
    return LogitGraph(graph.document, *with_answers(graph.choices, graph.ties, answers))


def ranking_of(choice: Choice, index: Index, scale: Scale) -> Ranking:
    psi = probabilities(scale(choice.logits))
    order = np.lexsort((choice.entities, -choice.logits.round(5)))[:_RANKED]
    scores = list(zip(index.ids.take(choice.entities[order]), psi[order].tolist(), strict=True))
    return Ranking(scores, choice.named, None if choice.names is None else int(choice.names[order[0]]))


def affinities_of(graph: LogitGraph, index: Index, scales: Scales) -> Affinities:
    mentions = graph.document.mentions
    rankings = [ranking_of(choice, index, scales.psi) for choice in graph.choices]
    phis = scipy.special.expit(scales.phi(np.array([tie.logit for tie in graph.ties]))).tolist()
    return Affinities(
        [[mentions[member][:2] for member in choice.members] for choice in graph.choices],
        rankings,
        [edge_between(t.pair, rankings[t.pair[1]], t.features, phi) for t, phi in zip(graph.ties, phis, strict=True)],
    )


def calibrated(graphs: Sequence[LogitGraph]) -> Scales:
    """The scales under which the labels of some answered graphs are likeliest."""
    return Scales(
        _fitted([(g.choices[target.position].logits, target) for g in graphs for target in choice_targets(g)]),
        _fitted([(np.array([g.ties[target.position].logit]), target) for g in graphs for target in tie_targets(g)]),
    )


def _fitted(rows: Sequence[tuple[Array, Target]]) -> Scale:
    if not rows:
        return Scale()
    logits = np.concatenate([each for each, _ in rows])
    decisions = Decisions.of([target.right for _, target in rows], [target.weight for _, target in rows])

    def penalised(values: Array) -> tuple[float, Array]:
        """The penalty keeps a handful of labels from moving the scale far."""
        loss, gradient = decisions.loss(Scale(*values)(logits))
        change = values - np.array(Scale())
        return loss + change @ change, np.array([gradient @ logits, gradient.sum()]) + 2 * change

    best = scipy.optimize.minimize(
        penalised, Scale(), jac=True, method="L-BFGS-B", bounds=[(_LEAST_SLOPE, None), (None, None)]
    )
    return Scale(*best.x.tolist())
