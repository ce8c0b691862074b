"""What a name says that another name can contradict."""

from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from ..memory.vectors import feature_id
from .conventions import is_simple, split_details, split_initials
from .name_vectors import word_skeletons
from .places import region_named

_GENERAL_WORDS = 2  # that two names must share to be kinds of one thing. With fewer, they may be synonyms.


class Shape(NamedTuple):
    """Each part is a sorted set of hashes."""

    words: tuple[int, ...]
    details: tuple[int, ...] = ()  # legal forms, or middle initials
    place: tuple[int, ...] = ()  # the qualifier, and its country

    @property
    def is_bare(self) -> bool:
        return not (self.details or self.place)

    def covers(self, other: "Shape") -> bool:
        """Whether this says all that the other does."""
        return all(set(own).issuperset(part) for own, part in zip(self, other, strict=True))

    def conflicts(self, other: "Shape", *, in_words: bool = True) -> bool:
        """Whether each says something that the other lacks: "oral" and "cutaneous", "AG" and "Inc.", or two places."""
        if not (shared := len(set(self.words).intersection(other.words))):
            return False
        if _diverge(self.details, other.details) or _diverge(self.place, other.place):
            return True
        return in_words and _GENERAL_WORDS <= shared < min(len(self.words), len(other.words))


def _diverge(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    return len(set(one).intersection(other)) < min(len(one), len(other))


def is_bare(name: str, label: str) -> bool:
    """As `shape_of(name, label).is_bare`, but quick for most names."""
    return is_simple(name) or shape_of(name, label).is_bare


@lru_cache(maxsize=1 << 12)
def shape_of(name: str, label: str) -> Shape:
    """For a `tidied` name."""
    if is_simple(name):
        return Shape(word_skeletons(name))
    if initials := split_initials(name):
        return Shape(word_skeletons(initials[0]), _hashes([initials[1].replace(" ", "")]))
    core, details = split_details(name, label)
    head, _, qualifier = core.rpartition(", ")
    if not (head[:1].isupper() and qualifier[:1].isupper()):
        return Shape(word_skeletons(core), _hashes(details))
    core, more = split_details(head, label)
    return Shape(word_skeletons(core), _hashes([*details, *more]), _hashes(region_named(qualifier) or [qualifier]))


def _hashes(texts: Iterable[str]) -> tuple[int, ...]:
    return tuple(sorted({feature_id(text.casefold()) for text in texts}))
