"""Propose capitalised words that are part of a main name: "Galois", "Sherman Act", "John F. Kennedy", "LG-18"."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from ...kb.spellings import letters_of
from ...kernels.pieces import title_runs
from ...text.names.words import REGIONS, marks_a_proper_name
from ...text.normalize import content_words, is_marker
from .anchors import bare
from .namings import Namings
from .page import Page
from .pieces import Piece
from .proposal import Fit, Naming, Proposal
from .stretches import proposal_at

_CACHED = 20_000
_MOST_SHARING = 12  # entities with some words, if those are to stand for one of them
_MOST_LEFT_OUT = 2
_LONGEST_RUN = 4  # pieces
_CODE = re.compile(r"(?=\D*\d)(?=[^A-Z]*[A-Z])[A-Za-z\d-]+")


class NameParts:
    def __init__(self, namings: Namings) -> None:
        self._namings = namings
        self._of_run = lru_cache(maxsize=_CACHED)(self._naming_of_run)

    def of_word(self, word: str) -> Naming | None:
        """A code within a name, or the first or the last word of a short one."""
        if len(word) < 4 or not (word.istitle() if word.isalpha() else _CODE.fullmatch(word)):
            return None
        if not (names := self._namings.main_with(content_words(word), _MOST_SHARING)):
            return None
        if not word.isalpha():
            letters = letters_of(word)
            holders = [name for name, text in names if letters in map(letters_of, text.split())]
            return self._named(word, holders, "code_in_name")
        by_route: dict[str, list[int]] = {}
        for name, text in names:
            first, *others = bare(text).split() or [""]
            if 0 < len(others) <= _MOST_LEFT_OUT and not any(map(str.islower, others[:-1])):
                if first == f"{word}," and others[0].istitle():
                    by_route.setdefault("name_before_comma", []).append(name)
                elif word in (first.title(), others[-1].title() if text.isupper() else others[-1]):
                    route = "first_word_of_name" if word == first.title() else "last_word_of_name"
                    by_route.setdefault(route, []).append(name)
        route = max(by_route, default="")
        return self._named(word, by_route.get(route, []), route)

    def in_runs(self, page: Page, pieces: list[Piece], taken: set[tuple[int, int]]) -> Iterator[Proposal]:
        """Each run of capitalised words, or all but its first, which may be a title or open a sentence."""
        for first, last in title_runs(pieces, page.gaps):
            for start in (first, first + 1):
                if start >= last or (start, last) in taken:
                    break
                is_known = last - start < _LONGEST_RUN and pieces[start].is_known and pieces[last].is_known
                if is_known and (naming := self._of_run(page.written(start, last))):
                    yield proposal_at(page, start, last, naming)
                    break

    def _naming_of_run(self, written: str) -> Naming | None:
        keys = content_words(written)
        if len(words := [key for key in keys if len(key) > 1]) < 2:
            return None
        by_route: dict[str, list[int]] = {}
        for name, text in self._namings.main_with(words, _MOST_SHARING):
            left_out = _left_out(keys, content_words(bare(text)))
            if left_out is not None and len(left_out) <= _MOST_LEFT_OUT and not any(map(_is_telling, left_out)):
                is_plain = all(map(marks_a_proper_name, left_out[-1:]))
                by_route.setdefault("name_without_its_kind" if is_plain else "most_words_of_name", []).append(name)
        route = max(by_route, default="")
        return self._named(written, by_route.get(route, []), route)

    def _named(self, written: str, names: Sequence[int], route: str) -> Naming | None:
        return self._namings.of(written, tuple(map(Fit, names)), route) if names else None


def _left_out(keys: Sequence[str], name: Sequence[str]) -> list[str] | None:
    """The name's other words, if it has these in order. An initial stands for a word, or may have none."""
    rest, left_out = list(name), []
    for position, key in enumerate(keys):
        if len(key) == 1 and key.isalpha() and 0 < position < len(keys) - 1:
            if rest[:1] != [keys[position + 1]] and not (rest and rest.pop(0).startswith(key)):
                return None
        elif key in rest:
            left_out += rest[: rest.index(key)]
            del rest[: rest.index(key) + 1]
        else:
            return None
    return left_out + rest


def _is_telling(word: str) -> bool:
    """A name without such a word is another name."""
    return word in REGIONS or (is_marker(word) and not word.isalpha())
