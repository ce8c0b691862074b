"""Propose the stretches of a page whose words are those of a name, or near them."""

import re
from collections.abc import Callable
from typing import Any

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import int64
from cython.cimports.spacy_clusterlink.kernels.characters import character
from cython.cimports.spacy_clusterlink.kernels.pieces import Piece
from cython.cimports.spacy_clusterlink.linking.finding.kinds import (
    COLON,
    COMMA,
    DOT,
    NO_CASE,
    SLASH,
    SPACE,
    TITLE,
    UPPER,
)
from cython.cimports.spacy_clusterlink.linking.finding.page import Page
from cython.cimports.spacy_clusterlink.linking.finding.proposal import Naming, Proposal
from cython.cimports.spacy_clusterlink.linking.finding.stretches import Place

from ...kb.search.lexicon import Lexicon
from ...kernels.alignment import alignments
from ...kernels.records import CUT, EXACT
from ...text.normalize import NEGATIONS
from .anchors import anchors_of
from .namings import Namings
from .pieces import CONJUNCTIONS

_LAST_MARKER = re.compile(r"\d+$|(?<=\d)[^\W\d]$|(?<=[A-Z]{2})[A-Za-zα-ω]$")
_POSSESSIVES = ("'s", "’s")
_DENIALS = NEGATIONS | {"no", "normal"}
_EVERYDAY = 4.6  # the Zipf frequency of a word that is not derived from a name
_UNCOMMON = 3.5  # the Zipf frequency of a word that may stand for a longer name


@cython.final
@cython.cclass
class Stretches:
    _anchors: Any
    _naming_of: Any

    def __init__(self, lexicon: Lexicon, namings: Namings) -> None:
        self._anchors, self._naming_of = anchors_of(lexicon), namings.of

    def aligned(self, page: Page, pieces: list[Piece]) -> dict:
        """The fits at each place."""
        return alignments(self._anchors, pieces, page.gaps)

    def named(self, page: Page, pieces: list[Piece], by_place: dict) -> list[Proposal]:
        proposals: list = []
        for key, fits in by_place.items():
            place = _place(key)
            if place.skipped_words:
                self._add_interrupted(proposals, page, pieces, place, fits, by_place)
            elif _is_worth_weighing(page, pieces, place.first, place.last, fits[0]):
                naming = self._naming_of(page.written(place.first, place.last), fits)
                if naming is not None:
                    proposals.append(proposal_at(page, place.first, place.last, naming))
        return proposals

    def unbroken(self, page: Page, pieces: list[Piece], wanted: Callable[[int, int], bool]) -> list[Proposal]:
        """Only those without an interruption, whose first and last pieces are `wanted`."""
        proposals = []
        for (first, last, _, _, skipped), fits in self.aligned(page, pieces).items():
            if not skipped and wanted(first, last) and (naming := self._naming_of(page.written(first, last), fits)):
                proposals.append(Proposal(first, last, page.starts[first], page.ends[last], naming))
        return proposals

    @cython.cfunc
    def _add_interrupted(
        self, proposals: list, page: Page, pieces: list, place: Place, fits: tuple, by_place: dict
    ) -> cython.void:
        """Either words are put in, as in "short right thumb", or two names share a part: "cleft lip and palate"."""
        first, last, head_end, tail_start = place.first, place.last, place.head_end, place.tail_start
        if _are_slight(pieces, first, head_end) and _are_slight(pieces, tail_start, last):
            return
        head, tail = page.written(first, head_end), page.written(tail_start, last)
        if head_end + 1 == tail_start:  # "BRCA1/2"
            is_listed: cython.bint = page.gaps[tail_start] in (SLASH, COMMA) and pieces[tail_start].is_marker
            if is_listed and (naming := self._naming_of(_LAST_MARKER.sub("", head) + tail, fits)):
                features = _conjunct_evidence(page, place, 1, _is_name(by_place, first, head_end))
                proposals.append(proposal_at(page, tail_start, last, naming, features))
            return
        is_varied: cython.bint = fits[0][6] > EXACT
        for start, end, features in _sides(page, pieces, place, by_place):
            if not (is_varied and features.get("conjunct_without_twin")) and (
                naming := self._naming_of(f"{head} {tail}", fits)
            ):
                features["interrupted_and_varied"] = not naming.is_exact
                proposals.append(proposal_at(page, start, end, naming, features))


@cython.cfunc
def _place(key: tuple) -> Place:
    return Place(key[0], key[1], key[2], key[3], key[4])


@cython.cfunc
def _is_name(by_place: dict, first: int64, last: int64) -> cython.bint:
    """Without an interruption."""
    return (first, last, last, first, 0) in by_place


