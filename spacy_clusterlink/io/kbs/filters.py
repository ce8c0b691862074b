"""Which part of a KB to read."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

from ...errors import ClusterlinkError

Choice = str | Iterable[str] | None

SCOPES = ("EXACT", "NARROW", "BROAD", "RELATED")


@dataclass(frozen=True)
class Filters:
    """Values are in upper case, and none means the default. The first three are for UMLS, and the rest for OBO."""

    sources: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    semantic_types: tuple[str, ...] = ()
    synonym_scopes: tuple[str, ...] = ()
    id_prefix: str = ""

    @classmethod
    def chosen(cls, sources: Choice, languages: Choice, semantic_types: Choice, synonym_scopes: Choice) -> "Filters":
        filters = cls(_values(sources), _values(languages), _values(semantic_types), _values(synonym_scopes))
        check_known("synonym scope", filters.synonym_scopes, SCOPES)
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
