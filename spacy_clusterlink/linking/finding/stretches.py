"""Propose the stretches of a page whose words are those of a name, or near them."""

import re
from collections.abc import Callable, Iterator, Sequence
from operator import itemgetter

import numpy as np

from ...kb.search.lexicon import Lexicon
from ...kernels.alignment import alignments
from ...kernels.records import RELATED, TOKEN, Gap
from .anchors import anchors_of
from .namings import Fit, Namings
from .page import Page
from .pieces import CONJUNCTIONS, Case, Piece
from .proposal import Naming, Proposal

_PLACE = ["first", "last", "head_end", "tail_start", "skipped", "used"]
_POSSESSIVE = re.compile(r"['’]s$")
_LISTING = (Gap.SLASH, Gap.COMMA)


class Stretches:
    def __init__(self, lexicon: Lexicon, namings: Namings) -> None:
        self._anchors, self._namings = anchors_of(lexicon), namings

    def _aligned(self, page: Page, pieces: Sequence[Piece]) -> dict[tuple[int, ...], list[Fit]]:
        tokens, related = (b"".join(map(itemgetter(field), pieces)) for field in (0, 1))
        found = alignments(self._anchors, np.frombuffer(tokens, TOKEN), np.frombuffer(related, RELATED), page.gaps)
        by_place: dict[tuple[int, ...], list[Fit]] = {}
        for place, fit in zip(found[_PLACE].tolist(), found[list(Fit._fields)].tolist(), strict=True):
            by_place.setdefault(place, []).append(fit)
        return by_place

    def unbroken(self, page: Page, pieces: Sequence[Piece], is_wanted: Callable[[int, int], bool]) -> Iterator[Proposal]:
        for (first, last, _, _, skipped, _), fits in self._aligned(page, pieces).items():
            if not skipped and is_wanted(first, last) and (naming := self._namings.of(page.written(first, last), tuple(sorted(fits)))):
                yield Proposal(first, last, page.starts[first], page.ends[last], naming)

    def __call__(self, page: Page, pieces: Sequence[Piece]) -> Iterator[Proposal]:
        by_place = self._aligned(page, pieces)
        whole = {place[:2] for place in by_place if not place[4]}
        for (first, last, head_end, tail_start, skipped, used), listed in by_place.items():
            fits = tuple(sorted(listed))
            if not skipped:
                if naming := self._namings.of(page.written(first, last), fits):
                    yield proposal_at(page, first, last, naming)
            elif used.bit_count() == sum(len(each.tokens) // TOKEN.itemsize for each in (*pieces[first : head_end + 1], *pieces[tail_start : last + 1]) if each.keys) or page.gaps[tail_start] == Gap.SLASH:
                yield from self._interrupted(page, pieces, (first, head_end, tail_start, last), fits, whole)

    def _interrupted(
        self, page: Page, pieces: Sequence[Piece], place: tuple[int, ...], fits: tuple[Fit, ...], whole: set[tuple[int, ...]]
    ) -> Iterator[Proposal]:
        """Either words are put in, as in "short right thumb", or two names share a part: "cleft lip and palate"."""
        first, head_end, tail_start, last = place
        head, tail = page.written(first, head_end), page.written(tail_start, last)
        between = range(head_end + 1, tail_start)
        is_joint = [page.gaps[at] in _LISTING or page.pieces[at].casefold() in CONJUNCTIONS for at in between]
        after_head = bool(between) and is_joint[0]
        before_tail = page.gaps[tail_start] in _LISTING or (bool(between) and page.pieces[tail_start - 1].casefold() in CONJUNCTIONS)
        skipped = [pieces[at] for at in between if pieces[at].keys]
        if before_tail and head_end == tail_start - 1:  # "BRCA1/2"
            head = re.sub(r"\d+$|(?<=\d)[^\W\d]$|(?<=[A-Z]{2})[A-Za-zα-ω]$", "", head)
        if not (naming := self._namings.of(f"{head} {tail}" if between else head + tail, fits)):
            return
        marks = sum(page.gaps[at] in (Gap.BRACKET, Gap.COLON) for at in range(head_end + 1, tail_start + 1))
        if not (after_head or before_tail):
            if not any(is_joint) and skipped:
                proposal = proposal_at(page, first, last, naming)
                proposal.features |= {
                    "words_put_in": len(skipped),
                    "interrupted": 1.0,
                    "put_in_known": sum(each.is_known and not each.is_stop_word for each in skipped),
                    "put_in_stop_word": sum(each.is_stop_word for each in skipped),
                    "put_in_function_word": len(between) - len(skipped),
                    "put_in_rare": sum(each.zipf == 0 for each in skipped),
                    "put_in_negation": any(page.pieces[at].lower() in ("no", "not", "non", "without", "normal") for at in between),
                    "put_in_mark": marks,
                    "put_in_acronym": marks == 2 and len(skipped) == 1 and skipped[0].case is Case.UPPER,
                    "put_in_adverb": sum(page.pieces[at].endswith("ly") for at in between),
                    "interrupted_and_varied": not naming.is_exact,
                }
                yield proposal
            return
        joints = [at for at, joint in zip(between, is_joint, strict=True) if joint]
        if after_head and before_tail:  # "a, b and c": the shared part may be at either end
            sides = [True, False]
        else:
            sides = [after_head]
        for is_head in sides:
            if is_head:
                start = joints[-1] + (page.pieces[joints[-1]].casefold() in CONJUNCTIONS)
                has_twin = start < tail_start and any((at, last) in whole for at in range(start, tail_start))
            else:
                end = joints[0] if joints else tail_start
                has_twin = any((first, at) in whole for at in range(head_end + bool(between), end))
            proposal = proposal_at(page, *((first, head_end) if is_head else (tail_start, last)), naming)
            proposal.features |= {
                "conjunct": 1.0,
                "conjunct_first": is_head,
                "conjunct_without_twin": not has_twin,
                "conjunct_far": max(len(skipped) - 1, 0),
                "conjunct_by_comma": not any(page.pieces[at].casefold() in CONJUNCTIONS for at in between) and page.gaps[tail_start] != Gap.SLASH,
                "conjunct_is_name": (proposal.first, proposal.last) in whole,
                "put_in_mark": marks,
                "interrupted_and_varied": not naming.is_exact,
            }
            yield proposal


def proposal_at(page: Page, first: int, last: int, naming: Naming) -> Proposal:
    """With the article, the bracket or the full stop that belongs to the name, and without a possessive."""
    if naming.opening and page.gaps[first] <= Gap.SPACE and page.pieces[first - 1].casefold() == naming.opening.casefold():
        first -= 1
    text, start, end = page.text, page.starts[first], page.ends[last]
    if first < last:
        if text.startswith(")", end) and text.count("(", start, end) > text.count(")", start, end):
            end += 1
        elif text.startswith(".", end) and page.gaps[last] == Gap.DOT and len(page.pieces[last]) == 1 and page.pieces[last].isalpha():
            end += 1
    if text[end - 1] == "s" and _POSSESSIVE.search(text, start, end) and not _POSSESSIVE.search(naming.name):
        end -= 2
    return Proposal(first, last, start, end, naming)