@cython.cfunc
def _sides(page: Page, pieces: list, place: Place, by_place: dict) -> list:
    """The first and last pieces of each stretch that an interrupted name may be the name of, with its evidence."""
    after_head: int64 = place.head_end + 1
    words = [piece for piece in pieces[after_head : place.tail_start] if piece.keys]
    if len(words) > place.skipped_words or not words:
        return []
    joints = [at for at in range(after_head, place.tail_start + 1) if _opens_conjunct(page, at)]
    if not joints:
        return [(place.first, place.last, _insertion_evidence(page, place, words))] if place.skipped_words <= 2 else []
    sides, first_joint, last_joint = [], joints[0], joints[len(joints) - 1]
    if first_joint == after_head or _is_conjunction(page, after_head):
        twins = [at for at in range(last_joint, place.tail_start) if _is_name(by_place, at, place.last)]
        sides.append((place.first, place.head_end, _conjunct_evidence(page, place, len(words), bool(twins))))
    if last_joint == place.tail_start:
        twins = [at for at in range(after_head, first_joint) if _is_name(by_place, place.first, at)]
        sides.append((place.tail_start, place.last, _conjunct_evidence(page, place, len(words), bool(twins))))
    return sides


@cython.cfunc
def _are_slight(pieces: list, first: int64, last: int64) -> cython.bint:
    """Whether they are all stop words, numbers or letters."""
    while first <= last and (pieces[first].is_stop_word or pieces[first].is_marker):
        first += 1
    return first > last


@cython.cfunc
def _is_worth_weighing(page: Page, pieces: list, first: int64, last: int64, fit: tuple) -> cython.bint:
    """A stop word is no name unless its capitals say so, and an ordinary word is no variant of one."""
    _, version, _, _, _, _, distance = fit
    is_shortened: cython.bint = version and version < CUT
    if first < last:
        return not (is_shortened and _are_slight(pieces, first, last))
    piece: Piece = pieces[first]
    case: int64 = piece.case
    if is_shortened:
        return not piece.is_marker and (piece.zipf < _UNCOMMON or (case == TITLE and not piece.is_stop_word))
    if distance > EXACT and piece.zipf > _EVERYDAY:
        return False
    return case in (UPPER, NO_CASE) or (case == TITLE and page.gaps[first] < COLON) or not piece.is_stop_word


@cython.cfunc
def _is_conjunction(page: Page, at: int64) -> cython.bint:
    return page.word(at).casefold() in CONJUNCTIONS


@cython.cfunc
def _opens_conjunct(page: Page, at: int64) -> cython.bint:
    return page.gaps[at] in (SLASH, COMMA) or _is_conjunction(page, at - 1)


@cython.cfunc
def _insertion_evidence(page: Page, place: Place, words: list) -> dict:
    written = [page.word(at).lower() for at in range(place.head_end + 1, place.tail_start)]
    content = [each for each in words if not each.is_stop_word]
    return {
        "interrupted": 1.0,
        "words_put_in": len(words),
        "put_in_known": len([each for each in content if each.is_known]),
        "put_in_stop_word": len(words) - len(content),
        "put_in_adverb": len([word for word in written if word.endswith("ly")]),
        "put_in_negation": not _DENIALS.isdisjoint(written),
    }


@cython.cfunc
def _conjunct_evidence(page: Page, place: Place, words: int64, has_twin: cython.bint) -> dict:
    """Its twin is the other conjunct, with the shared part, as a name."""
    is_joined: cython.bint = page.gaps[place.tail_start] == SLASH
    for at in range(place.head_end + 1, place.tail_start):
        is_joined |= page.gaps[at] == SLASH or _is_conjunction(page, at)
    return {
        "conjunct": 1.0,
        "conjunct_without_twin": not has_twin,
        "conjunct_far": words - 1,
        "conjunct_by_comma": not is_joined,
    }


def proposal_at(page: Page, first: int64, last: int64, naming: Naming, features: dict | None = None) -> Proposal:
    """With the article, the bracket or the full stop that belongs to the name, and without a possessive."""
    opening, initial = naming.opening, character(naming.name, 0)
    if opening and page.gaps[first] <= SPACE and page.word(first - 1).casefold() == opening.casefold():
        first -= 1
    text, start, end = page.text, page.start(first), page.end(last)
    if character(text, start - 1) == initial and not initial.isalnum() and page.gaps[first] > DOT:
        start -= 1  # ".NET"
    if first < last and character(text, end) == ")":
        end += text.count("(", start, end) > text.count(")", start, end)
    elif first < last and character(text, end) == ".":
        end += page.gaps[last] == DOT and len(page.word(last)) == 1 and page.word(last).isalpha()
    if character(text, end - 1) == "s" and character(text, end - 2) in "'’" and end - start > 1:
        end -= 0 if naming.name.endswith(_POSSESSIVES) else 2
    return Proposal(first, last, start, end, naming, features)
