"""Propose later uses of a part of a name: a surname, a company's first word, "the dystrophy"."""

import re
from collections.abc import Iterator, Sequence

from ...kernels.records import Gap
from ...text.morphology import GENERIC_HEADS, ROOTS
from ...text.names.words import REGIONS, marks_a_proper_name
from .page import Page
from .pieces import Case, Piece
from .proposal import LIKELY, Naming, Proposal
from .weights import Features, FinderWeights, logit_of
from .word_evidence import RARE

_POINTERS = frozenset({"the", "this", "these", "his", "her", "their"})
_POSSESSIVES = ("'s", "’s")
# A corneal dystrophy is a dystrophy, but an enlarged spleen is no spleen. Such endings mark the first kind of word.
_KIND = re.compile(r"(?:[^e]y|ia|is|omas?|ism|[st]ions?|ases?|virus(?:es)?|cytes?)$")
_SUREST = 0.97


def reference_to(naming: Naming, features: Features, case: Case, weights: FinderWeights) -> Naming:
    logits = weights.logits(features)
    return Naming(
        naming.name, naming.reading, naming.entities, features, logits, naming.proper, case, is_reference=True
    )


def back_references(
    page: Page, pieces: Sequence[Piece], proposals: list[Proposal], weights: FinderWeights
) -> Iterator[Proposal]:
    """Each stands for the latest name before it that has the word."""
    fulls: dict[str, list[tuple[Proposal, bool]]] = {}
    phrases = [each for each in proposals if each.first < each.last and each.probability > LIKELY]
    for each in sorted(phrases, key=lambda each: (-each.last, each.first)):
        for at in (each.last, each.first) if each.naming.case is Case.TITLE else (each.last,):
            word = _bare(page.pieces[at])
            if len(word) > 2 and word.isalpha() and not (pieces[at].is_stop_word or each.naming.is_symbol):
                fulls.setdefault(word, []).append((each, at == each.last))
    written = {word + ending for word in fulls for ending in ("", *_POSSESSIVES)}
    latest: dict[str, tuple[Proposal, bool]] = {}
    namings: dict[tuple[str, Naming], Naming | None] = {}
    for at in [at for at, piece in enumerate(page.pieces) if piece in written] if fulls else ():
        word = _bare(page.pieces[at])
        while fulls[word] and fulls[word][-1][0].last < at:
            full, _ = passed = fulls[word].pop()
            if word not in latest or latest[word][0].last < full.last or latest[word][0].first > full.first:
                latest[word] = passed
        is_pointed_at = page.gaps[at] == Gap.SPACE and page.pieces[at - 1].lower() in _POINTERS
        if word in latest and (pieces[at].case is not Case.LOWER or is_pointed_at):
            full, is_last = latest[word]
            if (key := (word, full.naming)) not in namings:
                features = _evidence(word, pieces[at], full, is_last)
                namings[key] = reference_to(full.naming, features, pieces[at].case, weights) if features else None
            if naming := namings[key]:
                start, end = page.starts[at], page.ends[at] - len(page.pieces[at]) + len(word)
                yield Proposal(at, at, start, end, naming, antecedent=start - full.start)


def _bare(piece: str) -> str:
    return piece[:-2] if piece.endswith(_POSSESSIVES) else piece


def _evidence(word: str, piece: Piece, full: Proposal, is_last: bool) -> Features:
    """It is empty for a word that many names have, such as "Bank"."""
    commonness, features = max(piece.zipf - RARE, 0.0), {"full_name_is_mention": logit_of(full.probability, _SUREST)}
    if piece.case is Case.LOWER:
        is_generic = piece.keys[0] in GENERIC_HEADS or piece.keys[0] in ROOTS
        kind = "points_back_to_kind" if _KIND.search(word) and not is_generic else "points_back"
        return features | {kind: 1.0, "points_back_common": commonness}
    if word.lower() in REGIONS or marks_a_proper_name(word.lower()):
        return {}
    return features | {
        "surname" if is_last else "first_word_again": 1.0,
        "part_is_common": commonness,
        "part_of_term": full.naming.case is not Case.TITLE,
    }
