"""The features of a proposal that the labels weigh. A stored model names them, so a changed one needs a new name.

A feature that holds a word has "=" between its kind and that word.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from ...kb.index import Index
from ...kernels.records import Gap
from ...linking.finding.page import Page
from ...linking.finding.phrases import keys_of_name, keys_of_piece
from ...linking.finding.proposal import Naming
from ...linking.finding.weights import Features
from ...text.language import Language
from .labelled_proposals import LABELLED_NAME, Proposed
from .name_uses import LEVELS, Match, written_name

_LEVERAGE = 0.6
_MOST_WORDS = 12
_REACH = 6  # pieces on each side
_NEAR = 0.4
_OPENING, _ENDING, _SHAPE = 6, 3, 8  # characters
_SUREST_LOGIT = 6.0
_RUN = re.compile(r"(.)\1+")
_GAPS = [f"<{gap.name.lower()}>" for gap in Gap]


class Evidence(NamedTuple):
    of_name: Features  # one object for all the uses of a wording
    of_place: Features


def evidence_of(proposed: Proposed, index: Index, language: Language) -> Iterator[Evidence]:
    page, stop_words = proposed.page, language.stop_words
    nearby = [None if piece.lower() in stop_words else _near(piece) for piece in page.pieces]
    of_names: dict[tuple[Naming, str], Features] = {}
    for each in proposed.proposals:
        first, last, naming = each.first, each.last, each.naming
        match, written = proposed.matches.get((first, last)), written_name(page, first, last)
        if (of_name := of_names.get((naming, written))) is None:
            of_name = of_names[naming, written] = _of_name(naming, written, match, index)
        after = _neighbour(page, last + 1, page.gaps[last + 1])
        of_place = {name: value for name, value in each.features.items() if value}
        if match:
            kind = _kind(naming)
            of_place |= {f"{kind} {name}": value for name, value in of_place.items()}
            of_place[f"{kind} uses"] = each.learned[LABELLED_NAME] / 2 if each.learned else 0.0
        of_place |= {
            "logit": max(min(each.logit, _SUREST_LOGIT), -_SUREST_LOGIT) / 2,
            f"before={_neighbour(page, first - 1, page.gaps[first])}": 1.0,
            f"after={after}": 1.0,
            f"with after={' '.join(keys_of_name(written))} {after}": 1.0,
        }
        around = nearby[max(first - _REACH, 0) : first] + nearby[last + 1 : last + 1 + _REACH]
        yield Evidence(of_name, of_place | dict.fromkeys(filter(None, around), _NEAR))


def _of_name(naming: Naming, written: str, match: Match | None, index: Index) -> Features:
    words, entity = " ".join(keys_of_name(written)), naming.entities[0]
    main, read = keys_of_name(index.canonical_name(entity))[:_MOST_WORDS], keys_of_name(naming.reading)[:_MOST_WORDS]
    above = naming.family[0] | naming.family[1] if naming.family else ()
    # The surer the shipped model is of a name, the further its labels must be able to move it.
    leverage = 1 + _LEVERAGE * max(*naming.logits, 0.0) * (not match)
    return {
        **{name: value for name, value in naming.features.items() if value},
        **(_of_uses(naming, match) if match else {}),
        "bias": 1.0,
        f"words={words}": leverage,
        f"name={naming.name.casefold()}": leverage,
        f"ending={words[-_ENDING:]}": 1.0,
        f"shape={_shape(written)}": 1.0,
        f"main ending={''.join(main)[-_ENDING:]}": 1.0,
        **{f"word={word}": len(read) ** -0.5 for word in read},
        **{f"main word={word}": len(main) ** -0.5 for word in main},
        **{f"type={type_}": 1.0 for type_ in index.types(entity)[:2]},
        **{f"under={index.ids[each]}": len(above) ** -0.5 for each in sorted(above) if each < len(index)},
    }


def _of_uses(naming: Naming, match: Match) -> Features:
    features = {(kind := _kind(naming)): 1.0}
    for level, uses in zip(LEVELS, match.uses, strict=True):
        right = uses.of(naming.entities)
        features[f"{level} odds"] = math.log((right + 0.5) / (max(uses.total - right, 0) + 0.5))
        features[f"{level} other entity"] = (uses.mentions - right) / (uses.total + 1)
        features[f"{kind} {level} unseen"] = float(not uses.total)
        features[f"{kind} {level} never"] = float(bool(uses.total) and not right)
    return features


def _kind(naming: Naming) -> str:
    """Whether the default finder proposes it too."""
    return "known" if naming.features else "new"


def _neighbour(page: Page, at: int, gap: int) -> str:
    if gap > Gap.SPACE:
        return _GAPS[gap]
    return _word(page.pieces[at]) if gap == Gap.SPACE else f"-{_word(page.pieces[at])}"


def _word(piece: str) -> str:
    return "0" if piece.isdigit() else "".join(keys_of_piece(piece))


@lru_cache(maxsize=50_000)
def _near(piece: str) -> str:
    return f"near={_word(piece)[:_OPENING]}"


def _shape(written: str) -> str:
    kinds = ("0" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in written)
    return _RUN.sub(r"\1\1", "".join(kinds))[:_SHAPE]
