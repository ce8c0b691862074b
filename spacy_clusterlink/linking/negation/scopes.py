"""How far each cue reaches: never beyond its sentence, list item, field or brackets."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from ...kernels.records import Gap
from ...text.names.words import CLIPPED
from ..finding.page import Page
from .cues import Cues

_BULLET = re.compile(r"\n[ \t]*(?:[-*+•▪◦‣–—]|\d{1,3}[.)])[ \t]")
_BLANK_LINE = re.compile(r"\n[ \t\r]*\n")
_WIDE_SPACE = re.compile(r"[,:]? +")  # often a line break that was lost
_BEFORE_ANSWER = re.compile(r"[:=?\t|]|\s[-–—]+\s|  ")
_FIELD_NAME = 4  # words, at most
_SUBJECT = 12  # words before a cue, at most
_SENTENCE = 1000  # words. negspacy's time grows with the square of a longer one's.


class Scopes:
    """Pieces of the page are given by their numbers, and a mention by its first and its last."""

    def __init__(self, page: Page, cues: Cues, mentions: Iterable[tuple[int, int]]) -> None:
        self._page, self._cues, self._terms = page, cues, cues.terms
        self._words = [piece.lower() for piece in page.pieces]
        self._after_cue: set[int] = set()
        self._before_cue: set[int] = set()
        self._name_ends = _name_ends(
            (first, last) for first, last in mentions if Gap.STOP not in page.gaps[first + 1 : last + 1]
        )
        self._answers = {
            at for at, word in enumerate(self._words) if word in cues.terms.answers and self._answers_at(at)
        }
        is_listed = False  # under a heading such as "Denies:"
        for start, end in self._sentences():
            is_listed = is_listed and self._is_item(start)
            is_listed |= self._mark_sentence(start, end, is_listed)
        for at in self._answers:
            self._before_cue.update(self._question(at))

    def negates(self, first: int, last: int) -> bool:
        return first in self._after_cue or last in self._before_cue

    def _gap(self, at: int) -> str:
        page = self._page
        return page.text[page.ends[at - 1] if at else 0 : page.starts[at] if at < len(page.starts) else None]

    def _sentences(self) -> Iterator[tuple[int, int]]:
        count = len(self._words)
        for start, end in pairwise([0, *filter(self._starts_sentence, range(1, count)), count]):
            yield from pairwise([*range(start, end, _SENTENCE), end])

    def _starts_sentence(self, at: int) -> bool:
        if (kind := self._page.gaps[at]) < Gap.STOP and kind != Gap.DOT:
            return False
        gap, piece = self._gap(at), self._page.pieces[at]
        has_capital = piece.istitle() and len(piece) > 1
        if kind == Gap.DOT:  # the finder takes the stop in "hepatitis B. Fever" for that of an initial
            return has_capital and "." in gap and self._words[at - 1] not in CLIPPED
        return has_capital or not _WIDE_SPACE.fullmatch(gap)

    def _is_item(self, at: int) -> bool:
        """Whether the piece is the first of a list's item, or its number."""
        if self._words[at - 1].isdigit() and "\n" in self._gap(at - 1) and "\n" not in self._gap(at):
            return True
        opening = self._page.text[self._page.ends[at - 1] : self._page.ends[at] + 2]
        return bool(_BULLET.search(opening)) and not _BLANK_LINE.search(opening)

    def _answers_at(self, at: int) -> bool:
        """Whether the word is all of a field's value, as in "Fever: no", and so says nothing of what follows."""
        if not at or "\n" in (before := self._gap(at)) or not _BEFORE_ANSWER.search(before):
            return False
        after = self._gap(at + 1)
        return (
            at + 1 == len(self._words) or "\n" in after or (self._page.gaps[at + 1] >= Gap.COMMA and ":" not in after)
        )

    def _question(self, answer: int) -> Iterator[int]:
        """The name of the answer's field."""
        gaps = self._page.gaps
        for at in range(answer - 1, max(answer - 1 - _SUBJECT, -1), -1):
            yield at
            follows_value = gaps[at] == Gap.COMMA and Gap.COLON in gaps[max(at - _FIELD_NAME, 0) : at]
            if follows_value or gaps[at] == Gap.COLON or self._starts_sentence(at):
                return

    def _mark_sentence(self, start: int, end: int, is_denied: bool) -> bool:
        """Returns whether the sentence is the heading of a list of what is denied."""
        words = self._words[start:end]
        if not is_denied and self._cues.openers.isdisjoint(words):
            return False
        found = self._cues.found(words, [gap >= Gap.COMMA for gap in self._page.gaps[start:end]])
        preceding, following, stops = ([(start + first, start + past) for first, past in cues] for cues in found)
        bounds, firsts = {first for first, _ in stops}, {start} if is_denied else set()
        for first, past in preceding:
            if first in self._name_ends:  # "migraine without aura" denies nothing outside itself
                self._after_cue.update(range(past, self._name_ends[first]))
            elif first not in self._answers:
                firsts.add(past)
        if firsts:
            self._after_cue.update(self._objects(start, end, firsts, bounds))
        for first, past in following:
            if first not in self._answers and not self._describes_next(first, past):
                subject = self._subject(start, first, bounds)
                is_in_name = first in self._name_ends
                self._before_cue.update(
                    takewhile(lambda at: at + 1 in self._name_ends, subject) if is_in_name else subject
                )
        return end in firsts and ":" in self._gap(end)

    def _objects(self, start: int, end: int, firsts: set[int], bounds: set[int]) -> Iterator[int]:
        """The pieces from each of `firsts` to a bound or a field, or to the end of the brackets that it stands in."""
        is_open, outer = False, []
        for at in range(start, end):
            is_open |= at in firsts
            for mark in self._gap(at) if at > start and self._page.gaps[at] >= Gap.BRACKET else "":
                if mark in "([":
                    outer.append(is_open)
                elif mark in ")]" and outer:
                    is_open = outer.pop()
                elif mark == ":" and self._is_field_colon(at) and at not in firsts:
                    is_open = False
            if is_open and (at in bounds or (at not in firsts and self._starts_field(at, end))):
                is_open = False
            if is_open:
                yield at

    def _is_field_colon(self, at: int) -> bool:
        gap = self._gap(at)
        is_in_number = gap == ":" and self._words[at - 1].isdigit()
        return ":" in gap and not is_in_number and self._words[at - 1] not in self._terms.lead_ins

    def _starts_field(self, at: int, end: int) -> bool:
        """As the cough does in "no fever, cough: yes"."""
        gaps = self._page.gaps
        if gaps[at] < Gap.COMMA:
            return False
        past = next((n for n in range(at + 1, min(at + _FIELD_NAME + 1, end)) if gaps[n] >= Gap.COMMA), None)
        return past is not None and self._is_field_colon(past) and self._terms.lead_ins.isdisjoint(self._words[at:past])

    def _describes_next(self, first: int, past: int) -> bool:
        gaps = self._page.gaps
        if self._words[first] not in self._terms.adjectives or gaps[past] >= Gap.COMMA or gaps[first] == Gap.HYPHEN:
            return False
        verbs = self._terms.singular_verbs | self._terms.plural_verbs
        return self._words[first - 1] not in verbs or self._words[past] in self._terms.lead_ins

    def _subject(self, start: int, cue: int, bounds: set[int]) -> Iterator[int]:
        """The pieces that a cue after them denies. They take in a list only if a plural verb shows one."""
        gaps, terms, verbs = self._page.gaps, self._terms, self._words[max(cue - 2, start) : cue + 1]
        is_list = not terms.plural_verbs.isdisjoint(verbs)
        is_one = not terms.singular_verbs.isdisjoint(verbs)
        reach = 1 if gaps[cue] == Gap.HYPHEN else _SUBJECT  # "anemia in HIV-negative patients"
        for at in range(cue - 1, max(cue - reach, start) - 1, -1):
            if at in bounds or (is_one and self._words[at] in terms.conjunctions):
                return
            yield at
            gap = self._gap(at)
            if ":" in gap or "(" in gap or ("," in gap and not is_list):
                return


def _name_ends(mentions: Iterable[tuple[int, int]]) -> dict[int, int]:
    """For each piece that follows another within a mention, where that mention ends."""
    ends: dict[int, int] = {}
    end = 0
    for first, last in sorted(mentions, key=lambda mention: (mention[0], -mention[1])):
        ends.update(dict.fromkeys(range(max(first + 1, end), last + 1), last + 1))
        end = max(end, last + 1)
    return ends
