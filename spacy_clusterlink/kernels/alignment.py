"""Lay a KB's names over a text's words. Words may be reordered, varied, left out or interrupted.

Each name is listed under its rarest word, with its second rarest beside it. A word of the text therefore brings up
few names, and most of those are dismissed without being read.
"""

import cython
import numpy as np
from cython.cimports.spacy_clusterlink.kernels.anchors import LONGEST, LONGEST_VARIED, Anchors
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    ByteBuffer,
    Bytes,
    IntBuffer,
    float32,
    int32,
    int64,
    mixed,
    uint64,
)
from cython.cimports.spacy_clusterlink.kernels.tables import (
    DERIVED,
    GENERIC_HEAD,
    MISSPELT,
    SAME,
    SYNONYM,
    Alignment,
    Related,
    Token,
)

from .records import ALIGNMENT, CUT, EXACT, Gap

_LONGEST = cython.declare(int64, LONGEST)
_LONGEST_VARIED = cython.declare(int64, LONGEST_VARIED)
_MOST_SKIPPED = cython.declare(int64, 2)  # words of the text within a name
_MOST_SKIPPED_IN_A_LIST = cython.declare(int64, 5)
_MOST_TIES = cython.declare(int64, 6)  # names that are kept for one stretch
_EXACT = cython.declare(float32, EXACT)
_TIE = cython.declare(float32, 0.02)
_CLOSE_SYNONYM = cython.declare(float32, 0.29)  # distances
_FAR = cython.declare(float32, 0.8)
_SLOTS = cython.declare(int64, 4096)
_CUT = cython.declare(int64, CUT)
_LISTING = cython.declare(int64, Gap.SLASH)
_APART = cython.declare(int64, Gap.STOP)


def alignments(
    anchors: Anchors, tokens: cython.const[Token][::1], related: cython.const[Related][::1], gaps: Bytes
) -> list:
    """A `Place` and a `Fit` for each name in a text, which is given as `TOKEN`s and the `Gap` before each piece.

    Of the names that fit the same words, only those that fit best are kept.
    """
    return _Aligner(anchors, tokens, related, gaps).run()


