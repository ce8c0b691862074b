"""The settings that `cluster_linker` shares with scispaCy's linker. At their defaults, they change nothing."""

from dataclasses import dataclass, replace
from typing import Any

from ...errors import ClusterlinkError

_NO_DEFINITION_THRESHOLD = 0.95  # scispaCy's default


@dataclass(frozen=True)
class ScispacySettings:
    resolve_abbreviations: bool = True
    threshold: float | None = None
    filter_for_definitions: bool | None = None
    no_definition_threshold: float | None = None
    max_entities_per_mention: int = 5

    def __post_init__(self) -> None:
        for name in ("threshold", "no_definition_threshold"):
            if (value := getattr(self, name)) is not None and not 0 <= value <= 1:
                raise ClusterlinkError(f"'{name}' is {value}. Give a similarity of names, from 0 to 1.")
        if self.max_entities_per_mention < 1:
            raise ClusterlinkError(f"'max_entities_per_mention' is {self.max_entities_per_mention}. Give at least 1.")

    @property
    def least_without_definition(self) -> float | None:
        """scispaCy filters by default, so a config that gives only the threshold means the filter too."""
        if self.filter_for_definitions is False:
            return None
        if self.filter_for_definitions and self.no_definition_threshold is None:
            return _NO_DEFINITION_THRESHOLD
        return self.no_definition_threshold

    @property
    def filters(self) -> bool:
        return self.threshold is not None or self.least_without_definition is not None


class Setting:
    """An attribute of the linker that stands for a setting, since scispaCy's users write `linker.threshold = 0.9`."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, linker: Any, owner: type) -> Any:
        return self if linker is None else getattr(linker._scispacy, self._name)

    def __set__(self, linker: Any, value: Any) -> None:
        linker._scispacy = replace(linker._scispacy, **{self._name: value})
