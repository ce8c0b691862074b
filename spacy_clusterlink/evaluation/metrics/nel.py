"""The scores that spaCy reports for its own entity linker."""

from collections.abc import Iterable, Sequence

from spacy.scorer import PRFScore

from ...kb.gold_ids import bare_id
from ...kb.index import Index
from ...types import Record
from .confidence import outcomes


def nel_scores(records: Sequence[Record], indexes: Iterable[Index]) -> dict[str, float | None]:
    """Over the predicted spans that have a gold label. A gold id may be any that the KB has for the entity."""
    spans = [span for record in records for span in record["spans"] if span["kb_ids"] is not None]
    if not spans:
        return dict.fromkeys(("nel_micro_p", "nel_micro_r", "nel_micro_f"))
    counts = PRFScore()
    for span, outcome in zip(spans, outcomes(records, indexes), strict=True):
        if outcome.right or bare_id(span["kb_id"] or "") in map(bare_id, span["kb_ids"]):
            counts.tp += 1
        else:
            counts.fp += span["kb_id"] is not None
            counts.fn += bool(span["kb_ids"])
    return {"nel_micro_p": counts.precision, "nel_micro_r": counts.recall, "nel_micro_f": counts.fscore}
