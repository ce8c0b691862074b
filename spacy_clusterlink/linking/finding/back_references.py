"""Propose later uses of a part of a name: a surname, a company's first word, its initials, "the dystrophy"."""

import re
from collections.abc import Iterator, Sequence

from ...kernels.records import Gap
from ...text.morphology import GENERIC_HEADS, ROOTS
from ...text.names.words import PARTICLES, REGIONS, marks_a_proper_name
from ..calibration import logit_of
from .page import Page
from .pieces import Case, Piece
from .proposal import LIKELY, Naming, Proposal
from .weights import Features, FinderWeights
from .word_evidence import RARE

_POINTERS = frozenset({"the", "this", "these", "his", "her", "their"})
POSSESSIVES = ("'s", "’s")
# A corneal dystrophy is a dystrophy, but an enlarged spleen is no spleen. Such endings mark the first kind of word.
_KIND = re.compile(r"(?:[^e]y|ia|is|omas?|ism|[st]ions?|ases?|virus(?:es)?|cytes?)$")
SUREST_NAME = 0.97  # that a reference may rely on


def without_possessive(page: Page, last: int, name: str) -> int:
    """Where a use of the name ends, if `last` is its last piece."""
    return page.ends[last] - 2 * (page.pieces[last].endswith(POSSESSIVES) and not name.endswith(POSSESSIVES))


def reference_to(naming: Naming, features: Features, case: Case, weights: FinderWeights) -> Naming:
    logits = weights.logits(features)
    return Naming(
        naming.name, naming.reading, naming.entities, features, logits, naming.proper, case, is_reference=True
    )


def back_references(
    page: Page, pieces: Sequence[Piece], proposals: list[Proposal], weights: FinderWeights, endings: Sequence[str]
) -> Iterator[Proposal]:
    """Each stands for the latest name before it that has the word. It may have one of the `endings`."""
    fulls: dict[str, list[tuple[Proposal, str]]] = {}  # the earliest comes last
    phrases = [each for each in proposals if each.first < each.last and each.probability > LIKELY]
    for each in sorted(phrases, key=lambda each: (-each.last, each.first)):
        for word, kind in _parts(page, pieces, each):
            fulls.setdefault(word, []).append((each, kind))
    words = {word + ending: word for ending in (*endings, "") for word in fulls}
    latest: dict[str, tuple[Proposal, str]] = {}
    namings: dict[tuple[str, Naming], Naming] = {}
    for at in [at for at, piece in enumerate(page.pieces) if piece in words] if words else ():
        word = words[page.pieces[at]]
        while fulls[word] and fulls[word][-1][0].last < at:
            latest[word] = fulls[word].pop()
        is_pointed_at = page.gaps[at] == Gap.SPACE and page.pieces[at - 1].lower() in _POINTERS
        if word in latest and (is_pointed_at or not word.islower()):
            full, kind = latest[word]
            if (key := (word, full.naming)) not in namings:
                namings[key] = reference_to(full.naming, _evidence(pieces[at], full, kind), pieces[at].case, weights)
            first = at - (_particles(page, at, full) if kind == "surname" else 0)
            start, end = page.starts[first], without_possessive(page, at, word)
            yield Proposal(first, at, start, end, namings[key], antecedent=start - full.start)


def _parts(page: Page, pieces: Sequence[Piece], full: Proposal) -> Iterator[tuple[str, str]]:
    """The words that may stand for a name later on, each with its feature."""
    if full.naming.is_symbol:
        return
    is_capitalised = full.naming.case is Case.TITLE
    for at, kind in ((full.last, "surname"), (full.first, "first_word_again"))[: 1 + is_capitalised]:
        word = page.pieces[at][:-2] if page.pieces[at].endswith(POSSESSIVES) else page.pieces[at]
        if len(word) < 3 or not word.isalpha() or pieces[at].is_stop_word:
            continue
        if word.islower():
            is_generic = pieces[at].keys[0] in GENERIC_HEADS or pieces[at].keys[0] in ROOTS
            yield word, "points_back_to_kind" if _KIND.search(word) and not is_generic else "points_back"
        elif not (word.lower() in REGIONS or marks_a_proper_name(word.lower())):  # many names have "Bank"
            yield word, kind
    if full.last - full.first > 1 and not {"interrupted", "conjunct"} & full.features.keys():
        initials = "".join([page.pieces[at][0] for at in range(full.first, full.last + 1) if pieces[at].keys])
        if len(initials) > 2 and initials.isalpha():
            yield initials.upper(), "initials_again"


def _particles(page: Page, at: int, full: Proposal) -> int:
    """How many words such as "von der" stand before a surname both here and in the full name."""
    count = 0
    while (word := page.pieces[full.last - count - 1]) in PARTICLES and page.gaps[at - count] == Gap.SPACE:
        if page.pieces[at - count - 1].lower() != word or at - count - 1 <= full.last:
            break
        count += 1
    return count


def _evidence(piece: Piece, full: Proposal, kind: str) -> Features:
    commonness = max(piece.zipf - RARE, 0.0)
    features = {kind: 1.0, "full_name_is_mention": logit_of(full.probability, SUREST_NAME)}
    if kind.startswith("points_back"):
        return features | {"points_back_common": commonness}
    return features | {"part_is_common": commonness, "part_of_term": full.naming.case is not Case.TITLE}
