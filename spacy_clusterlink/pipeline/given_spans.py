"""Show the spans that the input gives to other people's components, which look in `doc.ents` or a span group."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ..io.documents.batches import BATCH_SIZE
from ..linking.linker import LinkerComponent
from .mentions import GIVEN

_MENTIONS = frozenset({"doc.ents", "doc.spans"})


def piped_with_given_spans(
    nlp: Language, docs: Iterable[Doc], spans_keys: Sequence[str | None], disable: Sequence[str]
) -> Iterable[Doc]:
    """`nlp.pipe`, but given spans replace those that an NER has found, and again once they have their links."""
    names = nlp.pipe_names
    linkers = [at for at, name in enumerate(names, 1) if isinstance(nlp.get_pipe(name), LinkerComponent)]
    finders = [at for at, name in enumerate(names, 1) if _MENTIONS.intersection(nlp.get_pipe_meta(name).assigns)]
    for start, end in pairwise([0, *sorted({max(finders, default=0), *linkers, len(names)})]):
        others = [*disable, *names[:start], *names[end:]]
        docs = _shown(nlp.pipe(docs, batch_size=BATCH_SIZE, disable=others), spans_keys)
    return docs


def _shown(docs: Iterable[Doc], spans_keys: Sequence[str | None]) -> Iterator[Doc]:
    for doc in docs:
        for key in spans_keys if GIVEN in doc.spans else ():
            spans = [Span(doc, s.start, s.end, s.label_ or "ENTITY", kb_id=s.kb_id) for s in doc.spans[GIVEN]]
            if key is None:
                doc.set_ents(filter_spans(spans))
            else:
                doc.spans[key] = spans
        yield doc