@cython.final
@cython.cclass
class _Aligner:
    """Positions count the tokens that are not function words."""

    anchors: Anchors
    related: cython.const[Related][::1]
    size: int64
    # By position:
    pieces: IntBuffer
    segments: IntBuffer  # no name runs from one to another
    marks: IntBuffer  # how many commas, conjunctions and the like have gone by
    starts: IntBuffer  # in `related`
    ends: IntBuffer
    opens: ByteBuffer
    closes: ByteBuffer
    sums: cython.ulonglong[::1]  # of the hashes before it

    latest: IntBuffer  # by a word's slot, the last position so far at which such a word may be meant
    records: object
    found: Alignment[::1]
    count: int64

    def __init__(
        self, anchors: Anchors, tokens: cython.const[Token][::1], related: cython.const[Related][::1], gaps: Bytes
    ) -> None:
        self.anchors, self.related = anchors, related
        self.pieces, self.segments, self.marks, self.starts, self.ends = np.empty((5, len(tokens)), np.int32)
        self.opens, self.closes = np.ones((2, len(tokens)), np.uint8)
        self.sums, self.latest = np.zeros(len(tokens) + 1, np.ulonglong), np.full(_SLOTS, -1000, np.int32)
        self.found = self.records = np.empty(64, ALIGNMENT)
        piece: int64 = -1
        segment: int64 = 0
        marks: int64 = 0
        start: int64 = 0
        for at in range(len(tokens)):
            if tokens[at].opens:
                piece += 1
                segment += gaps[piece] >= _APART
                marks += (gaps[piece] >= _LISTING) + tokens[at].is_conjunction
            if not tokens[at].is_free:
                position = self.size
                self.pieces[position], self.segments[position], self.marks[position] = piece, segment, marks
                self.starts[position], self.ends[position] = start, start + tokens[at].related
                self.sums[position + 1] = self.sums[position] + tokens[at].hash
                if position and self.pieces[position - 1] == piece:
                    self.opens[position] = self.closes[position - 1] = False
                self.size += 1
            start += tokens[at].related

    def run(self) -> list:
        anchors = self.anchors
        reach: int64 = _LONGEST
        seen: int64 = 0
        for position in range(self.size):
            while seen < min(position + reach, self.size) and self.segments[seen] <= self.segments[position]:
                for item in range(self.starts[seen], self.ends[seen]):
                    self.latest[mixed(self.related[item].word) % _SLOTS] = seen
                seen += 1
            earliest: int64 = position
            while earliest > max(position - reach, 0) and self.segments[earliest - 1] == self.segments[position]:
                earliest -= 1
            for item in range(self.starts[position], self.ends[position]):
                word = self.related[item].word
                for entry in range(anchors.offsets[word], anchors.offsets[word + 1]):
                    if self.latest[mixed(anchors.seconds[entry]) % _SLOTS] >= earliest:
                        self.try_name(entry, position, item, earliest, seen)
        return self.kept()

    @cython.cfunc
    def kept(self) -> list:
        """A varied name is dropped if it lies within an exact one."""
        furthest: IntBuffer = np.full(self.pieces[self.size - 1] + 1 if self.size else 0, -1, np.int32)
        for at in range(self.count):
            found = cython.address(self.found[at])
            if found.name >= 0 and found.cost < _EXACT and not found.skipped:
                for piece in range(found.first, found.last + 1):
                    furthest[piece] = max(furthest[piece], found.last)
        kept = []
        for at in range(self.count):
            found = cython.address(self.found[at])
            if found.name >= 0 and (found.cost < _EXACT or furthest[found.first] < found.last):
                place = found.first, found.last, found.head_end, found.tail_start, found.skipped
                fit = (
                    found.name,
                    found.version,
                    found.derived,
                    found.misspelt,
                    found.synonyms,
                    found.generic_heads,
                    found.distance,
                )
                kept.append((place, fit))
        return kept

    @cython.cfunc
    def try_name(self, entry: int64, position: int64, item: int64, earliest: int64, end: int64) -> cython.void:
        words = cython.declare(int32[24])
        found = cython.declare(Alignment, Alignment(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.0, 0.0))
        found.name, found.version, found.anchor = self.anchors.numbers[entry], self.anchors.versions[entry], position
        length = self.anchors.words_of(found.name, found.version, words)
        key: uint64 = 0
        for at in range(length):
            if self.latest[mixed(words[at]) % _SLOTS] < earliest:
                return
            key += self.anchors.words.hashes[words[at]]
        is_exact: cython.bint = False
        if self.related[item].relation == SAME:
            for first in range(max(earliest, position - length + 1), min(position, end - length) + 1):
                if self.sums[first + length] - self.sums[first] == key:
                    is_exact |= self.keep(found, first, first + length - 1, (cython.cast(uint64, 1) << length) - 1)
        if not is_exact and length <= _LONGEST_VARIED:
            self.vary(found, words, length, item, earliest, end)

    @cython.cfunc
    def vary(
        self, found: Alignment, words: cython.pointer(int32), length: int64, item: int64, earliest: int64, end: int64
    ) -> cython.void:
        """Give each of the name's words the best word of the text that is left, near where the name would have it."""
        position: int64 = found.anchor
        own: int64 = 0
        while words[own] != self.related[item].word:
            own += 1
        base: int64 = max(earliest, position - length - _MOST_SKIPPED_IN_A_LIST + 1)
        used: uint64 = cython.cast(uint64, 1) << (position - base)
        first, last = position, position
        self.tally(cython.address(found), item)
        for at in range(length):
            if at == own:
                continue
            least, best, best_item = 1e9, position, item
            for other in range(base, min(end, position + length + _MOST_SKIPPED_IN_A_LIST)):
                for each in range(self.starts[other], self.ends[other]):
                    if self.related[each].word == words[at] and not used >> (other - base) & 1:
                        cost = abs(other - position) + 0.4 * abs(other - position - at + own)
                        cost += abs(self.marks[other] - self.marks[position]) + 1.0 - self.related[each].closeness
                        if cost < least:
                            least, best, best_item = cost, other, each
            if best == position:
                return
            used |= cython.cast(uint64, 1) << (best - base)
            first, last = min(first, best), max(last, best)
            self.tally(cython.address(found), best_item)
        found.skipped = last - first + 1 - length
        if self.is_plausible(found, length, self.marks[last] > self.marks[first]):
            self.keep(found, first, last, used >> (first - base))

    @cython.cfunc
    def is_plausible(self, found: Alignment, length: int64, is_in_list: cython.bint) -> cython.bint:
        """A longer name bears more changes. On dev data, hardly any that fails this was a mention."""
        if found.skipped > (_MOST_SKIPPED_IN_A_LIST if is_in_list else _MOST_SKIPPED):
            return False
        if 0 < found.version < _CUT:
            return found.distance < _EXACT and not found.skipped
        if length == 1 and (found.generic_heads or found.synonyms):
            return not found.version and found.distance < _CLOSE_SYNONYM
        guesses: int64 = found.synonyms + found.misspelt + (found.skipped > 0)
        return guesses + (found.generic_heads and (found.skipped or found.distance > _FAR)) <= 1 + (length > 2)

    @cython.cfunc
    def tally(self, found: cython.pointer(Alignment), item: int64) -> cython.void:
        relation = self.related[item].relation
        found.derived += relation == DERIVED and self.related[item].closeness < 1
        found.misspelt += relation == MISSPELT
        found.synonyms += relation == SYNONYM
        found.generic_heads += relation == GENERIC_HEAD
        found.distance += max(1 - self.related[item].closeness, 0.005) if relation != SAME else 0

    @cython.cfunc
    def keep(self, found: Alignment, first: int64, last: int64, used: uint64) -> cython.bint:
        """False if the stretch starts or ends within a piece."""
        if not (self.opens[first] and self.closes[last]):
            return False
        found.first, found.last, found.used = self.pieces[first], self.pieces[last], used
        found.cost = found.distance + (0.3 if 0 < found.version < _CUT else 0.005 if found.version else 0)
        found.head_end, found.tail_start = found.last, found.first
        if found.skipped:
            at: int64 = first
            while used >> (at + 1 - first) & 1:
                at += 1
            found.head_end, at = self.pieces[at], last
            while used >> (at - 1 - first) & 1:
                at -= 1
            found.tail_start = self.pieces[at]
            if self.pieces[at - 1] == found.tail_start:
                return False
            while not used >> (at - 1 - first) & 1:
                at -= 1
            if self.pieces[at - 1] != found.head_end:  # it is interrupted twice
                return False
        ties: int64 = 0
        earlier: int64 = self.count - 1
        while earlier >= 0 and self.found[earlier].anchor >= first:
            rival = cython.address(self.found[earlier])
            if rival.name >= 0 and rival.first == found.first and rival.last == found.last and rival.used == used:
                if rival.cost < found.cost - _TIE or (rival.name == found.name and rival.cost <= found.cost):
                    return True
                if rival.cost > found.cost + _TIE:
                    rival.name = -1
                else:
                    ties += 1
            earlier -= 1
        if ties < _MOST_TIES or found.cost < _EXACT:
            if self.count == len(self.found):
                self.found = self.records = np.resize(np.asarray(self.records), 2 * self.count)
            self.found[self.count] = found
            self.count += 1
        return True
