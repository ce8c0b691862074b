"""The right answers for a labelled graph's nodes and ties."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...types import Array
from .graph import LogitGraph, corefer, gold_of


class Target(NamedTuple):
    position: int  # among the graph's choices, or among its ties
    right: Array
    weight: float


def choice_targets(graph: LogitGraph) -> Iterator[Target]:
    """A name's repeats in one document say less than its first use."""
    for position, choice in enumerate(graph.choices):
        if len(choice.entities) and (gold := gold_of(graph.document, choice.members)):
            yield Target(position, np.isin(choice.entities, list(gold.entities)), len(choice.members) ** 0.5)


def tie_targets(graph: LogitGraph) -> Iterator[Target]:
    golds = [gold_of(graph.document, choice.members) for choice in graph.choices]
    for position, (first, second) in enumerate(tie.pair for tie in graph.ties):
        if (same := corefer(golds[first], golds[second])) is not None:
            yield Target(position, np.array([same]), len(graph.choices[first].members) ** 0.5)
