"""How well scores tell right links from wrong ones, and the NIL threshold that labelled text asks for."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ...errors import ClusterlinkError
from ...kb.gold_ids import bare_id, entities_by_gold_id
from ...kb.index import Index
from ...types import Array, Record

_BINS = 10
_SCORE_STEP = 0.0001  # scores have four decimals


class ScoredLink(NamedTuple):
    """A labelled mention's link when nothing is NIL."""

    score: float
    right: bool
    linkable: bool = True  # whether the KB has its gold entity


def outcomes(records: Iterable[Record], indexes: Iterable[Index]) -> list[ScoredLink]:
    """For linked documents that keep their gold ids."""
    entities: dict[str, set[str]] = {}
    spans = [span for record in records for span in record["spans"] if span.get("kb_ids") is not None]
    gold = [{bare_id(str(id_)) for id_ in span["kb_ids"]} for span in spans]
    for index in indexes:
        numbers = entities_by_gold_id(index)
        for id_ in set().union(*gold):
            entities.setdefault(id_, set()).update(index.ids[number] for number in numbers.get(id_, ()))
    right = [set().union(*(entities.get(id_, ()) for id_ in ids)) for ids in gold]
    return [ScoredLink(s["score"] or 0.0, s["kb_id"] in ids, bool(ids)) for s, ids in zip(spans, right, strict=True)]


def _by_score(outcomes: Sequence[ScoredLink]) -> tuple[Array, Array, Array]:
    """The distinct scores from the highest down, with the number of links and of right links at each."""
    scores, at = np.unique([outcome.score for outcome in outcomes], return_inverse=True)
    return scores[::-1], np.bincount(at)[::-1], np.bincount(at, [outcome.right for outcome in outcomes])[::-1]


def calibration_error(outcomes: Sequence[ScoredLink]) -> float:
    """The mean gap between score and accuracy, over ten bins of equal width."""
    scores, links, right = _by_score(outcomes)
    bins = np.minimum(scores * _BINS, _BINS - 1).astype(int)
    return float(np.abs(np.bincount(bins, scores * links - right)).sum() / links.sum())


def auroc(outcomes: Sequence[ScoredLink]) -> float | None:
    """The chance that a right link outscores a wrong one, a tie counting half. None without both kinds."""
    _, links, right = _by_score(outcomes)
    wrong = links - right
    pairs = right.sum() * wrong.sum()
    return float(wrong @ (right.cumsum() - right / 2) / pairs) if pairs else None


class Tuned(NamedTuple):
    threshold: float
    precision: float
    recall: float


def check_precision(precision: float | None) -> None:
    if precision is not None and not 0 < precision <= 1:
        raise ClusterlinkError(
            f"The precision asked for is {precision}. Give a share above 0 and up to 1, such as 0.95."
        )


def tuned(outcomes: Sequence[ScoredLink], precision: float | None) -> Tuned:
    """The threshold with the best F1 of the links, or else the lowest at which they have the precision."""
    check_precision(precision)
    if not any(outcome.right and outcome.score > 0 for outcome in outcomes):
        cure = "Give spans their gold ids, spelled as the KB spells them"
        raise ClusterlinkError(f"No labelled mention is linked rightly, so there is nothing to tune on. {cure}.")
    scores, links, right = _by_score([outcome for outcome in outcomes if outcome.score > 0])
    links, right, linkable = links.cumsum(), right.cumsum(), sum(outcome.linkable for outcome in outcomes)
    if precision is None:
        best = int((right / (links + linkable)).argmax())
    elif len(enough := np.flatnonzero(right / links >= precision)):
        best = int(enough[-1])
    else:
        most = np.floor(1000 * (right / links).max()) / 1000
        raise ClusterlinkError(f"No threshold gives the labelled mentions a precision of {precision}. Ask for {most}.")
    below = scores[best + 1] if best + 1 < len(scores) else 0.0
    threshold = min(scores[best], round((scores[best] + below + _SCORE_STEP) / 2, 4))
    return Tuned(float(threshold), float(right[best] / links[best]), float(right[best] / linkable))
