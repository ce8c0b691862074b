"""Link an example's gold spans, whatever the rest of the pipeline would have found."""

from collections.abc import Callable, Iterable

from spacy.tokens import Doc, Span
from spacy.training import Example

from .. import extensions
from ..learn.gold import example_of, gold_document
from ..types import Record
from .mentions import spans_of


def linked_gold_spans(example: Example, pipes: Iterable[Callable[[Doc], Doc]], spans_key: str | None) -> Record:
    """As a record, whose spans have both their gold ids and their links."""
    gold = {span[:2]: span.ids for span in gold_document(example.reference, spans_key).spans}
    doc = example_of(example.reference).predicted
    if spans_key is not None:
        given = spans_of(example.reference, spans_key) or example.reference.ents
        doc.spans[spans_key] = [Span(doc, span.start, span.end, span.label) for span in given]
    for pipe in pipes:
        doc = pipe(doc)
    spans = []
    for span in spans_of(doc, spans_key):
        kb_id, score = next(iter(extensions.scored_ids("kb_ents", span)), (None, None))
        spans.append({"kb_ids": gold.get((span.start_char, span.end_char)), "kb_id": kb_id, "score": score})
    return {"spans": spans}
