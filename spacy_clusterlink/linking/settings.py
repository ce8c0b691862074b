"""The settings of `Linker` and of `cluster_linker`. `docs/components.md` lists them."""

from dataclasses import dataclass

from ..errors import ClusterlinkError
from .queries import TypesSetting

DEFAULT_K = 64
DEFAULT_NIL_THRESHOLD = 0.4
_INDEPENDENT_NIL_THRESHOLD = 0.25  # ψ alone is more cautious than a cluster's score
_NO_DEFINITION_THRESHOLD = 0.95  # scispaCy's default


@dataclass(frozen=True)
class LinkerSettings:
    types: TypesSetting = None
    nil: bool = True
    nil_threshold: float | None = None
    independent: bool = False
    overwrite: bool = False
    k: int = DEFAULT_K
    spans_key: str | None = None  # matters only to a component
    # scispaCy's, which change nothing at these defaults.
    resolve_abbreviations: bool = True
    threshold: float | None = None
    filter_for_definitions: bool | None = None
    no_definition_threshold: float | None = None
    max_entities_per_mention: int = 5

    def __post_init__(self) -> None:
        check_k(self.k)
        if self.nil_threshold is not None and not 0 <= self.nil_threshold <= 1:
            raise ClusterlinkError(f"The NIL threshold is {self.nil_threshold}. Give a probability from 0 to 1.")
        for name in ("threshold", "no_definition_threshold"):
            if (value := getattr(self, name)) is not None and not 0 <= value <= 1:
                raise ClusterlinkError(f"'{name}' is {value}. Give a similarity of names, from 0 to 1.")
        if self.max_entities_per_mention < 1:
            raise ClusterlinkError(f"'max_entities_per_mention' is {self.max_entities_per_mention}. Give at least 1.")

    @property
    def least_score(self) -> float:
        """The score below which a mention is NIL."""
        if not self.nil:
            return 0.0
        if self.nil_threshold is not None:
            return self.nil_threshold
        default = _INDEPENDENT_NIL_THRESHOLD if self.independent else DEFAULT_NIL_THRESHOLD
        # Whoever lowers scispaCy's threshold this far wants doubtful links too.
        return default if self.threshold is None else min(default, self.threshold)

    @property
    def least_without_definition(self) -> float | None:
        """scispaCy filters by default, so a config that gives only the threshold means the filter too."""
        if self.filter_for_definitions is False:
            return None
        if self.filter_for_definitions and self.no_definition_threshold is None:
            return _NO_DEFINITION_THRESHOLD
        return self.no_definition_threshold

    @property
    def filters_by_name(self) -> bool:
        return self.threshold is not None or self.least_without_definition is not None


def check_k(k: int) -> None:
    if k < 1:
        raise ClusterlinkError(f"'k' is {k}. Ask for at least one candidate.")


def check_top_k(top_k: int) -> None:
    if top_k < 0:
        raise ClusterlinkError(f"'top_k' is {top_k}. Give a number from 0.")
