"""The memory policies of Shrimpton et al. (2015), as Logan et al. (2021) state them. Each picks what to evict."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from ...errors import ClusterlinkError
from .clusters import Held


class Memory(Protocol):
    """The mentions that may be chosen, in three lazy orders. Ties go to the older mention."""

    threshold: float

    def oldest(self) -> Iterator[Held]: ...

    def stalest(self) -> Iterator[Held]:
        """Those of the least recently updated cluster first."""

    def most_similar(self, above: float | None = None) -> Iterator[Held]: ...


Policy = Callable[[Memory], Held]
LinkingRule = Callable[[Memory], Iterable[Held]]  # picks the mentions whose clusters the newcomer joins


def window(memory: Memory) -> Held:
    return next(memory.oldest())


def cache(memory: Memory) -> Held:
    return next(memory.stalest())


def diversity(memory: Memory) -> Held:
    return next(memory.most_similar())


def diversity_cache(memory: Memory) -> Held:
    return next(memory.most_similar(memory.threshold), None) or cache(memory)


POLICIES: dict[str, Policy] = {
    "window": window,
    "cache": cache,
    "diversity": diversity,
    "diversity-cache": diversity_cache,
}


def choice_of(chooser: Policy | LinkingRule, memory: Memory) -> object:
    try:
        return chooser(memory)
    except StopIteration:  # it asked an empty iterator for a mention
        return None


def bad_choice(chooser: str, choice: object) -> ClusterlinkError:
    return ClusterlinkError(
        f"The stream's {chooser} returned {'nothing' if choice is None else type(choice).__name__}. "
        "Return one mention from a policy, or a list from an algorithm, out of those that its memory offers."
    )
