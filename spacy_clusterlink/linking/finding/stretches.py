"""Propose the stretches of a page whose words are those of a name, or near them."""

import re
from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from ...kb.search.lexicon import Lexicon
from ...kernels.alignment import alignments
from ...kernels.records import CUT, EXACT, RELATED, TOKEN, Gap
from ...text.normalize import NEGATIONS
from .anchors import anchors_of
from .namings import Namings
from .page import Page
from .pieces import CONJUNCTIONS, Case, Piece
from .proposal import Fit, Naming, Proposal
from .weights import Features

_POSSESSIVE = re.compile(r"['’]s$")
_LAST_MARKER = re.compile(r"\d+$|(?<=\d)[^\W\d]$|(?<=[A-Z]{2})[A-Za-zα-ω]$")
_LISTING = (Gap.SLASH, Gap.COMMA)
_EVERYDAY = 4.6  # the Zipf frequency of a word that is not derived from a name
_UNCOMMON = 3.5  # the Zipf frequency of a word that may stand for a longer name


class Place(NamedTuple):
    """In pieces. If the name is interrupted, `head_end` is the last before that, and `tail_start` the first after."""

    first: int
    last: int
    head_end: int
    tail_start: int
    skipped: int  # words


class Stretches:
    def __init__(self, lexicon: Lexicon, namings: Namings) -> None:
        self._anchors, self._namings = anchors_of(lexicon), namings

    def __call__(self, page: Page, pieces: Sequence[Piece]) -> Iterator[Proposal]:
        by_place = self._aligned(page, pieces)
        unbroken = {place[:2] for place in by_place if not place[4]}
        for place, fits in by_place.items():
            first, last, _, _, skipped = place
            if skipped:
                yield from self._interrupted(page, pieces, Place._make(place), fits, unbroken)
            elif _is_worth_weighing(page, pieces, first, last, fits) and (
                naming := self._namings.of(page.written(first, last), fits)
            ):
                yield proposal_at(page, first, last, naming)

    def unbroken(self, page: Page, pieces: Sequence[Piece], wanted: Callable[[int, int], bool]) -> Iterator[Proposal]:
        """Only those without an interruption, whose first and last pieces are `wanted`."""
        for (first, last, _, _, skipped), fits in self._aligned(page, pieces).items():
            if not skipped and wanted(first, last) and (naming := self._namings.of(page.written(first, last), fits)):
                yield Proposal(first, last, page.starts[first], page.ends[last], naming)

    def _aligned(self, page: Page, pieces: Sequence[Piece]) -> dict[tuple[int, ...], tuple[Fit, ...]]:
        tokens, related = b"".join(map(attrgetter("tokens"), pieces)), b"".join(map(attrgetter("related"), pieces))
        by_place: dict[tuple[int, ...], tuple[Fit, ...]] = {}
        for place, fit in alignments(
            self._anchors, np.frombuffer(tokens, TOKEN), np.frombuffer(related, RELATED), page.gaps
        ):
            by_place[place] = tuple(sorted([*by_place[place], fit])) if place in by_place else (fit,)
        return by_place

    def _interrupted(
        self, page: Page, pieces: Sequence[Piece], place: Place, fits: tuple[Fit, ...], unbroken: set[tuple[int, ...]]
    ) -> Iterator[Proposal]:
        """Either words are put in, as in "short right thumb", or two names share a part: "cleft lip and palate"."""
        first, last, head_end, tail_start, _ = place
        if all(
            each.is_stop_word or each.is_marker
            for each in (*pieces[first : head_end + 1], *pieces[tail_start : last + 1])
        ):
            return
        head, tail = page.written(first, head_end), page.written(tail_start, last)
        if head_end + 1 == tail_start:  # "BRCA1/2"
            is_listed = page.gaps[tail_start] in _LISTING and pieces[tail_start].is_marker
            if is_listed and (naming := self._namings.of(_LAST_MARKER.sub("", head) + tail, fits)):
                features = _conjunct_evidence(page, place, 1, (first, head_end) in unbroken)
                yield proposal_at(page, tail_start, last, naming, features)
            return
        between = range(head_end + 1, tail_start)
        joints = [at for at in range(between[0], tail_start + 1) if _opens_conjunct(page, at)]
        words = [pieces[at] for at in between if pieces[at].keys]
        if len(words) > place.skipped or not words:
            return
        sides: list[tuple[int, int, Features]] = []
        if not joints and place.skipped <= 2:
            sides.append((first, last, _insertion_evidence(page, between, words)))
        if joints and (joints[0] == between[0] or page.pieces[between[0]].casefold() in CONJUNCTIONS):
            has_twin = any((at, last) in unbroken for at in range(joints[-1], tail_start))
            sides.append((first, head_end, _conjunct_evidence(page, place, len(words), has_twin)))
        if joints and joints[-1] == tail_start:
            has_twin = any((first, at) in unbroken for at in range(between[0], joints[0]))
            sides.append((tail_start, last, _conjunct_evidence(page, place, len(words), has_twin)))
        is_varied = fits[0][-1] > EXACT
        for start, end, features in sides:
            if not (is_varied and features.get("conjunct_without_twin")) and (
                naming := self._namings.of(f"{head} {tail}", fits)
            ):
                yield proposal_at(page, start, end, naming, features | {"interrupted_and_varied": not naming.is_exact})


