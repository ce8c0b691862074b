"""The records that pass between the finder's steps."""

from dataclasses import dataclass, field
from typing import NamedTuple

from .pieces import Case
from .weights import Features

LIKELY = 0.5  # a proposal above this supports others


class Fit(NamedTuple):
    """How a name lies over some words of a text. The counts are of words."""

    name: int
    version: int = 0  # see `Anchors`
    derived: int = 0
    misspelt: int = 0
    synonyms: int = 0
    generic_heads: int = 0
    distance: float = 0.0


@dataclass(slots=True, eq=False)
class Naming:
    """A wording taken as a KB's name, with the evidence that is the same wherever it stands."""

    name: str
    reading: str  # what the linker looks up
    entities: tuple[int, ...]  # that bear the name, the likeliest first
    features: Features
    logits: tuple[float, float]  # of those features, for a term and for a proper name
    proper: float  # the log-odds that it is a proper name, by the KB alone
    case: Case  # as the text writes it
    commonness: float = 0.0
    is_exact: bool = False
    is_symbol: bool = False  # whether the KB writes it as an acronym
    is_reference: bool = False  # whether it stands for a name that the document gives elsewhere
    opening: str = ""  # the function word that the name starts with
    # These are filled in when they are first needed.
    label: str = ""
    family: tuple[frozenset[int], frozenset[int]] | None = None  # its bearers' parents and grandparents


@dataclass(slots=True, eq=False)
class Proposal:
    """A stretch that may be a mention. `first` and `last` are pieces."""

    first: int
    last: int
    start: int
    end: int
    naming: Naming
    features: Features = field(default_factory=dict)  # of its place and its document
    antecedent: int = 0  # as in `Found`
    properness: float = 0.0
    logit: float = 0.0
    probability: float = 0.0  # that it mentions a bearer of the name, if it is no part of a longer mention
    learned: Features | None = None  # the log-odds that labels have added to `logit`, by their reason
