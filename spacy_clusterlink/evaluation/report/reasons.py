"""Why a mention has its link, or has none, in the form that the page shows."""

import math
from typing import Any

from ...linking.settings import DEFAULT_NIL_THRESHOLD
from ...types import Record
from ..curation.predictions import is_discovered, other_candidates
from ..curation.tally import one_line, written

MAX_NAME = 300


def rounded(score: float | None, *, down: bool = False) -> float | None:
    """`down` is for what stayed under the threshold, which rounding must not lift to it."""
    if score is None:
        return None
    return math.floor(round(min(max(score, -1e9), 1e9) * 100, 6)) / 100 if down else round(score, 2)


def path_of(record: Record, span: Record) -> list[list[Any]] | None:
    """Each step's kind, score and text. A step to a mention has its offsets too. None without `why`."""
    if (why := span.get("why")) is None:
        return None
    steps: list[list[Any]] = []
    if isinstance(found := why.get("found"), dict) and isinstance(found.get("score"), float | int):
        steps.append(["found", rounded(found["score"]), ""])
    if isinstance(read_as := why.get("read_as"), str) and one_line(read_as).lower() != written(record, span).lower():
        steps.append(["read", None, read_as[:MAX_NAME]])
    for step in why.get("path") or ():
        score = rounded(step.get("score"))
        if "kb_id" in step:
            steps.append(["name", score, (step.get("name") or step["kb_id"])[:MAX_NAME]])
        else:
            start, end = step["start"], step["end"]
            steps.append(["mention", score, record["text"][start:end][:MAX_NAME], start, end])
    return steps


class Threshold:
    """The output does not record its NIL threshold, but that lies between the best NIL and the weakest link."""

    def __init__(self) -> None:
        self._best_nil, self._weakest_link = 0.0, 1.0

    def study(self, record: Record) -> None:
        for span in record["spans"]:
            if not is_discovered(span["cluster"]):
                self._weakest_link = min(self._weakest_link, span.get("score") or 1.0)
            elif (span.get("why") or {}).get("runners_up"):
                self._best_nil = max([self._best_nil, *(other.score or 0.0 for other in other_candidates(span))])

    def estimate(self) -> Record:
        is_default = self._best_nil <= DEFAULT_NIL_THRESHOLD <= self._weakest_link
        return {"score": DEFAULT_NIL_THRESHOLD if is_default else rounded(self._weakest_link), "isDefault": is_default}