def _is_worth_weighing(page: Page, pieces: Sequence[Piece], first: int, last: int, fits: tuple[Fit, ...]) -> bool:
    """A stop word is no name unless its capitals say so, and an ordinary word is no variant of one."""
    is_shortened = 0 < fits[0][1] < CUT
    if first < last:
        return not (is_shortened and all(each.is_stop_word or each.is_marker for each in pieces[first : last + 1]))
    piece = pieces[first]
    if is_shortened:
        return not piece.is_marker and (piece.zipf < _UNCOMMON or (piece.case is Case.TITLE and not piece.is_stop_word))
    if piece.zipf > _EVERYDAY and fits[0][-1] > EXACT:
        return False
    is_marked = piece.case in (Case.UPPER, Case.NONE) or (piece.case is Case.TITLE and page.gaps[first] < Gap.COLON)
    return is_marked or not piece.is_stop_word


def _opens_conjunct(page: Page, at: int) -> bool:
    return page.gaps[at] in _LISTING or page.pieces[at - 1].casefold() in CONJUNCTIONS


def _insertion_evidence(page: Page, between: range, words: Sequence[Piece]) -> Features:
    written = [page.pieces[at].lower() for at in between]
    return {
        "interrupted": 1.0,
        "words_put_in": len(words),
        "put_in_known": sum(each.is_known and not each.is_stop_word for each in words),
        "put_in_stop_word": sum(each.is_stop_word for each in words),
        "put_in_adverb": sum(word.endswith("ly") for word in written),
        "put_in_negation": any(word in NEGATIONS or word in ("no", "normal") for word in written),
    }


def _conjunct_evidence(page: Page, place: Place, words: int, has_twin: bool) -> Features:
    """Its twin is the other conjunct, with the shared part, as a name."""
    between = range(place.head_end + 1, place.tail_start)
    has_conjunction = any(page.pieces[at].casefold() in CONJUNCTIONS for at in between)
    return {
        "conjunct": 1.0,
        "conjunct_without_twin": not has_twin,
        "conjunct_far": words - 1,
        "conjunct_by_comma": not has_conjunction and Gap.SLASH not in page.gaps[between.start : between.stop + 1],
    }


def proposal_at(page: Page, first: int, last: int, naming: Naming, features: Features | None = None) -> Proposal:
    """With the article, the bracket or the full stop that belongs to the name, and without a possessive."""
    opening = naming.opening
    if opening and page.gaps[first] <= Gap.SPACE and page.pieces[first - 1].casefold() == opening.casefold():
        first -= 1
    text, start, end = page.text, page.starts[first], page.ends[last]
    if not naming.name[0].isalnum() and text.endswith(naming.name[0], 0, start) and page.gaps[first] > Gap.DOT:
        start -= 1  # ".NET"
    if first < last:
        is_dotted = page.gaps[last] == Gap.DOT and len(page.pieces[last]) == 1 and page.pieces[last].isalpha()
        is_open = text.startswith(")", end) and text.count("(", start, end) > text.count(")", start, end)
        end += is_open or (is_dotted and text.startswith(".", end))
    if text[end - 1] == "s" and _POSSESSIVE.search(text, start, end) and not _POSSESSIVE.search(naming.name):
        end -= 2
    return Proposal(first, last, start, end, naming, features or {})
