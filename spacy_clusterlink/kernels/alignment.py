"""Lay a KB's names over a text's words. Words may be reordered, varied, left out or interrupted.

Each name is listed under its rarest word, with its second rarest beside it. A word of the text therefore brings up
few names, and most of those are dismissed without being read.
"""

import cython
from cython.cimports.cpython.list import PyList_GET_ITEM
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Realloc
from cython.cimports.spacy_clusterlink.kernels.anchors import LONGEST, LONGEST_VARIED, Anchors
from cython.cimports.spacy_clusterlink.kernels.arrays import (
    check_span,
    float32,
    int32,
    int64,
    mixed,
    prefetch,
    uint8,
    uint64,
    untracked,
)
from cython.cimports.spacy_clusterlink.kernels.pieces import Piece
from cython.cimports.spacy_clusterlink.kernels.tables import (
    DERIVED,
    GENERIC_HEAD,
    MISSPELT,
    SAME,
    SYNONYM,
    Related,
    Token,
)

from .records import CUT, EXACT, Gap

_LONGEST = cython.declare(int64, LONGEST)
_LONGEST_VARIED = cython.declare(int64, LONGEST_VARIED)
_MOST_SKIPPED = cython.declare(int64, 2)  # words of the text within a name
_MOST_SKIPPED_IN_A_LIST = cython.declare(int64, 5)
_MOST_TIES = cython.declare(int64, 6)  # names that are kept for one stretch
_EXACT = cython.declare(float32, EXACT)
_TIE = cython.declare(float32, 0.02)
_CLOSE_SYNONYM = cython.declare(float32, 0.29)  # distances
_FAR = cython.declare(float32, 0.8)
_CUT = cython.declare(int64, CUT)
_LISTING = cython.declare(int64, Gap.SLASH)
_APART = cython.declare(int64, Gap.STOP)
_AHEAD = cython.declare(int64, 8)  # pieces whose memory is on its way
_MOST_WAITING = cython.declare(int64, 128)


def alignments(anchors: Anchors, pieces: list, gaps: bytearray) -> dict:
    """The names in a text, which is given as `Piece`s and the `Gap` before each.

    A place is a first and a last piece, the last before an interruption and the first after it, and the words that
    it skips. Each has the fields of its `Fit`s. Of the names that fit the same words, only the best are kept.
    """
    return _Aligner(anchors, pieces, gaps).run()


_Alignment = cython.struct(
    used=uint64,  # a bit for each token of the stretch that stands for a word of the name
    anchor=int32,
    first=int32,  # this and the next three are pieces
    last=int32,
    head_end=int32,
    tail_start=int32,
    name=int32,
    version=uint8,
    skipped=uint8,
    derived=uint8,
    misspelt=uint8,
    synonyms=uint8,
    generic_heads=uint8,
    distance=float32,  # of the text's words from the name's
    cost=float32,
)
# A token that is not a function word.
_Position = cython.struct(
    piece=int32,
    segment=int32,  # no name runs from one to another
    marks=int32,  # how many commas, conjunctions and the like have gone by
    count=int32,
    related=cython.pointer(Related),  # `count` of them
    sum_before=uint64,  # of the hashes
    opens=cython.bint,
    closes=cython.bint,
)
# A name that is listed under a word which may be meant at a position, and the positions that it may cover.
_Trial = cython.struct(entry=int64, item=cython.pointer(Related), position=int32, earliest=int32, end=int32)
# By a word's slot, the position after the last at which such a word may be meant, among those before `end`.
_Sightings = cython.struct(end=int64, latest=int32[4096])


