"""Propose names that show only once a part is reworded: "ES cells", "IL-6 receptor", "pre-auricular pits"."""

from bisect import bisect_right
from typing import Any

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.kernels.pieces import Piece, PieceReader
from cython.cimports.spacy_clusterlink.linking.finding.kinds import HYPHEN, LOWER, SPACE, TITLE
from cython.cimports.spacy_clusterlink.linking.finding.page import Page
from cython.cimports.spacy_clusterlink.linking.finding.proposal import Proposal

from .page import read_page
from .pieces import Pieces
from .stretches import Stretches

_SHORT_PART, _LONGEST_PART = 5, 30  # letters
_REACH = cython.declare(int64, 3)  # pieces on each side

Rewording = tuple[int, int, str, str]  # the first and last pieces, the text that is to replace them, and the feature


def reworded(page: Page, pieces: list[Piece], rewordings: list, read: Pieces, stretches: Stretches) -> list[Proposal]:
    """Each is put among its neighbours, and all those passages are searched as one text."""
    by_passage: dict = {}
    first: int64
    last: int64
    for each in rewordings:
        first, last, text, _ = each
        left, right = _edge(page, pieces, first, -1), _edge(page, pieces, last, 1)
        if right - left > last - first or _is_spaced(page, first, last):
            before = page.text[page.start(left) : page.start(first)]
            by_passage.setdefault((before, text, page.text[page.end(last) : page.end(right)]), []).append(each)
    if not by_passage:
        return []
    passages, alike, proposals = _Passages(list(by_passage), read), list(by_passage.values()), []
    read_pieces = read(passages.page.pieces) if passages.page.read is None else passages.page.read
    found: Proposal
    for found in stretches.unbroken(passages.page, read_pieces, passages.hold_rewording):
        number, lead, trail = passages.margins(found.first, found.last)
        for first, last, _, feature in alike[number]:
            if lead or trail or _is_spaced(page, first, last):  # or else it has been proposed as it is written
                start, end = page.start(first) - lead, page.end(last) + trail
                first, last = page.within(start, end)
                proposals.append(Proposal(first, last, start, end, found.naming, {feature: 1.0}))
    return proposals


@cython.final
@cython.cclass
class _Passages:
    """Each is given as the text before a rewording, that itself, and the text after it."""

    page: Page
    passages: list
    starts: list

    def __init__(self, passages: list, read: Pieces) -> None:
        self.passages, self.starts, texts = passages, [0], []
        for before, text, after in passages:
            texts.append(whole := f"{before}{text}{after}\t")
            self.starts.append(self.starts[len(texts) - 1] + len(whole))
        self.page = read_page("".join(texts), read.is_word, read)

    @cython.cfunc
    def margins(self, first: int64, last: int64) -> tuple[int64, int64, int64]:
        """The passage of some pieces, and how many characters they reach before its rewording and after it."""
        number: int64 = bisect_right(self.starts, self.page.starts[first]) - 1
        before, text, _ = self.passages[number]
        start: int64 = self.starts[number] + len(before)
        return number, start - self.page.start(first), self.page.end(last) - start - len(text)

    def hold_rewording(self, first: int64, last: int64) -> bool:
        _, before, after = self.margins(first, last)
        return before >= 0 and after >= 0


@cython.cfunc
def _is_spaced(page: Page, first: int64, last: int64) -> cython.bint:
    return first < last and page.gaps[last] == SPACE


@cython.cfunc
def _edge(page: Page, pieces: list, at: int64, step: int64) -> int64:
    """The furthest piece that a name could reach."""
    edge: int64 = at
    for _ in range(_REACH):
        at += step
        if page.gaps[at + (step < 0)] > SPACE:
            break
        piece: Piece = pieces[at]
        if piece.keys and not piece.related:
            break
        if piece.keys and (piece.is_marker or not piece.is_stop_word):
            edge = at
    return edge


def joined_words(page: Page, pieces: list[Piece], read: Pieces) -> list[Rewording]:
    """Two words that the KB writes as one: "pre-auricular", "toe nails". Most languages join only short ones."""
    longest: int64 = _LONGEST_PART if read.has_compounds else _SHORT_PART
    hyphenated, spaced = [], []
    for at in range(1, len(pieces)):
        if page.gaps[at] == HYPHEN:
            if word := _joined(page, pieces, at, read):
                hyphenated.append((at - 1, at, word, "joined_word"))
        elif (
            page.gaps[at] == SPACE
            and 2 < _piece(pieces, at).size <= longest
            and 2 < _piece(pieces, at - 1).size <= longest
            and not (_piece(pieces, at).is_stop_word or _piece(pieces, at - 1).is_stop_word)
            and (word := _joined(page, pieces, at, read))
        ):
            spaced.append((at - 1, at, word, "joined_over_space"))
    return hyphenated + spaced


@cython.cfunc
@cython.inline
def _piece(pieces: list, at: int64) -> Piece:
    return pieces[at]


@cython.cfunc
def _joined(page: Page, pieces: list, at: int64, read: PieceReader) -> Any:
    """A piece joined to the one before it, if the KB has that word."""
    case: int64 = _piece(pieces, at).case
    if case not in (LOWER, TITLE) or _piece(pieces, at).is_marker or _piece(pieces, at - 1).is_marker:
        return None
    word = page.word(at - 1) + page.word(at).lower()
    return word if read.is_known(word) else None
