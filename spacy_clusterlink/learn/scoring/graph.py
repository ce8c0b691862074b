"""A document's graph before the cross-encoders have scored it, and the text that they read."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from ...kb.index import Index
from ...linking.mention_affinity import Pair
from ...types import Array
from ..labels import Gold, Labelled

_CONTEXT = 2_000  # characters on each side, which is more than any encoder's window takes
_DESCRIBING_NAMES = 50


class Choice(NamedTuple):
    """A node: mentions that get one link, and their candidates."""

    members: list[int]  # positions among the document's mentions
    entities: Array
    logits: Array  # what is known without the cross-encoder, whose output is added
    asked: Array  # positions of the candidates that it reads
    named: frozenset[str] = frozenset()
    names: Array | None = None  # the number of each candidate's best name


class Tie(NamedTuple):
    """Two nodes that may corefer."""

    pair: Pair
    logit: float
    asked: bool
    features: Mapping[str, float]


class LogitGraph(NamedTuple):
    document: Labelled
    choices: list[Choice]
    ties: list[Tie]


class Marked(NamedTuple):
    """A mention, with any abbreviation in it spelled out, in its context."""

    left: str
    name: str
    right: str


class Batch(NamedTuple):
    """The cross-encoders give a logit for each mention and description, and then for each two mentions."""

    entities: Sequence[tuple[Marked, str]] = ()
    mentions: Sequence[tuple[Marked, Marked]] = ()


def marked(document: Labelled, members: Sequence[int]) -> Marked:
    text, (start, end, *_) = document.text, document.mentions[members[0]]
    return Marked(text[max(0, start - _CONTEXT) : start], document.queries[members[0]].name, text[end : end + _CONTEXT])


def description(index: Index, entity: int) -> str:
    """The paper's: name, types and aliases. The definition comes last, for when there is room."""
    first, end = index.entity_names[entity : entity + 2]
    name, *aliases = index.names[first : min(end, first + _DESCRIBING_NAMES)]
    return "; ".join(filter(None, [name, *index.types(entity), *aliases, index.definition(entity)]))


def batch_of(graph: LogitGraph, index: Index, choices: Sequence[Choice], ties: Sequence[Tie]) -> Batch:
    """What is asked about some of a graph's nodes and ties."""
    described = cache(partial(description, index))
    mention = cache(lambda member: marked(graph.document, [member]))
    entities = [
        (mention(choice.members[0]), described(entity))
        for choice in choices
        for entity in choice.entities[choice.asked].tolist()
    ]
    pairs = ([mention(graph.choices[node].members[0]) for node in tie.pair] for tie in ties if tie.asked)
    return Batch(entities, [(first, second) for first, second in pairs])


def gold_of(document: Labelled, members: Sequence[int]) -> Gold | None:
    """The commonest label among a node's mentions."""
    counts = Counter(gold for member in members if (gold := document.gold[member]))
    return max(counts, key=counts.__getitem__, default=None)


def corefer(first: Gold | None, second: Gold | None) -> bool | None:
    """None if the labels do not say."""
    if first is None or second is None or not (first.ids or second.ids):
        return None
    return bool(first.entities & second.entities or first.ids & second.ids)
