"""Find where a page has some listed names, word for word."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import chain

from ...kernels.records import Gap
from ...text.normalize import spelled_words, word_key
from .page import Page, read_page

Keys = tuple[str, ...]
PieceKeys = Callable[[str], Keys]


@lru_cache(maxsize=50_000)
def keys_of_piece(piece: str) -> Keys:
    """The same in any case, spelling and number."""
    return tuple(map(word_key, spelled_words(piece)))


@lru_cache(maxsize=50_000)
def keys_of_name(name: str, of_piece: PieceKeys = keys_of_piece) -> Keys:
    return tuple(chain.from_iterable(map(of_piece, read_page(name, bool).pieces)))


class Phrases:
    def __init__(self, names: Iterable[str], of_piece: PieceKeys = keys_of_piece) -> None:
        self._of_piece = of_piece
        self.keys = frozenset(filter(None, (keys_of_name(name, of_piece) for name in names)))
        self._openings = frozenset(keys[:length] for keys in self.keys for length in range(1, len(keys) + 1))

    def places(self, page: Page) -> Iterator[tuple[int, int, Keys]]:
        """The first and last pieces of each use, and the name's keys."""
        of_pieces = list(map(self._of_piece, page.pieces))
        for first, keys in enumerate(of_pieces):
            last = first
            while keys in self._openings:
                if keys in self.keys:
                    yield first, last, keys
                if page.gaps[last := last + 1] == Gap.BREAK:
                    break
                keys += of_pieces[last]
