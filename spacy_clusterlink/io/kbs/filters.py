"""Which part of a KB to read, and how."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field

from ...errors import ClusterlinkError
from .columns import Renaming
from .lists import SEPARATORS

Choice = str | Iterable[str] | None

SCOPES = ("EXACT", "NARROW", "BROAD", "RELATED")


@dataclass(frozen=True)
class Filters:
    """Codes are in upper case, and none means the default."""

    # For UMLS and RxNorm
    sources: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    semantic_types: tuple[str, ...] = ()
    # For OBO
    synonym_scopes: tuple[str, ...] = ()
    id_prefix: str = ""
    # For tables
    columns: Renaming = field(default_factory=lambda: Renaming({}))
    separator: str | None = None

    @classmethod
    def chosen(
        cls,
        sources: Choice,
        languages: Choice,
        semantic_types: Choice,
        synonym_scopes: Choice,
        columns: Mapping[str, str] | None = None,
        separator: str | None = None,
    ) -> "Filters":
        if not isinstance(columns, Mapping | None):
            raise ClusterlinkError("'columns' is not a mapping. Write it as {'HEADING': 'aliases'}.")
        codes = _values(sources), _values(languages), _values(semantic_types), _values(synonym_scopes)
        filters = cls(*codes, columns=Renaming(columns or {}), separator=separator)
        check_known("synonym scope", filters.synonym_scopes, SCOPES)
        if separator is not None and separator not in SEPARATORS:
            raise ClusterlinkError(f"{separator!r} cannot be the separator. Choose from '|', ';' and ','.")
        return filters

    @property
    def are_for_umls(self) -> bool:
        return bool(self.sources or self.languages or self.semantic_types)


def _values(choice: Choice) -> tuple[str, ...]:
    """Codes may be joined by commas. A value with spaces is the name of a semantic type, and its commas are its own."""
    texts = [choice] if isinstance(choice, str) else list(map(str, choice or ()))
    lists = ([text] if any(" " in part.strip() for part in text.split(",")) else text.split(",") for text in texts)
    return tuple(dict.fromkeys(value.strip().upper() for values in lists for value in values if value.strip()))


def check_known(kind: str, values: Iterable[str], known: Collection[str], source: object = None) -> None:
    """A misspelt filter would quietly give a smaller KB."""
    for value in values:
        if value not in known:
            listed = ", ".join(sorted(known)[:40]) + (" and others" if len(known) > 40 else "")
            opening = "There is" if source is None else f"{source}: there is"
            raise ClusterlinkError(f"{opening} no {kind} {value!r}. Choose from {listed}.")
