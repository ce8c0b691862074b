"""Keep a hierarchy connected when some of its entities are left out."""

from collections.abc import Callable, Iterable
from functools import lru_cache

_MAX_STEPS = 20
_CACHED = 100_000


class Hierarchy:
    """`parents_of` knows the entities that are left out too."""

    def __init__(self, parents_of: Callable[[str], Iterable[str]], is_kept: Callable[[str], bool]) -> None:
        self._parents_of, self._is_kept = parents_of, is_kept
        self._nearest_kept = lru_cache(_CACHED)(self._climb)

    def parents(self, id_: str) -> list[str]:
        """A parent that is left out stays, for siblings to share, and its nearest kept ancestors are added."""
        parents = list(self._parents_of(id_))
        bridges = [ancestor for parent in parents for ancestor in self._nearest_kept(parent)]
        return [parent for parent in dict.fromkeys(parents + bridges) if parent != id_]

    def _climb(self, id_: str) -> list[str]:
        """The first generation with a kept entity ends the climb. In UMLS's loops, all branches lead everywhere."""
        generation, seen = [id_], {id_}
        for _ in range(_MAX_STEPS):
            if (kept := list(filter(self._is_kept, generation))) or not generation:
                return kept
            above = dict.fromkeys(parent for child in generation for parent in self._parents_of(child))
            generation = [parent for parent in above if parent not in seen]
            seen.update(generation)
        return []
