"""Tell the user of corrections that disagree, or seem misplaced."""

import logging
from collections import Counter
from collections.abc import Iterable, Sequence

from ..finding.page import pieces_in
from ..finding.phrases import Keys, keys_of_name
from .correction import Correction

logger = logging.getLogger(__name__)

_NAMES_SHOWN = 20
_AROUND = 10  # characters


def with_later(corrections: Iterable[Correction]) -> tuple[Correction, ...]:
    """Of the corrections of one place, only the last."""
    latest: dict[tuple[str, int, int], Correction] = {}
    for each in corrections:
        earlier = latest.pop(place := (each.document, each.start, each.end), None)
        if earlier and _verdict(earlier) != _verdict(each):
            fault = "One mention of %r has been corrected to %s and then to %s. The later correction holds."
            logger.warning(fault, each.name, _verdict(earlier), _verdict(each))
        latest[place] = each
    return tuple(latest.values())


def report_disagreements(corrections: Sequence[Correction], added: Iterable[Correction]) -> None:
    """Only of the names that were `added` to."""
    names = {_subject(each): each.name for each in added}
    verdicts: dict[tuple[Keys, bool], Counter[str]] = {keys: Counter() for keys in names}
    for each in corrections:
        if (keys := _subject(each)) in verdicts:
            verdicts[keys][_verdict(each)] += 1
    disputed = [keys for keys, counts in verdicts.items() if len(counts) > 1]
    for keys in disputed[:_NAMES_SHOWN]:
        sides = ", ".join(f"{verdict} ({count:,})" for verdict, count in verdicts[keys].most_common())
        fault = "The corrections of %r disagree: %s. Each holds where it was made, and elsewhere the context decides."
        logger.warning(fault, names[keys], sides)
    if len(disputed) > _NAMES_SHOWN:
        logger.warning("Those of %s more names disagree too.", f"{len(disputed) - _NAMES_SHOWN:,}")


def report_overlaps(corrections: Iterable[Correction], added: Iterable[Correction]) -> None:
    """In the documents that were `added` to."""
    documents, furthest = {each.document for each in added}, dict[str, Correction]()
    for each in sorted((c for c in corrections if c.ids and c.document in documents), key=lambda c: c.start):
        earlier = furthest.get(each.document)
        if earlier and each.start < earlier.end:
            fault = "The corrected mentions %r and %r overlap, so raw text gets only the later correction. %s."
            logger.warning(fault, earlier.name, each.name, "To get both, learn with nested names")
        if not earlier or each.end > earlier.end:
            furthest[each.document] = each


def report_cut_words(spans: Iterable[tuple[str, int, int]]) -> None:
    """Offsets that are out by one teach a wrong name. Each span comes with its text."""
    cut = [
        (text[start:end], text[max(start - _AROUND, 0) : end + _AROUND])
        for text, start, end in spans
        if any(_is_within_word(text, at) for at in (start, end))
    ]
    if cut:
        fault = "%s of the corrections start or end within a word, such as %r in %r. Check their offsets."
        logger.warning(fault, f"{len(cut):,}", *cut[0])


def _is_within_word(text: str, at: int) -> bool:
    pair = text[max(at - 1, 0) : at + 1]
    return len(pair) == 2 and pieces_in(pair) == [pair]


def _subject(correction: Correction) -> tuple[Keys, bool]:
    return keys_of_name(correction.name), correction.capitals == "acronym"


def _verdict(correction: Correction) -> str:
    return correction.ids[0] if correction.ids else "no link"
