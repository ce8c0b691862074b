"""The records that pass between the finder's steps."""

from typing import Any, NamedTuple

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import int64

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


@cython.final
@cython.no_gc
@cython.cclass
class Naming:
    """A wording taken as a KB's name, with the evidence that is the same wherever it stands."""

    def __init__(
        self,
        name: Any,
        reading: Any,
        entities: tuple[int, ...],
        features: Features,
        logits: Any,
        proper: float,
        case: Case,
        commonness: float = 0.0,
        is_exact: cython.bint = False,
        is_symbol: cython.bint = False,
        is_reference: cython.bint = False,
        opening: str = "",
    ) -> None:
        self.name = str(name)
        self.reading = str(reading)  # what the linker looks up
        self.entities = entities  # that bear the name, the likeliest first
        self.features = features
        self.logits = logits  # of those features, for a term and for a proper name
        self.proper = proper  # the log-odds that it is a proper name, by the KB alone
        self.case = self.case_number = case  # as the text writes it
        self.commonness = commonness
        self.is_exact = is_exact
        self.is_symbol = is_symbol  # whether the KB writes it as an acronym
        self.is_reference = is_reference  # whether it stands for a name that the document gives elsewhere
        self.opening = opening  # the function word that the name starts with
        # These are filled in when they are first needed.
        self.label: str | None = None
        self.family: tuple[frozenset[int], frozenset[int]] | None = None  # its bearers' parents and grandparents


@cython.final
@cython.no_gc
@cython.cclass
class Proposal:
    """A stretch that may be a mention. `first` and `last` are pieces."""

    def __init__(
        self,
        first: int64,
        last: int64,
        start: int64,
        end: int64,
        naming: Naming,
        features: Features | None = None,
        antecedent: int64 = 0,
        logit: float = 0.0,
        probability: float = 0.0,
        learned: Features | None = None,
    ) -> None:
        self.first, self.last, self.start, self.end, self.naming = first, last, start, end, naming
        self.features = {} if features is None else features  # of its place and its document
        self.antecedent = antecedent  # as in `Found`
        self.properness, self.logit = 0.0, logit
        self.probability = probability  # that it mentions a bearer of the name, if it is no part of a longer mention
        self.learned = learned  # the log-odds that labels have added to `logit`, by their reason
