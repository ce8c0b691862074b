"""Labelled documents, on their way from a file through spaCy's `Example` to a component."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import cast

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Corpus, Example
from spacy.util import filter_spans, registry

from ..entity import checked_entities
from ..errors import ClusterlinkError
from ..io.documents.readers import read_documents
from ..io.documents.records import InputRecord
from ..learn.gold_records import gold_of_record, teaches
from ..learn.labels import GoldDocument, GoldSpan
from ..tokens import with_boundaries
from ..types import NIL, Record
from .mentions import GIVEN, spans_of, stored_link
from .stream_surroundings import IS_EXAMPLE

_GOLD, _ABOUT_GOLD = "clusterlink.gold", "clusterlink.about_gold"


def gold_document(reference: Doc, spans_key: str | None) -> GoldDocument:
    """All that `reference_doc` was given; or for any other Doc, its spans with their `kb_id_`."""
    if (kept := reference.user_data.get(_GOLD)) is None:
        kept = [
            (span.start_char, span.end_char, span.label_, {"": None, NIL: ()}.get(span.kb_id_, (span.kb_id_,)))
            for span in spans_of(reference, spans_key) or reference.ents
        ]
    spans = (GoldSpan(start, end, label, None if ids is None else tuple(ids)) for start, end, label, ids in kept)
    ignored, is_partial, entities = reference.user_data.get(_ABOUT_GOLD, ((), False, ()))
    extents = tuple((start, end) for start, end in ignored)
    return GoldDocument(reference.text, tuple(spans), extents, is_partial, tuple(checked_entities(entities)))


def reference_doc(nlp: Language, record: Record, source: str = "A labelled document", line: int = 0) -> Doc:
    """A Doc whose entities are the longest spans that do not overlap. Its user data holds all spans and all ids."""
    text, gold, ignored, is_partial, entities = gold_of_record(document := InputRecord(record, source, line))
    if not teaches(document):  # or its text would teach that nothing is a mention
        ignored = ((0, len(text)),)
    doc = with_boundaries(nlp.tokenizer(text), {span.start for span in gold}, {span.end for span in gold})
    spans = [
        doc.char_span(start, end, label or "ENTITY", "" if ids is None else ids[0] if ids else NIL)
        for start, end, label, ids in gold
    ]
    doc.set_ents(filter_spans(cast(list[Span], spans)))
    doc.user_data[_GOLD] = list(map(list, gold))
    if ignored or is_partial:
        doc.user_data[_ABOUT_GOLD] = [ignored, is_partial, list(map(asdict, entities))]
    return doc


def example_of(reference: Doc, spans_key: str | None = None) -> Example:
    """The predicted side is given the gold spans without their ids, where only this package's components look."""
    predicted = Doc(reference.vocab, [token.text for token in reference], [bool(t.whitespace_) for t in reference])
    spans = spans_of(reference, spans_key) or reference.ents
    predicted.spans[GIVEN] = [Span(predicted, span.start, span.end, span.label) for span in spans]
    predicted.user_data[IS_EXAMPLE] = True
    return Example(predicted, reference)


def labelled_record(example: Example, spans_key: str | None) -> Record:
    """The predicted spans, each with its link and with the gold ids of the span at its offsets, if there is one."""
    gold = {span[:2]: span.ids for span in gold_document(example.reference, spans_key).spans}
    spans = []
    for span in spans_of(example.predicted, spans_key):
        link = stored_link(span, None, explain=False)
        spans.append({"kb_ids": gold.get((span.start_char, span.end_char)), "kb_id": link.kb_id, "score": link.score})
    return {"spans": spans}


@registry.readers("spacy_clusterlink.Corpus.v1")
def corpus_reader(path: str | Path | None) -> Callable[[Language], Iterable[Example]]:
    """Labelled documents in any format that the commands read, or in a `.spacy` file."""

    def examples(nlp: Language) -> Iterator[Example]:
        if path is None:
            raise ClusterlinkError("A corpus has no path. Give --paths.train and --paths.dev.")
        if Path(path).suffix == ".spacy" and Path(path).is_file():
            references: Iterable[Doc] = (example.reference for example in Corpus(path)(nlp))
        else:
            references = (reference_doc(nlp, *document) for document in read_documents([path]))
        return map(example_of, references)

    return examples
