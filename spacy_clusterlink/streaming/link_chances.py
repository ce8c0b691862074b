"""Small boosted trees that weigh the evidence for a doubtful link. `benchmarks/discovery_trees.py` fits them."""

import json
import math
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

TREES_FILE = "link_trees.json"
LEAST_CHANCE = 1 / 3  # below the linker's threshold, because here a new entity must also be less likely

Tree = Any  # a leaf's log-odds, or [feature, bound, the tree for values up to it, the tree for higher ones]
Forests = Mapping[str, Sequence[Tree]]


class Chances(NamedTuple):
    rank: int  # of the likeliest candidate
    right: float  # that it is the entity
    new: float  # that the KB lacks the entity

    @property
    def is_known(self) -> bool:
        return self.right >= LEAST_CHANCE and self.right > self.new


def chances(options: Sequence[Mapping[str, float]], forests: Forests | None = None) -> Chances:
    forests = forests or _shipped()
    right = [_probability(forests["right"], option) for option in options]
    return Chances(right.index(max(right)), max(right), _probability(forests["new"], options[0]))


def _probability(trees: Sequence[Tree], evidence: Mapping[str, float]) -> float:
    total = 0.0
    for tree in trees:
        while type(tree) is list:
            tree = tree[2] if evidence[tree[0]] <= tree[1] else tree[3]
        total += tree
    return 1 / (1 + math.exp(-total))


@cache
def _shipped() -> Forests:
    return json.loads(files(__package__).joinpath(TREES_FILE).read_bytes())