@cython.final
@cython.cclass
class _Aligner:
    """Its pointers are to its own memory and to its pieces', and no number from an index is used as a place there."""

    anchors: Anchors
    pieces: list
    positions: cython.pointer(_Position)  # `size` of them, and one for the last sum
    size: int64
    listed: _Sightings  # as far as names have been listed
    tried: _Sightings  # and as far as they have been tried
    trials: _Trial[128]
    waiting: int64
    found: cython.pointer(_Alignment)
    count: int64
    room: int64

    def __init__(self, anchors: Anchors, pieces: list, gaps: bytearray) -> None:
        self.anchors, self.pieces = anchors, pieces
        room: int64 = 0
        segment: int64 = 0
        marks: int64 = 0
        total: uint64 = 0
        for at in range(len(pieces)):
            _prefetch_pieces(pieces, at)
            piece: Piece = pieces[at]
            token_bytes, related_bytes = piece.tokens, piece.related
            tokens = cython.cast(cython.pointer(Token), cython.cast(cython.p_char, token_bytes))
            related = cython.cast(cython.pointer(Related), cython.cast(cython.p_char, related_bytes))
            count: int64 = len(token_bytes) // cython.sizeof(Token)
            if self.size + count >= room:
                room = 2 * (self.size + count) + len(pieces)
                self.positions = cython.cast(
                    cython.pointer(_Position), _resized(self.positions, room * cython.sizeof(_Position))
                )
            segment += gaps[at] >= _APART
            marks += (gaps[at] >= _LISTING) + (count and tokens[0].is_conjunction)
            first: int64 = self.size
            start: int64 = 0
            for each in range(count):
                check_span(start, start + tokens[each].related, len(related_bytes) // cython.sizeof(Related))
                if not tokens[each].is_free:
                    self.positions[self.size] = _Position(
                        at, segment, marks, tokens[each].related, related + start, total, self.size == first, False
                    )
                    total += tokens[each].hash
                    self.size += 1
                start += tokens[each].related
            if self.size > first:
                self.positions[self.size - 1].closes = True
            self.positions[self.size].sum_before = total

    def __dealloc__(self) -> None:
        PyMem_Free(self.positions)
        PyMem_Free(self.found)

    @cython.cfunc
    def list_trials(self) -> cython.void:
        anchors, positions = self.anchors, self.positions
        seen: int64 = 0
        opening: int64 = 0  # of the segment
        for position in range(self.size):
            segment = positions[position].segment
            while seen < min(position + _LONGEST, self.size) and positions[seen].segment <= segment:
                seen += 1
            self.look_up_to(cython.address(self.listed), seen)
            self.prefetch_entries(position)
            if positions[opening].segment != segment:
                opening = position
            earliest: int64 = max(position - _LONGEST, opening)
            for each in range(positions[position].count):
                item = positions[position].related + each
                is_changed: cython.bint = _distance(item) >= _EXACT  # a name that lacks a word bears no other change
                start, end = anchors.offsets[item.word], anchors.offsets[item.word + 1]
                check_span(start, end, len(anchors.seconds))
                seconds = cython.address(anchors.seconds[start]) if start < end else cython.NULL
                for entry in range(start, end):
                    is_near: cython.bint = self.listed.latest[_slot(seconds[entry - start])] > earliest
                    if is_near and not (is_changed and 0 < anchors.versions[entry] < _CUT):
                        prefetch(cython.address(anchors.numbers[entry]))
                        self.trials[self.waiting] = _Trial(entry, item, position, earliest, seen)
                        self.waiting += 1
                        if self.waiting == _MOST_WAITING:
                            self.try_waiting()

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def look_up_to(self, sightings: cython.pointer(_Sightings), end: int64) -> cython.void:
        for position in range(sightings.end, end):
            for each in range(self.positions[position].count):
                sightings.latest[_slot(self.positions[position].related[each].word)] = position + 1
        sightings.end = end

    @cython.cfunc
    @cython.inline
    def prefetch_entries(self, position: int64) -> cython.int:
        """Those of a later position, and the offsets of those of one still later."""
        anchors = self.anchors
        if position + _AHEAD < self.size:
            far, near = self.positions + position + _AHEAD, self.positions + position + _AHEAD // 2
            for each in range(far.count):
                prefetch(cython.address(anchors.offsets[far.related[each].word]))
            for each in range(near.count):
                if (entry := anchors.offsets[near.related[each].word]) < len(anchors.seconds):
                    prefetch(cython.address(anchors.seconds[entry]))
        return 0

    @cython.cfunc
    def try_waiting(self) -> cython.void:
        """Their names lie far apart, so all are asked for before any is read."""
        anchors, names = self.anchors, self.anchors.names
        for at in range(self.waiting):
            prefetch(cython.address(names.word_offsets[anchors.numbers[self.trials[at].entry]]))
            prefetch(cython.address(anchors.versions[self.trials[at].entry]))
        for at in range(self.waiting):
            prefetch(cython.address(names.words[names.word_offsets[anchors.numbers[self.trials[at].entry]]]))
        for at in range(self.waiting):
            trial = self.trials[at]
            self.look_up_to(cython.address(self.tried), trial.end)
            self.try_name(trial.entry, trial.position, trial.item, trial.earliest, trial.end)
        self.waiting = 0

    @cython.cfunc
    def run(self) -> dict:
        self.list_trials()
        self.try_waiting()
        self.drop_variants_within_names()
        by_place: dict = {}
        for at in range(self.count):
            found = self.found + at
            if found.name >= 0:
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
                _add_fit(by_place, untracked(place), untracked(fit))
        return by_place

    @cython.cfunc
    def drop_variants_within_names(self) -> cython.void:
        """Those that lie within an exact name, whose anchor cannot be far from theirs."""
        for at in range(self.count):
            exact = self.found + at
            if exact.name < 0 or exact.cost >= _EXACT or exact.skipped:
                continue
            other: int64 = at
            while other and self.positions[self.found[other - 1].anchor].piece >= exact.first:
                other -= 1
            while other < self.count and self.positions[self.found[other].anchor].piece <= exact.last:
                found = self.found + other
                if found.cost >= _EXACT and exact.first <= found.first and found.last <= exact.last:
                    found.name = -1
                other += 1

    @cython.cfunc
    def try_name(
        self, entry: int64, position: int64, item: cython.pointer(Related), earliest: int64, end: int64
    ) -> cython.void:
        words = cython.declare(int32[24])
        found = cython.declare(_Alignment, _Alignment(0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0.0, 0.0))
        found.name, found.version, found.anchor = self.anchors.numbers[entry], self.anchors.versions[entry], position
        length = self.anchors.words_of(found.name, found.version, words)
        is_guess: cython.bint = length == 1 and item.relation in (SYNONYM, GENERIC_HEAD)
        if is_guess and (found.version or cython.cast(float32, _distance(item)) >= _CLOSE_SYNONYM):
            return
        key: uint64 = 0
        for at in range(length):
            if self.tried.latest[_slot(words[at])] <= earliest:
                return
        for at in range(length):
            key += self.anchors.words.hashes[words[at]]
        is_exact: cython.bint = False
        if item.relation == SAME:
            for first in range(max(earliest, position - length + 1), min(position, end - length) + 1):
                if self.positions[first + length].sum_before - self.positions[first].sum_before == key:
                    is_exact |= self.keep(found, first, first + length - 1, (cython.cast(uint64, 1) << length) - 1)
        if not is_exact and length <= _LONGEST_VARIED:
            self.vary(found, words, length, item, earliest, end)

    @cython.cfunc
    def vary(
        self,
        found: _Alignment,
        words: cython.pointer(int32),
        length: int64,
        item: cython.pointer(Related),
        earliest: int64,
        end: int64,
    ) -> cython.void:
        """Give each of the name's words the best word of the text that is left, near where the name would have it."""
        position: int64 = found.anchor
        own: int64 = 0
        while words[own] != item.word:
            own += 1
        base: int64 = max(earliest, position - length - _MOST_SKIPPED_IN_A_LIST + 1)
        used: uint64 = cython.cast(uint64, 1) << (position - base)
        first, last = position, position
        self.tally(cython.address(found), item)
        for at in range(length):
            if at == own:
                continue
            least: float = 1e9
            best, best_item = position, item
            for other in range(base, min(end, position + length + _MOST_SKIPPED_IN_A_LIST)):
                for number in range(self.positions[other].count):
                    each = self.positions[other].related + number
                    if each.word == words[at] and not used >> (other - base) & 1:
                        cost: float = abs(other - position) + 0.4 * abs(other - position - at + own)
                        marks: int64 = abs(self.positions[other].marks - self.positions[position].marks)
                        cost += marks + 1.0 - each.closeness
                        if cost < least:
                            least, best, best_item = cost, other, each
            if best == position:
                return
            used |= cython.cast(uint64, 1) << (best - base)
            first, last = min(first, best), max(last, best)
            self.tally(cython.address(found), best_item)
        found.skipped = last - first + 1 - length
        if self.is_plausible(found, length, self.positions[last].marks > self.positions[first].marks):
            self.keep(found, first, last, used >> (first - base))

    @cython.cfunc
    def is_plausible(self, found: _Alignment, length: int64, is_in_list: cython.bint) -> cython.bint:
        """A longer name bears more changes. On dev data, hardly any that fails this was a mention."""
        if found.skipped > (_MOST_SKIPPED_IN_A_LIST if is_in_list else _MOST_SKIPPED):
            return False
        if 0 < found.version < _CUT:
            return found.distance < _EXACT and not found.skipped
        guesses: int64 = found.synonyms + found.misspelt + (found.skipped > 0)
        return guesses + (found.generic_heads and (found.skipped or found.distance > _FAR)) <= 1 + (length > 2)

    @cython.cfunc
    def tally(self, found: cython.pointer(_Alignment), item: cython.pointer(Related)) -> cython.void:
        relation = item.relation
        found.derived += relation == DERIVED and item.closeness < 1
        found.misspelt += relation == MISSPELT
        found.synonyms += relation == SYNONYM
        found.generic_heads += relation == GENERIC_HEAD
        found.distance += _distance(item)

    @cython.cfunc
    def keep(self, found: _Alignment, first: int64, last: int64, used: uint64) -> cython.bint:
        """False if the stretch starts or ends within a piece."""
        if not (self.positions[first].opens and self.positions[last].closes):
            return False
        found.first, found.last, found.used = self.positions[first].piece, self.positions[last].piece, used
        found.cost = found.distance + (0.3 if 0 < found.version < _CUT else 0.005 if found.version else 0)
        found.head_end, found.tail_start = found.last, found.first
        if found.skipped:
            at: int64 = first
            while used >> (at + 1 - first) & 1:
                at += 1
            found.head_end, at = self.positions[at].piece, last
            while used >> (at - 1 - first) & 1:
                at -= 1
            found.tail_start = self.positions[at].piece
            if self.positions[at - 1].piece == found.tail_start:
                return False
            while not used >> (at - 1 - first) & 1:
                at -= 1
            if self.positions[at - 1].piece != found.head_end:  # it is interrupted twice
                return False
        ties: int64 = 0
        earlier: int64 = self.count - 1
        while earlier >= 0 and self.found[earlier].anchor >= first:
            rival = self.found + earlier
            if rival.name >= 0 and rival.first == found.first and rival.last == found.last and rival.used == used:
                if rival.cost < found.cost - _TIE or (rival.name == found.name and rival.cost <= found.cost):
                    return True
                if rival.cost > found.cost + _TIE:
                    rival.name = -1
                else:
                    ties += 1
            earlier -= 1
        if ties < _MOST_TIES or found.cost < _EXACT:
            if self.count == self.room:
                self.room = 2 * self.room + 64
                self.found = cython.cast(
                    cython.pointer(_Alignment), _resized(self.found, self.room * cython.sizeof(_Alignment))
                )
            self.found[self.count] = found
            self.count += 1
        return True


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _slot(word: int64) -> int64:
    return mixed(word) & 4095


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _distance(item: cython.pointer(Related)) -> float:
    return max(1 - item.closeness, 0.005) if item.relation != SAME else 0


@cython.cfunc
@cython.inline
def _prefetch_pieces(pieces: list, at: int64) -> cython.int:
    """The words of a later piece, and one still later itself."""
    if at + _AHEAD < len(pieces):
        prefetch(PyList_GET_ITEM(pieces, at + _AHEAD))
        piece: Piece = pieces[at + _AHEAD // 2]
        prefetch(cython.cast(cython.p_void, piece.tokens))
        prefetch(cython.cast(cython.p_void, piece.related))
    return 0


@cython.cfunc
def _add_fit(by_place: dict, place: tuple, fit: tuple) -> cython.void:
    fits = by_place.get(place)
    by_place[place] = untracked((fit,) if fits is None else tuple(sorted([*fits, fit])))


@cython.cfunc
def _resized(memory: cython.p_void, size: int64) -> cython.p_void:
    if not (memory := PyMem_Realloc(memory, size)):
        raise MemoryError
    return memory
