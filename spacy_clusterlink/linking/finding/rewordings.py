"""Propose names that show only once a part is reworded: "ES cells", "IL-6 receptor", "pre-auricular pits"."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from ...kernels.records import Gap
from .page import Page, read_page
from .pieces import Case, Piece, Pieces
from .proposal import Proposal
from .stretches import Stretches

_SHORT_PART, _LONGEST_PART = 5, 30  # letters
_REACH = 3  # pieces on each side


class Rewording(NamedTuple):
    first: int
    last: int
    text: str
    feature: str


def reworded(
    page: Page, pieces: Sequence[Piece], rewordings: Sequence[Rewording], read: Pieces, stretches: Stretches
) -> Iterator[Proposal]:
    """Each is put among its neighbours, and all those passages are searched as one text."""
    passages: dict[tuple[str, str, str], list[Rewording]] = {}
    for each in rewordings:
        left, right = _edge(page, pieces, each.first, -1), _edge(page, pieces, each.last, 1)
        if right - left > each.last - each.first or _is_spaced(page, each):
            before = page.text[page.starts[left] : page.starts[each.first]]
            passages.setdefault((before, each.text, page.text[page.ends[each.last] : page.ends[right]]), []).append(
                each
            )
    if not passages:
        return
    keys, texts = list(passages), ["".join(parts) + "\t" for parts in passages]
    starts, other = list(accumulate(map(len, texts), initial=0)), read_page("".join(texts), read.is_word)
    inner = [start + len(key[0]) for start, key in zip(starts, keys, strict=False)]

    def margins(first: int, last: int) -> tuple[int, int]:
        number = bisect_right(starts, other.starts[first]) - 1
        return inner[number] - other.starts[first], other.ends[last] - inner[number] - len(keys[number][1])

    def holds_rewording(first: int, last: int) -> bool:
        before, after = margins(first, last)
        return before >= 0 and after >= 0

    for found in stretches.unbroken(other, read(other.pieces), holds_rewording):
        lead, trail = margins(found.first, found.last)
        for each in passages[keys[bisect_right(starts, found.start) - 1]]:
            if not (lead or trail or _is_spaced(page, each)):  # it has been proposed as it is written
                continue
            start, end = page.starts[each.first] - lead, page.ends[each.last] + trail
            yield Proposal(*page.within(start, end), start, end, found.naming, {each.feature: 1.0})


def _is_spaced(page: Page, rewording: Rewording) -> bool:
    return rewording.first < rewording.last and page.gaps[rewording.last] == Gap.SPACE


def _edge(page: Page, pieces: Sequence[Piece], at: int, step: int) -> int:
    """The furthest piece that a name could reach."""
    edge = at
    for other in range(at + step, at + step * (_REACH + 1), step):
        if page.gaps[other + (step < 0)] > Gap.SPACE or not (pieces[other].related or not pieces[other].keys):
            break
        if pieces[other].keys and not (pieces[other].is_stop_word and not pieces[other].is_marker):
            edge = other
    return edge


def joined_words(page: Page, pieces: Sequence[Piece], read: Pieces) -> Iterator[Rewording]:
    """Two words that the KB writes as one: "pre-auricular", "toe nails". Most languages join only short ones."""
    words, gaps = page.pieces, page.gaps
    longest = _LONGEST_PART if read.has_compounds else _SHORT_PART
    parts = [at for at, word in enumerate(words) if 2 < len(word) <= longest and not pieces[at].is_stop_word]
    spaced = [at for before, at in pairwise(parts) if at == before + 1 and gaps[at] == Gap.SPACE]
    for at in (*page.places(Gap.HYPHEN), *spaced):
        is_part = pieces[at].case in (Case.LOWER, Case.TITLE) and not (pieces[at].is_marker or pieces[at - 1].is_marker)
        if is_part and read.is_known(word := words[at - 1] + words[at].lower()):
            yield Rewording(at - 1, at, word, "joined_word" if gaps[at] == Gap.HYPHEN else "joined_over_space")
