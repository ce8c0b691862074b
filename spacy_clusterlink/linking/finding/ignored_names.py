"""A user's list of names that are never to be found."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import accumulate, chain

from ...errors import ClusterlinkError
from ...kernels.records import Gap
from ...text.normalize import spelled_words, word_key
from ...types import Offsets
from .page import Page, read_page
from .proposal import Proposal

Keys = tuple[str, ...]


class IgnoredNames:
    """A name matches in any case, spelling and number. Those within it are ignored with it, but not longer ones."""

    def __init__(self, names: Iterable[str]) -> None:
        if isinstance(names, str):
            raise ClusterlinkError(f"'ignore_names' is the string {names!r:.40}. Give a list of names.")
        self.names = tuple(names)
        if odd := [name for name in self.names if not isinstance(name, str)]:
            raise ClusterlinkError(f"'ignore_names' holds {odd[0]!r:.40}. Give a list of strings.")
        self._keys = frozenset(filter(None, map(_keys_of_name, self.names)))
        self._openings = frozenset(keys[:length] for keys in self._keys for length in range(1, len(keys) + 1))

    def __bool__(self) -> bool:
        return bool(self._keys)

    def removed_from(self, proposals: Sequence[Proposal], page: Page) -> list[Proposal]:
        """Also without the variants and abbreviations of those names."""
        places = [(-1, -1), *self._places(page)]
        firsts, furthest = [first for first, _ in places], list(accumulate((last for _, last in places), max))
        return [
            each
            for each in proposals
            if furthest[bisect_right(firsts, each.first) - 1] < each.last
            and _keys_of_name(each.naming.name) not in self._keys
        ]

    def _places(self, page: Page) -> Iterator[Offsets]:
        """The first and last pieces of each use."""
        of_pieces = list(map(_keys_of_piece, page.pieces))
        for first, keys in enumerate(of_pieces):
            last = first
            while keys in self._openings:
                if keys in self._keys:
                    yield first, last
                if page.gaps[last := last + 1] == Gap.BREAK:
                    break
                keys += of_pieces[last]


@lru_cache(maxsize=20_000)
def _keys_of_piece(piece: str) -> Keys:
    return tuple(map(word_key, spelled_words(piece)))


@lru_cache(maxsize=20_000)
def _keys_of_name(name: str) -> Keys:
    return tuple(chain.from_iterable(map(_keys_of_piece, read_page(name, bool).pieces)))
