"""Propose later uses of a part of a name: a surname, a company's first word, its initials, "the dystrophy"."""

import re
from typing import Any

import cython
from cython.cimports.spacy_clusterlink.kernels.arrays import int64, uint64
from cython.cimports.spacy_clusterlink.kernels.pieces import Piece
from cython.cimports.spacy_clusterlink.linking.finding.kinds import SPACE, TITLE
from cython.cimports.spacy_clusterlink.linking.finding.page import Page
from cython.cimports.spacy_clusterlink.linking.finding.proposal import Naming, Proposal
from cython.cimports.spacy_clusterlink.linking.finding.weights import Weigher

from ...text.morphology import GENERIC_HEADS, ROOTS
from ...text.names.words import PARTICLES, REGIONS, marks_a_proper_name
from ..calibration import logit_of
from .pieces import Case
from .proposal import LIKELY
from .weights import Features
from .word_evidence import RARE

_POINTERS = frozenset({"the", "this", "these", "his", "her", "their"})
POSSESSIVES = ("'s", "’s")
# A corneal dystrophy is a dystrophy, but an enlarged spleen is no spleen. Such endings mark the first kind of word.
_KIND = re.compile(r"(?:[^e]y|ia|is|omas?|ism|[st]ions?|ases?|virus(?:es)?|cytes?)$")
SUREST_NAME = 0.97  # that a reference may rely on


def without_possessive(page: Page, last: int, name: Any) -> int:
    """Where a use of the name ends, if `last` is its last piece."""
    return page.ends[last] - 2 * (page.pieces[last].endswith(POSSESSIVES) and not name.endswith(POSSESSIVES))


def reference_to(naming: Naming, features: Features, case: Case, weigher: Weigher) -> Naming:
    logits = weigher.logits(features)
    return Naming(
        naming.name, naming.reading, naming.entities, features, logits, naming.proper, case, is_reference=True
    )


def back_references(page: Page, pieces: list, proposals: list, weigher: Weigher, endings: tuple) -> list[Proposal]:
    """Each stands for the latest name before it that has the word. It may have one of the `endings`."""
    fulls = _names_by_part(page, pieces, proposals)
    words = {word + ending: word for ending in (*endings, "") for word in fulls}
    latest, namings, references = {}, {}, []
    hashes: uint64 = 0  # a bit for the low bits of each word's hash
    for word in words:
        hashes |= cython.cast(uint64, 1) << (hash(word) & 63)
    full: Proposal
    for at in range(len(pieces) if words else 0):
        piece: Piece = pieces[at]
        if not hashes >> (piece.hash & 63) & 1 or (word := words.get(piece.text)) is None:
            continue
        waiting: list = fulls[word]
        while waiting and waiting[len(waiting) - 1][0].last < at:
            latest[word] = waiting.pop()
        if word in latest and (not word.islower() or _is_pointed_at(page, at)):
            full, kind = latest[word]
            if (key := (word, full.naming)) not in namings:
                namings[key] = reference_to(full.naming, _evidence(piece, full, kind), piece.case, weigher)
            first: int64 = at - (_particles(page, at, full) if kind == "surname" else 0)
            start, end = page.start(first), without_possessive(page, at, word)
            references.append(Proposal(first, at, start, end, namings[key], antecedent=start - full.start))
    return references


@cython.cfunc
def _names_by_part(page: Page, pieces: list, proposals: list) -> dict:
    """For each word that may stand for a name later on, those names with its feature. The earliest comes last."""
    phrases: list = []
    fulls: dict = {}
    full: Proposal
    for full in proposals:
        if full.first < full.last and not full.naming.is_symbol and full.probability > LIKELY:
            phrases.append((-full.last, full.first, len(phrases), full))
    for _, _, _, full in sorted(phrases):
        parts = [_part(pieces, full.last, "surname"), _initials(page, pieces, full)]
        if full.naming.case_number == TITLE:
            parts.insert(1, _part(pieces, full.first, "first_word_again"))
        for part in parts:
            if part:
                fulls.setdefault(part[0], []).append((full, part[1]))
    return fulls


@cython.cfunc
def _part(pieces: list, at: int64, kind: str) -> tuple | None:
    """A name's first or last word, with its feature, which is `kind` if it has a capital."""
    piece: Piece = pieces[at]
    word = piece.text
    if word.endswith(POSSESSIVES):
        word = word[: len(word) - 2]
    if len(word) < 3 or not word.isalpha() or piece.is_stop_word:
        return None
    if word.islower():
        is_generic: cython.bint = piece.keys[0] in GENERIC_HEADS or piece.keys[0] in ROOTS
        return word, "points_back_to_kind" if not is_generic and _KIND.search(word) else "points_back"
    return None if word.lower() in REGIONS or marks_a_proper_name(word.lower()) else (word, kind)  # many have "Bank"


@cython.cfunc
def _initials(page: Page, pieces: list, full: Proposal) -> tuple | None:
    if full.last - full.first < 2 or "interrupted" in full.features or "conjunct" in full.features:
        return None
    initials = "".join([page.word(at)[:1] for at in range(full.first, full.last + 1) if pieces[at].keys])
    return (initials.upper(), "initials_again") if len(initials) > 2 and initials.isalpha() else None


@cython.cfunc
def _is_pointed_at(page: Page, at: int64) -> cython.bint:
    return page.gaps[at] == SPACE and page.word(at - 1).lower() in _POINTERS


@cython.cfunc
def _particles(page: Page, at: int64, full: Proposal) -> int64:
    """How many words such as "von der" stand before a surname both here and in the full name."""
    count: int64 = 0
    while count < full.last and page.gaps[at - count] == SPACE and at - count - 1 > full.last:
        word = page.word(full.last - count - 1)
        if word not in PARTICLES or page.word(at - count - 1).lower() != word:
            break
        count += 1
    return count


@cython.cfunc
def _evidence(piece: Piece, full: Proposal, kind: str) -> dict:
    commonness = max(piece.zipf - RARE, 0.0)
    features = {kind: 1.0, "full_name_is_mention": logit_of(full.probability, SUREST_NAME)}
    if kind.startswith("points_back"):
        return features | {"points_back_common": commonness}
    return features | {"part_is_common": commonness, "part_of_term": full.naming.case_number != TITLE}
