"""The records that pass between the finder's steps."""

from dataclasses import dataclass, field

from .pieces import Case
from .weights import Features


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
    commonness: float
    nativeness: float
    is_exact: bool
    is_symbol: bool  # whether the KB writes it as an acronym
    is_reference: bool = False  # whether it stands for a name that the document gives elsewhere
    label: str = ""
    opening: str = ""  # the function word that the name starts with
    family: tuple[frozenset[int], frozenset[int]] | None = None  # its bearers' parents, and their other ancestors


@dataclass(slots=True, eq=False)
class Proposal:
    """A stretch that may be a mention. `first` and `last` are pieces."""

    first: int
    last: int
    start: int
    end: int
    naming: Naming
    features: Features = field(default_factory=dict)  # of its place and its document
    properness: float = 0.0
    probability: float = 0.0  # that it mentions a bearer of the name, if it is no part of a longer mention
